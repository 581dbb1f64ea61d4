//! Exact quantities: numbers as they were written, and the amounts that meters add up.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use rust_decimal::{Decimal, RoundingStrategy};

const PLACES: u32 = 18;
const UNIT: u128 = 10_u128.pow(PLACES);

/// A quantity on a meter: never negative, and exact to 18 places.
///
/// It is fixed-point because a sum of `Decimal`s rounds silently once it needs more than 28 digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(u128);

/// A text is not a number that an [`Amount`] holds exactly.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("an amount is a number from 0 to 10^20, with at most 18 decimal places")]
pub struct BadAmount;

impl Amount {
    /// What a meter reads before any charge.
    pub const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(UNIT);
    const LARGEST_LIMIT: Self = Self(10_u128.pow(20) * UNIT);

    /// What a number costs, or `None` if it is negative. It errs against the caller: places past the eighteenth round
    /// up, and a number too large to hold exceeds every limit.
    pub(crate) fn cost_of(number: Decimal) -> Option<Self> {
        let number = number.round_dp_with_strategy(PLACES, RoundingStrategy::AwayFromZero);
        let mantissa = u128::try_from(number.mantissa()).ok()?;
        Some(Self(mantissa.saturating_mul(10_u128.pow(PLACES.saturating_sub(number.scale())))))
    }

    /// What a number permits as a limit. It errs against the caller: places past the eighteenth are dropped, and a
    /// negative number permits nothing.
    pub(crate) fn limit_of(number: Decimal) -> Self {
        Self::cost_of(number.trunc_with_scale(number.scale().min(PLACES))).unwrap_or_default().min(Self::LARGEST_LIMIT)
    }

    /// A limit or a fixed cost, which must be held exactly.
    pub fn exactly(text: &str) -> Result<Self, BadAmount> {
        let number = exact_decimal(text).filter(|number| number.scale() <= PLACES);
        number.and_then(Self::cost_of).filter(|amount| *amount <= Self::LARGEST_LIMIT).ok_or(BadAmount)
    }

    /// How much of `limit` this is, from 0 to 1. For drawing gauges; no decision uses it.
    pub fn share_of(self, limit: Amount) -> f64 {
        if self >= limit { 1.0 } else { self.0 as f64 / limit.0 as f64 }
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Stops at zero.
impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

/// Reads back whatever `Display` wrote, sums above the largest limit included.
impl FromStr for Amount {
    type Err = BadAmount;

    fn from_str(text: &str) -> Result<Self, BadAmount> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let unit_of_fraction = 10_u128.pow(PLACES.checked_sub(fraction.len() as u32).ok_or(BadAmount)?);
        let scaled = |digits: &str, unit: u128| digits.parse::<u128>().ok()?.checked_mul(unit);
        let parts = scaled(whole, UNIT).zip(scaled(fraction, unit_of_fraction));
        parts.and_then(|(whole, fraction)| whole.checked_add(fraction)).map(Self).ok_or(BadAmount)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0 / UNIT, self.0 % UNIT) {
            (whole, 0) => write!(formatter, "{whole}"),
            (whole, fraction) => write!(formatter, "{whole}.{}", format!("{fraction:018}").trim_end_matches('0')),
        }
    }
}

crate::serde_as_text!(Amount);

/// Reads a number written as JSON writes them, or gives `None` if that would lose a digit.
pub(crate) fn exact_decimal(text: &str) -> Option<Decimal> {
    if let Some(whole) = text.parse::<u64>().ok().filter(|_| !text.starts_with('+')) {
        return Some(whole.into());
    }
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = digits.strip_prefix('-').unwrap_or(digits);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    if ![whole, fraction].iter().all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())) {
        return None;
    }
    let written = Decimal::from_str_exact(digits).ok()?.normalize();
    let scale = i64::from(written.scale()).checked_sub(exponent.parse().ok()?)?;
    let (mantissa, scale) = match u32::try_from(scale) {
        Ok(scale) => (written.mantissa(), scale),
        Err(_) => (written.mantissa().checked_mul(10_i128.checked_pow(scale.unsigned_abs().try_into().ok()?)?)?, 0),
    };
    Some(Decimal::try_from_i128_with_scale(mantissa, scale).ok()?.normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_exactly_or_not_at_all() {
        for (text, read) in [("1e2", "100"), ("1.50", "1.5"), ("-25E-1", "-2.5"), ("-0", "0"), ("1e+3", "1000")] {
            assert_eq!(exact_decimal(text).unwrap().to_string(), read);
        }
        let too_fine = format!("500.{}1", "0".repeat(40));
        for text in ["", "1e400", "1e-29", "1_000", "+1", ".5", "1.", " 1", "1e", "1e-9223372036854775808", &too_fine] {
            assert_eq!(exact_decimal(text), None, "{text}");
        }
    }

    #[test]
    fn sums_are_exact_and_survive_a_round_trip() {
        let sum: Amount = ["0.1", "0.2", "1e20", "1e-18"].into_iter().map(|text| Amount::exactly(text).unwrap()).sum();
        assert_eq!(sum.to_string(), "100000000000000000000.300000000000000001");
        assert_eq!(sum.to_string().parse(), Ok(sum));
    }

    #[test]
    fn a_limit_errs_against_the_caller() {
        let limit = |text| Amount::limit_of(exact_decimal(text).unwrap()).to_string();
        let read = ["1.0000000000000000019", "9e-19", "-5", "1e27"].map(limit);
        assert_eq!(read, ["1.000000000000000001", "0", "0", "100000000000000000000"]);
    }

    #[test]
    fn a_cost_errs_against_the_caller() {
        let cost = |text| Amount::cost_of(exact_decimal(text).unwrap());
        assert_eq!(cost("1e-25"), Amount::exactly("1e-18").ok());
        assert!(cost("1e27").unwrap() > Amount::LARGEST_LIMIT);
        assert_eq!(cost("-1e-25"), None);
    }
}
