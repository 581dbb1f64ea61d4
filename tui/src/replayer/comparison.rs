//! A draft beside the policy in force. The recorded verdicts will not do for that: they may come from an earlier policy,
//! and then edits that are already live would count as the draft's.

use std::collections::HashSet;

use remit_shared::Text;
use remit_shared::protocol::{Finding, PolicyFile, StoredPolicy, Verdict};
use remit_shared::replay::{Changed, Prompts, Report, Undetermined};

use super::run::{Mark, ReplayedCall, Run};

/// All that an operator is shown before a draft is published.
#[derive(Debug)]
pub struct Comparison {
    /// The file that the draft was taken from.
    pub base: PolicyFile,
    pub text: Text,
    pub in_force: StoredPolicy,
    pub tried_on: String,
    /// Its `was` is the verdict under the policy in force.
    pub report: Report,
    /// How many tests the draft has, or which of them fail.
    pub tests: Result<usize, String>,
}

/// How two runs of one recording differ.
pub(super) fn report(live: &Run, draft: &Run) -> Report {
    let prompts = Prompts { was: live.report.prompts.now, now: draft.report.prompts.now };
    let mut report =
        Report { calls: draft.report.calls, prompts, unfired: draft.report.unfired.clone(), ..Report::default() };
    for (step, (was, now)) in live.calls.iter().zip(&draft.calls).enumerate() {
        let Some((event, recorded)) = draft.recording.call(step) else { continue };
        let (session, agent) = (event.session.clone(), event.session.agent(recorded.agent));
        let (call, tool) = (recorded.call.clone(), recorded.tool.clone());
        if [was.mark, now.mark].contains(&Some(Mark::Undetermined)) {
            report.undetermined.push(Undetermined { session, agent, call, tool, was: was.verdict });
            continue;
        }
        let (list, cause) = match now.verdict {
            Verdict::Ask if was.verdict == Verdict::Ask => match new_question(was, now) {
                Some(question) => (&mut report.reasked, Some(question)),
                None => continue,
            },
            same if same == was.verdict => continue,
            Verdict::Allow => (&mut report.changed, causes(was).next()),
            _ => (&mut report.changed, causes(now).next()),
        };
        list.push(Changed {
            session,
            agent,
            call,
            tool,
            was: was.verdict,
            now: now.verdict,
            check: cause.map(|finding| finding.check),
            rule: cause.and_then(|finding| finding.rule.clone()),
            line: cause.and_then(|finding| finding.line.clone()),
            message: cause.map(|finding| finding.message.clone()),
            operands: Vec::new(),
            // The mark compares with the record, so it holds here only where the policy in force agrees with that.
            follows: was.mark.is_none() && matches!(now.mark, Some(Mark::Changed { follows: true, .. })),
            assumed: matches!(now.mark, Some(Mark::Changed { assumed: true, .. })),
        });
    }
    report
}

fn new_question<'a>(was: &ReplayedCall, now: &'a ReplayedCall) -> Option<&'a Finding> {
    let asked: HashSet<_> = causes(was).map(|it| (it.check, &it.rule, &it.argument)).collect();
    causes(now).find(|it| !asked.contains(&(it.check, &it.rule, &it.argument)))
}

/// The findings that gave the verdict.
fn causes(call: &ReplayedCall) -> impl Iterator<Item = &Finding> {
    call.findings.iter().map(|it| &it.finding).filter(|finding| !finding.audit && finding.verdict == call.verdict)
}
