//! Takes the values of a tool's `secret` fields out of a result, wherever the tool or its host put them.

use smallvec::SmallVec;

use super::folding::Folding;
use super::prose::{self, Guess, Suspicion};
use super::values::MIN_SECRET_BYTES;
use crate::Text;
use crate::json::{Json, lenient};

/// How often JSON may lie inside a string of other JSON. Deeper than that, it is read as prose.
const MAX_LAYERS: usize = 6;
const MAX_PARTS: usize = 128;
/// Under these keys, hosts and servers put a tool's whole output or its error.
const WRAPPERS: &[&str] = &[
    "body",
    "content",
    "contents",
    "data",
    "detail",
    "error",
    "message",
    "output",
    "resource",
    "response",
    "result",
    "results",
    "stderr",
    "stdout",
    "structuredContent",
    "text",
    "value",
];

#[derive(Debug, Default)]
pub struct Extracted {
    /// What stood in a marked field, each with that field.
    pub values: Vec<(Text, Text)>,
    /// The codes and numbers inside those values that are whole sentences.
    pub parts: Vec<Guess>,
    /// What may be such a value, in text that is not JSON.
    pub guesses: Vec<Guess>,
    /// A value stood, or may stand, somewhere else than at its path.
    pub is_displaced: bool,
}

/// Text that is not JSON.
struct Prose {
    text: Text,
    /// It is the tool's output itself, and not one field of a record.
    is_output: bool,
}

impl Extracted {
    /// `is_error` says that the call did not succeed, so that the result is likely a message.
    pub fn of(result: &Json, fields: &[Text], is_error: bool) -> Self {
        let mut search = FieldSearch::default();
        search.visit(result, &fields.iter().collect::<Vec<_>>(), Nesting { layers: 0, is_top: true, is_output: true });
        let FieldSearch { mut extracted, prose, has_record } = search;
        let names = prose::FieldNames::of(fields);
        for Prose { text, is_output } in prose {
            let suspicion = match is_output {
                _ if has_record => Suspicion::Labelled,
                _ if is_error => Suspicion::Codes,
                true => Suspicion::Everything,
                false => Suspicion::Mentioned,
            };
            prose::guess(&text, &names, suspicion, &mut extracted.guesses);
        }
        extracted.is_displaced |= !extracted.guesses.is_empty();
        for (_, value) in extracted.values.iter().filter(|(_, value)| value.trim().contains(char::is_whitespace)) {
            prose::guess_codes(value, &mut extracted.parts);
            if extracted.parts.len() > MAX_PARTS {
                break;
            }
        }
        extracted.parts.truncate(MAX_PARTS);
        extracted
    }
}

#[derive(Default)]
struct FieldSearch {
    extracted: Extracted,
    prose: Vec<Prose>,
    /// Some JSON had a marked field.
    has_record: bool,
}

#[derive(Clone, Copy)]
struct Nesting {
    layers: usize,
    /// Where the policy's paths start.
    is_top: bool,
    is_output: bool,
}

impl FieldSearch {
    fn visit(&mut self, json: &Json, fields: &[&Text], nesting: Nesting) {
        if let Json::List(items) = json {
            return items.iter().for_each(|item| self.visit(item, fields, nesting));
        }
        let mut missing = SmallVec::<[&Text; 8]>::new();
        for field in fields {
            let values = json.values_at(field);
            missing.extend(values.is_empty().then_some(*field));
            self.extracted.is_displaced |= !values.is_empty() && !nesting.is_top;
            for value in values.into_iter().flat_map(scalars_in) {
                let inner = value.trim_start().starts_with(['{', '[']).then(|| lenient::parse(value).ok()).flatten();
                let all = [value].into_iter().chain(inner.iter().flat_map(scalars_in));
                self.extracted.values.extend(all.map(|value| (Text::clone(field), value.clone())));
            }
        }
        let is_record = missing.len() < fields.len();
        self.has_record |= is_record;
        let inner = Nesting { is_top: false, is_output: nesting.is_output && !is_record, ..nesting };
        match json {
            _ if missing.is_empty() => {}
            Json::Object(members) => members.iter().for_each(|member| self.member(member, &missing, inner)),
            Json::Text(text) | Json::Number(text) => self.text(text, &missing, inner),
            _ => {}
        }
    }

    fn member(&mut self, (key, value): &(Text, Json), fields: &[&Text], nesting: Nesting) {
        let (is_output, before) = (nesting.is_output && WRAPPERS.contains(&key.as_str()), self.extracted.values.len());
        self.visit(value, fields, Nesting { is_output, ..nesting });
        if self.extracted.values.len() == before && fields.iter().any(|field| is_like(key, field)) {
            let scalars = value.values_at(".").into_iter().filter_map(Json::scalar);
            scalars.for_each(|text| prose::guess_whole(text, &mut self.extracted.guesses));
        }
    }

    fn text(&mut self, text: &Text, fields: &[&Text], nesting: Nesting) {
        let may_be_json = nesting.layers < MAX_LAYERS && text.trim_start().starts_with(['{', '[', '"']);
        let by_line =
            || text.lines().filter(|line| !line.trim().is_empty()).map(|it| lenient::parse(it).ok()).collect();
        let read = || lenient::parse(text).ok().or_else(|| Option::map(by_line(), Json::List));
        match may_be_json.then(read).flatten() {
            Some(inner) => self.visit(&inner, fields, Nesting { layers: nesting.layers + 1, ..nesting }),
            None if nesting.is_output || text.len() > MIN_SECRET_BYTES => {
                self.prose.push(Prose { text: text.clone(), is_output: nesting.is_output });
            }
            None => {}
        }
    }
}

/// As `Card` and `cardNumber` are like `card`, and as `card` is like `card.number`.
fn is_like(key: &str, field: &str) -> bool {
    let key = Folding::SQUEEZED.of(key);
    let is_named = |name: &str| {
        let rest = key.strip_prefix(name).or_else(|| key.strip_suffix(name).map(|_| ""));
        !name.is_empty() && rest.is_some_and(|rest| matches!(rest, "" | "s" | "no" | "number" | "value"))
    };
    field.split('.').any(|name| is_named(&Folding::SQUEEZED.of(name)))
}

/// Every string and number in a value, without the keys.
pub fn scalars_in(json: &Json) -> Vec<&Text> {
    let (mut scalars, mut remaining) = (Vec::new(), vec![json]);
    while let Some(value) = remaining.pop() {
        match value {
            Json::List(items) => remaining.extend(items.iter().rev()),
            Json::Object(members) => remaining.extend(members.iter().rev().map(|(_, value)| value)),
            _ => scalars.extend(value.scalar()),
        }
    }
    scalars
}
