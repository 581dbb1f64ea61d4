//! Points in time and lengths of it, as plain numbers.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Timestamp(pub u64);

/// A length of time, written `500ms`, `30s`, `10m`, `24h` or `7d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration {
    millis: u64,
}

/// A text is not a [`Duration`], or is out of its range.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a duration is a whole number above zero and a unit, such as 500ms, 30s, 10m, 24h or 7d, up to 36500d")]
pub struct BadDuration;

/// A text is not a [`Timestamp`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("write a date and time after 1970, such as 2026-03-02T09:30:00+01:00; with no offset it is in UTC")]
pub struct BadTimestamp;

const UNITS: [(&str, u64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
const LONGEST: Duration = Duration::from_secs(36_500 * 86_400);

impl Duration {
    /// Unlike parsing, this takes any length, zero included.
    pub const fn from_millis(millis: u64) -> Self {
        Self { millis }
    }

    /// As [`Self::from_millis`]. A length too great to hold becomes the greatest.
    pub const fn from_secs(seconds: u64) -> Self {
        Self::from_millis(seconds.saturating_mul(1000))
    }

    /// The length in the unit of a [`Timestamp`].
    pub const fn micros(self) -> u64 {
        self.millis.saturating_mul(1000)
    }
}

impl From<Duration> for std::time::Duration {
    fn from(duration: Duration) -> Self {
        Self::from_millis(duration.millis)
    }
}

impl Timestamp {
    /// The time from `earlier` to this one, or zero if it is not earlier.
    pub fn since(self, earlier: Timestamp) -> std::time::Duration {
        std::time::Duration::from_micros(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Duration> for Timestamp {
    type Output = Timestamp;

    fn add(self, duration: Duration) -> Timestamp {
        Timestamp(self.0.saturating_add(duration.micros()))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Timestamp;

    fn sub(self, duration: Duration) -> Timestamp {
        Timestamp(self.0.saturating_sub(duration.micros()))
    }
}

/// Reads RFC 3339. A date alone, or a time with no offset, is in UTC.
impl FromStr for Timestamp {
    type Err = BadTimestamp;

    fn from_str(text: &str) -> Result<Self, BadTimestamp> {
        let in_utc = |_| jiff::tz::Offset::UTC.to_timestamp(text.parse()?);
        let time = text.parse::<jiff::Timestamp>().or_else(in_utc).map_err(|_| BadTimestamp)?;
        u64::try_from(time.as_microsecond()).map(Self).map_err(|_| BadTimestamp)
    }
}

impl FromStr for Duration {
    type Err = BadDuration;

    fn from_str(text: &str) -> Result<Self, BadDuration> {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).ok_or(BadDuration)?);
        let (_, unit_millis) = UNITS.iter().find(|(name, _)| *name == unit).ok_or(BadDuration)?;
        let duration =
            Duration::from_millis(count.parse::<u64>().map_err(|_| BadDuration)?.saturating_mul(*unit_millis));
        if duration.millis == 0 || duration > LONGEST { Err(BadDuration) } else { Ok(duration) }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, size) = UNITS.into_iter().find(|(_, size)| self.millis.is_multiple_of(*size)).unwrap_or(("ms", 1));
        write!(formatter, "{}{unit}", self.millis / size)
    }
}

crate::serde_as_text!(Duration);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_and_print_in_their_largest_unit() {
        for (written, printed) in [("500ms", "500ms"), ("90s", "90s"), ("120s", "2m"), ("24h", "1d")] {
            assert_eq!(written.parse::<Duration>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "10", "m", "0s", "-1s", "1.5h", "1 h", "1H", "1w", "36501d", "99999999999999999999d"] {
            assert_eq!(text.parse::<Duration>(), Err(BadDuration), "{text}");
        }
    }
}
