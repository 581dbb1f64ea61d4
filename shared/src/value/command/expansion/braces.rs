//! Lists and sequences, such as `src/{a,b}` and `{1..3}`.

/// Past either of these, a word counts as computed.
const MAX_WRITTEN_BYTES: usize = 256;
const MAX_WORDS: usize = 256;

/// The words that the braces give, if each pair is a list or a sequence, and nothing is quoted or computed.
pub(crate) fn expand(written: &str) -> Option<Vec<String>> {
    let is_plain = |c: char| c.is_alphanumeric() || "{}/._-,*~=@+:".contains(c);
    if written.len() > MAX_WRITTEN_BYTES || !written.contains('{') || !written.chars().all(is_plain) {
        return None;
    }
    alternatives(written)
}

/// As `expand`, for a policy's pattern, in which the shell's other syntax means nothing.
pub(crate) fn alternatives(written: &str) -> Option<Vec<String>> {
    let mut rest = written;
    words(&mut rest, &['{', '}']).filter(|_| rest.is_empty())
}

/// Whether the word is one sequence of numbers, of any length.
pub(super) fn is_numbers(written: &str) -> bool {
    let inner = written.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
    matches!(inner.split("..").count(), 2 | 3) && inner.split("..").all(|end| end.parse::<i32>().is_ok())
}

/// Whether what follows a `{` may be a sequence such as `Z..a`. That gives a backslash and a backquote, which bash then
/// reads as syntax.
pub(super) fn gives_punctuation(after: &str) -> bool {
    match after.as_bytes() {
        [first, b'.', b'.', last, ..] if first.is_ascii_alphabetic() => {
            first.is_ascii_lowercase() != last.is_ascii_lowercase()
        }
        // A line continuation may stand anywhere in it.
        start => start.iter().take(4).skip_while(|byte| **byte != b'\\').nth(1) == Some(&b'\n'),
    }
}

/// Reads up to the first of `stops` that opens no pair of braces.
fn words(rest: &mut &str, stops: &[char]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    loop {
        let (plain, after) = rest.split_at(rest.find(stops).unwrap_or(rest.len()));
        words.iter_mut().for_each(|word| word.push_str(plain));
        let Some(inner) = after.strip_prefix('{') else {
            *rest = after;
            return Some(words);
        };
        *rest = inner;
        let choices = choices(rest).filter(|choices| choices.len() * words.len() <= MAX_WORDS)?;
        words =
            words.iter().flat_map(|word| choices.iter().map(move |choice| [word.as_str(), choice].concat())).collect();
    }
}

/// Reads from after a `{` to after its `}`.
fn choices(rest: &mut &str) -> Option<Vec<String>> {
    let (inner, after) = rest.split_once('}')?;
    if !inner.contains(['{', ',']) {
        *rest = after;
        return sequence(inner);
    }
    let (mut choices, mut is_list) = (Vec::new(), false);
    loop {
        choices.extend(words(rest, &['{', '}', ','])?);
        let (separator, after) = rest.split_at_checked(1)?;
        *rest = after;
        if separator == "}" {
            return is_list.then_some(choices);
        }
        is_list = true;
    }
}

/// Only one that goes up by one, with no leading zero.
fn sequence(inner: &str) -> Option<Vec<String>> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|number| number.to_string() == text);
    let letter = |text: &str| text.parse::<char>().ok().filter(char::is_ascii_lowercase);
    let (first, last) = inner.split_once("..")?;
    let items: Vec<String> = match number(first).zip(number(last)) {
        Some((first, last)) => (first..=last).take(MAX_WORDS + 1).map(|number| number.to_string()).collect(),
        None => (letter(first)?..=letter(last)?).map(String::from).collect(),
    };
    Some(items).filter(|items| !items.is_empty())
}
