//! Percentiles of waiting times, in memory that does not grow with their number.

use std::collections::BTreeMap;
use std::time::Duration;

/// How many waits had each length in milliseconds, rounded to three digits.
#[derive(Debug, Default)]
pub(super) struct Waits(BTreeMap<u64, u64>);

impl Waits {
    pub fn add(&mut self, wait: Duration) {
        let millis = u64::try_from(wait.as_millis()).unwrap_or(u64::MAX);
        let unit = 10_u64.pow(millis.checked_ilog10().unwrap_or(0).saturating_sub(2));
        *self.0.entry(millis.saturating_add(unit / 2) / unit * unit).or_default() += 1;
    }

    /// The least number of milliseconds that this share of the waits did not exceed.
    pub fn percentile(&self, percent: u64) -> Option<u64> {
        let (rank, mut seen) = ((self.0.values().sum::<u64>() * percent).div_ceil(100), 0);
        self.0.iter().find_map(|(millis, count)| {
            seen += count;
            (seen >= rank).then_some(*millis)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_keep_three_digits_in_few_buckets() {
        let mut waits = Waits::default();
        assert_eq!(waits.percentile(50), None);
        (1..=100_000).for_each(|tens| waits.add(Duration::from_millis(tens * 10)));
        assert_eq!([50, 90].map(|percent| waits.percentile(percent)), [Some(500_000), Some(900_000)]);
        assert!(waits.0.len() < 3000);
    }
}
