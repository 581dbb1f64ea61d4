//! `email`: one bare address.

use crate::Text;

/// The longest address that SMTP carries.
const MAX_ADDRESS_BYTES: usize = 254;

pub(super) fn read(text: &str) -> Result<Text, &'static str> {
    let folded = Some(text).filter(|text| text.len() <= MAX_ADDRESS_BYTES).and_then(fold_address);
    folded.filter(|address| is_bare(address)).ok_or("must be one bare email address, such as name@example.com")
}

/// Lower case, with the domain as DNS spells it.
pub(crate) fn fold_address(text: &str) -> Option<Text> {
    match text.split_once('@') {
        Some((local, domain)) if !domain.is_ascii() && !domain.contains('%') => {
            Some(format!("{}@{}", local.to_ascii_lowercase(), url::Host::parse(domain).ok()?).into())
        }
        _ => Some(smol_str::StrExt::to_ascii_lowercase_smolstr(text)),
    }
}

fn is_bare(address: &str) -> bool {
    // `%` and `!` are left out: some mail servers read them as a route to another domain.
    let in_local = |c: char| c.is_alphanumeric() || ".#$&'*+-/=?^_`{|}~".contains(c);
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    address.split_once('@').is_some_and(|(local, domain)| {
        // `=?` opens an encoded word, which mail libraries decode to another address.
        !local.is_empty() && local.chars().all(in_local) && !local.contains("=?") && domain.split('.').all(is_label)
    })
}
