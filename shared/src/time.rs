//! Points in time and lengths of it, as plain numbers.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Moment(pub u64);

/// A length of time, written `500ms`, `30s`, `10m`, `24h` or `7d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    millis: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a duration is a whole number above zero and a unit, such as 500ms, 30s, 10m, 24h or 7d, up to 36500d")]
pub struct BadSpan;

const UNITS: [(&str, u64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
const LONGEST: Span = Span::from_secs(36_500 * 86_400);

impl Span {
    pub const fn from_millis(millis: u64) -> Self {
        Self { millis }
    }

    pub const fn from_secs(seconds: u64) -> Self {
        Self::from_millis(seconds.saturating_mul(1000))
    }

    pub const fn micros(self) -> u64 {
        self.millis.saturating_mul(1000)
    }
}

impl Moment {
    /// The time from `earlier` to this one, or none if it is not earlier.
    pub fn since(self, earlier: Moment) -> std::time::Duration {
        std::time::Duration::from_micros(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Span> for Moment {
    type Output = Moment;

    fn add(self, span: Span) -> Moment {
        Moment(self.0.saturating_add(span.micros()))
    }
}

impl Sub<Span> for Moment {
    type Output = Moment;

    fn sub(self, span: Span) -> Moment {
        Moment(self.0.saturating_sub(span.micros()))
    }
}

impl FromStr for Span {
    type Err = BadSpan;

    fn from_str(text: &str) -> Result<Self, BadSpan> {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).ok_or(BadSpan)?);
        let (_, unit_millis) = UNITS.iter().find(|(name, _)| *name == unit).ok_or(BadSpan)?;
        let span = Span::from_millis(count.parse::<u64>().map_err(|_| BadSpan)?.saturating_mul(*unit_millis));
        if span.millis == 0 || span > LONGEST { Err(BadSpan) } else { Ok(span) }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, size) = UNITS.into_iter().find(|(_, size)| self.millis.is_multiple_of(*size)).unwrap_or(("ms", 1));
        write!(formatter, "{}{unit}", self.millis / size)
    }
}

crate::serde_as_text!(Span);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_and_print_in_their_largest_unit() {
        for (written, printed) in [("500ms", "500ms"), ("90s", "90s"), ("120s", "2m"), ("24h", "1d")] {
            assert_eq!(written.parse::<Span>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "10", "m", "0s", "-1s", "1.5h", "1 h", "1H", "1w", "36501d", "99999999999999999999d"] {
            assert_eq!(text.parse::<Span>(), Err(BadSpan), "{text}");
        }
    }
}
