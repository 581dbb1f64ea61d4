//! What a field of a tool's result must be: an entry of a vouch's `if`, or of a step's `result`.

use std::sync::Arc;

use crate::Text;
use crate::json::Json;
use crate::matcher::{Context, Matcher, NothingKnown};
use crate::value::{ArgType, Place, Truth, Value};

#[derive(Clone, Debug)]
pub(crate) struct FieldTest {
    pub path: Text,
    pub matcher: Matcher,
    /// `Money` for `over` and `under`, since tools often give an amount as text. Otherwise `Text` in a vouch, and `Any`
    /// in a step, where 1.0 matches 1.
    pub read_as: ArgType,
}

/// What a running call's result must be for a step to select it. It must pass every test of one alternative.
#[derive(Clone, Debug)]
pub(crate) struct ExpectedResult(pub(super) Vec<Arc<[FieldTest]>>);

impl FieldTest {
    /// Unknown unless the path leads to exactly one text, number or boolean.
    pub fn judge(&self, record: &Json) -> Truth {
        let context = Context { place: Place::default(), known: &NothingKnown };
        let mut values = Vec::new();
        record.each_at(&self.path, &mut |value| values.push(value));
        let [json] = values[..] else { return Truth::Unknown };
        let text = match json {
            Json::Boolean(flag) => Text::new_static(if *flag { "true" } else { "false" }),
            Json::Text(text) | Json::Number(text) => text.clone(),
            _ => return Truth::Unknown,
        };
        let value = match self.read_as {
            ArgType::Money => Value::read(ArgType::Money, json, &context.place).ok(),
            ArgType::Any if matches!(json, Json::Number(_)) => Some(Value::Any(json.clone())),
            // As plain text, `x@evil.test, y@example.com` would match `*@example.com`.
            _ if text.contains('@') => Value::from_known(ArgType::Email, &text, &context.place),
            _ => Value::from_known(ArgType::Text, &text, &context.place),
        };
        value.map_or(Truth::Unknown, |value| self.matcher.judge(&value, false, &context))
    }
}

impl ExpectedResult {
    pub fn judge(&self, result: &Json) -> Truth {
        let all = |tests: &Arc<[FieldTest]>| match tests.iter().map(|test| test.judge(result)).min() {
            Some(Truth::Yes) if !are_of_one_record(tests, result) => Truth::Unknown,
            answer => answer.unwrap_or(Truth::Yes),
        };
        Truth::any(self.0.iter().map(all))
    }
}

/// Paths pass through lists, so each test could be met by another item. Two paths must part at one and the same object.
fn are_of_one_record(tests: &[FieldTest], result: &Json) -> bool {
    let leads_somewhere = |record: &Json, path: &str| {
        let mut found = false;
        record.each_at(path, &mut |_| found = true);
        found
    };
    let part_at_one_object = |left: &str, right: &str| {
        let shared = left.split('.').zip(right.split('.')).take_while(|(left, right)| left == right);
        let length: usize = shared.map(|(key, _)| key.len() + 1).sum();
        let (start, mut found) = (left.get(..length.saturating_sub(1)).unwrap_or_default(), false);
        result.each_at(start, &mut |record| {
            found |= [left, right].iter().all(|path| leads_somewhere(record, path.get(length..).unwrap_or_default()));
        });
        found
    };
    let mut pairs =
        tests.iter().enumerate().flat_map(|(at, left)| tests.iter().take(at).map(move |right| (left, right)));
    pairs.all(|(left, right)| part_at_one_object(&left.path, &right.path))
}
