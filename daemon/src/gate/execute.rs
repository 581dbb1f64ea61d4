//! Runs a turn of the engine on one session, and stages what comes of it.

use remit_shared::Text;
use remit_shared::digest::Digest;
use remit_shared::engine::{ActivePolicy, Fault, Request, Session, Turn};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::RowKey;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Decision, Effect, Ending, Verdict};
use remit_shared::record::{Change, Event};
use remit_shared::time::Timestamp;
use remit_shared::visible::Visible;

use super::job::{Halt, Operation, Scope};
use super::sessions::{CachedSession, Wait};
use super::staged_store::StagedStore;
use super::state::State;
use crate::store::Write;

/// Decides a call. Unlike other operations it fails closed, and it may wait for the sentence model or for a person.
pub struct Decide {
    token: Digest,
    scope: Scope,
    call: Call,
}

/// The call to decide.
pub enum Call {
    /// It is answered at once, even if the answer is `ask`.
    New(Request),
    /// The id of an earlier call, which is answered once it is no longer held.
    Held(Text),
}

impl Decide {
    /// `token` is the hash of the caller's.
    pub fn new(token: Digest, call: Call) -> Self {
        Self { token, scope: Scope::Agent(token), call }
    }
}

impl Operation for Decide {
    type Reply = Decision;

    const FROM_DECISION: Option<fn(Decision) -> Decision> = Some(std::convert::identity);

    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn rows(&self, session: &Session, active: &ActivePolicy, agent: u32) -> Vec<RowKey> {
        match &self.call {
            Call::New(request) => session.rows_to_decide(active, agent, &request.tool, &request.input),
            Call::Held(call) => session.rows_to_resume(active, agent, call),
        }
    }

    fn execute(&self, state: &mut State) -> Result<Decision, Halt> {
        let Some(AgentId { session, number }) = state.store.agent_of(&self.token)? else {
            return Ok(Decision::unknown_token());
        };
        require_current_policy(state)?;
        await_embeddings(state, &session, |session, active| match &self.call {
            Call::New(request) => session.needs_embedding_for(active, &request.tool),
            Call::Held(_) => session.has_words_to_embed(active),
        })?;
        match &self.call {
            Call::New(request) => {
                state.sessions.table().check_room(&session)?;
                turn(state, &session, |turn| turn.authorize(number, request.clone()))
            }
            Call::Held(call) => match turn(state, &session, |turn| turn.resume(number, call))? {
                Decision { verdict: Verdict::Ask, .. } => Err(Halt::Held(session)),
                decision => Ok(decision),
            },
        }
    }
}

/// The agent whose token has this hash.
pub fn agent_of(state: &mut State, token: &Digest) -> Result<AgentId, Halt> {
    let agent = state.store.agent_of(token)?.ok_or_else(|| RpcError::refused("the gate does not know this token"))?;
    require_current_policy(state)?;
    Ok(agent)
}

/// Halts while a decision would have to run the sentence model on the gate's thread.
pub fn await_embeddings(
    state: &mut State,
    id: &SessionId,
    is_needed: impl FnOnce(&Session, &ActivePolicy) -> bool,
) -> Result<(), Halt> {
    let active = state.policy.active();
    let session = active.policy.model.as_ref().and_then(|_| state.sessions.table().get(id));
    if session.is_some_and(|session| is_needed(session, active)) {
        state.embeddings.hurry(id.clone());
        return Err(Halt::Wait(Wait::Session(id.clone())));
    }
    Ok(())
}

/// Halts while the policy in force is still to be compiled.
pub fn require_current_policy(state: &State) -> Result<(), Halt> {
    match state.policy.failure() {
        Some(failure) => Err(Halt::Lagging(failure.clone())),
        None if state.policy.is_outdated() => Err(Halt::Wait(Wait::All)),
        None => Ok(()),
    }
}

/// Runs one turn, and stages its events. What rests on a revoked key is ended first: the session, or a yes.
pub fn turn<R>(state: &mut State, id: &SessionId, act: impl FnOnce(&mut Turn) -> Result<R, Fault>) -> Result<R, Halt> {
    turn_with_key(state, id, |turn, _| act(turn))
}

/// Whether the key that opened a session is still in force.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnerKey {
    InForce,
    Revoked,
}

/// A [`turn`] that is also told how the session's key stands.
pub fn turn_with_key<R>(
    state: &mut State,
    id: &SessionId,
    act: impl FnOnce(&mut Turn, OwnerKey) -> Result<R, Fault>,
) -> Result<R, Halt> {
    require_current_policy(state)?;
    let now = state.tick();
    let State { store, sessions, embeddings, policy, keyring, unsure_start, .. } = state;
    let cached = sessions.get_mut(id).ok_or_else(|| Halt::Wait(Wait::Session(id.clone())))?;
    if !store.holds(id) {
        return Err(Halt::Unclaimed);
    }
    let (active, before, mut events) = (policy.active(), IndexEntry::of(&cached.session), Vec::new());
    let begun = Turn::begin(active, &mut cached.session, store, now, &mut events);
    let result = begun.map_err(Fault::from).and_then(|mut turn| {
        // Here, so that no crash or other daemon can come between a key's revocation and its agents' end.
        let key = if keyring.owns(turn.session()) { OwnerKey::InForce } else { OwnerKey::Revoked };
        if key == OwnerKey::Revoked {
            turn.end(0, Ending::Revoked, None)?;
        }
        turn.withdraw_yeses(|name, time| keyring.has_had_since(name, time))?;
        unsure_start.map_or(Ok(()), |(started, possible)| turn.expire_by(started, possible))?;
        act(&mut turn, key)
    });
    if !events.is_empty() || matches!(result, Err(Fault::Ledger(_))) {
        store.touch(id);
    }
    let releases = events.iter().any(settles_an_approval);
    stage(store, active, cached, &before, events, now);
    sessions.update(id, active, now);
    embeddings.offer(id, sessions, active);
    if releases {
        sessions.release(id);
    }
    Ok(result?)
}

/// Has the engine describe a session, which changes nothing and so needs no claim.
pub fn inspect<R>(
    state: &mut State,
    id: &SessionId,
    describe: impl FnOnce(&mut Turn) -> Result<R, Fault>,
) -> Result<R, Halt> {
    let (now, mut no_events) = (state.now(), Vec::new());
    let cached = state.sessions.get_mut(id).ok_or_else(|| Halt::Wait(Wait::Session(id.clone())))?;
    Ok(describe(&mut Turn::frozen(state.policy.active(), &mut cached.session, &mut state.store, now, &mut no_events))?)
}

/// What the store's index of sessions says of one.
struct IndexEntry {
    has_ended: bool,
    is_held: bool,
}

impl IndexEntry {
    fn of(session: &Session) -> Self {
        Self { has_ended: session.ending().is_some(), is_held: session.approvals_waiting() > 0 }
    }
}

/// Stages a turn's events, and the changes to the index that follow from them.
fn stage(
    store: &mut StagedStore,
    active: &ActivePolicy,
    CachedSession { session, head }: &mut CachedSession,
    before: &IndexEntry,
    events: Vec<Event>,
    now: Timestamp,
) {
    if events.iter().any(ends_earlier_tokens) {
        store.remove_tokens(session.id());
    }
    // A session can go idle, reopen and end again in one turn.
    let has_ended = events.iter().any(|event| matches!(event.change, Change::Ended { agent: 0, .. }));
    for event in events {
        if must_flush(active, &event) {
            store.require_flush();
        }
        warn_if_audited(&event);
        store.append(event, head);
    }
    let after = IndexEntry::of(session);
    if after.has_ended && has_ended {
        store.stage(Write::Ended { view: session.view(), at: now });
    } else if before.has_ended && !after.has_ended {
        store.stage(Write::Reopened(session.id().clone()));
    }
    if after.is_held != before.is_held {
        store.stage(Write::Held(session.id().clone(), after.is_held));
    }
}

/// Whoever was stopped by a revocation stays stopped.
pub fn ends_earlier_tokens(event: &Event) -> bool {
    matches!(event.change, Change::Reopened { was_revoked: true })
}

/// Whether a call that was held may now have its answer.
pub fn settles_an_approval(event: &Event) -> bool {
    match &event.change {
        Change::Decided(decided) => decided.follows.is_some(),
        change => matches!(
            change,
            Change::Answered(_) | Change::Settled { .. } | Change::Lapsed { .. } | Change::Ended { .. }
        ),
    }
}

/// Whether forgetting the event in a power cut could let something happen twice, or give authority back.
fn must_flush(active: &ActivePolicy, event: &Event) -> bool {
    match &event.change {
        Change::Decided(decided) if decided.verdict == Verdict::Allow => {
            active.policy.tool(&decided.tool).is_none_or(|tool| tool.effect != Effect::Read)
        }
        // What time has ended, it would end again.
        Change::Ended { ending, .. } => matches!(ending, Ending::Closed | Ending::Revoked),
        change => matches!(change, Change::Paused { .. } | Change::LiftRevoked { .. }),
    }
}

fn warn_if_audited(event: &Event) {
    let Change::Decided(decided) = &event.change else { return };
    if let Some(finding) = decided.would() {
        let (agent, tool, message) =
            (event.session.agent(decided.agent), Visible(&decided.tool), Visible(&finding.message));
        tracing::warn!("AUDIT MODE: would {} {tool} by {agent} ({}): {message}", finding.verdict, finding.check);
    }
}
