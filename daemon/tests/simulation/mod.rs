//! The real gate and its SQLite store under seeded faults and a virtual clock. `docs/testing.md` has the commands.
//!
//! It is built with the library's unit tests, because the gate is private.

mod auditor;
mod clients;
mod host;
mod quorums;
mod record;
mod rules;
mod sabotage;
mod store;
mod transcript;
mod wire;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;

use self::auditor::{Breach, Law};
use self::record::{Event, Record};
use self::sabotage::Sabotage;
use self::transcript::{Answer, Entry, Request, Transcript};
use self::world::World;

const QUICK_SEEDS: Range<u64> = 0..16;
/// The quick seeds must reach each of these.
const INTERESTING: [&str; 39] = [
    "allow",
    "allow after a lost reply",
    "ask",
    "deny approval",
    "deny budget",
    "deny idempotency",
    "deny identity",
    "unavailable",
    "user said allow",
    "user said deny",
    "user said host",
    "clock jump",
    "crash",
    "dropped connection",
    "failed commit",
    "failed commit that took effect",
    "failed load",
    "failed read",
    "failed reload",
    "outage",
    "delegated",
    "ended expired",
    "ended revoked",
    "grant used",
    "key_added",
    "key_revoked",
    "lapsed",
    "lasting budget by-all",
    "lasting budget by-subject",
    "overdue",
    "paused",
    "policy_loaded",
    "partly_approved",
    "shipment approved",
    "settled",
    "yes_withdrawn",
    "approver refused as the subject",
    "approver refused a second yes",
    "reported",
];

struct Run {
    transcript: Transcript,
    events: Vec<Event>,
    breaches: Vec<Breach>,
}

#[test]
fn no_seed_breaks_a_law() {
    let chosen = std::env::var("REMIT_TEST_SEEDS").ok().map(|seeds| parse(&seeds).expect("a seed, or FIRST..END"));
    let seeds = chosen.clone().unwrap_or(QUICK_SEEDS);
    let mut reached = BTreeMap::new();
    for seed in seeds.clone() {
        let run = std::panic::catch_unwind(|| Run::of(seed, None)).unwrap_or_else(|_| panic!("seed {seed} panicked"));
        if seeds.end - seeds.start == 1 {
            run.transcript.iter().for_each(|(time, entry)| println!("{:>8} {entry:?}", time.real));
        }
        // Reversed, so that the first breach of each law is kept.
        let breaches: BTreeMap<_, _> = run.breaches.iter().rev().cloned().collect();
        assert!(breaches.is_empty(), "REMIT_TEST_SEEDS={seed} breaks {breaches:#?}");
        run.happenings().for_each(|what| *reached.entry(what).or_insert(0) += 1);
    }
    println!("{reached:#?}");
    for what in INTERESTING.iter().filter(|_| chosen.is_none()) {
        assert!(reached.get(*what).is_some_and(|count| *count >= 3), "too few of `{what}`");
    }
}

#[test]
fn a_seed_repeats_its_run_exactly() {
    for seed in 0..2 {
        let [first, second] = [(); 2].map(|()| Run::of(seed, None));
        assert!(format!("{:?}", first.transcript) == format!("{:?}", second.transcript), "seed {seed}");
        assert!(first.events == second.events, "seed {seed}");
    }
}

#[test]
fn the_auditor_catches_a_broken_gate() {
    for (sabotage, law) in [
        (Sabotage::IgnoresTheRootsBudget, Law::NoAncestorOverspends),
        (Sabotage::ForgetsSpending, Law::NoLastingBudgetOverspends),
        (Sabotage::ForgetsKeys, Law::NoKeyIsUsedTwice),
        (Sabotage::KeepsGrants, Law::NoGrantIsUsedTwice),
        (Sabotage::TakesHostForYes, Law::AHostAnswerCoversOnlyItsCall),
        (Sabotage::IgnoresTheCount, Law::NoGrantLacksItsYeses),
        (Sabotage::CountsAKeyTwice, Law::NoGrantLacksItsYeses),
        (Sabotage::KeepsRevokedKeys, Law::NoGrantLacksItsYeses),
        (Sabotage::SwallowsRevocations, Law::NothingFollowsAnEnding),
        (Sabotage::TrustsTheWallClock, Law::NothingOutlivesItsTtl),
        (Sabotage::SwallowsPauses, Law::NothingPassesAPause),
        (Sabotage::SwallowsReports, Law::NothingAcknowledgedIsLost),
        (Sabotage::NeverFlushes, Law::EffectsAreFlushedFirst),
        (Sabotage::AltersTheRecord, Law::TheRecordVerifies),
        (Sabotage::RecordsAnotherPolicy, Law::ReplayChangesNothing),
        (Sabotage::NeverWakes, Law::TheGateRecovers),
    ] {
        let is_caught = |seed| Run::of(seed, Some(sabotage)).breaches.iter().any(|(broken, _)| *broken == law);
        assert!(QUICK_SEEDS.into_iter().any(is_caught), "{sabotage:?} never broke {law:?}");
    }
}

impl Run {
    fn of(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let mut world = World::run(seed, sabotage);
        sabotage.inspect(|sabotage| sabotage.afterwards(world.host.state()));
        let record = Record::read(world.host.state());
        let mut breaches = [auditor::audit(&world.transcript), record.audit(&world.transcript)].concat();
        if world.restart_changes_settings() {
            breaches.push((Law::TheGateRecovers, "the daemon's position, pause or keys were not the record's".into()));
        }
        Self { transcript: world.transcript, events: record.events, breaches }
    }

    fn happenings(&self) -> impl Iterator<Item = String> {
        let mut lost = Vec::new();
        let seen = self.transcript.iter().filter_map(move |(_, entry)| {
            Some(match entry {
                Entry::Sent(_) => "request".into(),
                Entry::Fault(fault) => (*fault).into(),
                Entry::Lost(request) => {
                    lost.extend(if let Request::Authorize(call) = &**request { Some(&call.id) } else { None });
                    return None;
                }
                Entry::Answered { request, answer, .. } => match (&**request, answer) {
                    (Request::Authorize(call), Answer::Allow) if lost.contains(&&call.id) => {
                        "allow after a lost reply".into()
                    }
                    (Request::Answer(_, verdict), Answer::Done) => format!("user said {verdict}"),
                    (Request::Approve(..), Answer::Refused(why)) if why.contains("works for") => {
                        "approver refused as the subject".into()
                    }
                    (Request::Approve(..), Answer::Refused(why)) if why.contains("already approved") => {
                        "approver refused a second yes".into()
                    }
                    (_, Answer::Deny(check)) => format!("deny {check}"),
                    (_, Answer::Allow | Answer::Ask | Answer::Unavailable) => format!("{answer:?}").to_lowercase(),
                    _ => return None,
                },
                _ => return None,
            })
        });
        let recorded = self.events.iter().map(|Event { kind, body, .. }| match body["findings"][0]["rule"].as_str() {
            Some(rule) if rule.starts_with("by-") => format!("lasting budget {rule}"),
            Some("finance") if body["verdict"] == "allow" => "shipment approved".into(),
            _ if body["verdict"] == "allow" && body["follows"].is_number() => "grant used".into(),
            _ => body["ending"].as_str().map_or(kind.clone(), |ending| format!("ended {ending}")),
        });
        seen.chain(recorded)
    }
}

fn parse(seeds: &str) -> Option<Range<u64>> {
    match seeds.split_once("..") {
        Some((first, end)) => Some(first.parse().ok()?..end.parse().ok()?),
        None => seeds.parse().ok().map(|seed| seed..seed + 1),
    }
    .filter(|seeds| !seeds.is_empty())
}
