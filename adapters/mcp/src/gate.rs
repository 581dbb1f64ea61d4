//! The proxy's session with the daemon, and how its calls are named there.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use futures_util::FutureExt;
use remit_adapter_core::{Handover, Lifecycle, Refusal, Returned};
use remit_client::{Client, Error, StateDir};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::protocol::{Authorize, Close, OpenSession, Outcome, RoleTools};
use tokio::sync::{OnceCell, oneshot};
use tokio::time::timeout;

use crate::folders::Folders;
use crate::message::{CALL_TOOL, Call, Continuation, FromClient};
use crate::stdio::log;

/// For what can be done without.
const BRIEF_WAIT: Duration = Duration::from_secs(2);
/// The most that `role.tools` takes.
const MAX_TOOLS_ASKED: usize = 10_000;

/// Whose calls these are, and how the proxy puts them to the gate.
pub struct Config {
    /// A root role of the policy.
    pub role: Text,
    /// The user's own words, which MCP does not carry.
    pub task: Option<Text>,
    /// Proxies that give the same name, role and subject share one session.
    pub join: Option<Text>,
    /// The person or tenant that the agent works for.
    pub subject: Option<Text>,
    /// How long a call waits for a person before the client is told to retry.
    pub hold: Duration,
    /// None for a remote server, whose paths are not this machine's.
    pub folders: Option<Folders>,
    /// Present if the proxy shares its session and its decisions with Claude Code's hook.
    pub claude_code: Option<ClaudeCode>,
}

/// What it takes to name a call as Claude Code's hook does.
pub struct ClaudeCode {
    /// The server's name in Claude Code, which is part of each tool's name in the policy.
    pub server: String,
    /// The conversation that started the proxy. If present, it takes the place of [`Config::join`].
    pub session: Option<String>,
    /// Where the hook leaves the token under which a call was allowed.
    pub state: StateDir,
}

pub struct Gate {
    lifecycle: Lifecycle,
    config: Config,
    /// The session is opened by its first call, since clients start servers that they never use.
    token: OnceCell<Text>,
}

/// How the gate knows a call.
#[derive(Clone)]
pub struct CallName {
    /// None for the root of the proxy's own session.
    token: Option<Text>,
    pub id: Text,
    /// The hook was allowed the call under this name, and the proxy has not yet asked.
    is_handed_over: bool,
}

/// A call that the gate allowed, and whose outcome it has yet to be told.
pub struct Allowed {
    pub name: CallName,
    pub call: Call,
    /// Set if an earlier round of the call has run.
    pub continues: Option<Continuation>,
    /// The version of the client's roots that its paths were judged with.
    pub roots: usize,
}

impl CallName {
    /// The same agent's next call.
    pub fn renewed(&self) -> Self {
        Self { token: self.token.clone(), id: new_id(), is_handed_over: false }
    }
}

impl Gate {
    pub fn new(daemon: Client, mut config: Config) -> Self {
        if let Some(session) = config.claude_code.as_ref().and_then(|host| host.session.as_ref()) {
            config.join = Some(format!("claude-code:{session}").into());
        }
        Self { lifecycle: Lifecycle::new(daemon), config, token: OnceCell::new() }
    }

    /// The name under which the hook has put this call to the gate, or else a new one.
    pub fn name(&self, request: &FromClient) -> CallName {
        let id = request.meta("claudecode/toolUseId").filter(|_| request.method() == CALL_TOOL);
        let Some((host, id)) = self.config.claude_code.as_ref().zip(id) else {
            return CallName { token: None, id: new_id(), is_handed_over: false };
        };
        let token = Handover::of(&host.state, &self.config.role, id).token();
        let token = token.inspect_err(|cause| log(format!("cannot read the hook's token: {cause}"))).ok().flatten();
        CallName { is_handed_over: token.is_some(), token, id: id.clone() }
    }

    /// A hold ends early once the sender of `wanted` is dropped.
    pub async fn decide(
        &self,
        mut name: CallName,
        call: Call,
        wanted: oneshot::Receiver<()>,
    ) -> Result<Allowed, Refusal> {
        let wanted = wanted.shared();
        let is_handed_over = std::mem::take(&mut name.is_handed_over);
        let mut decision = self.ask(&name, &call, wanted.clone()).await;
        // The hook judged other files than the server will open, or the host is sending the call a second time.
        if is_handed_over && matches!(decision, Err(Refusal::Denied(_))) {
            let _ = self.report(name.clone(), Outcome::Failed, Returned::default()).await;
            name = name.renewed();
            decision = self.ask(&name, &call, wanted).await;
        }
        decision.map(|roots| Allowed { name, call, continues: None, roots })
    }

    pub async fn report(&self, name: CallName, outcome: Outcome, returned: Returned) -> Result<(), Error> {
        self.lifecycle.report(self.token_for(&name).await?, name.id, outcome, returned).await
    }

    /// Delivers the reports that an outage kept back.
    pub async fn catch_up(&self) -> Result<(), Error> {
        self.lifecycle.catch_up().await
    }

    pub fn set_roots(&self, roots: &Json) {
        self.config.folders.iter().for_each(|folders| folders.set_roots(roots));
    }

    /// Whether the client's roots have changed since the call was judged, so that its paths may name other files.
    pub fn is_outdated(&self, allowed: &Allowed) -> bool {
        self.config.folders.as_ref().is_some_and(|folders| folders.roots_version() != allowed.roots)
    }

    /// Those of a server's tools that the role can never use.
    pub async fn hidden(&self, names: &[Text]) -> Result<HashSet<Text>, Error> {
        let mut usable = HashSet::new();
        for names in names.chunks(MAX_TOOLS_ASKED) {
            let tools = names.iter().map(|name| self.policy_name(name)).filter(|name| name.len() <= MAX_NAME_BYTES);
            let request = RoleTools { role: self.config.role.clone(), tools: tools.collect() };
            let answer = timeout(BRIEF_WAIT, self.lifecycle.daemon().request(&request)).await;
            usable.extend(answer.unwrap_or(Err(Error::TimedOut(BRIEF_WAIT)))?.tools);
        }
        Ok(names.iter().filter(|name| !usable.contains(&self.policy_name(name))).cloned().collect())
    }

    /// Whether other processes may make calls in the session.
    pub fn is_shared(&self) -> bool {
        self.config.join.is_some()
    }

    /// Ends the session, unless others may share it.
    pub async fn close(&self) {
        let close = async {
            self.catch_up().await?;
            if let Some(token) = self.token.get().filter(|_| !self.is_shared()) {
                self.lifecycle.daemon().request(&Close { token: token.clone(), idle: false }).await?;
            }
            Ok::<_, Error>(())
        };
        let _ = timeout(BRIEF_WAIT, close).await;
    }

    /// Gives the version of the roots that the call was allowed with.
    async fn ask(&self, name: &CallName, call: &Call, wanted: impl Future) -> Result<usize, Refusal> {
        let token = self.token_for(name).await.map_err(|cause| Refusal::Undecided(cause.to_string()))?;
        let folders = self.config.folders.as_ref();
        let roots = match folders {
            Some(folders) => folders.settled().await,
            None => 0,
        };
        let request = Authorize {
            token,
            call: name.id.clone(),
            tool: self.policy_name(&call.tool),
            args: call.args.clone(),
            cwd: folders.map(|folders| text_of(&folders.cwd)),
            ..Authorize::default()
        };
        let tool = request.tool.clone();
        let look = |args: &Json| folders.map(|folders| folders.look(&tool, args)).unwrap_or_default();
        self.lifecycle.decide(request, look, self.config.hold, wanted).await.map(|()| roots)
    }

    async fn token_for(&self, call: &CallName) -> Result<Text, Error> {
        match &call.token {
            Some(token) => Ok(token.clone()),
            None => self.token.get_or_try_init(|| self.open()).await.cloned(),
        }
    }

    async fn open(&self) -> Result<Text, Error> {
        let Config { role, task, join, subject, folders, .. } = &self.config;
        let request = OpenSession {
            role: role.clone(),
            task: task.clone(),
            join: join.clone(),
            subject: subject.clone(),
            cwd: folders.as_ref().map(|folders| text_of(&folders.cwd)),
            home: folders.as_ref().and_then(|folders| folders.home.as_deref()).map(text_of),
            reopen: true,
            ..OpenSession::default()
        };
        Ok(self.lifecycle.daemon().request(&request).await?.token)
    }

    fn policy_name(&self, tool: &Text) -> Text {
        let Some(ClaudeCode { server, .. }) = &self.config.claude_code else { return tool.clone() };
        let spelt = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
        format!("mcp__{server}__{tool}").chars().map(spelt).collect()
    }
}

fn new_id() -> Text {
    format!("mcp-{:016x}", rand::random::<u64>()).into()
}

fn text_of(path: &Path) -> Text {
    path.to_string_lossy().into()
}
