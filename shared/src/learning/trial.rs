//! Decides the recorded calls again under one policy, and keeps what the checks find.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::Text;
use crate::engine::Call;
use crate::ids::SessionId;
use crate::policy::Policy;
use crate::protocol::{ArgumentRef, Check, Finding, Mode, Outcome};
use crate::record::{Change, Chosen, Decided, Event, GATE, Payload, Pepper};
use crate::replay::{Replay, ReplayError};

/// The events of a stored record or of a recording, in order. Whole sessions may be left out.
#[derive(Debug, Default)]
pub struct Recorded {
    /// They should take in every session in which a person refused a call, chosen or not.
    pub events: Vec<Event>,
    /// The sessions to learn from.
    pub chosen: Chosen,
    /// That of a stored record.
    pub pepper: Option<Pepper>,
}

/// Where a call's first decision stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct CallNumber {
    pub record: usize,
    pub event: usize,
}

/// Tells one of a call's findings from its others, under any policy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Topic(Check, Text, Option<ArgumentRef>);

/// The calls that have findings.
pub(super) type Findings = BTreeMap<CallNumber, Vec<Topic>>;

/// A call with findings, at the moment of its decision.
pub(super) struct Stopped<'a> {
    pub number: CallNumber,
    pub call: &'a Call<'a>,
    pub findings: &'a [Finding],
    /// The session's calls that had ended `ok`, oldest first.
    pub earlier: &'a [Returned<'a>],
}

pub(super) struct Returned<'a> {
    pub call: &'a Decided,
    pub result: &'a Payload,
}

impl Topic {
    pub fn of(finding: &Finding) -> Self {
        Self(finding.check, finding.message.clone(), finding.argument.clone())
    }
}

/// In audit mode every call runs as it did, so no verdict changes what the later calls meet.
///
/// With `only`, just those sessions of each record are decided.
pub(super) fn run(
    mut policy: Policy,
    records: &[Recorded],
    only: Option<&HashSet<(usize, SessionId)>>,
    mut visit: impl FnMut(Stopped),
) -> Result<Findings, ReplayError> {
    policy.mode = Mode::Audit;
    let (mut replay, mut found) = (Replay::new(Some(policy)), Findings::new());
    for (record, Recorded { events, pepper, .. }) in records.iter().enumerate() {
        replay.begin_record(false);
        replay.set_pepper(*pepper);
        let (mut running, mut returned) = (HashMap::default(), HashMap::<_, Vec<Returned>>::default());
        let is_wanted = |session: &SessionId| only.is_none_or(|only| only.contains(&(record, session.clone())));
        for (index, event) in events.iter().enumerate().filter(|(_, it)| it.session == GATE || is_wanted(&it.session)) {
            replay.add(event)?;
            match &event.change {
                Change::Decided(was) if !was.collected => {
                    running.insert((&event.session, was.agent, &was.call), &**was);
                    let Some(now) = latest_decision(&replay).filter(|now| !now.findings.is_empty()) else { continue };
                    let number = CallNumber { record, event: index };
                    found.insert(number, now.findings.iter().map(Topic::of).collect());
                    if let Some(call) = &replay.read(&event.session, now) {
                        let earlier = returned.get(&event.session).map_or(&[][..], Vec::as_slice);
                        visit(Stopped { number, call, findings: &now.findings, earlier });
                    }
                }
                Change::Reported(report) => {
                    let call = running.remove(&(&event.session, report.agent, &report.call));
                    let ended = call.zip(report.result.as_ref()).filter(|_| report.outcome == Outcome::Ok);
                    returned
                        .entry(&event.session)
                        .or_default()
                        .extend(ended.map(|(call, result)| Returned { call, result }));
                }
                _ => {}
            }
        }
    }
    Ok(found)
}

fn latest_decision(replay: &Replay) -> Option<&Decided> {
    replay.latest_events().iter().find_map(|event| match &event.change {
        Change::Decided(decided) => Some(&**decided),
        _ => None,
    })
}
