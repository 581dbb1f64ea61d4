//! A second opinion on globs, from the `glob` crate.

/// `None` for a pattern whose syntax the two do not share.
pub fn matches(pattern: &str, text: &str) -> Option<bool> {
    let has_odd_class = pattern.contains('[') && ["[^", "[]", "[!]", "--"].iter().any(|odd| pattern.contains(odd));
    let chains_ranges = pattern.chars().collect::<Vec<_>>().windows(3).any(|it| it[0] == '-' && it[2] == '-');
    if pattern.contains(['{', '}', '\\']) || has_odd_class || chains_ranges {
        return None;
    }
    // To that crate `**` means folders. In text it is two stars, which match what one does.
    let mut characters: Vec<char> = pattern.chars().collect();
    characters.dedup_by(|right, left| (*left, *right) == ('*', '*'));
    Some(glob::Pattern::new(&String::from_iter(characters)).ok()?.matches(text))
}
