//! The three numeric types, against decimals of any length.

use bigdecimal::BigDecimal;
use remit_shared::json::Json;
use remit_shared::value::{ArgType, Place, Value};

use crate::probe::{Answer, Probe, identity_reads_back};

/// `None` for an exponent so large that comparing would fill memory.
pub fn exact(text: &str) -> Option<BigDecimal> {
    text.parse::<BigDecimal>().ok().filter(|number| number.fractional_digit_count().unsigned_abs() < 1000)
}

/// Reads `json` as `kind`. No digit may be lost, and no ordinary number refused.
pub fn read(kind: ArgType, json: &Json) -> Option<BigDecimal> {
    let place = Place::default();
    let Ok(value) = Value::read(kind, json, &place) else {
        if let Json::Number(digits) = json
            && digits.len() <= 28
            && !digits.contains(['e', 'E'])
        {
            assert!(kind == ArgType::Integer && !exact(digits)?.is_integer(), "an ordinary number was refused");
        }
        return None;
    };
    match json {
        Json::Number(_) => {}
        Json::Text(text) if kind == ArgType::Money => {
            assert!(text.bytes().all(|byte| b"-.0123456789".contains(&byte)), "money that is not a plain decimal");
        }
        _ => panic!("it was coerced"),
    }
    let written = exact(json.scalar()?)?;
    assert!(kind != ArgType::Integer || written.is_integer());
    assert_eq!(value.identity(), written.normalized().to_plain_string(), "one spelling, and every digit");
    identity_reads_back(&value, |text| Value::from_known(kind, text, &place));
    Some(written)
}

/// Compares a value with a bound, as `over`, `under` and a list do.
pub fn compare(kind: ArgType, bound: &str, value: &str) -> Option<()> {
    let json = Json::parse(value).ok()?;
    let number = read(kind, &json)?;
    let Ok(Json::Number(bound)) = Json::parse(bound) else { return None };
    let order = number.cmp(&exact(&bound)?);
    let spec = if kind == ArgType::Money { "money, max: 1e20" } else { kind.word() };
    for (matcher, holds) in [
        (format!("{{over: {bound}}}"), order.is_gt()),
        (format!("{{under: {bound}}}"), order.is_lt()),
        (format!("[{bound}]"), order.is_eq()),
    ] {
        assert_eq!(Probe::new(spec, &matcher)?.judge(&json, Place::default()), Some(Answer::from(holds)), "{matcher}");
    }
    Some(())
}
