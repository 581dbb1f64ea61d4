//! `scope`: every agent from the root down passes the call on.
//!
//! The chain is judged at each call and not once at delegation, so a policy that narrows binds running agents too.

use super::{Case, Findings};
use crate::engine::agent::Agent;
use crate::engine::call::Call;
use crate::protocol::{Check, Finding, Verdict};

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
    let mut child = None;
    for (height, agent) in call.session.lineage(call.agent.number()).enumerate() {
        let mut add = |finding: Finding| findings.add(Finding { ancestor: Some(agent.view.agent.clone()), ..finding });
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
        let typed = call.typed.as_ref()?;
        let (name, breach) = limits?.breach(call.name, typed.tool, &typed.args, &call.context())?;
        let message = format!("{name} {}, in the {source} of {}", breach.message, agent.view.label());
        let cause = format!("This value of `{name}` is beyond what you were given.");
        let finding = Finding::advising(Check::Scope, Verdict::Deny, message, &cause).about(&name, breach.item);
        Some(Finding { line: breach.line, ..finding })
    })
}
