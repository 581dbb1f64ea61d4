//! The connections that have not yet shown a key.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout};

const MAX_HANDSHAKES: usize = 1024;
const LONGEST: Duration = Duration::from_secs(10);
/// What each is given however many others wait, since a client that opens many connections is slow on each.
const SHORTEST: Duration = Duration::from_secs(2);

/// Oldest first.
#[derive(Default)]
pub struct Handshakes(VecDeque<(Instant, AbortHandle)>);

impl Handshakes {
    /// Waits until there is room for another, and tells whether one was dropped to make it.
    pub async fn make_room(&mut self) -> bool {
        loop {
            self.0.retain(|(_, task)| !task.is_finished());
            if self.0.len() < MAX_HANDSHAKES {
                return false;
            }
            if let Some((_, oldest)) = self.0.pop_front_if(|(since, _)| since.elapsed() >= SHORTEST) {
                oldest.abort();
                return true;
            }
            sleep(Duration::from_millis(10)).await;
        }
    }

    pub fn start(&mut self, handshake: impl Future<Output: Send + 'static> + Send + 'static) {
        self.0.push_back((Instant::now(), tokio::spawn(timeout(LONGEST, handshake)).abort_handle()));
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn silent_connections_make_way_but_not_at_once() {
        let (mut handshakes, started) = (Handshakes::default(), Instant::now());
        let mut clients = Vec::new();
        for _ in 0..MAX_HANDSHAKES {
            assert!(!handshakes.make_room().await);
            let (client, request) = oneshot::channel::<()>();
            handshakes.start(request);
            clients.push(client);
        }
        clients.pop().unwrap().send(()).unwrap();
        assert!(!handshakes.make_room().await);
        handshakes.start(std::future::pending::<()>());

        assert!(handshakes.make_room().await);
        clients[0].closed().await;
        assert!((SHORTEST..LONGEST).contains(&started.elapsed()) && !clients[1].is_closed());
        clients[1].closed().await;
        assert!(started.elapsed() >= LONGEST);
    }
}
