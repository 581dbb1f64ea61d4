//! Tells a real credential from a placeholder, a sample or a password too common to look for elsewhere.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::shapes::Evidence;
use crate::secrets::masking::MASK;

const MIN_DISTINCT_BYTES: usize = 8;
/// A shorter token with dots or slashes could be a host or a path.
const MIN_LONG_TOKEN_BYTES: usize = 40;
/// What a shell acts on, of the characters that a password may have.
pub(super) const SHELL_MARKS: &[char] = &[';', '&', '|', '(', ')', '$', '{', '}'];
/// Parts of what stands where a credential would, in documentation and templates.
const PLACEHOLDERS: &[&str] = &["xxxxxxxx", "your_", "your-", "_here", "-here", MASK];
/// Parts of a credential that was made up.
const SAMPLES: &[&str] = &["example", "dummy", "placeholder", "redacted", "changeme", "0000000000000000"];
/// What samples and local set-ups have for a password.
const USUAL_PASSWORDS: &[&str] = &[
    "admin",
    "bar",
    "dev",
    "guest",
    "mypassword",
    "mysecretpassword",
    "mysql",
    "pass",
    "passwd",
    "password",
    "postgres",
    "pw",
    "pwd",
    "redis",
    "root",
    "secret",
    "test",
    "token",
    "x-oauth-basic",
    "xxx",
    "xxxx",
    "xxxxx",
];

/// How far a value in a credential's shape is believed to be one, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Likely made up. It is masked, and stops no call.
    Sample,
    /// It could be a word or a name elsewhere, so it counts only in its place.
    Weak,
    /// It counts wherever it stands again.
    Distinct,
}

/// None for what only stands in for a credential.
pub(super) fn strength_of(value: &str, evidence: Evidence) -> Option<Strength> {
    let lower = value.to_ascii_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| lower.contains(part));
    let has_digit = value.contains(|character: char| character.is_ascii_digit());
    let is_mixed = has_digit && value.contains(char::is_alphabetic);
    let is_variable = || {
        let is_format = matches!(lower.as_str(), "%s" | "%v") || lower.starts_with("%(") || lower.ends_with('%');
        let is_name = value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        value.starts_with(['$', '{', '[', '*', '.', '…']) || value.contains("#{") || is_format || is_name
    };
    // Random letters change case often, where the name of a variable or a header does so once a word.
    let looks_random = || value.bytes().filter(u8::is_ascii_uppercase).count() * 4 > value.len() && !is_variable();
    let may_be_place = value.contains(['.', '/']) && value.len() < MIN_LONG_TOKEN_BYTES;
    Some(match evidence {
        _ if has(PLACEHOLDERS) => return None,
        Evidence::Placed if (!has_digit || may_be_place) && !looks_random() => return None,
        Evidence::Password if is_variable() => return None,
        Evidence::Basic if !STANDARD_NO_PAD.decode(value.trim_end_matches('=')).is_ok_and(|it| it.contains(&b':')) => {
            return None;
        }
        _ if has(SAMPLES) => Strength::Sample,
        Evidence::Password if USUAL_PASSWORDS.contains(&lower.as_str()) => Strength::Sample,
        // A remembered value is masked everywhere, so it must not be a host, a path or a piece of a command.
        Evidence::Password if !is_mixed || value.len() < MIN_DISTINCT_BYTES => Strength::Weak,
        Evidence::Password if value.contains(SHELL_MARKS) || value.contains(['.', ':']) => Strength::Weak,
        Evidence::Placed if may_be_place && value.contains('.') => Strength::Weak,
        _ => Strength::Distinct,
    })
}
