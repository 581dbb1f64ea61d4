//! The proxy's session with the daemon, and how its calls are named there.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use remit_adapter_core::{Handover, Lifecycle, PrivateFile, Refusal, Returned};
use remit_client::{Client, Error, StateDir};
use remit_shared::Text;
use remit_shared::definition::Definition;
use remit_shared::json::Json;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::protocol::{Authorize, Close, OpenSession, Outcome, RoleTools};
use tokio::sync::{OnceCell, mpsc, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::folders::Folders;
use crate::listing;
use crate::message::{CALL_TOOL, Call, Continuation, FromClient};
use crate::pins::{Pins, Standing, pins_marker};
use crate::stdio::log;

/// For what can be done without.
const BRIEF_WAIT: Duration = Duration::from_secs(2);
const LISTING_DEADLINE: Duration = Duration::from_secs(20);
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
    /// The server's, if it is part of each tool's name in the policy.
    pub name: Option<String>,
    /// Where the proxy notes that tools are pinned, for a time when the daemon cannot say.
    pub state: Option<StateDir>,
    /// Present if the proxy is to start the daemon when it needs one.
    pub start_daemon: Option<StartDaemon>,
}

/// Returns once a daemon runs, or says why none does. It may block.
pub type StartDaemon = Arc<dyn Fn() -> Result<(), String> + Send + Sync>;

/// A page of `tools/list` that the proxy wants for itself.
pub struct OwnListing {
    pub cursor: Option<Text>,
    /// Takes the server's response.
    pub reply: oneshot::Sender<String>,
}

/// What it takes to name a call as Claude Code's hook does.
pub struct ClaudeCode {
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
    pins: Mutex<Pins>,
    listings: mpsc::UnboundedSender<OwnListing>,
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
    pub fn new(daemon: Client, mut config: Config, listings: mpsc::UnboundedSender<OwnListing>) -> Self {
        if let Some(session) = config.claude_code.as_ref().and_then(|host| host.session.as_ref()) {
            config.join = Some(format!("claude-code:{session}").into());
        }
        Self { lifecycle: Lifecycle::new(daemon), config, token: OnceCell::new(), pins: Mutex::default(), listings }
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

    /// Takes in a page of the server's `tools/list`.
    pub fn note_listed(&self, page: &str) {
        for (tool, definition) in listing::definitions(page, |name| self.policy_name(name)) {
            self.pins().note_listed(tool, definition);
        }
    }

    pub fn note_list_changed(&self) {
        self.pins().note_list_changed();
    }

    /// Those of a server's tools that the role can never use, or that differ from their pins.
    pub async fn hidden(&self, names: &[Text]) -> Result<HashSet<Text>, Error> {
        let mut usable = HashSet::new();
        for names in names.chunks(MAX_TOOLS_ASKED) {
            let tools = names.iter().map(|name| self.policy_name(name)).filter(|name| name.len() <= MAX_NAME_BYTES);
            let answer = timeout(BRIEF_WAIT, self.usable(tools.collect())).await;
            usable.extend(answer.unwrap_or(Err(Error::TimedOut(BRIEF_WAIT)))?);
        }
        Ok(names.iter().filter(|name| !usable.contains(&self.policy_name(name))).cloned().collect())
    }

    /// Whether this proxy or an earlier one has met a pin, so that a tool may have changed from it.
    pub fn has_met_pins(&self) -> bool {
        self.pins().are_in_use || self.pins_marker().is_some_and(|marker| marker.0.exists())
    }

    /// Starts the daemon, if that is the proxy's job and none runs.
    pub async fn start_daemon(&self) -> Result<(), String> {
        let Some(start) = self.config.start_daemon.clone() else { return Ok(()) };
        spawn_blocking(move || start()).await.map_err(|cause| cause.to_string())?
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
        self.start_daemon().await.map_err(Refusal::Undecided)?;
        let token = self.token_for(name).await.map_err(|cause| Refusal::Undecided(cause.to_string()))?;
        let tool = self.policy_name(&call.tool);
        let definition = self.definition(&tool).await.map_err(Refusal::Undecided)?;
        let folders = self.config.folders.as_ref();
        let roots = match folders {
            Some(folders) => folders.settled().await,
            None => 0,
        };
        let request = Authorize {
            token,
            call: name.id.clone(),
            tool: tool.clone(),
            definition,
            args: call.args.clone(),
            cwd: folders.map(|folders| text_of(&folders.cwd)),
            ..Authorize::default()
        };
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

    async fn usable(&self, tools: Vec<Text>) -> Result<Vec<Text>, Error> {
        let mut request = RoleTools { role: self.config.role.clone(), tools, ..RoleTools::default() };
        let answer = self.lifecycle.daemon().request(&request).await?;
        if let Some(marker) = self.pins_marker().filter(|_| !answer.pinned.is_empty() && !self.has_met_pins()) {
            marker.write("").unwrap_or_else(|cause| log(format!("cannot write {}: {cause}", marker.0.display())));
        }
        request.definitions = self.pins().note_pinned(&request.tools, &answer.pinned, answer.policy);
        if request.definitions.is_empty() {
            return Ok(answer.tools);
        }
        let answer = self.lifecycle.daemon().request(&request).await?;
        for (tool, definition) in request.definitions.iter().filter(|(tool, _)| !answer.changed.contains(tool)) {
            self.pins().note_passed(tool, definition, answer.policy);
        }
        Ok(answer.tools)
    }

    /// What the gate must see of the tool to decide a call of it. A client may call from a list that it has kept.
    async fn definition(&self, tool: &Text) -> Result<Option<Definition>, String> {
        let standing = || self.pins().standing(tool);
        let compare = async || self.usable(vec![tool.clone()]).await.map_err(|cause| cause.to_string());
        if tool.len() <= MAX_NAME_BYTES && matches!(standing(), Standing::Unseen) {
            compare().await?;
            if matches!(standing(), Standing::Unseen) {
                let listed = timeout(LISTING_DEADLINE, self.list_tools()).await.ok().flatten();
                listed.ok_or("the tool is pinned, and its server would not list its tools")?;
                compare().await?;
            }
        }
        Ok(match standing() {
            Standing::Passed => None,
            Standing::Doubtful(definition) => Some(definition),
            Standing::Unseen => Some(Definition::of(&Json::Null)),
        })
    }

    async fn list_tools(&self) -> Option<()> {
        let mut cursor = None;
        loop {
            let (reply, page) = oneshot::channel();
            self.listings.send(OwnListing { cursor, reply }).ok()?;
            let page = page.await.ok()?;
            self.note_listed(&page);
            cursor = listing::next_cursor(&page);
            if cursor.is_none() {
                return Some(());
            }
        }
    }

    fn pins(&self) -> MutexGuard<'_, Pins> {
        self.pins.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pins_marker(&self) -> Option<PrivateFile> {
        self.config.state.as_ref().map(pins_marker)
    }

    fn policy_name(&self, tool: &Text) -> Text {
        name_in_policy(self.config.name.as_deref(), tool)
    }
}

/// What a policy calls a tool of the server with this name. It is Claude Code's spelling.
pub fn name_in_policy(server: Option<&str>, tool: &Text) -> Text {
    let Some(server) = server else { return tool.clone() };
    let spelt = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    format!("mcp__{server}__{tool}").chars().map(spelt).collect()
}

fn new_id() -> Text {
    format!("mcp-{:016x}", rand::random::<u64>()).into()
}

fn text_of(path: &Path) -> Text {
    path.to_string_lossy().into()
}
