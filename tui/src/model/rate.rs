//! Calls per second, over the last few seconds.

use std::collections::VecDeque;

use remit_shared::time::Timestamp;

const SLOT_MICROS: u64 = 100_000;
const WINDOW_SLOTS: u64 = 50;
const WINDOW_SECONDS: f64 = (WINDOW_SLOTS * SLOT_MICROS) as f64 / 1e6;

/// How many decisions fell in each recent slot of time, oldest first.
#[derive(Default)]
pub struct Rate(VecDeque<(u64, u32)>);

impl Rate {
    pub fn count(&mut self, at: Timestamp) {
        let slot = at.0 / SLOT_MICROS;
        match self.0.back_mut() {
            Some((last, count)) if *last == slot => *count = count.saturating_add(1),
            _ => self.0.push_back((slot, 1)),
        }
        if self.0.len() > WINDOW_SLOTS as usize {
            self.0.pop_front();
        }
    }

    pub fn per_second(&self, now: Timestamp) -> f64 {
        let recent = self.0.iter().filter(|(slot, _)| slot.abs_diff(now.0 / SLOT_MICROS) < WINDOW_SLOTS);
        recent.fold(0.0, |sum, (_, count)| sum + f64::from(*count)) / WINDOW_SECONDS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_follows_the_calls_and_falls_to_nothing() {
        let mut rate = Rate::default();
        (0..2000).for_each(|call| rate.count(Timestamp(call * 10_000)));
        assert_eq!(rate.per_second(Timestamp(19_999_999)), 100.0);
        assert_eq!(rate.per_second(Timestamp(25_000_000)), 0.0);
    }
}
