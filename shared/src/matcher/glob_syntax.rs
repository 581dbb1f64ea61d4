//! Turns a glob into a regular expression.
//!
//! `globset` is not used, since its `?` and classes match one byte, so `é` would slip past a prohibition of `caf?`.

use std::str::Chars;

pub(super) fn to_regex(glob: &str) -> Result<String, &'static str> {
    let (mut regex, mut rest, mut open_braces) = (String::from("(?s)^"), glob.chars(), 0);
    while let Some(character) = rest.next() {
        match character {
            '*' => regex.push_str(".*"),
            '?' => regex.push('.'),
            '[' => regex.push_str(&class(&mut rest)?),
            '{' => {
                open_braces += 1;
                regex.push_str("(?:");
            }
            ',' if open_braces > 0 => regex.push('|'),
            '}' if open_braces == 0 => return Err("no `{` comes before its `}`; write `\\}` for the character"),
            '}' => {
                open_braces -= 1;
                regex.push(')');
            }
            '\\' => regex.push_str(&literal(rest.next().ok_or("it ends with `\\`; write `\\\\` for the character")?)),
            _ => regex.push_str(&literal(character)),
        }
    }
    if open_braces > 0 { Err("close its `{` with `}`, or write `\\{` for the character") } else { Ok(regex + "$") }
}

/// Reads what follows a `[`. A `]` that comes first and a `-` at either end stand for themselves.
fn class(rest: &mut Chars) -> Result<String, &'static str> {
    let negated = rest.as_str().strip_prefix(['!', '^']);
    let text = negated.unwrap_or(rest.as_str());
    let end = text.match_indices(']').find(|(at, _)| *at > 0);
    let (inner, after) = text.split_at(end.ok_or("close its `[` with `]`, or write `\\[` for the character")?.0);
    *rest = after.chars();
    rest.next();

    let mut class = String::from(if negated.is_some() { "[^" } else { "[" });
    let members: Vec<char> = inner.chars().collect();
    let mut members = members.as_slice();
    loop {
        let (low, high);
        (low, high, members) = match members {
            [low, '-', high, ..] if low > high => return Err("a range goes upwards, as `[a-c]` does"),
            [low, '-', high, others @ ..] => (*low, *high, others),
            [one, others @ ..] => (*one, *one, others),
            [] => return Ok(class + "]"),
        };
        class.push_str(&format!("{}-{}", literal(low), literal(high)));
    }
}

fn literal(character: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(character))
}
