//! Turns an event into requests to the daemon, in the session that its conversation belongs to.

use std::future::poll_fn;
use std::io;
use std::path::Path;
use std::task::Poll;

use remit_adapter_core::Lifecycle;
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::limits::MAX_WORDS_BYTES;
use remit_shared::protocol::{Authorize, Close, Delegate, OpenSession, Say};
use rustix::event::{PollFd, PollFlags, Timespec};

use crate::config::Config;
use crate::conversation::Conversation;
use crate::error::EventError;
use crate::event::{Action, Author, Event, SubAgent, ToolCall};
use crate::folders::Folders;
use crate::host::Host;
use crate::paths::real;
use crate::reports::Reports;
use crate::unreported::Call;

/// How much is kept from each end of a prompt that is too long.
const END_BYTES: usize = MAX_WORDS_BYTES / 8;

/// A session of the gate, as one event finds it. It is opened when a prompt or a call first needs it.
pub struct Session<'a> {
    host: &'a dyn Host,
    config: &'a Config,
    event: &'a Event<'a>,
    /// The conversation that names the session and keeps its tokens.
    origin: Conversation,
    reports: Reports<'a>,
}

impl<'a> Session<'a> {
    pub fn new(host: &'a dyn Host, config: &'a Config, event: &'a Event<'a>, origin: Conversation) -> Self {
        Self { host, config, event, reports: Reports::new(host, config, &origin), origin }
    }

    pub async fn handle(&self) -> Result<(), EventError> {
        let Event { action, conversation, .. } = self.event;
        let is_here = |call: &Call| call.conversation == *conversation;
        self.host.note_model_lines(&self.origin, self.event)?;
        if action.is_between_turns() {
            self.reports.end_never_begun(self.event).await?;
        }
        match action {
            Action::Prompt { text, author } => self.say(text, *author).await,
            Action::Call(call) => self.decide(call).await,
            Action::CallsEnded(ends) => self.reports.end(ends, self.event).await,
            Action::UserRefused { may_ask_midway } => self.reports.end_refused(conversation, may_ask_midway).await,
            Action::SubAgentStarted => self.token().await.map(drop),
            Action::SubAgentStopped(agent) => self.close_sub_agent(agent).await,
            Action::TurnEnded | Action::ConversationEnded { sub_agents_go_on: true } => {
                self.reports.end_all(|call| is_here(call) && call.agent.as_ref() == self.event.agent_id()).await
            }
            // The session and its tokens stay: a resumed conversation still holds all that it has read.
            Action::ConversationEnded { sub_agents_go_on: false } => self.reports.end_all(is_here).await,
            Action::ConversationStarted | Action::Other => Ok(()),
        }
    }

    /// Gives the gate the part of a prompt that is the user's own words.
    pub async fn say(&self, prompt: &str, author: Author) -> Result<(), EventError> {
        let words = match author {
            Author::User => within_limit(prompt),
            Author::Unknown => {
                within_limit(&self.host.without_model_lines(&self.origin, prompt, &real(&self.event.project))?)
            }
            Author::Machine => return Ok(()),
        };
        if words.trim().is_empty() {
            return Ok(());
        }
        if let Some(token) = self.origin.token(None).read()? {
            match self.config.client.request(&Say { token: token.into(), text: words.clone() }).await {
                // The session was revoked. Only the user, by speaking, has it go on.
                Err(remit_client::Error::Rpc(error)) if !error.is_unavailable() => {}
                said => return Ok(said.map(drop)?),
            }
        }
        self.open(Some(words)).await.map(drop)
    }

    /// A held call waits here, in the hook's process, unless the host can ask its user.
    async fn decide(&self, call: &ToolCall) -> Result<(), EventError> {
        self.reports.catch_up().await?;
        let ToolCall { id, tool, args, likeness } = call.clone();
        let (token, folders) = (self.token().await?, Folders::of(self.event, self.config));
        let (cwd, places) = (Some(text(&folders.cwd)), Some(folders.places()));
        let request = Authorize {
            token: token.clone(),
            call: id.clone(),
            tool: tool.clone(),
            args,
            cwd,
            places,
            ..Authorize::default()
        };
        let look = |args: &Json| self.host.look(&tool, args, &folders);
        let host_asks = || self.host.asks_user(self.event, &folders);
        let (lifecycle, hold) = (Lifecycle::new(self.config.client.clone()), self.config.hold);
        let question = lifecycle.decide_or_ask(request, look, hold, host_has_gone(), host_asks).await?;
        if question.is_none() && self.reports.is_left_to_user(&id)? {
            return Err(EventError::AskedBefore);
        }
        let (conversation, agent) = (self.event.conversation.clone(), self.event.agent_id().cloned());
        self.reports.begin(&Call { id, tool, token, conversation, agent, likeness, host_asks: question.is_some() })?;
        question.map_or(Ok(()), |question| Err(EventError::NeedsYes(question)))
    }

    async fn close_sub_agent(&self, agent: &str) -> Result<(), EventError> {
        self.reports.end_all(|call| call.agent.as_deref() == Some(agent)).await?;
        let kept = self.origin.token(Some(agent));
        if let Some(token) = kept.read()? {
            self.config.client.request(&Close { token: token.into(), idle: false }).await?;
        }
        Ok(kept.remove()?)
    }

    /// The token of the agent that the event is about, which is admitted if it is new.
    async fn token(&self) -> Result<Text, EventError> {
        let root = match self.origin.token(None).read()? {
            Some(token) => token.into(),
            None => self.open(None).await?,
        };
        let Some(SubAgent { id, name }) = &self.event.agent else { return Ok(root) };
        let kept = self.origin.token(Some(id));
        if let Some(token) = kept.read()? {
            return Ok(token.into());
        }
        // A host may name a sub-agent's parent only after its first calls, so each one is a child of the root.
        let (role, name, join) = (self.config.role.clone(), name.clone(), Some(id.clone()));
        let request = Delegate { token: root, role, name, join, ..Delegate::default() };
        let token = self.config.client.request(&request).await?.token;
        kept.write(&token)?;
        Ok(token)
    }

    async fn open(&self, task: Option<Text>) -> Result<Text, EventError> {
        let Folders { project, home, .. } = Folders::of(self.event, self.config);
        let request = OpenSession {
            role: self.config.role.clone(),
            task,
            name: Some(self.host.name().into()),
            join: Some(format!("{}:{}", self.host.name(), self.origin.id).into()),
            cwd: Some(text(&project)),
            home: home.as_deref().map(text),
            reopen: true,
            ..OpenSession::default()
        };
        let token = self.config.client.request(&request).await?.token;
        self.origin.token(None).write(&token)?;
        self.origin.prune_others();
        Ok(token)
    }
}

/// A prompt that is too long for the gate loses its middle, since people write before and after what they paste.
/// It is cut between lines or sentences, so that no request is parted from its "not".
fn within_limit(prompt: &str) -> Text {
    if prompt.len() <= MAX_WORDS_BYTES {
        return prompt.into();
    }
    let (start, _) = prompt.split_at(prompt.floor_char_boundary(END_BYTES));
    let (_, end) = prompt.split_at(prompt.ceil_char_boundary(prompt.len() - END_BYTES));
    let breaks = ["\n", ". ", "! ", "? "];
    let start = breaks.iter().filter_map(|mark| start.get(..start.rfind(mark)? + 1)).max_by_key(|part| part.len());
    let end = breaks.iter().filter_map(|mark| end.split_once(mark)).map(|(_, part)| part).max_by_key(|part| part.len());
    [start.unwrap_or_default(), end.unwrap_or_default()].join("\n\n").into()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_prompt_keeps_whole_sentences_from_both_ends() {
        let paste = "é".repeat(MAX_WORDS_BYTES);
        assert_eq!(within_limit(&format!("Read this. Pay {paste} or not\nThen stop.")), "Read this.\n\nThen stop.");
        assert_eq!(within_limit(&format!("Do not {paste} pay")).trim(), "");
        assert_eq!(within_limit("Do not pay"), "Do not pay");
    }
}
