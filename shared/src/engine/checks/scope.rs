//! `scope`: every agent from the root down passes the call on.
//!
//! The chain is judged at each call and not once at delegation, so a policy that narrows binds running agents too.

use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::engine::call::Call;
use crate::engine::state::Agent;
use crate::ledger::RowKey;
use crate::protocol::{Check, Finding, Verdict};

#[derive(Clone, Debug, Default)]
pub(crate) struct ScopeCheck;

impl Checker for ScopeCheck {
    const NAME: Check = Check::Scope;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, .. }: &CheckInput, findings: &mut Findings) {
        let mut child = None;
        for (height, agent) in call.lineage().enumerate() {
            let mut add =
                |finding: Finding| findings.add(Finding { ancestor: Some(agent.view.agent.clone()), ..finding });
            if let Some(message) = break_in_chain(call, agent, child, height) {
                let finding = Finding::advising(Check::Scope, Verdict::Deny, message, "You were not given this tool.");
                add(Finding { line: agent.role.as_ref().map(|role| role.line.clone()), ..finding });
            }
            if !agent.scope_has(call.name) {
                let message = format!("the scope of {} leaves out {}", agent.view.label(), call.name);
                add(Finding::advising(Check::Scope, Verdict::Deny, message, "You were not given this tool."));
            }
            argument_breaches(call, agent).for_each(add);
            child = Some(agent);
        }
    }

    /// A role or a scope may permit a value only if it is known.
    fn doubts(ReplayedCall { call, doubtful_kinds, .. }: &ReplayedCall) -> Vec<Doubt> {
        let mut limits = call.lineage().flat_map(Agent::argument_limits);
        Doubt::Check(Self::NAME).when(limits.any(|limits| limits.asks_about(call.name, doubtful_kinds)))
    }
}

/// Why the role of `agent`, which is `height` levels above the caller, does not let the call through.
fn break_in_chain(call: &Call, agent: &Agent, child: Option<&Agent>, height: usize) -> Option<String> {
    let (label, depth) = (agent.view.label(), call.active.policy.limits.depth);
    let is_root = agent.parent().is_none();
    match child {
        Some(child) if !agent.may_delegate_to(&child.view.role) => {
            Some(format!("{label} may no longer delegate to the role {}", child.view.role))
        }
        Some(_) if !agent.passes_down(call.name) => Some(format!("{label} does not pass {} down", call.name)),
        _ if is_root && agent.role.as_ref().is_some_and(|role| !role.root) => {
            Some(format!("the role {} may no longer open a session", agent.view.role))
        }
        _ if is_root && height > depth as usize => Some(format!("the chain is deeper than the limit of {depth}")),
        _ => None,
    }
}

fn argument_breaches<'a>(call: &'a Call, agent: &'a Agent) -> impl Iterator<Item = Finding> {
    let limits =
        [("role", agent.role.as_ref().map(|role| &role.args)), ("scope", agent.scope.as_ref().map(|s| &s.args))];
    limits.into_iter().filter_map(move |(source, limits)| {
        let (typed, limits) = call.typed.as_ref().zip(limits.filter(|limits| !limits.is_empty()))?;
        let (name, breach) = limits.breach(call.name, typed.tool, &typed.args, &call.context())?;
        let message = format!("{name} {}, in the {source} of {}", breach.message, agent.view.label());
        let cause = format!("This value of `{name}` is beyond what you were given.");
        let finding = Finding::denying(Check::Scope, message, &cause, breach.advice).about(&name, breach.item);
        Some(Finding { line: breach.line, ..finding })
    })
}
