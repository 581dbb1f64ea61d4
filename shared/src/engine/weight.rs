//! Estimates, in bytes, of the memory that the parts of a session take.
//!
//! They follow from the events alone, so a restart moves no limit.

use crate::json::Json;
use crate::record::Payload;

pub(crate) const SESSION_BYTES: usize = 2048;
pub(crate) const AGENT_BYTES: usize = 768;
/// How many times larger a scope or a budget is once compiled.
pub(crate) const BOUNDS_GROWTH: usize = 100;
/// What is kept of any call, with its share of the unused capacity of its table.
pub(crate) const CALL_BYTES: usize = 64;
/// A running call's names, its charges and its places in the session's tables.
pub(crate) const RUNNING_CALL_BYTES: usize = 512;
pub(crate) const DEFERRED_CHANGE_BYTES: usize = 80;
/// A call that a rule remembers.
pub(crate) const MARK_BYTES: usize = 256;
/// A fact's place in its table, apart from its key and its fields.
pub(crate) const FACT_BYTES: usize = 256;
/// A call that listed facts, and its place in their table.
pub(crate) const LISTING_BYTES: usize = 512;
/// A parsed value, apart from its text.
const VALUE_BYTES: usize = 32;

/// A payload is kept both as text and parsed.
pub(crate) fn payload_weight(payload: &Payload) -> usize {
    payload.content().map_or(0, |(_, text)| 2 * text.len()) + payload.json().map_or(0, values_in) * VALUE_BYTES
}

/// A value that is kept only parsed.
pub(crate) fn json_weight(json: &Json) -> usize {
    let mut text_bytes = 0;
    json.each_text(&mut |text| text_bytes += text.len());
    text_bytes + values_in(json) * VALUE_BYTES
}

fn values_in(json: &Json) -> usize {
    1 + match json {
        Json::List(items) => items.iter().map(values_in).sum(),
        other => other.members().iter().map(|(_, value)| 1 + values_in(value)).sum::<usize>(),
    }
}
