//! What an evaluation borrows from its caller.

use smol_str::ToSmolStr;

use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;
use crate::time::Timestamp;

/// The call that is being decided, and its session's facts.
pub trait Inputs {
    /// The call's arguments, as they were sent.
    fn args(&self) -> &Json;

    /// Whether a string in this argument stands for a number, as in `money`. A nested one has a dotted name.
    fn is_numeric(&self, argument: &str) -> bool;

    /// The kept fields of one fact, if it is still believed. The key is as [`fact_key`] gives it.
    fn fact(&self, kind: usize, key: &str) -> Option<&Json>;

    /// Every fact of a kind that is still believed, with its key, in any order.
    fn facts(&self, kind: usize) -> Box<dyn Iterator<Item = (&Text, &Json)> + '_>;

    /// The time of the decision.
    fn now(&self) -> Timestamp;

    /// The name of the tool that is called.
    fn tool(&self) -> &str;

    /// The caller's role.
    fn role(&self) -> &str;

    /// Whom the session acts for.
    fn subject(&self) -> Option<&str>;
}

/// The key under which to store a fact. A number takes its shortest form, so `7`, `7.0` and `"7"` are one key.
pub fn fact_key(value: &Json) -> Option<Text> {
    match value {
        Json::Text(text) => Some(text.clone()),
        Json::Number(digits) => Some(exact_decimal(digits).map_or_else(|| digits.clone(), |exact| exact.to_smolstr())),
        _ => None,
    }
}
