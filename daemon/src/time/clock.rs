//! The gate's time. It runs at the true rate and never goes back. The system's clock only corrects it, and a reading
//! that is far ahead is believed once it has lasted, since a wrong one would end budgets' windows and keys for good.

use std::time::Duration;

use remit_shared::time::{self, Timestamp};
use serde::{Deserialize, Serialize};

/// Readings that are this close agree, in microseconds.
const TOLERANCE: u64 = 2_000_000;
/// How long readings must agree before a jump is believed.
const BELIEVED_AFTER: time::Duration = time::Duration::from_secs(600);
/// The longest stop that is believed at once.
const LONGEST_USUAL_STOP: time::Duration = time::Duration::from_secs(60 * 86_400);
/// How long after a stop or a jump retention counts that time, since what it removes cannot be put back.
const SETTLED_AFTER: Duration = Duration::from_secs(3600);

/// An `uptime` counts from the start on a clock that cannot be set, and is taken after the reading that it goes with.
/// Each origin is the time at which the uptime was zero.
#[derive(Debug)]
pub struct Clock {
    origin: u64,
    /// By the latest reading.
    read_origin: u64,
    /// Without the stop or the jump at the uptime `moved`.
    settled_origin: u64,
    moved: Duration,
    /// The first of the readings that are ahead and agree.
    doubted: Option<Timestamp>,
}

/// What a daemon leaves for its next start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skew {
    /// How many seconds the gate's time is ahead of the system's.
    lead: u64,
    doubted: Option<Timestamp>,
    /// The times before and after a long stop or jump that retention has yet to count.
    unsettled: Option<(Timestamp, Timestamp)>,
}

impl Clock {
    /// `latest` is the time of the record's last event. If the stop is not believed, it also gives the time that it may be.
    pub fn start(latest: Option<Timestamp>, reading: Timestamp, skew: Skew) -> (Self, Option<Timestamp>) {
        let latest = latest.unwrap_or(reading);
        // Time has passed during the stop even if the system's clock is still behind the record.
        let time = if reading < latest { reading + time::Duration::from_secs(skew.lead) } else { reading };
        let doubted = skew.doubted.filter(|first| (*first..=*first + LONGEST_USUAL_STOP).contains(&reading));
        let is_believed =
            time <= latest + LONGEST_USUAL_STOP || doubted.is_some_and(|first| first + BELIEVED_AFTER <= reading);
        let origin = if is_believed { time.max(latest) } else { latest };
        // Or a second start under one wrong clock would take the first's events for proof.
        let unsettled = skew.unsettled.filter(|(_, after)| *after <= reading && reading.since(*after) < SETTLED_AFTER);
        let clock = Self {
            origin: origin.0,
            read_origin: reading.0,
            settled_origin: unsettled.map_or(latest, |(before, _)| before.min(latest)).0,
            moved: Duration::ZERO,
            doubted: (reading > origin).then(|| doubted.unwrap_or(reading)),
        };
        (clock, (!is_believed).then_some(time))
    }

    /// Takes a reading of the system's clock, or of a shared store's.
    pub fn read(&mut self, reading: Timestamp, uptime: Duration) {
        let origin = reading.0.saturating_sub(micros(uptime));
        let agrees = std::mem::replace(&mut self.read_origin, origin).abs_diff(origin) <= TOLERANCE;
        if origin <= self.origin.saturating_add(TOLERANCE) {
            (self.origin, self.doubted) = (self.origin.max(origin), None);
            return;
        }
        let first = self.doubted.filter(|_| agrees).unwrap_or(reading);
        self.doubted = Some(first);
        if first + BELIEVED_AFTER <= reading {
            self.advance_to(reading, uptime);
            self.doubted = None;
        }
    }

    /// Takes the time of an event, which is not in doubt.
    pub fn advance_to(&mut self, time: Timestamp, uptime: Duration) {
        let origin = time.0.saturating_sub(micros(uptime));
        if origin > self.origin.saturating_add(TOLERANCE) {
            (self.settled_origin, self.moved) = (self.settled_origin(uptime), uptime);
        }
        self.origin = self.origin.max(origin);
    }

    pub fn now(&self, uptime: Duration) -> Timestamp {
        Timestamp(self.origin.saturating_add(micros(uptime)))
    }

    /// A time that has surely come.
    pub fn settled(&self, uptime: Duration) -> Timestamp {
        Timestamp(self.settled_origin(uptime).min(self.read_origin).saturating_add(micros(uptime)))
    }

    pub fn skew(&self, uptime: Duration) -> Skew {
        let [before, after] =
            [self.settled_origin(uptime), self.origin].map(|it| Timestamp(it.saturating_add(micros(self.moved))));
        Skew {
            lead: self.origin.saturating_sub(self.read_origin) / 1_000_000,
            doubted: self.doubted,
            unsettled: (after.since(before) > SETTLED_AFTER).then_some((before, after)),
        }
    }

    fn settled_origin(&self, uptime: Duration) -> u64 {
        if uptime >= self.moved + SETTLED_AFTER { self.origin } else { self.settled_origin }
    }
}

impl Skew {
    /// Whether it differs by more than two readings of one clock may.
    pub fn differs_from(self, other: Self) -> bool {
        let before = |skew: Self| skew.unsettled.map(|(before, _)| before);
        (self.doubted, before(self)) != (other.doubted, before(other))
            || self.lead.abs_diff(other.lead) > TOLERANCE / 1_000_000
    }

    pub fn is_doubted(self) -> bool {
        self.doubted.is_some()
    }

    pub fn warn(self) {
        if self.doubted.is_some() {
            tracing::warn!("the clock is ahead of the record's time, which follows it if that lasts {BELIEVED_AFTER}");
        } else if self.lead > TOLERANCE / 1_000_000 {
            tracing::warn!(seconds = self.lead, "the clock is behind the record's time, which runs on");
        }
    }
}

fn micros(uptime: Duration) -> u64 {
    uptime.as_micros().try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: u64 = 86_400;
    const BASE: u64 = 20_000 * DAY;

    fn at(seconds: u64) -> Timestamp {
        Timestamp(seconds * 1_000_000)
    }

    fn start(latest: u64, reading: u64, skew: Skew) -> Clock {
        Clock::start(Some(at(latest)), at(reading), skew).0
    }

    /// The seconds since `BASE`, after a reading.
    fn read(clock: &mut Clock, reading: u64, uptime: u64) -> u64 {
        clock.read(at(reading), Duration::from_secs(uptime));
        clock.now(Duration::from_secs(uptime)).0 / 1_000_000 - BASE
    }

    #[test]
    fn a_wrong_reading_moves_nothing_and_drift_is_followed() {
        let mut clock = start(BASE, BASE, Skew::default());
        let readings = [(BASE + 10, 10), (BASE + 365 * DAY, 20), (BASE + 30, 30), (5, 40), (BASE + 51, 50)];
        assert_eq!(readings.map(|(reading, uptime)| read(&mut clock, reading, uptime)), [10, 20, 30, 40, 51]);
        assert_eq!(clock.skew(Duration::ZERO), Skew::default());
    }

    #[test]
    fn a_jump_is_followed_once_its_readings_have_agreed_for_ten_minutes() {
        let mut clock = start(BASE, BASE, Skew::default());
        assert_eq!(read(&mut clock, BASE + 2 * DAY, 0), 0);
        assert_eq!(read(&mut clock, BASE + DAY + 600, 600), 600);
        assert_eq!(read(&mut clock, BASE + DAY + 1199, 1199), 1199);
        assert_eq!(read(&mut clock, BASE + DAY + 1200, 1200), DAY + 1200);
    }

    #[test]
    fn retention_counts_a_stop_only_after_an_hour_and_never_passes_the_systems_clock() {
        let mut clock = start(BASE, BASE + 40 * DAY, Skew::default());
        assert_eq!(clock.now(Duration::ZERO), at(BASE + 40 * DAY));
        assert_eq!(clock.settled(Duration::from_secs(3599)), at(BASE + 3599));
        assert_eq!(clock.settled(SETTLED_AFTER), at(BASE + 40 * DAY + 3600));
        read(&mut clock, BASE + 3600, 3600);
        assert_eq!(clock.settled(SETTLED_AFTER), at(BASE + 3600));
    }

    #[test]
    fn a_restart_within_that_hour_does_not_cut_it_short() {
        let late = BASE + 40 * DAY;
        let skew = start(BASE, late, Skew::default()).skew(Duration::ZERO);
        let settled = [5, 3600].map(|later| start(late, late + later, skew).settled(Duration::ZERO));
        assert_eq!(settled, [at(BASE), at(late)]);
    }

    #[test]
    fn a_very_long_stop_is_believed_when_a_later_start_agrees() {
        let late = BASE + 365 * DAY;
        let (first, possible) = Clock::start(Some(at(BASE)), at(late), Skew::default());
        assert_eq!((first.now(Duration::ZERO), possible), (at(BASE), Some(at(late))));
        let second = start(BASE, late + 300, first.skew(Duration::ZERO));
        assert_eq!(second.now(Duration::ZERO), at(BASE));
        assert_eq!(start(BASE, late + 600, second.skew(Duration::ZERO)).now(Duration::ZERO), at(late + 600));
        assert_eq!(start(BASE, BASE + 9, second.skew(Duration::ZERO)).now(Duration::ZERO), at(BASE + 9));
    }

    #[test]
    fn time_passes_during_a_stop_while_the_record_is_ahead() {
        let ahead = start(BASE + 40 * DAY, BASE, Skew::default());
        assert_eq!(
            start(BASE + 40 * DAY, BASE + 2 * DAY, ahead.skew(Duration::ZERO)).now(Duration::ZERO),
            at(BASE + 42 * DAY)
        );
    }

    #[test]
    fn a_clock_that_was_once_behind_leaves_no_lead() {
        let behind = start(BASE, 5, Skew::default());
        assert_eq!(start(BASE, BASE + 60, behind.skew(Duration::ZERO)).now(Duration::ZERO), at(BASE + 60));
    }
}
