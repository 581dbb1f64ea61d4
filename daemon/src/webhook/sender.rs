//! The thread that posts, one held call at a time.

use std::fs;
use std::future::pending;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::thread::JoinHandle;
use std::time::Instant;

use remit_shared::ids::ApprovalId;
use remit_shared::visible::Visible;
use tokio::sync::oneshot;

use super::endpoint::{Endpoint, Failure};
use super::held_calls::{HeldCalls, still_waiting};
use super::message;
use super::schedule::{MAX_WAITING, Schedule};
use super::signer::Signer;
use crate::monitor::PostOutcome;
use crate::runner::Handle;
use crate::start_error::StartError;
use crate::state_folder::{WEBHOOK_UNSENT, replace};
use crate::webhook_url::WebhookUrl;

/// Stops posting when dropped.
pub struct Webhook(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Webhook {
    pub fn start(url: WebhookUrl, state: &Path, held_calls: HeldCalls, gate: Handle) -> Result<Self, StartError> {
        let endpoint = Endpoint::new(url, Signer::load(state)?)?;
        let mut queue = Queue::resume(state, held_calls, gate.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("webhook".into()).spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    _ = stopped => {}
                    () = send_all(&mut queue, &endpoint, &gate) => {}
                }
            });
            queue.save();
            // Looking up a host's name cannot be interrupted.
            runtime.shutdown_background();
        })?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

async fn send_all(queue: &mut Queue, endpoint: &Endpoint, gate: &Handle) {
    // Why posts fail, as it was last logged.
    let mut reported = None;
    loop {
        let approval = queue.next().await;
        match queue.while_filling(attempt(&approval, endpoint, gate)).await {
            Ok(outcome) => {
                gate.monitor.posted(outcome);
                if outcome == PostOutcome::Delivered && reported.take().is_some() {
                    tracing::info!("the webhook delivers again");
                }
                queue.finish(&approval);
            }
            Err(Failure::TryAgain { cause, pause }) => {
                gate.monitor.posted(PostOutcome::Failed);
                if reported.as_ref() != Some(&cause) {
                    tracing::warn!(%approval, cause = %Visible(&cause), "cannot post to the webhook, and will try again");
                    reported = Some(cause);
                }
                queue.schedule.put_off(approval, pause, rand::random(), Instant::now());
                queue.save();
            }
            Err(Failure::Gone) => {
                gate.monitor.posted(PostOutcome::Failed);
                tracing::error!("the webhook's receiver answered 410 Gone; nothing is posted until a restart");
                return queue.while_filling(pending()).await;
            }
        }
    }
}

async fn attempt(approval: &ApprovalId, endpoint: &Endpoint, gate: &Handle) -> Result<PostOutcome, Failure> {
    match gate.submit(still_waiting(approval.clone())).await {
        Ok(Some(held)) => {
            endpoint.post(&message::id(&held), message::body(&held)).await.map(|()| PostOutcome::Delivered)
        }
        Err(error) if error.is_unavailable() => Err(Failure::TryAgain { cause: error.to_string(), pause: None }),
        Ok(None) | Err(_) => Ok(PostOutcome::Outdated),
    }
}

/// The schedule, with where it is filled from and where it is saved.
struct Queue {
    schedule: Schedule,
    held_calls: HeldCalls,
    gate: Handle,
    file: PathBuf,
    is_saved: bool,
    /// A post has been dropped since the schedule was last empty.
    has_overflowed: bool,
}

impl Queue {
    fn resume(state: &Path, held_calls: HeldCalls, gate: Handle) -> Self {
        let file = state.join(WEBHOOK_UNSENT);
        let saved: Option<Vec<ApprovalId>> = fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let (schedule, is_saved) = (Schedule::default(), saved.is_some());
        let mut queue = Self { schedule, held_calls, gate, file, is_saved, has_overflowed: false };
        saved.into_iter().flatten().for_each(|approval| queue.add(approval));
        queue
    }

    /// Waits until a post is due.
    async fn next(&mut self) -> ApprovalId {
        loop {
            if let Some(approval) = self.schedule.take(Instant::now()) {
                return approval;
            }
            let due = self.schedule.next_due();
            tokio::select! {
                Some(approval) = self.held_calls.recv() => self.add(approval),
                () = until(due) => {}
            }
        }
    }

    /// Takes in the calls that are held while `work` lasts.
    async fn while_filling<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                done = &mut work => return done,
                Some(approval) = self.held_calls.recv() => self.add(approval),
            }
        }
    }

    fn add(&mut self, approval: ApprovalId) {
        if self.schedule.add(approval, Instant::now()).is_err() {
            self.gate.monitor.posted(PostOutcome::Dropped);
            if !std::mem::replace(&mut self.has_overflowed, true) {
                tracing::warn!("{MAX_WAITING} posts wait for the webhook, so further held calls are not posted");
            }
        }
    }

    fn finish(&mut self, approval: &ApprovalId) {
        self.schedule.finish(approval);
        if self.schedule.is_empty() {
            self.has_overflowed = false;
            self.save();
        }
    }

    /// A failure here costs only the posts that a restart would have tried.
    fn save(&mut self) {
        while let Ok(approval) = self.held_calls.try_recv() {
            self.add(approval);
        }
        if !self.schedule.is_empty() {
            let json = serde_json::to_string(&self.schedule.unfinished()).unwrap_or_default();
            self.is_saved |= replace(&self.file, &json).is_ok();
        } else if self.is_saved {
            self.is_saved = fs::remove_file(&self.file).is_err();
        }
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => pending().await,
    }
}
