//! Turns one event into requests to the daemon.

use std::future::poll_fn;
use std::io;
use std::path::{Path, PathBuf};
use std::task::Poll;
use std::time::Duration;

use remit_adapter_core::{Lifecycle, Refusal};
use remit_client::{Client, StateDir, aliased_links};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::{Authorize, Close, Delegate, OpenSession, Outcome, Say};
use rustix::event::{PollFd, PollFlags, Timespec};

use crate::aliases::{Aliases, Folders, real};
use crate::conversation::Conversation;
use crate::event::{Event, Kind};
use crate::forks;
use crate::prompts::{ModelLines, prompt_of, within_limit};
use crate::reports::{Reports, returned};
use crate::unreported::{Call, UnreportedCalls};

/// Arguments of Claude Code's own tools that hold prose or a file's content, and so name no path.
const CONTENT: &[&str] = &["content", "old_string", "new_string", "new_source", "description", "prompt", "plan"];
/// The file that holds a fork's prompts, one JSON string to a line, until its session is known.
const EARLY_PROMPTS: &str = "early-prompts";

pub struct Hook {
    pub client: Client,
    /// Where tokens are kept, which need not be the daemon's own folder.
    pub state: StateDir,
    /// Of the session and of its sub-agents.
    pub role: Text,
    /// How long a held call waits for an answer.
    pub hold: Duration,
    pub folders: Folders,
    /// Tells this Claude Code from others that are running.
    pub process: String,
}

#[derive(Debug)]
pub enum Objection {
    /// The call or the prompt must not go ahead.
    Block(String),
    /// The same for a host that may not be Claude Code, and that looks for the reason in `reply` on standard output.
    BlockOtherHost { reason: String, reply: Json },
    /// Something that has already happened could not be recorded.
    Warn(String),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Daemon(#[from] remit_client::Error),
    #[error("cannot use the hook's files in the state folder: {0}")]
    Files(#[from] io::Error),
    #[error("it has no `{0}`")]
    Missing(&'static str),
    #[error("{0}")]
    Shape(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(
        "The call was not run: Remit cannot tell which conversation this one was forked from, and so what it has read. \
         Tell the user, who can resume the original, fork it with its transcript saved, or start a new conversation."
    )]
    UnknownOrigin,
}

impl Hook {
    /// Allowing says nothing, which leaves the user's own permission rules to act.
    pub async fn handle(&self, event: &Event<'_>) -> Result<(), Objection> {
        self.run(event).await.map_err(|fault| match fault {
            Fault::Refused(_) | Fault::UnknownOrigin => Objection::Block(fault.to_string()),
            _ => event.objection(&fault.to_string()),
        })
    }

    async fn run(&self, event: &Event<'_>) -> Result<(), Fault> {
        let conversation = Conversation::new(&self.state, &self.role, event.conversation.clone());
        conversation.note_activity();
        forks::note(&conversation, event, &self.process)?;
        let Some(origin) = forks::origin(&conversation, event).await? else {
            let early = conversation.file(EARLY_PROMPTS);
            return Ok(match event.kind {
                kind if kind.starts_call() => return Err(Fault::UnknownOrigin),
                Kind::SessionEnd => early.remove(),
                _ => prompt_of(event).map_or(Ok(()), |prompt| early.append(&format!("{}\n", Json::Text(prompt)))),
            }?);
        };
        let (reports, model_lines) =
            (Reports { hook: self, calls: UnreportedCalls::of(&origin) }, ModelLines::of(&origin));
        Handler { hook: self, event, conversation, origin, reports, model_lines }.run().await
    }
}

/// The handling of one event, once its session is known.
struct Handler<'a> {
    hook: &'a Hook,
    event: &'a Event<'a>,
    conversation: Conversation,
    origin: Conversation,
    reports: Reports<'a>,
    model_lines: ModelLines,
}

impl Handler<'_> {
    async fn run(&self) -> Result<(), Fault> {
        let Event { kind, conversation, fields, .. } = self.event;
        let is_roots = |call: &Call| call.conversation == *conversation && call.agent.is_none();
        self.say_early_prompts().await?;
        match kind {
            Kind::UserPromptSubmit if let Some(prompt) = prompt_of(self.event) => {
                self.say(&prompt, fields.is("source", "user")).await
            }
            Kind::PreToolUse | Kind::PreSkillShellCommand => self.authorize().await,
            Kind::PostToolUse => self.report(Outcome::Ok, fields.source("tool_response")).await,
            // A command that fails may have done half of its work.
            Kind::PostToolUseFailure => self.report(Outcome::Unknown, fields.source("error")).await,
            Kind::PermissionDenied => self.report(Outcome::Failed, None).await,
            Kind::PostToolBatch => self.reports.end_batch(self.event).await,
            Kind::Interrupt if fields.is("reason", "permission_denied") => self.reports.end_refused(conversation).await,
            Kind::Stop => {
                self.model_lines.note_scheduled(self.event)?;
                self.reports.end_all(is_roots).await
            }
            Kind::SubagentStart => self.token().await.map(drop),
            Kind::SubagentStop => self.close_sub_agent().await,
            // The session and its tokens stay: a resumed conversation still holds all that it has read.
            Kind::SessionEnd => {
                // Claude Code goes on with another conversation, and its background agents with it.
                let stays = fields.is("reason", "clear") || fields.is("reason", "resume");
                self.reports.end_all(|call| is_roots(call) || !stays && call.conversation == *conversation).await
            }
            Kind::SessionStart | Kind::UserPromptSubmit | Kind::Interrupt => Ok(()),
        }
    }

    async fn say_early_prompts(&self) -> Result<(), Fault> {
        let early = self.conversation.file(EARLY_PROMPTS);
        let Some(lines) = early.read()? else { return Ok(()) };
        for prompt in lines.lines().filter_map(|line| serde_json::from_str::<Text>(line).ok()) {
            self.say(&prompt, false).await?;
        }
        Ok(early.remove()?)
    }

    /// `was_typed` if Claude Code says that the user typed it.
    async fn say(&self, prompt: &str, was_typed: bool) -> Result<(), Fault> {
        let words = match was_typed {
            true => within_limit(prompt),
            false => within_limit(&self.model_lines.without(prompt, &self.project())?),
        };
        if words.trim().is_empty() {
            return Ok(());
        }
        if let Some(token) = self.origin.token(None).read()? {
            match self.hook.client.request(&Say { token: token.into(), text: words.clone() }).await {
                // The session was revoked. Only the user, by speaking, has it go on.
                Err(remit_client::Error::Rpc(error)) if !error.is_unavailable() => {}
                said => return Ok(said.map(drop)?),
            }
        }
        self.open(Some(words)).await.map(drop)
    }

    async fn authorize(&self) -> Result<(), Fault> {
        let Event { fields, agent, conversation, .. } = self.event;
        let (id, tool, args) =
            (fields.required("tool_use_id")?, fields.required("tool_name")?, self.event.arguments()?);
        self.reports.catch_up().await?;
        self.model_lines.note_call(&tool, &args)?;
        let (token, cwd, home) = (self.token().await?, real(&self.event.cwd), self.home());
        let links = |args: &Json| {
            let may_name_paths = |(name, _): &&(Text, Json)| is_mcp(&tool) || !CONTENT.contains(&name.as_str());
            let naming = Json::Object(args.members().iter().filter(may_name_paths).cloned().collect());
            let aliases = Aliases::new(&self.hook.folders, &self.project(), home.as_deref());
            aliased_links(&naming, &cwd, home.as_deref(), &|path| aliases.usual_name(path))
        };
        let (call, cwd) = (id.clone(), Some(text(&cwd)));
        let request = Authorize { token: token.clone(), call, tool: tool.clone(), args, cwd, links: None };
        Lifecycle::new(self.hook.client.clone()).decide(request, links, self.hook.hold, host_has_gone()).await?;
        self.reports.begin(&Call { id, tool, token, conversation: conversation.clone(), agent: agent.clone() })
    }

    async fn report(&self, outcome: Outcome, source: Option<&str>) -> Result<(), Fault> {
        let id = self.event.fields.required("tool_use_id")?;
        // Otherwise the call was made before the hooks were installed, or is on record already.
        let Some(running) = self.reports.calls.get(&id)? else { return Ok(()) };
        let returned = returned(&running.call.tool, source);
        self.reports.report(running, outcome, returned).await
    }

    async fn close_sub_agent(&self) -> Result<(), Fault> {
        let agent = self.event.agent.as_deref().ok_or(Fault::Missing("agent_id"))?;
        self.reports.end_all(|call| call.agent.as_deref() == Some(agent)).await?;
        let kept = self.origin.token(Some(agent));
        if let Some(token) = kept.read()? {
            self.hook.client.request(&Close { token: token.into(), idle: false }).await?;
        }
        Ok(kept.remove()?)
    }

    /// Of the agent that the event is about, which is admitted if it is new.
    async fn token(&self) -> Result<Text, Fault> {
        let root = match self.origin.token(None).read()? {
            Some(token) => token.into(),
            None => self.open(None).await?,
        };
        let Some(agent) = &self.event.agent else { return Ok(root) };
        let kept = self.origin.token(Some(agent));
        if let Some(token) = kept.read()? {
            return Ok(token.into());
        }
        // Claude Code names a sub-agent's parent only after its first calls, so each one hangs from the root.
        let (role, name, join) = (self.hook.role.clone(), self.event.fields.text("agent_type"), Some(agent.clone()));
        let request = Delegate { token: root, role, name, join, ..Delegate::default() };
        let token = self.hook.client.request(&request).await?.token;
        kept.write(&token)?;
        Ok(token)
    }

    async fn open(&self, task: Option<Text>) -> Result<Text, Fault> {
        let request = OpenSession {
            role: self.hook.role.clone(),
            task,
            name: Some("claude-code".into()),
            join: Some(format!("claude-code:{}", self.origin.id).into()),
            cwd: Some(text(&self.project())),
            home: self.home().as_deref().map(text),
            reopen: true,
            ..OpenSession::default()
        };
        let token = self.hook.client.request(&request).await?.token;
        self.origin.token(None).write(&token)?;
        Ok(token)
    }

    fn project(&self) -> PathBuf {
        real(self.hook.folders.project.as_ref().unwrap_or(&self.event.cwd))
    }

    fn home(&self) -> Option<PathBuf> {
        self.hook.folders.home.as_deref().map(real)
    }
}

pub(crate) fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

/// Ready once nobody reads this process's standard error. It asks for no wake-up: a hold looks before each request.
fn host_has_gone() -> impl Future<Output = ()> {
    poll_fn(|_| {
        let stderr = io::stderr();
        let mut watched = [PollFd::new(&stderr, PollFlags::OUT)];
        let _ = rustix::event::poll(&mut watched, Some(&Timespec::default()));
        let [watched] = watched;
        if watched.revents().intersects(PollFlags::ERR | PollFlags::HUP) { Poll::Ready(()) } else { Poll::Pending }
    })
}

fn text(path: &Path) -> Text {
    path.to_string_lossy().into()
}
