//! Which post is tried next, and when. It reads no clock.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use remit_shared::ids::ApprovalId;

/// How many posts may wait. Each is only an id until it is tried.
pub const MAX_WAITING: usize = 10_000;
/// After any failure nothing is posted for this long, so a receiver that is down gets one attempt a second.
const FIRST_DELAY: Duration = Duration::from_secs(1);
/// A held call waits for minutes, so the days that the specification suggests would be of no use.
const LONGEST_DELAY: Duration = Duration::from_secs(60);
/// A receiver cannot silence the webhook for longer than this with `Retry-After`.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Schedule {
    due: BTreeSet<(Instant, ApprovalId)>,
    /// How often each has failed. It also has the one that is being tried.
    failures: HashMap<ApprovalId, u32>,
    paused_until: Option<Instant>,
}

/// There is no room for another post.
#[derive(Debug, PartialEq)]
pub struct Full;

impl Schedule {
    pub fn add(&mut self, approval: ApprovalId, now: Instant) -> Result<(), Full> {
        if self.failures.contains_key(&approval) {
            return Ok(());
        }
        if self.failures.len() >= MAX_WAITING {
            return Err(Full);
        }
        self.failures.insert(approval.clone(), 0);
        self.due.insert((now, approval));
        Ok(())
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.due.first().map(|(due, _)| self.paused_until.map_or(*due, |until| until.max(*due)))
    }

    /// The post to try now. It must be [finished](Self::finish) or [put off](Self::put_off).
    pub fn take(&mut self, now: Instant) -> Option<ApprovalId> {
        self.next_due().filter(|due| *due <= now)?;
        self.due.pop_first().map(|(_, approval)| approval)
    }

    pub fn finish(&mut self, approval: &ApprovalId) {
        self.failures.remove(approval);
    }

    /// Each post has its own delay, so one that the receiver keeps refusing does not hold up the others. `pause` is
    /// what the receiver asked for, and `jitter`, from 0 to 1, takes up to a quarter off the delay.
    pub fn put_off(&mut self, approval: ApprovalId, pause: Option<Duration>, jitter: f32, now: Instant) {
        let failures = self.failures.entry(approval.clone()).or_default();
        let delay = FIRST_DELAY.saturating_mul(2_u32.saturating_pow(*failures)).min(LONGEST_DELAY);
        *failures = failures.saturating_add(1);
        self.due.insert((now + delay.mul_f32(1.0 - jitter / 4.0), approval));
        self.paused_until = Some(now + pause.unwrap_or_default().clamp(FIRST_DELAY, LONGEST_PAUSE));
    }

    /// All that are not finished, in no order.
    pub fn unfinished(&self) -> Vec<&ApprovalId> {
        self.failures.keys().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.failures.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use remit_shared::ids::SessionId;

    use super::*;

    fn approval(number: usize) -> ApprovalId {
        SessionId("s".into()).approval(number.try_into().unwrap())
    }

    fn holding(count: usize) -> (Schedule, Instant) {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        (0..count).for_each(|number| schedule.add(approval(number), now).unwrap());
        (schedule, now)
    }

    #[test]
    fn it_is_bounded_and_holds_no_post_twice() {
        let (mut schedule, now) = holding(MAX_WAITING);
        let tried = schedule.take(now).unwrap();
        assert_eq!(schedule.add(approval(MAX_WAITING), now), Err(Full));
        assert_eq!((schedule.add(tried.clone(), now), schedule.due.len()), (Ok(()), MAX_WAITING - 1));
        schedule.finish(&tried);
        assert_eq!(schedule.add(approval(MAX_WAITING), now), Ok(()));
    }

    #[test]
    fn delays_double_up_to_a_minute() {
        let (mut schedule, mut now) = holding(1);
        let delays = std::iter::repeat_with(|| {
            let tried = schedule.take(now).unwrap();
            schedule.put_off(tried, None, 0.0, now);
            let before = std::mem::replace(&mut now, schedule.next_due().unwrap());
            (now - before).as_secs()
        });
        let delays: Vec<u64> = delays.take(100).collect();
        assert_eq!((&delays[..8], delays[99]), (&[1, 2, 4, 8, 16, 32, 60, 60][..], 60));
    }

    #[test]
    fn a_failure_pauses_the_others_briefly_and_a_receiver_cannot_pause_them_for_long() {
        for (asked, pause) in [(None, 1), (Some(0), 1), (Some(30), 30), (Some(u64::MAX), 300)] {
            let (mut schedule, now) = holding(2);
            let refused = schedule.take(now).unwrap();
            schedule.put_off(refused, asked.map(Duration::from_secs), 1.0, now);
            let resumed = now + Duration::from_secs(pause);
            assert_eq!(schedule.take(resumed - Duration::from_millis(1)), None);
            assert_eq!(schedule.take(resumed), Some(approval(1)));
        }
    }
}
