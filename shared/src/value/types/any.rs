//! `any`: whatever JSON was sent. Patterns judge a scalar as text or as a number, and cannot judge a list or an object.

use foldhash::HashSet;
use rust_decimal::Decimal;

use super::definition::{BadPattern, JsonForm, Properties, TriedInTurn, TypeDefinition, ValueUse};
use super::text::{TextPatterns, TextType};
use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;
use crate::value::place::Place;
use crate::value::truth::Truth;

pub(crate) struct AnyType;

#[derive(Debug, Default)]
pub(crate) struct AnyPatterns {
    texts: TextPatterns,
    /// Those that happen to be numbers.
    numbers: HashSet<Decimal>,
}

impl TypeDefinition for AnyType {
    const PROPERTIES: Properties =
        Properties { form: JsonForm::Any, tried_in_turn: TriedInTurn::Globs, ..Properties::named("any") };

    type Value = Json;
    type Patterns = AnyPatterns;

    fn read(json: &Json, _: &Place) -> Result<Json, &'static str> {
        Ok(json.clone())
    }

    fn identity(json: &Json) -> Text {
        canonical(json).to_string().into()
    }

    fn add_pattern(patterns: &mut AnyPatterns, pattern: &str) -> Result<(), BadPattern> {
        patterns.numbers.extend(exact_decimal(pattern));
        TextType::add_pattern(&mut patterns.texts, pattern)
    }

    fn judge(AnyPatterns { texts, numbers }: &AnyPatterns, json: &Json, usage: ValueUse) -> Truth {
        match json {
            Json::Text(text) => TextType::judge(texts, text, usage),
            Json::Boolean(_) => texts.match_exactly(&Self::identity(json)).into(),
            Json::Number(digits) if let Some(number) = exact_decimal(digits) => {
                (numbers.contains(&number) || texts.match_exactly(&number.to_string())).into()
            }
            _ => Truth::Unknown,
        }
    }

    fn judged_bytes(json: &Json) -> usize {
        match json {
            Json::Text(text) | Json::Number(text) => text.len(),
            _ => 0,
        }
    }

    fn number(json: &Json) -> Option<Decimal> {
        match json {
            Json::Number(digits) => exact_decimal(digits),
            _ => None,
        }
    }

    fn continues_in_comment(comment: &str) -> bool {
        TextType::continues_in_comment(comment)
    }
}

/// The same JSON with its keys sorted and its numbers in one spelling.
fn canonical(json: &Json) -> Json {
    match json {
        Json::Number(digits) => {
            Json::Number(exact_decimal(digits).map_or_else(|| digits.clone(), |number| number.to_string().into()))
        }
        Json::List(items) => Json::List(items.iter().map(canonical).collect()),
        Json::Object(members) => {
            let mut members: Vec<_> = members.iter().map(|(key, value)| (key.clone(), canonical(value))).collect();
            members.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
            Json::Object(members)
        }
        _ => json.clone(),
    }
}
