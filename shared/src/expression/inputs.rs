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

    /// Why a fact that was not found may exist all the same. With no key, it is about any that `facts` leaves out.
    fn unknown(&self, _kind: usize, _key: Option<&str>) -> Option<Unknown> {
        None
    }

    /// The time of the decision.
    fn now(&self) -> Timestamp;

    /// The name of the tool that is called.
    fn tool(&self) -> &str;

    /// The caller's role.
    fn role(&self) -> &str;

    /// Whom the session acts for.
    fn subject(&self) -> Option<&str>;
}

/// Why the gate cannot tell what a fact is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    /// A result about its key was cut, left out, erased or malformed.
    #[error("a result that may have held it could not be read in full")]
    Unread,
    /// A result that could have held any key was not read, or had something else where its records belong.
    #[error("a result that may have held it could not be read as records")]
    Unlisted,
    /// There was a record, and the next answer about it was neither a record nor empty.
    #[error("the latest answer about it was not a record")]
    Unclear,
    /// A call asked for it or used to list it, and did not return it. Macros leave it out.
    #[error("the latest call that could have returned it did not")]
    NotReturned,
    /// It is past its `within`.
    #[error("it is too old")]
    TooOld,
    /// A call that gives its kind, and does more than read, has not been reported.
    #[error("a call that may change it is still running")]
    Changing,
    /// Such a call ended without saying what the record now is.
    #[error("a call may have changed it since it was read")]
    Changed,
    /// Its key was not unique.
    #[error("a result had different records for one key")]
    Ambiguous,
    /// It is past the limit for one fact.
    #[error("its record is too large to keep")]
    TooLarge,
    /// It is past the limit for a session.
    #[error("the session has as many facts as it may keep")]
    TooMany,
}

/// The key under which to store a fact. A number takes its shortest form, so `7`, `7.0` and `"7"` are one key.
pub fn fact_key(value: &Json) -> Option<Text> {
    match value {
        Json::Text(text) => Some(text.clone()),
        Json::Number(digits) => Some(exact_decimal(digits).map_or_else(|| digits.clone(), |exact| exact.to_smolstr())),
        _ => None,
    }
}
