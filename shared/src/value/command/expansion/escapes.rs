//! The escapes of `$'…'`.

use std::str::Chars;

/// Reads what follows a backslash. Gives `None` for a NUL, which ends the text, and for whatever depends on the locale
/// or on the version of bash.
pub fn decode(rest: &mut Chars) -> Option<char> {
    if rest.as_str().starts_with(|first: char| first.is_digit(8)) {
        return code(rest, 8, 3);
    }
    match rest.next()? {
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'e' | 'E' => Some('\x1b'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        'x' => code(rest, 16, 2),
        'u' => code(rest, 16, 4),
        'U' => code(rest, 16, 8),
        itself @ ('\\' | '\'' | '"' | '?') => Some(itself),
        _ => None,
    }
}

fn code(rest: &mut Chars, radix: u32, most_digits: usize) -> Option<char> {
    let length = rest.clone().take(most_digits).take_while(|digit| digit.is_digit(radix)).count();
    let (digits, after) = rest.as_str().split_at(length);
    *rest = after.chars();
    char::from_u32(u32::from_str_radix(digits, radix).ok()?).filter(|decoded| ('\x01'..='\x7f').contains(decoded))
}
