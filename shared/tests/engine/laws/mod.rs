//! What holds for every policy and every session, tried on seeded stories. A failure names its story's seed.

mod model;
mod naive_checks;
mod plan;
mod restart;
mod story;

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use fastrand::Rng;
use remit_shared::engine::ActivePolicy;
use remit_shared::protocol::{Answer, Check, Decision, Ending, Extent, Outcome, Verdict};
use remit_shared::record::{Change, Decided, Event};
use remit_shared::replay::Replay;

use self::model::Model;
use self::plan::Plan;
use self::restart::{scenes, stored};
use self::story::{Act, Played, Story};

/// `REMIT_TEST_STORIES` sets another number, when the tests are built.
const DEFAULT_STORIES: u64 = 200;
/// Deciding a call again rebuilds the engine, so the laws that do so take this many calls from a story.
const SAMPLE: usize = 3;

static STORIES: LazyLock<Vec<(Story, Played)>> = LazyLock::new(|| {
    let count = option_env!("REMIT_TEST_STORIES").map_or(DEFAULT_STORIES, |count| count.parse().unwrap());
    (0..count).map(Story::generate).map(|story| (story.clone(), story.play())).collect()
});

fn under_one_policy() -> impl Iterator<Item = &'static (Story, Played)> {
    STORIES.iter().filter(|(story, _)| story.keeps_its_policy())
}

fn sample<T>(story: &Story, items: impl Iterator<Item = T>) -> Vec<T> {
    Rng::with_seed(story.seed).choose_multiple(items, SAMPLE)
}

#[test]
fn the_stories_reach_every_verdict_of_every_check_and_every_turn_of_an_approval() {
    let mut reached: HashMap<String, usize> = HashMap::new();
    for event in STORIES.iter().flat_map(|(_, played)| &played.events) {
        let what = match &event.change {
            Change::Decided(decided) if decided.collected => format!("collected {}", decided.verdict),
            Change::Decided(decided) if decided.follows.is_some() => format!("takeover {}", decided.verdict),
            Change::Decided(decided) => crate::gate::brief(&decided.decision(&event.session)),
            Change::Answered(answered) if answered.extent == Extent::Session => "lift".into(),
            Change::Lapsed { .. } => "lapse".into(),
            Change::Overdue { .. } => "overdue".into(),
            Change::Ended { ending: Ending::Expired, .. } => "expiry".into(),
            _ => continue,
        };
        *reached.entry(what).or_default() += 1;
    }
    let denials = Check::ALL.iter().filter(|check| **check != Check::Intent).map(|check| format!("deny {check}"));
    let asking =
        [Check::Idempotency, Check::Sequence, Check::Condition, Check::Composition, Check::Intent, Check::Approval];
    let collections = Verdict::ALL.iter().map(|verdict| format!("collected {verdict}"));
    let others = ["allow", "takeover ask", "takeover allow", "lift", "lapse", "overdue", "expiry"].map(String::from);
    for what in denials.chain(asking.map(|check| format!("ask {check}"))).chain(collections).chain(others) {
        assert!(reached.get(&what).is_some_and(|count| *count >= 3), "too few of `{what}`: {reached:#?}");
    }
}

#[test]
fn absent_payloads_never_make_the_same_policy_look_changed() {
    let (mut calls, mut absent, mut undetermined) = (0, 0, 0);
    for (story, played) in STORIES.iter() {
        let (mut events, mut rng) = (played.events.clone(), Rng::with_seed(story.seed));
        // A held call and the collection of its grant have one payload, so it is chosen by its digest.
        let share = rng.u8(..64);
        for event in &mut events {
            let is_call = matches!(&event.change, Change::Decided(decided) if !decided.collected);
            if let Some(payload) = event.change.payload_mut().filter(|payload| payload.digest().0[0] < share) {
                payload.erase();
                absent += usize::from(is_call);
            }
        }
        for draft in [None].into_iter().chain(story.keeps_its_policy().then(|| Some(story.plan.policy()))) {
            let (is_recorded, mut replay) = (draft.is_none(), Replay::new(draft));
            events.iter().for_each(|event| _ = replay.add(event).unwrap());
            let report = replay.finish();
            assert_eq!((report.changed, report.reasked), (vec![], vec![]), "seed {}", story.seed);
            assert_eq!(report.prompts.was, report.prompts.now, "seed {}", story.seed);
            if is_recorded {
                (calls, undetermined) = (calls + report.calls as usize, undetermined + report.undetermined.len());
            }
        }
    }
    assert!(absent / 2 < undetermined && undetermined < calls / 2, "{undetermined} of {calls}, {absent} absent");
}

#[test]
fn the_engine_agrees_with_a_model_that_rereads_its_history() {
    for (story, played) in STORIES.iter() {
        let mut model = Model::new(story.plan.clone());
        for (index, (act, decision)) in story.acts.iter().zip(&played.decisions).enumerate() {
            let decided = decision.as_ref().map(|decision| (decision.verdict, decision.check));
            assert_eq!(decided, model.play(act), "seed {}, act {index}: {act:?}\n{:?}", story.seed, model.plan);
        }
    }
}

#[test]
fn a_child_never_exceeds_its_parent() {
    let mut tried = 0;
    for (story, played) in under_one_policy() {
        let allowed = scenes(&played.events).filter(|scene| scene.decided.verdict == Verdict::Allow);
        for scene in sample(story, allowed.filter(|scene| scene.parent().is_some())) {
            let active = scene.active();
            let (_, as_parent) = scene.decide_again(&active, scene.parent().unwrap());
            // A role may be given a tool to pass down and not to use. Nothing else is the child's alone.
            let role = &as_parent.label;
            assert!(active.policy.role(role).unwrap().passes_down.contains(&as_parent.tool), "seed {}", story.seed);
            let bounds = [Check::Identity, Check::Scope, Check::Budget];
            let beyond = as_parent.findings.iter().find(|finding| bounds.contains(&finding.check));
            assert_eq!(beyond, None, "seed {}", story.seed);
            tried += 1;
        }
    }
    assert!(tried >= 100, "{tried}");
}

#[test]
fn spending_never_exceeds_any_ancestors_limit() {
    let mut reached_exactly = 0;
    for (story, played) in under_one_policy() {
        let (mut starts, mut paid, mut failed, mut now) = (Vec::new(), HashMap::new(), BTreeSet::new(), 0);
        for (act, decision) in story.acts.iter().zip(&played.decisions) {
            match act {
                Act::Start(start) => starts.push(start),
                Act::Wait { seconds } => now += seconds,
                Act::Report { id, report } if report.outcome == Outcome::Failed => _ = failed.insert(id),
                Act::Call { id, call } if decision.as_ref().unwrap().verdict == Verdict::Allow => {
                    let owners: Vec<_> = std::iter::successors(Some(call.agent), |up| starts[*up].parent).collect();
                    paid.entry(id).or_insert((call, now, owners));
                }
                _ => {}
            }
            for (owner, start) in starts.iter().enumerate() {
                for limit in start.bounds.budget.iter().chain(&story.plan.roles[start.role].bounds.budget) {
                    let counted = paid.iter().filter(|(id, (_, then, owners))| {
                        let is_refunded = failed.contains(*id) && limit.meter != "calls";
                        owners.contains(&owner) && !is_refunded && limit.per.is_none_or(|per| now < then + per)
                    });
                    // An estimate may be overrun, so only the sums that were known beforehand are promised.
                    let spent: u64 =
                        counted.map(|(_, (call, ..))| if limit.meter == "calls" { 1 } else { call.sum }).sum();
                    assert!(spent <= limit.limit, "seed {}: {spent} against {limit:?}", story.seed);
                    reached_exactly += usize::from(spent == limit.limit);
                }
            }
        }
    }
    assert!(reached_exactly >= 100, "{reached_exactly}");
}

#[test]
fn a_denied_call_changes_nothing() {
    let mut dropped = 0;
    for (story, played) in STORIES.iter() {
        let mut first_verdicts = HashMap::new();
        let is_kept = |(act, decision): &(&Act, &Option<_>)| match (act, decision) {
            (Act::Call { id, .. }, Some(Decision { verdict, .. })) => {
                *first_verdicts.entry(*id).or_insert(*verdict) != Verdict::Deny
            }
            _ => true,
        };
        let kept = story.acts.iter().zip(&played.decisions).filter(is_kept);
        let (acts, expected): (Vec<_>, Vec<_>) = kept.map(|(act, decision)| (act.clone(), decision.clone())).unzip();
        dropped += story.acts.len() - acts.len();
        assert_eq!(Story { acts, ..story.clone() }.play().decisions, expected, "seed {}", story.seed);
    }
    assert!(dropped >= 1000, "{dropped}");
}

#[test]
fn given_the_same_history_adding_a_rule_never_loosens_the_next_verdict() {
    let mut tightened = 0;
    for (story, played) in under_one_policy() {
        let mut plan = story.plan.clone();
        plan.add_rule(&mut Rng::with_seed(!story.seed));
        // Its place among the others must not matter either.
        plan.budgets.reverse();
        let stricter = ActivePolicy::new(plan.policy(), Default::default());
        let (denied, others): (Vec<_>, _) = scenes(&played.events).partition(|at| at.decided.verdict == Verdict::Deny);
        for scene in [denied, others].into_iter().flat_map(|scenes| sample(story, scenes.into_iter())) {
            let (decision, _) = scene.decide_again(&stricter, scene.decided.agent);
            assert!(decision.verdict >= scene.decided.verdict, "seed {}: {:?}", story.seed, scene.decided);
            tightened += usize::from(decision.verdict > scene.decided.verdict);
        }
    }
    assert!(tightened >= 10, "{tightened}");
}

#[test]
fn a_grant_is_used_at_most_once_and_only_for_what_was_asked() {
    let mut used = 0;
    for (story, played) in STORIES.iter() {
        let (mut asked, mut grants) = (HashMap::new(), HashMap::new());
        for Event { session, change, .. } in &played.events {
            match change {
                Change::Decided(decided) if let Some(approval) = decided.approval => {
                    asked.entry((session, approval)).or_insert(decided);
                }
                Change::Answered(answered) if answered.verdict == Answer::Allow => {
                    grants.insert((session, answered.approval), asked[&(session, answered.approval)]);
                }
                Change::Decided(decided) if decided.verdict == Verdict::Allow && decided.questions().count() > 0 => {
                    let granted = decided.follows.and_then(|approval| grants.remove(&(session, approval)));
                    let request = |of: &Decided| (of.agent, of.tool.clone(), of.input.args().cloned());
                    assert_eq!(granted.map(|shown| request(shown)), Some(request(decided)), "seed {}", story.seed);
                    used += 1;
                }
                _ => {}
            }
        }
    }
    assert!(used >= 100, "{used}");
}

#[test]
fn a_restart_changes_no_verdict() {
    for (story, played) in STORIES.iter() {
        let events: Vec<Event> = played.events.iter().map(stored).collect();
        for scene in sample(story, scenes(&events)) {
            let (decision, decided) = scene.decide_again(&scene.active(), scene.decided.agent);
            assert_eq!(decision, scene.decided.decision(&scene.event.session), "seed {}", story.seed);
            assert_eq!(decided.findings, scene.decided.findings, "seed {}", story.seed);
        }
    }
}

fn assert_replay_changes_nothing(story: &Story, played: &Played, draft: Option<&Plan>) {
    let mut replay = Replay::new(draft.map(Plan::policy));
    played.events.iter().for_each(|event| _ = replay.add(event).unwrap());
    let report = replay.finish();
    assert_eq!(report.changed, [], "seed {}", story.seed);
    assert_eq!(report.calls, scenes(&played.events).filter(|scene| !scene.decided.collected).count() as u64);
}

#[test]
fn replay_under_the_recorded_policies_changes_nothing() {
    STORIES.iter().for_each(|(story, played)| assert_replay_changes_nothing(story, played, None));
}

#[test]
fn replay_with_the_same_policy_as_a_draft_changes_nothing() {
    under_one_policy().for_each(|(story, played)| assert_replay_changes_nothing(story, played, Some(&story.plan)));
}
