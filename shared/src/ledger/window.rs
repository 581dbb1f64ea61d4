//! What has been spent against one limit.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::amount::Amount;
use crate::time::{Duration, Timestamp};

/// Charges less than this fraction of a window apart leave it together, with the last of them. That bounds its size
/// whatever the rate of calls: a charge never leaves early, and at most a hundredth of the window late.
const SLICES: u64 = 100;

/// A running total of the charges that were made within the last `per`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Without it, nothing ever leaves.
    per: Option<Duration>,
    /// An endless window has only one.
    slices: SmallVec<[Slice; 1]>,
    total: Amount,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Slice {
    first: Timestamp,
    last: Timestamp,
    amount: Amount,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spending {
    Charge(Timestamp, Amount),
    /// Gives back some of what was charged at that time.
    Refund(Timestamp, Amount),
}

impl Window {
    /// An empty window that is `per` long, or endless.
    pub fn new(per: Option<Duration>) -> Self {
        Self { per, slices: SmallVec::new(), total: Amount::ZERO }
    }

    /// How long a charge may count in a window that is `per` long.
    pub(crate) fn longest_stay(per: Duration) -> Duration {
        Duration::from_secs(per.micros().saturating_add(per.micros() / SLICES).div_ceil(1_000_000))
    }

    pub(crate) fn spent(&self, now: Timestamp) -> Amount {
        self.total - self.expired(now).map(|slice| slice.amount).sum()
    }

    pub(crate) fn add(&mut self, spending: Spending) {
        match spending {
            Spending::Charge(at, amount) => self.charge(at, amount),
            Spending::Refund(at, amount) => self.refund(at, amount),
        }
    }

    fn charge(&mut self, at: Timestamp, amount: Amount) {
        if let count @ 1.. = self.expired(at).count() {
            self.total = self.total - self.slices.drain(..count).map(|slice| slice.amount).sum();
        }
        self.total = self.total + amount;
        let width = self.per.map_or(u64::MAX, |per| per.micros() / SLICES);
        match self.slices.last_mut().filter(|slice| at.0.saturating_sub(slice.first.0) < width) {
            Some(slice) => (slice.last, slice.amount) = (slice.last.max(at), slice.amount + amount),
            None => self.slices.push(Slice { first: at, last: at, amount }),
        }
    }

    fn refund(&mut self, at: Timestamp, amount: Amount) {
        if let Some(slice) = self.slices.iter_mut().rfind(|slice| slice.first <= at) {
            let amount = amount.min(slice.amount);
            slice.amount = slice.amount - amount;
            self.total = self.total - amount;
        }
    }

    fn expired(&self, now: Timestamp) -> impl Iterator<Item = &Slice> {
        self.slices.iter().take_while(move |slice| slice.has_left(self.per, now))
    }
}

impl Slice {
    fn has_left(&self, per: Option<Duration>, now: Timestamp) -> bool {
        per.is_some_and(|per| self.last + per <= now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: u64 = 1_000_000;

    fn amount(number: u64) -> Amount {
        number.to_string().parse().unwrap()
    }

    #[test]
    fn a_charge_leaves_when_its_window_has_passed() {
        let mut window = Window::new(Some(Duration::from_secs(10)));
        window.add(Spending::Charge(Timestamp(0), amount(3)));
        window.add(Spending::Charge(Timestamp(4 * SECOND), amount(5)));
        let spent = [10 * SECOND - 1, 10 * SECOND, 14 * SECOND].map(|now| window.spent(Timestamp(now)));
        assert_eq!(spent, [8, 5, 0].map(amount));
    }

    #[test]
    fn a_refund_of_a_charge_that_has_left_frees_nothing() {
        let mut window = Window::new(Some(Duration::from_secs(10)));
        window.add(Spending::Charge(Timestamp(0), amount(3)));
        window.add(Spending::Charge(Timestamp(20 * SECOND), amount(5)));
        window.add(Spending::Refund(Timestamp(0), amount(3)));
        assert_eq!(window.spent(Timestamp(20 * SECOND)), amount(5));
    }

    #[test]
    fn a_busy_window_stays_small_and_never_counts_too_little() {
        let mut window = Window::new(Some(Duration::from_secs(10)));
        for tick in 0..30_000 {
            window.add(Spending::Charge(Timestamp(tick * 1000), Amount::ONE));
            let exact = (tick + 1).min(10_000);
            assert!((amount(exact)..=amount(exact + 100)).contains(&window.spent(Timestamp(tick * 1000))));
        }
        assert!(window.slices.len() <= 101);
    }
}
