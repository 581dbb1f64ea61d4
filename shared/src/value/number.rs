//! `integer`, `number` and `money`: exact decimals, or nothing.

use rust_decimal::Decimal;

use crate::amount::exact_decimal;
use crate::json::Json;

pub(super) fn number(json: &Json) -> Result<Decimal, &'static str> {
    let Json::Number(digits) = json else { return Err("must be a number") };
    exact_decimal(digits).ok_or("must be a number of at most 28 digits")
}

pub(super) fn integer(json: &Json) -> Result<Decimal, &'static str> {
    Some(number(json)?).filter(|number| number.scale() == 0).ok_or("must be a whole number")
}

pub(super) fn money(json: &Json) -> Result<Decimal, &'static str> {
    let Json::Text(text) = json else { return number(json) };
    exact_decimal(text).filter(|_| !text.contains(['e', 'E'])).ok_or("must be a plain amount, such as 19.99")
}
