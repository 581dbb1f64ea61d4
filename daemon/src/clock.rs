//! The gate's time. It follows the system's clock forward, and runs on at the true rate if that is set back.
//!
//! Waiting for the system's clock to catch up would stop every `ttl`, approval and sliding window meanwhile.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use remit_shared::time::Moment;

#[derive(Debug)]
pub struct Clock {
    /// When the uptime was zero, by the latest account that any reading has given.
    origin: AtomicU64,
}

impl Clock {
    pub fn new(start: Moment) -> Self {
        Self { origin: start.0.into() }
    }

    /// `uptime` counts from `new` on a clock that cannot be set, and must be read after `wall`.
    pub fn read(&self, wall: Moment, uptime: Duration) -> Moment {
        let uptime = uptime.as_micros().try_into().unwrap_or(u64::MAX);
        let origin = wall.0.saturating_sub(uptime);
        Moment(self.origin.fetch_max(origin, Ordering::Relaxed).max(origin).saturating_add(uptime))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_a_jump_forward_and_runs_on_after_one_back() {
        let clock = Clock::new(Moment(100));
        let readings = [(110, 10), (900, 20), (130, 30), (140, 40), (2000, 50)];
        let times = readings.map(|(wall, uptime)| clock.read(Moment(wall), Duration::from_micros(uptime)).0);
        assert_eq!(times, [110, 900, 910, 920, 2000]);
    }
}
