//! Which roles an agent can hold while it calls a tool.

use foldhash::HashSet;

use crate::policy::compiled::{Policy, Role, Tool};
use crate::value::glob::{Names, is_glob, may_overlap};

/// The roles that can call each tool.
pub(super) struct Callers<'a>(Vec<Vec<&'a Role>>);

impl<'a> Callers<'a> {
    pub fn of(policy: &'a Policy) -> Self {
        Self(policy.tools.iter().map(|tool| unguarded_callers(policy, tool, |_| false)).collect())
    }

    pub fn of_tool(&self, tool: &Tool) -> &[&'a Role] {
        self.0.get(tool.index).map(Vec::as_slice).unwrap_or_default()
    }
}

/// The roles that can call the tool through a chain from a root in which no role `guards` it.
pub(super) fn unguarded_callers<'a>(policy: &'a Policy, tool: &Tool, guards: impl Fn(&Role) -> bool) -> Vec<&'a Role> {
    let mut chain_ends: Vec<_> = policy.roles().filter(|role| role.root).collect();
    let (mut seen, mut callers, mut next) = (HashSet::default(), Vec::new(), 0);
    while let Some(&role) = chain_ends.get(next) {
        next += 1;
        if !seen.insert(&role.name) || guards(role) {
            continue;
        }
        if covers(&role.tools, tool) {
            callers.push(&**role);
        }
        if covers(&role.passes_down, tool) {
            chain_ends.extend(role.delegate_roles.iter().filter_map(|name| policy.role(name)));
        }
    }
    callers
}

/// Whether the names may hold one by which the tool is called.
pub(super) fn covers(names: &Names, tool: &Tool) -> bool {
    names.contains(&tool.name)
        || is_glob(&tool.name) && names.written().iter().any(|name| may_overlap(name, &tool.name))
}
