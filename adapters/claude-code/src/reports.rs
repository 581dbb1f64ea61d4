//! Reports every allowed call, also one that Claude Code refused or whose first report was lost.

use std::time::Duration;

use remit_adapter_core::{Handover, Lifecycle, Returned, is_transient};
use remit_shared::protocol::Outcome;

use crate::Hook;
use crate::event::Event;
use crate::hook::{Fault, is_mcp};
use crate::unreported::{Call, Unreported, UnreportedCalls};

/// How Claude Code's own refusals begin: by a deny rule, for want of a person to ask, and by another hook.
const REFUSALS: &[&str] =
    &["Permission to use ", "Claude requested permissions to ", "This command requires approval", "PreToolUse:"];
/// These can put a question to the user after they have begun, as the sandbox does for a new host.
const MAY_ASK_MIDWAY: &[&str] = &["Bash", "PowerShell", "Monitor", "Skill", "Agent", "Workflow"];

pub(crate) struct Reports<'a> {
    pub hook: &'a Hook,
    pub calls: UnreportedCalls,
}

impl Reports<'_> {
    pub fn begin(&self, call: &Call) -> Result<(), Fault> {
        self.calls.add(call)?;
        Ok(self.handover(call).map_or(Ok(()), |handover| handover.leave(&call.token))?)
    }

    /// The outcome is written down first, so that a later process reports it if this one cannot.
    pub async fn report(&self, mut call: Unreported, outcome: Outcome, returned: Returned) -> Result<(), Fault> {
        call.lock();
        let noted = self.calls.end(&mut call, outcome);
        self.deliver(Lifecycle::new(self.hook.client.clone()), &call, returned).await?;
        Ok(noted?)
    }

    /// Delivers what is over and not on record. The results are gone, so the gate is told that it has not read them.
    pub async fn catch_up(&self) -> Result<(), Fault> {
        for call in self.calls.over()? {
            let Some(call) = Some(call?).filter(|call| !call.is_being_reported()) else { continue };
            let returned = if call.outcome == Outcome::Failed { Returned::default() } else { Returned::UNREAD };
            let at_once = Lifecycle::new(self.hook.client.clone()).reporting_for(Duration::ZERO);
            match self.deliver(at_once, &call, returned).await {
                // The daemon does not know the call, and never will.
                Err(Fault::Daemon(error)) if !is_transient(&error) => {}
                delivered => delivered?,
            }
        }
        Ok(())
    }

    /// A call that ran had an event of its own before its batch ended. That alone is no proof of a refusal, since the
    /// hook process for that event may have been killed.
    pub async fn end_batch(&self, event: &Event<'_>) -> Result<(), Fault> {
        let mut ended = Ok(());
        for fields in event.fields.each("tool_calls") {
            let Some(mut call) = self.calls.get(&fields.required("tool_use_id")?)? else { continue };
            let told = fields.text("tool_response").unwrap_or_default();
            let (outcome, returned) = match REFUSALS.iter().any(|refusal| told.starts_with(refusal)) {
                true => (Outcome::Failed, Returned::default()),
                false => (Outcome::Unknown, returned(&call.call.tool, fields.source("tool_response"))),
            };
            match ended {
                Ok(()) => ended = self.report(call, outcome, returned).await,
                Err(_) => self.calls.end(&mut call, outcome)?,
            }
        }
        ended
    }

    /// The user said no to Claude Code's question. The event names no call, so this is certain only if there is one.
    pub async fn end_refused(&self, conversation: &str) -> Result<(), Fault> {
        let is_elsewhere = |call: &Unreported| call.call.conversation != conversation;
        let mut waiting = self.calls.running()?.filter(|call| !call.as_ref().is_ok_and(is_elsewhere));
        match (waiting.next().transpose()?, waiting.next()) {
            (Some(only), None) if !MAY_ASK_MIDWAY.contains(&only.call.tool.as_str()) => {
                self.report(only, Outcome::Failed, Returned::default()).await
            }
            _ => Ok(()),
        }
    }

    /// For calls of which no more will be heard, since their agent has stopped.
    pub async fn end_all(&self, is_over: impl Fn(&Call) -> bool) -> Result<(), Fault> {
        for call in self.calls.running()? {
            let mut call = call?;
            if is_over(&call.call) {
                self.calls.end(&mut call, Outcome::Unknown)?;
            }
        }
        self.catch_up().await
    }

    async fn deliver(&self, lifecycle: Lifecycle, unreported: &Unreported, returned: Returned) -> Result<(), Fault> {
        let Unreported { call, outcome, .. } = unreported;
        let sent = lifecycle.report(call.token.clone(), call.id.clone(), *outcome, returned).await;
        if !sent.as_ref().is_err_and(is_transient) {
            self.handover(call).as_ref().map_or(Ok(()), Handover::remove)?;
            unreported.remove()?;
        }
        Ok(sent?)
    }

    fn handover(&self, call: &Call) -> Option<Handover> {
        is_mcp(&call.tool).then(|| Handover::of(&self.hook.state, &self.hook.role, &call.id))
    }
}

/// From the JSON text of a tool's response or error.
pub(crate) fn returned(tool: &str, source: Option<&str>) -> Returned {
    let is_wrapped = is_mcp(tool) || tool.starts_with("ReadMcpResource");
    source.map_or_else(Returned::default, if is_wrapped { Returned::mcp } else { Returned::plain })
}
