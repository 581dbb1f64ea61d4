//! The review of a period.

use remit_shared::protocol::{Check, GetStats, Questions, RuleStats, Stats};
use remit_shared::time::Duration;

use super::Console;
use crate::messages::{Event, Request};

fn questions([approved, refused, lapsed, other, waiting]: [u64; 5], waits_ms: Option<(u64, u64)>) -> Questions {
    let (asked, (median_ms, p90_ms)) = (approved + refused + lapsed + other + waiting, waits_ms.unzip());
    Questions { asked, approved, refused, lapsed, other, waiting, median_ms, p90_ms }
}

fn row(rule: &str, check: Check, tool: Option<&str>, questions: Questions) -> RuleStats {
    RuleStats { rule: rule.into(), check, tool: tool.map(Into::into), questions }
}

fn week() -> Stats {
    let rules = vec![
        row("large-refund", Check::Composition, None, questions([118, 1, 3, 0, 2], Some((42_000, 310_000)))),
        row("intent", Check::Intent, Some("send_email"), questions([21, 17, 2, 1, 0], Some((8_400, 55_000)))),
        row("office-hours", Check::Condition, None, questions([4, 0, 15, 0, 0], Some((4_100_000, 9_000_000)))),
        row("approval", Check::Approval, Some("drop_table"), questions([0, 0, 1, 0, 0], None)),
    ];
    Stats { calls: 48_210, questions: questions([143, 18, 21, 1, 2], Some((37_000, 340_000))), rules }
}

impl Console {
    fn asked_for_stats(&mut self) -> Vec<GetStats> {
        let query = |request| if let Request::Stats(query) = request { Some(query) } else { None };
        std::mem::take(&mut self.requests).into_iter().filter_map(query).collect()
    }

    fn count(&mut self, stats: Result<Stats, &str>) -> &mut Self {
        let query = self.asked_for_stats().pop().unwrap();
        self.receive(Event::Stats(query, stats.map_err(Into::into)))
    }
}

#[test]
fn the_review_at_two_sizes() {
    let mut console = Console::new();
    console.press("4").shows("Counting…").count(Ok(week())).press("j");
    let pictures = [(80, 24), (160, 36)].map(|size| console.resize(size).screen());
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("review", pictures.join("\n"));
    });
    for size in [(40, 12), (41, 17), (57, 13), (400, 60)] {
        console.resize(size).shows("send_email");
    }
}

#[test]
fn it_counts_only_when_asked_and_drops_an_answer_for_another_period() {
    let mut console = Console::new();
    let week_query = console.press("4").asked_for_stats().remove(0);
    assert_eq!(console.hear(vec![], None).asked_for_stats(), []);
    console.press("p").receive(Event::Stats(week_query.clone(), Ok(week()))).shows("last 30 days").shows("Counting…");
    let month_query = console.asked_for_stats().remove(0);
    assert!(month_query.since.unwrap() < week_query.since.unwrap() - Duration::from_secs(22 * 86_400));

    console.press("r").count(Err("the daemon is gone")).shows("Cannot count: the daemon is gone");
    console.press("14").count(Ok(Stats { calls: 9, ..Stats::default() })).shows("No call was held, of 9 decided.");
}

#[test]
fn a_long_list_scrolls_and_an_agents_tool_name_stays_text() {
    let asked_once = |tool: &str| row("tool", Check::Tool, Some(tool), questions([1, 0, 0, 0, 0], None));
    let tools = (0..40).map(|number| format!("t{number}")).chain(["\u{1b}[2J; rm x".into()]);
    let mut console = Console::new();
    console.press("4").count(Ok(Stats { rules: tools.map(|tool| asked_once(&tool)).collect(), ..week() }));
    console.shows("--rule=tool --tool=t0").press("G").shows("41 of 41").shows(r"\u{1b}[2J").lacks("--tool");
}
