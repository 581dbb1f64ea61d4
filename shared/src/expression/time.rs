//! CEL's timestamps and durations, and time zones.

use std::fmt;
use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use rust_decimal::Decimal;

use super::error::{EvalError, Result};
use super::number;

/// Never the machine's own database: a replay must agree with the gate wherever it runs.
static ZONES: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The start of the year 1 and of the year 10000.
const TIMES: std::ops::Range<SignedDuration> =
    SignedDuration::from_secs(-62_135_596_800)..SignedDuration::from_secs(253_402_300_800);
const NANOS_IN: [(&str, i64); 7] = [
    ("h", 3_600_000_000_000),
    ("m", 60_000_000_000),
    ("s", 1_000_000_000),
    ("ms", 1_000_000),
    ("us", 1000),
    ("µs", 1000),
    ("ns", 1),
];

/// The time since 1970. jiff's own type stops short of 9999-12-31, which many systems write for "never".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Timestamp(SignedDuration);

/// Nanoseconds, so up to 292 years either way, as in CEL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Duration(pub i64);

impl Timestamp {
    pub fn after_epoch(elapsed: SignedDuration) -> Result<Self> {
        if TIMES.contains(&elapsed) { Ok(Self(elapsed)) } else { Err(EvalError::OutOfRange) }
    }

    /// A date, or a time with no offset, is in UTC.
    pub fn read(text: &str) -> Result<Self> {
        let pieces = Pieces::parse(text).map_err(|_| EvalError::Unreadable)?;
        let offset = match pieces.to_numeric_offset() {
            Some(offset) => offset,
            None if pieces.time_zone_annotation().is_some() => return Err(EvalError::Unreadable),
            None => Offset::UTC,
        };
        let local = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        Self::after_epoch(local.duration_since(EPOCH) - SignedDuration::from_secs(offset.seconds().into()))
    }

    pub fn plus(self, duration: Duration) -> Result<Self> {
        Self::after_epoch(self.0 + SignedDuration::from_nanos(duration.0))
    }

    pub fn minus(self, duration: Duration) -> Result<Self> {
        Self::after_epoch(self.0 - SignedDuration::from_nanos(duration.0))
    }

    pub fn since(self, earlier: Self) -> Result<Duration> {
        (self.0 - earlier.0).as_nanos().try_into().map(Duration).map_err(|_| EvalError::OutOfRange)
    }

    /// Whole seconds since 1970, rounded down.
    pub fn seconds(self) -> i64 {
        self.0.as_secs() - i64::from(self.0.subsec_nanos() < 0)
    }

    /// What clocks and calendars show in a zone.
    pub fn local(self, zone: &TimeZone) -> Result<DateTime> {
        let offset = zone.to_offset(jiff::Timestamp::from_duration(self.0).unwrap_or(jiff::Timestamp::MAX));
        EPOCH
            .checked_add(self.0 + SignedDuration::from_secs(offset.seconds().into()))
            .map_err(|_| EvalError::OutOfRange)
    }
}

impl Duration {
    /// Reads numbers with units, such as `1h30m` or `-1.5s`.
    pub fn read(text: &str) -> Result<Self> {
        let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
        if rest == "0" {
            return Ok(Self(0));
        }
        let is_numeral = |c: char| c.is_ascii_digit() || c == '.';
        let mut nanos = Decimal::ZERO;
        loop {
            let (count, tail) = rest.split_at(rest.find(|c| !is_numeral(c)).ok_or(EvalError::Unreadable)?);
            let (unit, tail) = tail.split_at(tail.find(is_numeral).unwrap_or(tail.len()));
            let (_, unit) = NANOS_IN.iter().find(|(name, _)| *name == unit).ok_or(EvalError::Unreadable)?;
            let count = number::read(count).ok_or(EvalError::Unreadable)?;
            nanos = number::add(nanos, number::multiply(count, Decimal::from(*unit))?)?;
            rest = tail;
            if rest.is_empty() {
                break;
            }
        }
        let signed = if text.starts_with('-') { -nanos } else { nanos };
        signed.trunc().try_into().map(Self).map_err(|_| EvalError::OutOfRange)
    }
}

/// A name such as `Europe/Berlin`, or an offset such as `-05:00`.
pub(super) fn zone(name: &str) -> Result<TimeZone> {
    let zone = match name.split_once(':') {
        Some((hours, minutes)) => fixed_offset(hours, minutes).map(TimeZone::fixed),
        None => ZONES.get(name).ok().filter(|zone| !zone.is_unknown()),
    };
    zone.ok_or(EvalError::Unreadable)
}

fn fixed_offset(hours: &str, minutes: &str) -> Option<Offset> {
    let (sign, hours) = hours.strip_prefix('-').map_or((1, hours), |hours| (-1, hours));
    let below = |digits: &str, limit: u8| digits.parse::<u8>().ok().filter(|count| *count < limit).map(i32::from);
    Offset::from_seconds(sign * (below(hours, 24)? * 3600 + below(minutes, 60)? * 60)).ok()
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}Z", EPOCH.saturating_add(self.0))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}s", Decimal::new(self.0, 9).normalize())
    }
}
