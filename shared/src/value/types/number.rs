//! `integer`, `number` and `money`: exact decimals, or nothing. They differ only in what they accept.

use foldhash::HashSet;
use rust_decimal::Decimal;

use super::definition::{BadPattern, JsonForm, Properties, TriedInTurn, TypeDefinition, ValueUse};
use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;
use crate::value::place::Place;
use crate::value::truth::Truth;

pub(crate) struct NumberType;
pub(crate) struct IntegerType;
pub(crate) struct MoneyType;

trait Numeric {
    const WORD: &str;
    const IS_MONEY: bool = false;

    fn decimal(json: &Json) -> Result<Decimal, &'static str>;
}

impl Numeric for NumberType {
    const WORD: &str = "number";

    fn decimal(json: &Json) -> Result<Decimal, &'static str> {
        let Json::Number(digits) = json else { return Err("must be a number") };
        exact_decimal(digits).ok_or("must be a number of at most 28 digits")
    }
}

impl Numeric for IntegerType {
    const WORD: &str = "integer";

    fn decimal(json: &Json) -> Result<Decimal, &'static str> {
        Some(NumberType::decimal(json)?).filter(|number| number.scale() == 0).ok_or("must be a whole number")
    }
}

impl Numeric for MoneyType {
    const WORD: &str = "money";
    const IS_MONEY: bool = true;

    fn decimal(json: &Json) -> Result<Decimal, &'static str> {
        let Json::Text(text) = json else { return NumberType::decimal(json) };
        exact_decimal(text).filter(|_| !text.contains(['e', 'E'])).ok_or("must be a plain amount, such as 19.99")
    }
}

impl<T: Numeric> TypeDefinition for T {
    const PROPERTIES: Properties = Properties {
        form: JsonForm::Number,
        tried_in_turn: TriedInTurn::None,
        is_money: T::IS_MONEY,
        ..Properties::named(T::WORD)
    };

    type Value = Decimal;
    type Patterns = HashSet<Decimal>;

    fn read(json: &Json, _: &Place) -> Result<Decimal, &'static str> {
        T::decimal(json)
    }

    fn identity(number: &Decimal) -> Text {
        match i64::try_from(number.mantissa()) {
            Ok(whole) if number.scale() == 0 => itoa::Buffer::new().format(whole).into(),
            _ => smol_str::format_smolstr!("{number}"),
        }
    }

    fn add_pattern(patterns: &mut HashSet<Decimal>, pattern: &str) -> Result<(), BadPattern> {
        patterns.insert(exact_decimal(pattern).ok_or("write a number, or use {over: N} or {under: N}")?);
        Ok(())
    }

    fn judge(patterns: &HashSet<Decimal>, number: &Decimal, _: ValueUse) -> Truth {
        patterns.contains(number).into()
    }

    fn judged_bytes(_: &Decimal) -> usize {
        0
    }

    fn number(number: &Decimal) -> Option<Decimal> {
        Some(*number)
    }
}
