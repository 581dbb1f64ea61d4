//! What people said to each recorded call.

use foldhash::HashMap;

use super::trial::{CallNumber, Recorded};
use crate::protocol::{Answer, Check, Finding, Outcome, Verdict};
use crate::record::Change;

/// From the weakest to the one that outweighs all others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Said {
    #[default]
    Nothing,
    /// It is an earlier call sent again, which counts once.
    Repeat,
    Yes,
    No,
}

/// A call that the host was to ask about counts as refused until its report shows that it ran.
pub(super) fn of(records: &[Recorded]) -> HashMap<CallNumber, Said> {
    let mut said = HashMap::default();
    for (record, Recorded { events, .. }) in records.iter().enumerate() {
        let (mut first_decisions, mut waiting, mut with_host) =
            <(HashMap<_, _>, HashMap<_, _>, HashMap<_, _>)>::default();
        for (index, event) in events.iter().enumerate() {
            let (session, mut note) = (&event.session, |call: CallNumber, word: Said| {
                said.entry(call).and_modify(|earlier: &mut Said| *earlier = word.max(*earlier)).or_insert(word);
            });
            match &event.change {
                Change::Decided(decided) => {
                    let (key, this) = ((session, decided.agent, &decided.call), CallNumber { record, event: index });
                    let asked = decided.follows.and_then(|approval| waiting.get(&(session, approval))).copied();
                    if !decided.collected {
                        first_decisions.insert(key, asked.unwrap_or(this));
                        note(this, if asked.is_some() { Said::Repeat } else { Said::Nothing });
                    }
                    let first = first_decisions.get(&key).copied().unwrap_or(this);
                    decided.approval.inspect(|approval| _ = waiting.insert((session, *approval), first));
                    let was_refused = |it: &Finding| it.check == Check::Approval && it.verdict == Verdict::Deny;
                    if decided.findings.iter().any(was_refused) {
                        note(first, Said::No);
                    }
                }
                Change::Answered(answer) if let Some(call) = waiting.get(&(session, answer.approval)) => {
                    match answer.verdict {
                        Answer::Allow => note(*call, Said::Yes),
                        Answer::Deny => note(*call, Said::No),
                        Answer::Host => _ = with_host.insert((session, answer.agent, &answer.call), *call),
                    }
                }
                Change::Reported(report) if report.outcome == Outcome::Ok => {
                    with_host
                        .remove(&(session, report.agent, &report.call))
                        .into_iter()
                        .for_each(|call| note(call, Said::Yes));
                }
                _ => {}
            }
        }
        said.extend(with_host.into_values().map(|call| (call, Said::No)));
    }
    said
}
