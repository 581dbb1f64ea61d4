//! Turns one event into requests to the daemon.

use std::path::{Path, PathBuf};
use std::time::Duration;

use remit_client::{Client, StateDir, links};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::{Authorize, Await, Close, Delegate, OpenSession, Outcome, Report, Say, Verdict};
use tokio::time::timeout;

use crate::event::{Event, Kind};
use crate::tokens::Tokens;

/// Arguments of Claude Code's own tools that hold prose or a file's content, and so name no path.
const CONTENT: &[&str] = &["content", "old_string", "new_string", "new_source", "description", "prompt", "plan"];
const STILL_HELD: &str = "The call was not run: it is waiting for approval. Ask the user to answer it in \
    `remit console`, and then make the same call again.";

pub struct Hook {
    pub client: Client,
    /// Where tokens are kept, which need not be the daemon's own folder.
    pub state: StateDir,
    /// Of the session and of its sub-agents.
    pub role: Text,
    /// How long a held call waits for an answer.
    pub hold: Duration,
    /// Where Claude Code was started, which an event's `cwd` leaves with each `cd`.
    pub project: Option<PathBuf>,
    pub home: Option<PathBuf>,
}

#[derive(Debug)]
pub enum Objection {
    /// The call or the prompt must not go ahead.
    Block(String),
    /// Something that has already happened could not be recorded.
    Warn(String),
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Daemon(#[from] remit_client::Error),
    #[error("cannot keep tokens in the state folder: {0}")]
    Tokens(#[from] std::io::Error),
    #[error("the event has no `{0}`")]
    Missing(&'static str),
    #[error("{0}")]
    Denied(Text),
}

impl Hook {
    /// Allowing says nothing, which leaves the user's own permission rules to act.
    pub async fn handle(&self, event: &str) -> Result<(), Objection> {
        let event: Event = serde_json::from_str(event)
            .map_err(|cause| Objection::Block(format!("Remit cannot read this hook event: {cause}.")))?;
        let tokens = Tokens::of(&self.state, &self.role, &event.session_id);
        let visit = Visit { hook: self, event: &event, client: &self.client, tokens };
        visit.run().await.map_err(|fault| match (event.hook_event_name, fault) {
            (_, Fault::Denied(reason)) => Objection::Block(reason.into()),
            (Kind::PreToolUse, fault) => Objection::Block(format!(
                "The call was not run, because Remit could not decide it: {fault}. Do not work around this: tell the \
                 user, and try again once they have put it right."
            )),
            (Kind::UserPromptSubmit, fault) => Objection::Block(format!(
                "Remit could not take this prompt: {fault}. To work without Remit, run `remit install claude-code --undo`."
            )),
            (_, fault) => Objection::Warn(format!("Remit could not record this: {fault}.")),
        })
    }
}

/// The handling of one event.
struct Visit<'a> {
    hook: &'a Hook,
    event: &'a Event,
    client: &'a Client,
    tokens: Tokens,
}

impl Visit<'_> {
    async fn run(&self) -> Result<(), Fault> {
        match self.event.hook_event_name {
            Kind::UserPromptSubmit => self.listen().await,
            Kind::PreToolUse => self.authorize().await,
            Kind::PostToolUse => self.report(Outcome::Ok, &self.event.tool_response).await,
            // A command that fails may have done half of its work.
            Kind::PostToolUseFailure => self.report(Outcome::Unknown, &self.event.error).await,
            Kind::PermissionDenied => self.report(Outcome::Failed, &None).await,
            Kind::SubagentStart => self.token().await.map(drop),
            Kind::SubagentStop => self.close_sub_agent().await,
            // The session stays open: a resumed conversation still holds all that it has read.
            Kind::SessionEnd => Ok(self.tokens.forget_all()?),
            Kind::Other => Ok(()),
        }
    }

    async fn listen(&self) -> Result<(), Fault> {
        let Some(words) = self.event.users_words() else { return Ok(()) };
        if let Some(token) = self.tokens.get(None)? {
            match self.client.request(&Say { token, text: words.clone() }).await {
                // The session has ended. Only the user, by speaking, starts another.
                Err(remit_client::Error::Rpc(error)) if !error.is_unavailable() => {}
                said => return Ok(said.map(drop)?),
            }
        }
        self.open(Some(words.clone())).await.map(drop)
    }

    async fn authorize(&self) -> Result<(), Fault> {
        let call = self.event.tool_use_id.clone().ok_or(Fault::Missing("tool_use_id"))?;
        let tool = self.event.tool_name.clone().ok_or(Fault::Missing("tool_name"))?;
        let args = self.event.tool_input.clone().ok_or(Fault::Missing("tool_input"))?;
        let (cwd, home) = (real(&self.event.cwd), self.hook.home.as_deref().map(real));
        let may_name_paths = |(name, _): &&(Text, Json)| tool.starts_with("mcp__") || !CONTENT.contains(&name.as_str());
        let naming = Json::Object(args.members().iter().filter(may_name_paths).cloned().collect());
        let links = links(&naming, &cwd, home.as_deref());
        let request = Authorize { token: self.token().await?, call, tool, args, cwd: Some(text(&cwd)), links };
        let mut decision = self.client.authorize(&request).await;
        if decision.verdict == Verdict::Ask {
            let held = Await { token: request.token, call: request.call };
            let answer = timeout(self.hook.hold, self.client.wait(&held)).await;
            decision = answer.map_err(|_| Fault::Denied(STILL_HELD.into()))?;
        }
        match decision.verdict {
            Verdict::Allow => Ok(()),
            _ => Err(Fault::Denied(decision.reason.unwrap_or_else(|| "Remit denied this call.".into()))),
        }
    }

    async fn report(&self, outcome: Outcome, result: &Option<Json>) -> Result<(), Fault> {
        let call = self.event.tool_use_id.clone().ok_or(Fault::Missing("tool_use_id"))?;
        // With no token, the call was made before the hooks were installed.
        let Some(token) = self.tokens.get(self.event.agent_id.as_deref())? else { return Ok(()) };
        let report = Report { token, call, outcome, result: result.clone(), unread: false, cost: None };
        match self.client.request(&report).await {
            Err(remit_client::Error::TooLarge(_)) => self.client.request(&Report { result: None, ..report }).await?,
            reported => reported?,
        };
        Ok(())
    }

    async fn close_sub_agent(&self) -> Result<(), Fault> {
        let agent = self.event.agent_id.as_deref().ok_or(Fault::Missing("agent_id"))?;
        if let Some(token) = self.tokens.get(Some(agent))? {
            self.client.request(&Close { token, idle: false }).await?;
        }
        Ok(self.tokens.forget(agent)?)
    }

    /// Of the agent that the event is about, which is admitted if it is new.
    async fn token(&self) -> Result<Text, Fault> {
        let root = match self.tokens.get(None)? {
            Some(token) => token,
            None => self.open(None).await?,
        };
        let Some(agent) = &self.event.agent_id else { return Ok(root) };
        if let Some(token) = self.tokens.get(Some(agent))? {
            return Ok(token);
        }
        // Claude Code names a sub-agent's parent only after its first calls, so each one hangs from the root.
        let (role, name, join) = (self.hook.role.clone(), self.event.agent_type.clone(), Some(agent.clone()));
        let token =
            self.client.request(&Delegate { token: root, role, name, join, ..Delegate::default() }).await?.token;
        self.tokens.keep(Some(agent), &token)?;
        Ok(token)
    }

    async fn open(&self, task: Option<Text>) -> Result<Text, Fault> {
        let request = OpenSession {
            role: self.hook.role.clone(),
            task,
            name: Some("claude-code".into()),
            join: Some(format!("claude-code:{}", self.event.session_id).into()),
            cwd: Some(text(&real(self.hook.project.as_ref().unwrap_or(&self.event.cwd)))),
            home: self.hook.home.as_deref().map(|home| text(&real(home))),
            ..OpenSession::default()
        };
        let token = self.client.request(&request).await?.token;
        self.tokens.keep(None, &token)?;
        Ok(token)
    }
}

/// Paths are judged after their links are resolved, so the folders that patterns start from must be too.
fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}

fn text(path: &Path) -> Text {
    path.to_string_lossy().into()
}
