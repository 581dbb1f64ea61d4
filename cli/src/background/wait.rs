//! Waits for another process.

use std::time::{Duration, Instant};

use crate::failure::Failure;

/// How long a daemon may take to start or to stop.
const PATIENCE: Duration = Duration::from_secs(20);
const LOOK_EVERY: Duration = Duration::from_millis(5);

/// Waits until `is_done`. `late` ends the sentence for when it takes too long.
pub fn wait(late: &str, mut is_done: impl FnMut() -> Result<bool, Failure>) -> Result<(), Failure> {
    let started = Instant::now();
    while !is_done()? {
        if started.elapsed() > PATIENCE {
            return Err(Failure::new(format!("after {} seconds, {late}", PATIENCE.as_secs())));
        }
        std::thread::sleep(LOOK_EVERY);
    }
    Ok(())
}
