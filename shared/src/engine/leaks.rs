//! The secret values that a session has seen, and whether a call would send one out.

use std::sync::Arc;

use super::call::Call;
use super::{Regime, Session};
use crate::Text;
use crate::intent::Leak;
use crate::json::Json;
use crate::policy::Tool;
use crate::protocol::{CallRef, Effect, PolicyLine};
use crate::record::Payload;
use crate::value::ArgType;

/// Where a secret came from.
#[derive(Clone, Debug)]
pub(super) struct Disclosure {
    pub call: Arc<CallRef>,
    /// The argument or result field, as the policy names it.
    pub field: Text,
    pub line: PolicyLine,
}

impl Session {
    pub(super) fn note_secret_arguments(&mut self, regime: &Regime, call: &Arc<CallRef>, input: &Payload) {
        let specs = regime.policy.tool(&call.tool).into_iter().flat_map(|tool| &tool.args);
        for spec in specs.filter(|spec| spec.secret) {
            self.note_secrets(input.args(), call, &spec.name, &spec.line);
        }
    }

    /// Whatever the outcome, since the model has read the result.
    pub(super) fn note_secret_fields(&mut self, regime: &Regime, call: &Arc<CallRef>, result: &Payload) {
        let Some(tool) = regime.policy.tool(&call.tool) else { return };
        tool.secret.iter().for_each(|field| self.note_secrets(result.result(), call, field, &tool.line));
    }

    fn note_secrets(&mut self, json: Option<&Json>, call: &Arc<CallRef>, field: &Text, line: &PolicyLine) {
        let mut values = json.map(|json| json.values_at(field)).unwrap_or_default();
        while let Some(value) = values.pop() {
            match value.scalar() {
                Some(text) => self.secrets.add(text, || Disclosure {
                    call: call.clone(),
                    field: field.clone(),
                    line: line.clone(),
                }),
                None => values.extend(value.values_at("*")),
            }
        }
    }
}

pub(super) fn is_outgoing(tool: &Tool) -> bool {
    tool.effect == Effect::Send || tool.args.iter().any(|spec| spec.kind == ArgType::Url)
}

/// Each argument that would carry a secret out: any of a `send`, and a URL of any tool, since fetching it sends it.
pub(super) fn leaks<'a>(call: &Call<'a>) -> Vec<(&'a Text, Leak<'a, Disclosure>)> {
    let secrets = &call.session.secrets;
    let typed = call.typed.as_ref().filter(|_| !secrets.is_empty());
    let Some((tool, args)) = typed.map(|typed| typed.tool).zip(call.input.args()) else { return Vec::new() };
    let outgoing: Vec<(&Text, &Json)> = match tool.effect {
        Effect::Send => args.members().iter().map(|(name, value)| (name, value)).collect(),
        _ => {
            let urls = tool.args.iter().filter(|spec| spec.kind == ArgType::Url);
            urls.flat_map(|spec| args.values_at(&spec.name).into_iter().map(|value| (&spec.name, value))).collect()
        }
    };
    let leak_in = |(name, value): (&'a Text, &'a Json)| {
        let mut leak = secrets.find(name);
        value.each_text(&mut |text| leak = leak.take().or_else(|| secrets.find(text)));
        Some((name, leak?))
    };
    outgoing.into_iter().filter_map(leak_in).collect()
}
