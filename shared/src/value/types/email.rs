//! `email`: one bare address, kept in lower case. Its patterns are addresses and globs.

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfd};

use super::definition::{BadPattern, Properties, Separator, TriedInTurn, TypeDefinition, ValueUse, string};
use crate::Text;
use crate::json::Json;
use crate::value::glob::Names;
use crate::value::place::Place;
use crate::value::truth::Truth;

/// The longest address that SMTP carries.
const MAX_ADDRESS_BYTES: usize = 254;

pub(crate) struct EmailType;

impl TypeDefinition for EmailType {
    const PROPERTIES: Properties = Properties {
        tried_in_turn: TriedInTurn::Globs,
        is_address: true,
        may_be_unreadable: true,
        ..Properties::named("email")
    };

    type Value = Text;
    type Patterns = Names;

    fn read(json: &Json, _: &Place) -> Result<Text, &'static str> {
        read(string(json)?)
    }

    fn identity(address: &Text) -> Text {
        address.clone()
    }

    fn add_pattern(patterns: &mut Names, pattern: &str) -> Result<(), BadPattern> {
        let folded = fold_address(pattern).filter(|text| text.contains(['@', '*']) && !text.starts_with('@'));
        Ok(patterns.add(&folded.ok_or("write a whole address, or a glob such as \"*@example.com\"")?)?)
    }

    fn judge(patterns: &Names, address: &Text, _: ValueUse) -> Truth {
        patterns.contains(address).into()
    }

    fn judged_bytes(address: &Text) -> usize {
        address.len()
    }

    fn ends_pattern(_: &Separator) -> bool {
        true
    }
}

fn read(text: &str) -> Result<Text, &'static str> {
    // Folding would turn a look-alike, such as the Kelvin sign, into the letter that it resembles.
    let is_normal = |text: &str| text.is_ascii() || is_nfc(text) || is_nfd(text);
    let folded = Some(text).filter(|text| text.len() <= MAX_ADDRESS_BYTES && is_normal(text)).and_then(fold_address);
    folded.filter(|address| is_bare(address)).ok_or("must be one bare email address, such as name@example.com")
}

/// In lower case and composed, with the domain as DNS spells it.
fn fold_address(text: &str) -> Option<Text> {
    match text.split_once('@') {
        Some((local, domain)) if !text.is_ascii() && !domain.contains('%') => {
            let local: String = local.to_lowercase().nfc().collect();
            let domain = if domain.is_ascii() {
                domain.to_ascii_lowercase()
            } else {
                url::Host::parse(domain).ok()?.to_string()
            };
            Some(format!("{local}@{domain}").into())
        }
        _ => Some(smol_str::StrExt::to_ascii_lowercase_smolstr(text)),
    }
}

fn is_bare(address: &str) -> bool {
    // `%` and `!` are left out: some mail servers read them as a route to another domain.
    let in_local = |c: char| c.is_alphanumeric() || is_combining_mark(c) || ".#$&'*+-/=?^_`{|}~".contains(c);
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    address.split_once('@').is_some_and(|(local, domain)| {
        // `=?` opens an encoded word, which mail libraries decode to another address.
        !local.is_empty() && local.chars().all(in_local) && !local.contains("=?") && domain.split('.').all(is_label)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_beyond_ascii_has_one_identity() {
        for spelling in ["jörg@bücher.example", "JÖRG@xn--bcher-kva.example", "jo\u{308}rg@bu\u{308}cher.example"] {
            assert_eq!(read(spelling).unwrap(), "jörg@xn--bcher-kva.example");
        }
        assert!(read("\u{212a}ate@a.example").is_err());
    }
}
