//! The review of a period: which rules ask most, what people answer and how soon, and what lapsed.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::protocol::{GetStats, Questions, RuleStats, Stats};
use remit_shared::time::{Duration, Timestamp};

use super::view::{Effect, View};
use crate::keys::{Command, key_for};
use crate::messages::{Fetched, Request};
use crate::model::Model;
use crate::widgets::{Panel, Phrase, count, dim, plain, styled, theme};

/// In days, in the order in which a key goes through them.
const PERIODS: [u64; 3] = [7, 30, 1];
/// Each heading with its width. A narrow screen shows only the first few.
const COLUMNS: [(&str, usize); 9] = [
    ("Asked", 6),
    ("Yes", 5),
    ("Lapsed", 7),
    ("Median", 8),
    ("P90", 8),
    ("Approved", 9),
    ("Refused", 8),
    ("Waiting", 8),
    ("Other", 6),
];
const MIN_LABEL_WIDTH: usize = 22;
const MAX_LABEL_WIDTH: usize = 44;
const BAR_WIDTH: usize = 24;
const DETAIL_ROWS: u16 = 5;

#[derive(Default)]
pub struct ReviewView {
    /// An index into `PERIODS`.
    period: usize,
    /// The request whose answer is wanted, once it has been made.
    asked: Option<GetStats>,
    /// With the time that it was counted at.
    stats: Option<(Timestamp, Fetched<Stats>)>,
    selected: usize,
    top: usize,
    height: usize,
}

impl ReviewView {
    /// Has it counted again. Counting reads the whole period, so it is not done as calls arrive.
    pub fn refresh(&mut self) {
        self.asked = None;
    }

    pub fn counted(&mut self, query: &GetStats, stats: Fetched<Stats>) {
        if self.asked.as_ref() != Some(query) {
            return;
        }
        let shown = self.selection().map(RuleStats::label);
        self.stats = Some((query.since.unwrap_or_default() + self.length(), stats));
        self.selected = self.rules().iter().position(|rule| Some(rule.label()) == shown).unwrap_or(0);
    }

    fn days(&self) -> u64 {
        PERIODS.get(self.period).copied().unwrap_or_default()
    }

    fn length(&self) -> Duration {
        Duration::from_secs(self.days() * 86_400)
    }

    fn rules(&self) -> &[RuleStats] {
        if let Some((_, Ok(stats))) = &self.stats { &stats.rules } else { &[] }
    }

    fn selection(&self) -> Option<&RuleStats> {
        self.rules().get(self.selected)
    }

    fn table(&self, stats: &Stats, width: usize) -> Vec<Phrase> {
        let table = Table::new(width, stats.rules.first().map_or(1, |rule| rule.questions.asked));
        let rows = stats.rules.iter().enumerate().skip(self.top).map(|(at, rule)| {
            let row = table.row(plain(rule.label()), &rule.questions).fitted(width);
            if at == self.selected { row.patched(theme::SELECTED) } else { row }
        });
        summary(stats).into_iter().chain([table.heading()]).chain(rows).collect()
    }
}

impl View for ReviewView {
    fn offers(&self, command: Command, _: &Model) -> bool {
        match command {
            Command::Move(_) => !self.rules().is_empty(),
            command => matches!(command, Command::NextPeriod | Command::Recount),
        }
    }

    fn run(&mut self, command: Command, _: &Model) -> Option<Effect> {
        match command {
            Command::Move(motion) => self.selected = motion.apply(self.selected, self.rules().len(), self.height),
            Command::NextPeriod => *self = Self { period: (self.period + 1) % PERIODS.len(), ..Self::default() },
            _ => self.refresh(),
        }
        None
    }

    fn hint(&self, command: Command, _: &Model) -> Option<&'static str> {
        (command == Command::Suggestions).then_some("suggestions")
    }

    fn requests(&mut self, model: &Model) -> Vec<Request> {
        if self.asked.is_some() {
            return Vec::new();
        }
        let query = GetStats { since: Some(model.now - self.length()), ..GetStats::default() };
        vec![Request::Stats(self.asked.insert(query).clone())]
    }

    fn draw(&mut self, model: &Model, area: Rect, buffer: &mut Buffer) {
        let has_detail = self.selection().is_some() && area.height >= 3 * DETAIL_ROWS;
        let detail_rows = Constraint::Length(if has_detail { DETAIL_ROWS } else { 0 });
        let [list, below] = area.layout(&Layout::vertical([Constraint::Fill(1), detail_rows]));
        let inside = Panel::inside(list);
        // The summary's three lines and the heading stay in place.
        self.height = usize::from(inside.height).saturating_sub(4).max(1);
        self.top = self.top.clamp((self.selected + 1).saturating_sub(self.height), self.selected);

        let lines = match &self.stats {
            None => vec![dim("Counting…")],
            Some((_, Err(error))) => {
                let advice = format!("Cannot count: {error}. {} tries again.", key_for(Command::Recount));
                styled(advice, theme::BAD).wrapped(inside.width.into())
            }
            Some((_, Ok(stats))) if stats.rules.is_empty() => {
                vec![plain(format!("No call was held, of {} decided.", stats.calls))]
            }
            Some((_, Ok(stats))) => self.table(stats, inside.width.into()),
        };
        let period = if self.days() == 1 { "24 hours".into() } else { format!("{} days", self.days()) };
        let as_of = self.stats.as_ref().map(|(at, _)| dim(format!("as of {}", model.date_and_time(*at))));
        let place =
            (self.rules().len() > self.height).then(|| dim(format!("{} of {}", self.selected + 1, self.rules().len())));
        let panel = Panel::new(styled(format!("Review of the last {period}"), theme::STRONG)).focused(true);
        panel.aside(as_of.unwrap_or_default()).footer(place.unwrap_or_default()).draw(lines, list, buffer);

        if let Some(rule) = self.selection().filter(|_| has_detail) {
            let lines = [outcomes(&rule.questions), waits(&rule.questions), command(rule, self.days())];
            Panel::new(styled(rule.label(), theme::STRONG)).aside(dim(rule.check)).draw(lines, below, buffer);
        }
    }
}

/// The columns that fit a width.
struct Table {
    label_width: usize,
    columns: usize,
    /// How many questions a whole bar stands for, if there is room for bars.
    scale: Option<u64>,
}

impl Table {
    fn new(width: usize, most_asked: u64) -> Self {
        let taken = |columns| COLUMNS.iter().take(columns).map(|(_, width)| width).sum::<usize>();
        let columns = (2..=COLUMNS.len()).rfind(|columns| MIN_LABEL_WIDTH + taken(*columns) <= width).unwrap_or(2);
        let spare = width.saturating_sub(taken(columns));
        let has_bars = spare >= MIN_LABEL_WIDTH + BAR_WIDTH + 2;
        let label_width = if has_bars { spare - BAR_WIDTH - 2 } else { spare }.min(MAX_LABEL_WIDTH);
        Self { label_width, columns, scale: has_bars.then_some(most_asked.max(1)) }
    }

    fn heading(&self) -> Phrase {
        let headings = COLUMNS.iter().take(self.columns).map(|&(heading, width)| format!("{heading:>width$}"));
        let legend = self.scale.map(|_| plain("  █ yes ▓ no ░ no answer"));
        plain("Rule").fitted(self.label_width).plain(headings.collect::<String>()).then(legend).patched(theme::DIM)
    }

    fn row(&self, label: Phrase, questions: &Questions) -> Phrase {
        let Questions { asked, approved, refused, lapsed, other, waiting, .. } = *questions;
        let number = |count: u64, style| (count.to_string(), if count == 0 { theme::DIM } else { style });
        let [median, p90] = questions.waits().map(|wait| (wait, theme::PLAIN));
        let cells = [
            number(asked, theme::STRONG),
            (questions.yes_rate(), theme::PLAIN),
            number(lapsed, theme::HELD),
            median,
            p90,
            number(approved, theme::GOOD),
            number(refused, theme::BAD),
            number(waiting, theme::PLAIN),
            number(other, theme::PLAIN),
        ];
        let cells = cells.into_iter().zip(COLUMNS).take(self.columns);
        let row = cells.fold(label.fitted(self.label_width), |row, ((text, style), (_, width))| {
            row.styled(format!(" {text:>0$}", width - 1), style)
        });
        row.then(self.scale.map(|scale| plain("  ").then(bar(questions, scale))))
    }
}

fn bar(questions: &Questions, scale: u64) -> Phrase {
    let cells = |count: u64| (count.saturating_mul(BAR_WIDTH as u64).div_ceil(scale) as usize).min(BAR_WIDTH);
    let answered = questions.approved.saturating_add(questions.refused);
    let [yes, answered, all] = [questions.approved, answered, questions.asked].map(cells);
    styled("█".repeat(yes), theme::GOOD)
        .styled("▓".repeat(answered - yes), theme::BAD)
        .styled("░".repeat(all.saturating_sub(answered)), theme::HELD)
}

fn summary(Stats { calls, questions, .. }: &Stats) -> [Phrase; 3] {
    let totals = format!("{} in {}: ", count(questions.asked as usize, "question"), count(*calls as usize, "call"));
    [styled(totals, theme::STRONG).then(answers(questions)), waits(questions), Phrase::default()]
}

fn answers(Questions { approved, refused, lapsed, .. }: &Questions) -> Phrase {
    let lapses = styled(format!("{lapsed} lapsed"), if *lapsed > 0 { theme::HELD } else { theme::PLAIN });
    plain(format!("{approved} approved, {refused} refused, ")).then(lapses)
}

fn outcomes(questions: &Questions) -> Phrase {
    answers(questions).plain(format!(", {} waiting, {} ended otherwise", questions.waiting, questions.other))
}

fn waits(questions: &Questions) -> Phrase {
    let [median, p90] = questions.waits();
    match questions.median_ms {
        Some(_) => plain(format!("Half of the answers came within {median}, and nine in ten within {p90}.")),
        None => dim("No answer was timed."),
    }
}

/// The command that lists the rule's calls. A name that a shell would read as more than a word is left out of it.
fn command(rule: &RuleStats, days: u64) -> Phrase {
    let is_word = |name: &&str| name.chars().all(|it| it.is_ascii_alphanumeric() || "-_./:".contains(it));
    let flag = |flag, name: Option<&str>| name.filter(is_word).map(|name| format!(" --{flag}={name}"));
    let by_rule = flag("rule", Some(&rule.rule)).unwrap_or_else(|| format!(" --check={}", rule.check));
    let by_tool = flag("tool", rule.tool.as_deref()).unwrap_or_default();
    dim("Its calls: ").plain(format!("remit log --since={days}d{by_rule}{by_tool}"))
}
