//! Arithmetic that is exact or fails. `Decimal`'s own operators round in silence once a result needs 29 digits.
//!
//! Every number that goes in or comes out has no trailing zero after its point.

use rust_decimal::Decimal;

use super::error::{EvalError, Result};
use crate::amount::exact_decimal;

/// Few enough that a rounded quotient can still be multiplied and added exactly.
const QUOTIENT_PLACES: u32 = 12;
/// Keeps the time to read a number constant.
const MAX_WRITTEN_BYTES: usize = 96;

/// Reads a number written as JSON writes them.
pub(super) fn read(text: &str) -> Option<Decimal> {
    Some(text).filter(|text| text.len() <= MAX_WRITTEN_BYTES).and_then(exact_decimal)
}

pub(super) fn add(left: Decimal, right: Decimal) -> Result<Decimal> {
    let scale = left.scale().max(right.scale());
    let aligned = |number: Decimal| number.mantissa().checked_mul(10_i128.pow(scale - number.scale()));
    fitted(aligned(left).zip(aligned(right)).and_then(|(left, right)| left.checked_add(right)), scale)
}

pub(super) fn subtract(left: Decimal, right: Decimal) -> Result<Decimal> {
    add(left, -right)
}

pub(super) fn multiply(left: Decimal, right: Decimal) -> Result<Decimal> {
    let mut scale = left.scale() + right.scale();
    let (mut left, mut right) = (left.mantissa(), right.mantissa());
    // The product may fit once its trailing zeros are gone.
    while scale > 0 && left.checked_mul(right).is_none() {
        let tenth = divided_once(left, right, 2).and_then(|(left, right)| divided_once(left, right, 5));
        let Some(rest) = tenth else { break };
        (left, right) = rest;
        scale -= 1;
    }
    fitted(left.checked_mul(right), scale)
}

/// The quotient if it can be held exactly. Otherwise it is rounded, but never to zero.
pub(super) fn divide(left: Decimal, right: Decimal) -> Result<Decimal> {
    let quotient = left.checked_div(nonzero(right)?).ok_or(EvalError::Inexact)?.normalize();
    if multiply(quotient, right) == Ok(left) {
        return Ok(quotient);
    }
    Some(quotient.round_dp(QUOTIENT_PLACES).normalize()).filter(|rounded| !rounded.is_zero()).ok_or(EvalError::Inexact)
}

/// It has the sign of `left`.
pub(super) fn remainder(left: Decimal, right: Decimal) -> Result<Decimal> {
    Ok(left.checked_rem(nonzero(right)?).ok_or(EvalError::Inexact)?.normalize())
}

fn nonzero(divisor: Decimal) -> Result<Decimal> {
    if divisor.is_zero() { Err(EvalError::DivisionByZero) } else { Ok(divisor) }
}

/// The two factors, with one of them divided by `prime`.
fn divided_once(left: i128, right: i128, prime: i128) -> Option<(i128, i128)> {
    if left % prime == 0 { Some((left / prime, right)) } else { (right % prime == 0).then_some((left, right / prime)) }
}

fn fitted(mantissa: Option<i128>, mut scale: u32) -> Result<Decimal> {
    let mut mantissa = mantissa.ok_or(EvalError::Inexact)?;
    while scale > 0 && mantissa % 10 == 0 {
        mantissa /= 10;
        scale -= 1;
    }
    Decimal::try_from_i128_with_scale(mantissa, scale).map_err(|_| EvalError::Inexact)
}
