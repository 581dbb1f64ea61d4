//! The table of methods: each one's name, parameters and result. Clients take their types from it, and the daemon its
//! dispatch.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::method::{Method, Route, is_default, methods};
use super::{
    Admitted, AgentDetail, Answer, ApprovalView, Check, Decision, DecisionDetail, DecisionView, Done, Extent, Group,
    KeyKind, KeyView, Need, Outcome, PolicyFile, PolicyPeriod, Published, SessionView, Stats, Status, StoredPolicy,
    Suggestions, Verdict, WatchReply,
};
use crate::Text;
use crate::definition::Definition;
use crate::digest::Fingerprint;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::json::{Json, lenient};
use crate::time::{Duration, Timestamp};

methods! {
    // What adapters call on an agent's behalf.

    /// It starts a session with its root agent, or joins one.
    #[derive(Default)]
    "session.open": OpenSession {
        /// One that the policy marks as `root`.
        role: Text,
        /// The user's own words, never a model's.
        task: Option<Text> = default,
        /// What operators see in place of the role.
        name: Option<Text> = default,
        /// Limits on tools and arguments on top of the role's, written as in a role.
        scope: Option<Json> = default,
        /// Limits on spending on top of the role's, written as in a role.
        budget: Option<Json> = default,
        /// The session ends after this long.
        ttl: Option<Duration> = default,
        /// Asking again with this name, and the same role and subject, returns the same session with another token.
        join: Option<Text> = default,
        /// The person or tenant that the agent works for. Sessions without one share one.
        subject: Option<Text> = default,
        /// The absolute folder that relative paths start from.
        cwd: Option<Text> = default,
        /// The absolute folder that `~` stands for.
        home: Option<Text> = default,
        /// `{repository: [FOLDER, …], temp: [FOLDER, …]}`: the absolute folders that `$repository` and `$temp` stand for.
        places: Option<Json> = default,
        /// `{KIND: [VALUE, …]}`: values that need no other source in this session.
        known: Option<Json> = default,
        /// If the session ends by going idle, the next use of one of its tokens opens it again, with its history.
        reopen: bool = default,
    } => Admitted,

    /// It adds to the user's words.
    "session.say": Say {
        /// The root agent's.
        token: Text,
        /// The user's own words, never a model's.
        text: Text,
    } => Done,

    /// It records what the agent has just shown the user. That counts only once the user has said yes to it.
    "session.propose": Propose {
        /// The root agent's.
        token: Text,
        /// All that the user was shown, and nothing else.
        text: Text,
    } => Done,

    /// It starts an agent below another.
    #[derive(Default)]
    "agent.delegate": Delegate {
        /// The parent's.
        token: Text,
        /// One that the parent's role may delegate to.
        role: Text,
        /// Written by a model, so it is shown and counts for nothing.
        task: Option<Text> = default,
        /// What operators see in place of the role.
        name: Option<Text> = default,
        /// Limits on tools and arguments, which can only narrow what the parent passes down.
        scope: Option<Json> = default,
        /// Limits on spending, on top of the role's and every ancestor's.
        budget: Option<Json> = default,
        /// The agent, and all below it, ends after this long.
        ttl: Option<Duration> = default,
        /// Asking again with this name, and the same role and parent, returns the same agent with another token.
        join: Option<Text> = default,
    } => Admitted,

    /// It ends an agent and all below it.
    "agent.close": Close {
        /// That of the agent to end.
        token: Text,
        /// A session that can be reopened only goes idle, and not even that while it has an unfinished call.
        idle: bool = default,
    } => Done,

    /// It asks whether a tool may run, and is answered at once.
    #[derive(Default)]
    "call.authorize": Authorize {
        /// The calling agent's.
        token: Text,
        /// An id that is new for each of the agent's calls. Sending it again repeats the decision.
        call: Text,
        /// By its name in the policy.
        tool: Text,
        /// An object, exactly as the tool would get it.
        args: Json,
        /// The absolute folder that relative paths start from, in place of the session's.
        cwd: Option<Text> = default,
        /// `{PATH AS WRITTEN: PATH or [PATH, …]}`: what links and globs really name.
        links: Option<Json> = default,
        /// `{PATH AS WRITTEN: TEXT}`: the local files that a command runs, with `null` for one that could not be read.
        scripts: Option<Json> = default,
        /// As in `session.open`, in place of the session's.
        places: Option<Json> = default,
        /// What the tool's server now says of it, unless `role.tools` has found that unchanged.
        definition: Option<Definition> = default,
    } => Decision,

    /// It is answered once the call is no longer held.
    "call.await": Await {
        /// The calling agent's.
        token: Text,
        /// The id that the call was authorized under.
        call: Text,
    } => Decision,

    /// It gives the user's answer to a held call whose decision has a `question`.
    "call.answer": AnswerCall {
        /// The calling agent's.
        token: Text,
        /// The id that the call was authorized under.
        call: Text,
        /// After any of them, `call.await` or the same `call.authorize` says whether the call may go on.
        verdict: Answer,
        /// It is `for` in JSON, and `once` if absent. With `host`, `session` takes effect once the call reports `ok`.
        #[serde(rename = "for")]
        extent: Option<Extent> = default,
    } => Done,

    /// It says what came of a call that was allowed.
    "call.report": Report {
        /// The calling agent's.
        token: Text,
        /// The id that the call was authorized under.
        call: Text,
        /// `failed` gives back what the call was charged.
        outcome: Outcome,
        /// What the tool returned.
        #[serde(deserialize_with = "any_result")]
        result: Option<Json> = default,
        /// The tool returned more than `result` holds, as when it was too large to send.
        unread: bool = default,
        /// `{METER: NUMBER}`, for the meters that the call only estimated.
        cost: Option<Json> = default,
    } => Done,

    /// It asks which tools are worth showing to a model, and needs no session.
    #[derive(Default)]
    "role.tools": RoleTools {
        /// By its name in the policy.
        role: Text,
        /// The names of those that the adapter has.
        tools: Vec<Text>,
        /// What their server says of some of them, to compare with the policy's pins.
        definitions: BTreeMap<Text, Definition> = default,
    } => Usable {
        /// Those that the policy and the role both list and that have not changed, or all in audit mode.
        tools: Vec<Text>,
        /// Those that the policy has pinned.
        pinned: Vec<Text> = default,
        /// Those whose definitions differ from their pins.
        changed: Vec<Text> = default,
        /// The hash of the policy that says so.
        policy: Option<Fingerprint> = default,
    },

    /// It lets an adapter with no shell parser read a command's links and scripts as the Rust client does.
    "command.paths": CommandPaths {
        /// Lines of shell.
        commands: Vec<Text>,
        /// As in `call.authorize`, those read so far. With it, even if empty, the commands are followed into them.
        scripts: Option<Json> = default,
    } => PathWords {
        /// The plain paths that the gate looks up in `links`, in the order in which to resolve them.
        names: Vec<Text>,
        /// Likewise, the patterns.
        globs: Vec<Text>,
        /// The local files that the commands would run, if the request had `scripts`.
        scripts: Vec<Text> = default,
    },

    // What operators and viewers call to look.

    /// It follows the gate as it works.
    #[derive(Default)]
    "watch": Watch {
        /// That of the last result. Without one, the result is a snapshot.
        cursor: Option<Text> = default,
    } => WatchReply,

    #[derive(Default)]
    "policy.status": GetStatus {} => Status,

    #[derive(Default)]
    "policy.read": ReadPolicy {} => PolicyFile,

    /// It lists the periods in which each policy was in force.
    #[derive(Default)]
    "policy.list": ListPolicies {
        /// 100 by default, and 1,000 at most.
        limit: Option<u32> = default,
    } => Policies {
        /// Newest first, so the first is in force.
        policies: Vec<PolicyPeriod>,
    },

    /// It reads a policy from the record.
    #[derive(Default)]
    "policy.get": GetPolicy {
        /// Without it, the policy in force.
        hash: Option<Fingerprint> = default,
    } => StoredPolicy,

    /// It learns from the record which edits of the policy would have saved questions. It changes nothing.
    #[derive(Default)]
    "policy.suggest": Suggest {
        /// Only from the sessions with an event at or after this time.
        since: Option<Timestamp> = default,
        /// In place of that, the one edit that stops the questions about this held call and its like.
        approval: Option<ApprovalId> = default,
    } => Suggestions,

    /// It lists the tools that differ from their pins, each with the edit that accepts the change.
    #[derive(Default)]
    "policy.changes": ListChanges {} => Suggestions,

    /// It lists every live session.
    #[derive(Default)]
    "session.list": ListSessions {
        /// Also list this many of the sessions that ended last.
        ended: u32 = default,
    } => Sessions {
        /// Oldest first.
        sessions: Vec<SessionView>,
    },

    /// They say which sessions are wanted. With nothing set, all are.
    #[derive(Default)]
    "session.export": Selection {
        /// Only these, unless the list is empty.
        sessions: Vec<SessionId> = default,
        /// Only this user's.
        subject: Option<Text> = default,
        /// Only those with an event at or after this time.
        since: Option<Timestamp> = default,
        /// Only those with an event before this time, and not before `since`.
        until: Option<Timestamp> = default,
    } => Exported {
        /// JSON Lines, as `remit export` writes them.
        recording: String,
    },

    "agent.describe": DescribeAgent {
        /// It may have ended.
        agent: AgentId,
    } => AgentDetail,

    /// It pages back through the store. The filters must all hold.
    #[derive(Default)]
    "decision.list": ListDecisions {
        /// Only decisions with a lower id.
        before: Option<u64> = default,
        /// The most that a page may hold.
        limit: Option<u32> = default,
        /// Only those of this session's agents.
        session: Option<SessionId> = default,
        /// Only this agent's, and not those of the agents below it.
        agent: Option<AgentId> = default,
        /// Only those with this verdict, or that would have had it but for audit mode.
        verdict: Option<Verdict> = default,
        /// Only those that this check is behind.
        check: Option<Check> = default,
        /// Only calls to the tool with exactly this name.
        tool: Option<Text> = default,
        /// Part of the agent's label, the tool, the preview or the message, in any case.
        text: Option<Text> = default,
    } => Decisions {
        /// Newest first. One request searches only so far, so a page can be short or empty and still have a next.
        decisions: Vec<DecisionView>,
        /// The `before` of the next page, unless this one reached the start of the store.
        next: Option<u64> = default,
    },

    "decision.describe": DescribeDecision {
        /// Its id, as a [`DecisionView`] gives it.
        decision: u64,
    } => DecisionDetail,

    /// It counts the questions that were put in a period, by the rule that asked.
    #[derive(Default)]
    "stats": GetStats {
        /// Only those asked at or after this time.
        since: Option<Timestamp> = default,
        /// Only those asked before this time. Their later answers count.
        until: Option<Timestamp> = default,
        /// Only this user's.
        subject: Option<Text> = default,
    } => Stats,

    /// It lists the calls that are held.
    #[derive(Default)]
    "approval.list": ListApprovals {
        /// Only those in these sessions, unless the list is empty.
        sessions: Vec<SessionId> = default,
    } => Approvals {
        /// Oldest first.
        approvals: Vec<ApprovalView>,
    },

    #[derive(Default)]
    "key.list": ListKeys {} => Keys {
        /// Those in force, oldest first.
        keys: Vec<KeyView>,
    },

    // What operators and approvers call, to answer.

    /// It answers a held call. One no ends the wait, and so does the last yes that the call needs.
    "approval.resolve": Resolve {
        /// One that still waits.
        approval: ApprovalId,
        /// An `allow` is a grant, which the agent has yet to collect. `host` is not for operators.
        verdict: Answer,
        /// The agent receives it with a denial.
        note: Option<Text> = default,
        /// It is `for` in JSON, and `once` if absent.
        #[serde(rename = "for")]
        extent: Option<Extent> = default,
    } => Resolved {
        /// What the call still waits for. It is empty if this answer ended the wait.
        needs: Vec<Need> = default,
    },

    // What only operators call, to act.

    /// It undoes part of an approval `for: session`.
    "lift.revoke": RevokeLift {
        /// The one that the approval was given in.
        session: SessionId,
        /// The lift's `id`.
        lift: Fingerprint,
    } => Done,

    "agent.revoke": Revoke {
        /// It ends, with all below it.
        agent: AgentId,
    } => Done,

    /// It gives a session the user's words, as `session.say` does.
    "session.brief": Brief {
        /// A live one.
        session: SessionId,
        /// They count as the user's own.
        text: Text,
    } => Done,

    /// A paused session's calls are denied, and its held calls go on waiting.
    "session.pause": PauseSession {
        /// A live one.
        session: SessionId,
        /// `false` resumes it.
        paused: bool,
    } => Done,

    /// It pauses the sessions of one user, also those to come.
    "subject.pause": PauseSubject {
        /// Exactly as `session.open` was given it. It need not have a session yet.
        subject: Text,
        /// `false` resumes them.
        paused: bool,
    } => Done,

    /// It pauses every session, also those to come.
    "gate.pause": PauseGate {
        /// `false` resumes them.
        paused: bool,
    } => Done,

    /// It replaces the policy's root file.
    "policy.publish": PublishPolicy {
        /// The whole file, which must load and pass its tests.
        text: Text,
        /// The fingerprint of the file that the text was made from.
        base: Fingerprint,
    } => Published,

    /// It puts an earlier policy back in force.
    "policy.restore": RestorePolicy {
        /// One that `policy.list` gives.
        hash: Fingerprint,
        /// The fingerprint of the file that it replaces.
        base: Fingerprint,
    } => Published,

    "key.add": AddKey {
        /// Up to 64 letters, digits and `-_.@`, which no key in force has.
        name: Text,
        /// It settles which methods the key may call.
        kind: KeyKind,
        /// The only root roles that an agent key may open.
        roles: Option<Vec<Text>> = default,
        /// The only subjects that an agent key may work for.
        subjects: Option<Vec<Text>> = default,
        /// The groups of an approver key, which needs at least one.
        groups: Vec<Group> = default,
    } => NewKey {
        /// Shown once: the daemon keeps only its hash.
        key: Text,
    },

    /// The sessions that the key opened are revoked with it.
    "key.revoke": RevokeKey {
        /// That of a key from `key.add`, and not one of the state folder's two.
        name: Text,
    } => Done,
}

/// The tool has run, so a result that is not strict JSON is taken as text and not refused.
fn any_result<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Ok(Option::<&RawValue>::deserialize(deserializer)?.map(|source| lenient::reportable(source.get())))
}

impl Selection {
    /// No session is left out.
    pub fn is_everything(&self) -> bool {
        is_default(self)
    }
}

impl ListDecisions {
    /// Whether a decision meets the filters. `before` and `limit` are not looked at.
    pub fn selects(&self, view: &DecisionView) -> bool {
        let holds = |text: &Text| {
            let (text, message) = (text.to_lowercase(), view.message.clone().unwrap_or_default());
            [&view.label, &view.tool, &view.preview, &message].iter().any(|field| field.to_lowercase().contains(&text))
        };
        self.session.as_ref().is_none_or(|session| *session == view.agent.session)
            && self.agent.as_ref().is_none_or(|agent| *agent == view.agent)
            && self.verdict.is_none_or(|verdict| verdict == view.verdict || Some(verdict) == view.would)
            && self.check.is_none_or(|check| Some(check) == view.check)
            && self.tool.as_ref().is_none_or(|tool| *tool == view.tool)
            && self.text.as_ref().is_none_or(holds)
    }
}
