//! Reports every allowed call, also one that the host refused or whose first report was lost.

use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use remit_adapter_core::{Handover, Lifecycle, Returned, is_transient};
use remit_shared::protocol::Outcome;

use crate::config::Config;
use crate::conversation::Conversation;
use crate::error::EventError;
use crate::event::{Action, CallEnd, Ended, Event};
use crate::host::Host;
use crate::unreported::{Call, Unreported, UnreportedCalls};

/// A host may say which call was refused only a moment after it has said that one was.
const AWAIT_REFUSAL_FOR: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// The reports of one session, which its forks share.
pub struct Reports<'a> {
    host: &'a dyn Host,
    config: &'a Config,
    calls: UnreportedCalls,
}

impl<'a> Reports<'a> {
    pub fn new(host: &'a dyn Host, config: &'a Config, origin: &Conversation) -> Self {
        Self { host, config, calls: UnreportedCalls::of(origin) }
    }

    /// Takes note of a call that was allowed.
    pub fn begin(&self, call: &Call) -> Result<(), EventError> {
        self.calls.add(call)?;
        Ok(self.handover(call).map_or(Ok(()), |handover| handover.leave(&call.token))?)
    }

    /// Delivers what is over and not on record. The results are gone, so the gate is told that it has not read them.
    pub async fn catch_up(&self) -> Result<(), EventError> {
        for call in self.calls.over()? {
            let Some(call) = Some(call?).filter(|call| !call.is_being_reported()) else { continue };
            let returned = if call.outcome == Outcome::Failed { Returned::default() } else { Returned::UNREAD };
            let at_once = Lifecycle::new(self.config.client.clone()).reporting_for(Duration::ZERO);
            match self.deliver(at_once, &call, returned).await {
                // The daemon does not know the call, and never will.
                Err(EventError::Daemon(error)) if !is_transient(&error) => {}
                delivered => delivered?,
            }
        }
        Ok(())
    }

    /// Once one report has failed, the others are only written down for a later process.
    pub async fn end(&self, ends: &[CallEnd<'_>], event: &Event<'_>) -> Result<(), EventError> {
        let mut reported = Ok(());
        for CallEnd { call, outcome, response } in ends {
            // Otherwise the call was made before the hooks were installed, or is on record already.
            let Some(mut running) = self.find(call, event)? else { continue };
            if reported.is_ok() {
                let returned = response.map(|response| self.host.returned(&running.call.tool, response));
                reported = self.report(running, *outcome, returned.unwrap_or_default()).await;
            } else {
                self.calls.end(&mut running, *outcome)?;
            }
        }
        reported
    }

    /// Whether a running call with this id was left to the user, so that the gate's allow does not speak for them.
    pub fn is_left_to_user(&self, id: &str) -> io::Result<bool> {
        Ok(self.calls.get(id)?.is_some_and(|running| running.call.host_asks))
    }

    /// Reports the running calls that the host shows never to have begun.
    pub async fn end_never_begun(&self, event: &Event<'_>) -> Result<(), EventError> {
        let running = self.calls.running()?.map(|running| running.map(|it| it.call)).collect::<io::Result<Vec<_>>>()?;
        if running.is_empty() {
            return Ok(());
        }
        let is_awaited = matches!(event.action, Action::UserRefused { .. }) && running.iter().any(|it| it.host_asks);
        let started = Instant::now();
        let refused = loop {
            let mut refused = self.host.refused_calls(event);
            refused.retain(|id| running.iter().any(|call| call.id == *id));
            if !refused.is_empty() || !is_awaited || started.elapsed() > AWAIT_REFUSAL_FOR {
                break refused;
            }
            sleep(LOOK_EVERY);
        };
        for id in refused {
            self.calls.get(&id)?.map_or(Ok(()), |mut call| self.calls.end(&mut call, Outcome::Failed))?;
        }
        self.catch_up().await
    }

    /// The user said no to the host's question. The event names no call, so this is certain only if there is one.
    pub async fn end_refused(&self, conversation: &str, may_ask_midway: &[&str]) -> Result<(), EventError> {
        let is_elsewhere = |call: &Unreported| call.call.conversation != conversation;
        let mut waiting = self.calls.running()?.filter(|call| !call.as_ref().is_ok_and(is_elsewhere));
        match (waiting.next().transpose()?, waiting.next()) {
            (Some(only), None) if !may_ask_midway.contains(&only.call.tool.as_str()) => {
                self.report(only, Outcome::Failed, Returned::default()).await
            }
            _ => Ok(()),
        }
    }

    /// For calls that will have no more events, since their agent has stopped.
    pub async fn end_all(&self, is_over: impl Fn(&Call) -> bool) -> Result<(), EventError> {
        for call in self.calls.running()? {
            let mut call = call?;
            if is_over(&call.call) {
                self.calls.end(&mut call, Outcome::Unknown)?;
            }
        }
        self.catch_up().await
    }

    fn find(&self, ended: &Ended, event: &Event) -> io::Result<Option<Unreported>> {
        match ended {
            Ended::Id(id) => self.calls.get(id),
            Ended::Like { tool, likeness } => self.calls.claim(*likeness, |call| {
                call.tool == *tool && call.conversation == event.conversation && call.agent.as_ref() == event.agent_id()
            }),
        }
    }

    /// The outcome is written down first, so that a later process reports it if this one cannot.
    async fn report(&self, mut call: Unreported, outcome: Outcome, returned: Returned) -> Result<(), EventError> {
        call.lock();
        let noted = self.calls.end(&mut call, outcome);
        self.deliver(Lifecycle::new(self.config.client.clone()), &call, returned).await?;
        Ok(noted?)
    }

    async fn deliver(
        &self,
        lifecycle: Lifecycle,
        unreported: &Unreported,
        returned: Returned,
    ) -> Result<(), EventError> {
        let Unreported { call, outcome, .. } = unreported;
        let sent = lifecycle.report(call.token.clone(), call.id.clone(), *outcome, returned).await;
        if !sent.as_ref().is_err_and(is_transient) {
            self.handover(call).as_ref().map_or(Ok(()), Handover::remove)?;
            unreported.remove()?;
        }
        Ok(sent?)
    }

    fn handover(&self, call: &Call) -> Option<Handover> {
        self.host.is_mcp(&call.tool).then(|| Handover::of(&self.config.state, &self.config.role, &call.id))
    }
}
