//! `any`: whatever JSON was sent.

use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;

/// JSON with its keys sorted and its numbers in one spelling.
pub(super) fn identity(json: &Json) -> Text {
    canonical(json).to_string().into()
}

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
