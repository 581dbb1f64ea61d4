//! `boolean`: JSON's `true` or `false`, and no word or number that a tool might take for one.

use super::definition::{BadPattern, JsonForm, Properties, TypeDefinition, ValueUse};
use crate::Text;
use crate::json::Json;
use crate::value::place::Place;
use crate::value::truth::Truth;

pub(crate) struct BooleanType;

impl TypeDefinition for BooleanType {
    const PROPERTIES: Properties = Properties { form: JsonForm::Boolean, ..Properties::named("boolean") };

    type Value = bool;
    type Patterns = Vec<bool>;

    fn read(json: &Json, _: &Place) -> Result<bool, &'static str> {
        match json {
            Json::Boolean(value) => Ok(*value),
            _ => Err("must be true or false"),
        }
    }

    fn identity(value: &bool) -> Text {
        Text::new_static(if *value { "true" } else { "false" })
    }

    fn add_pattern(patterns: &mut Vec<bool>, pattern: &str) -> Result<(), BadPattern> {
        patterns.push(pattern.to_ascii_lowercase().parse().map_err(|_| "write true or false")?);
        Ok(())
    }

    fn judge(patterns: &Vec<bool>, value: &bool, _: ValueUse) -> Truth {
        patterns.contains(value).into()
    }

    fn judged_bytes(_: &bool) -> usize {
        0
    }
}
