//! The proxy's side of the daemon's protocol. Whatever goes wrong here, the call does not run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use remit_client::{Client, Error};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::protocol::{Authorize, Close, OpenSession, Outcome, Report, RoleTools, Verdict};
use tokio::sync::{OnceCell, oneshot};
use tokio::time::{Instant, sleep, timeout};

use crate::log;
use crate::message::{CALL_TOOL, Call, FromClient};

/// A held call is asked for again, and not awaited: a `call.await` cannot be taken back, so it would spend the grant
/// after the client had gone, and the retry would have to ask a person again.
const ASK_EVERY: Duration = Duration::from_millis(200);
/// Enough for a daemon to restart.
const REPORT_FOR: Duration = Duration::from_secs(10);
/// For what can be done without.
const BRIEF_WAIT: Duration = Duration::from_secs(2);

/// Whose calls these are.
pub struct Terms {
    pub role: Text,
    pub task: Option<Text>,
    pub join: Option<Text>,
    pub subject: Option<Text>,
    /// How long a call waits for a person before the client is told to retry.
    pub hold: Duration,
    /// None for a remote server, whose paths are not this machine's.
    pub folders: Option<Folders>,
    pub claude_code: Option<ClaudeCode>,
}

pub struct Folders {
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
}

/// What it takes to name a call as Claude Code's hook does.
pub struct ClaudeCode {
    pub server: String,
    pub session: Option<String>,
}

pub struct Gate {
    daemon: Client,
    terms: Terms,
    /// The session is opened by its first call, since clients start servers that they never use.
    token: OnceCell<Text>,
}

/// A call that the gate allowed, and whose outcome it has yet to hear.
pub struct Allowed {
    pub id: Text,
    pub call: Call,
}

impl Gate {
    pub fn new(daemon: Client, mut terms: Terms) -> Self {
        if let Some(session) = terms.claude_code.as_ref().and_then(|host| host.session.as_ref()) {
            terms.join = Some(format!("claude-code:{session}").into());
        }
        Self { daemon, terms, token: OnceCell::new() }
    }

    /// The id under which the hook has put this call to the gate, or else a new one.
    pub fn call_id(&self, request: &FromClient) -> Text {
        let is_hooked = self.terms.claude_code.as_ref().is_some_and(|host| host.session.is_some());
        let shared = request.meta("claudecode/toolUseId").filter(|_| is_hooked && request.method() == CALL_TOOL);
        shared.cloned().unwrap_or_else(|| format!("mcp-{:016x}", rand::random::<u64>()).into())
    }

    /// The error is the reason to give the model. A hold ends early once the sender of `wanted` is dropped.
    pub async fn decide(&self, id: Text, call: Call, mut wanted: oneshot::Receiver<()>) -> Result<Allowed, String> {
        let started = Instant::now();
        let token = self.token().await.map_err(|cause| {
            format!("The call was not run, because Remit could not open a session: {cause}. Tell the user.")
        })?;
        let request = Authorize {
            token: token.clone(),
            call: id.clone(),
            tool: self.policy_name(&call.tool),
            cwd: self.terms.folders.as_ref().map(|folders| text_of(&folders.cwd)),
            links: self.links(&call.args),
            args: call.args.clone(),
        };
        let mut was_held = false;
        loop {
            let decision = self.daemon.authorize(&request).await;
            let reason = decision.reason.as_deref().unwrap_or("Remit denied the call.");
            let unanswered = match (decision.verdict, &decision.approval) {
                (Verdict::Allow, _) => break,
                (Verdict::Ask, Some(approval)) => format!(
                    "The call has not run: it is awaiting approval {approval}. Tell the user, who can answer in \
                     `remit console` or with `remit approve {approval}`, then retry with the same arguments."
                ),
                // The question outlives a restart of the daemon.
                (Verdict::Deny, _) if was_held && decision.check.is_none() => reason.into(),
                _ => return Err(reason.into()),
            };
            was_held = true;
            let left = self.terms.hold.saturating_sub(started.elapsed());
            if left.is_zero() || timeout(left.min(ASK_EVERY), &mut wanted).await.is_ok() {
                return Err(unanswered);
            }
        }
        if was_held && self.links(&call.args) != request.links {
            self.report(id, Outcome::Failed, None).await;
            return Err("The call was not run: its paths name other files than when it was held. Call again.".into());
        }
        Ok(Allowed { id, call })
    }

    pub async fn report(&self, call: Text, outcome: Outcome, result: Option<Json>) {
        let Some(token) = self.token.get().cloned() else { return };
        let (mut report, started) =
            (Report { token, call, outcome, result, unread: false, cost: None }, Instant::now());
        loop {
            match self.daemon.request(&report).await {
                Ok(_) => return,
                Err(Error::TooLarge(_)) if report.result.is_some() => report.result = None,
                Err(error) if error.is_outage() && started.elapsed() < REPORT_FOR => sleep(ASK_EVERY).await,
                Err(cause) => return log(format!("the outcome of call {} is not on record: {cause}", report.call)),
            }
        }
    }

    /// Those of a server's tools that the role can never use. With no answer none is hidden, since a client keeps the
    /// list, and a denial tells the model what is wrong where an empty list would not.
    pub async fn hidden(&self, names: Vec<Text>) -> HashSet<Text> {
        let tools = names.iter().map(|name| self.policy_name(name)).filter(|name| name.len() <= MAX_NAME_BYTES);
        let request = RoleTools { role: self.terms.role.clone(), tools: tools.collect() };
        let answer = timeout(BRIEF_WAIT, self.daemon.request(&request)).await;
        match answer.unwrap_or(Err(Error::TimedOut(BRIEF_WAIT))) {
            Ok(usable) => {
                let usable: HashSet<Text> = usable.tools.into_iter().collect();
                names.into_iter().filter(|name| !usable.contains(&self.policy_name(name))).collect()
            }
            Err(cause) => {
                log(format!("no tool is hidden: {cause}"));
                HashSet::new()
            }
        }
    }

    /// Whether other processes may make calls in the session.
    pub fn is_shared(&self) -> bool {
        self.terms.join.is_some()
    }

    /// Ends the session, unless others may share it.
    pub async fn close(&self) {
        if let Some(token) = self.token.get().filter(|_| !self.is_shared()) {
            let _ = timeout(BRIEF_WAIT, self.daemon.request(&Close { token: token.clone(), idle: false })).await;
        }
    }

    async fn token(&self) -> Result<&Text, Error> {
        let Terms { role, task, join, subject, folders, .. } = &self.terms;
        let open = || async {
            let request = OpenSession {
                role: role.clone(),
                task: task.clone(),
                join: join.clone(),
                subject: subject.clone(),
                cwd: folders.as_ref().map(|folders| text_of(&folders.cwd)),
                home: folders.as_ref().and_then(|folders| folders.home.as_deref()).map(text_of),
                ..OpenSession::default()
            };
            Ok(self.daemon.request(&request).await?.token)
        };
        self.token.get_or_try_init(open).await
    }

    fn links(&self, args: &Json) -> Option<Json> {
        let Folders { cwd, home } = self.terms.folders.as_ref()?;
        remit_client::links(args, cwd, home.as_deref())
    }

    fn policy_name(&self, tool: &Text) -> Text {
        let Some(ClaudeCode { server, .. }) = &self.terms.claude_code else { return tool.clone() };
        let spelt = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
        format!("mcp__{server}__{tool}").chars().map(spelt).collect()
    }
}

fn text_of(path: &Path) -> Text {
    path.to_string_lossy().into()
}
