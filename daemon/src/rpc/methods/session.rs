//! `session.open`, `session.say`, `session.propose`, `session.brief`, `session.pause`,
//! `session.list` and `session.export`.

use rand::seq::IndexedRandom;
use remit_shared::Text;
use remit_shared::digest::{Fingerprint, Hash};
use remit_shared::ids::SessionId;
use remit_shared::protocol::rpc::{FORBIDDEN, RpcError};
use remit_shared::protocol::{
    Admitted, Brief, Done, Exported, ListSessions, OpenSession, PauseSession, Propose, Say, Selection, Sessions,
};

use super::agent::admit;
use crate::gate::execute::{self, OwnerKey};
use crate::gate::{Halt, Operation, Scope, State, Task};
use crate::keys::new_secret;
use crate::rpc::access::{AgentKey, Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, query};
use crate::rpc::plans::{Growth, agent_turn, session_turn};
use crate::store::{ExportError, Write, export};

impl Handler for OpenSession {
    type Caller = AgentKey;

    fn plan(self, AgentKey(key): AgentKey) -> Result<impl Plan<Admitted>, RpcError> {
        for (what, limit, value) in
            [("role", &key.roles, Some(&self.role)), ("subject", &key.subjects, self.subject.as_ref())]
        {
            if limit.as_ref().is_some_and(|allowed| !value.is_some_and(|value| allowed.contains(value))) {
                let message = format!("the key {} may not open a session with this {what}", key.name);
                return Err(RpcError::new(FORBIDDEN, message));
            }
        }
        Ok(open(self, key.name.clone(), new_session_id(), new_secret("token")))
    }
}

/// `key` is the name of the caller's, and `fresh` is the id to use unless the request joins a session.
pub fn open(request: OpenSession, key: Text, fresh: SessionId, token: Text) -> impl Operation<Reply = Admitted> {
    let subject = request.subject.as_deref().unwrap_or_default();
    let join = request.join.as_ref().map(|join| Fingerprint::of(&[join, &request.role, subject].map(str::as_bytes)));
    Task::new(Scope::Opening { fresh: fresh.clone(), join, key: key.clone() }, move |state| {
        state.sessions.table().usage().check_room(&key)?;
        if let Some(join) = join
            && let Some(session) = state.store.joined(join, &key)?
            && try_join(state, &session, &request, &key)?
        {
            return Ok(admit(state, session.agent(0), &token));
        }
        state.sessions.table().usage().check_room_for_session(&key)?;
        state.sessions.create(fresh.clone());
        execute::turn(state, &fresh, |turn| turn.open(request.clone(), &key))
            .inspect_err(|_| state.sessions.remove(&fresh))?;
        state.store.stage(Write::Opened { session: fresh.clone(), at: state.now(), join, owner: key.clone() });
        Ok(admit(state, fresh.agent(0), &token))
    })
}

/// A later key of the same name is another key, and may not join what the earlier one opened.
fn try_join(state: &mut State, session: &SessionId, request: &OpenSession, key: &Text) -> Result<bool, Halt> {
    execute::turn_with_key(state, session, |turn, owner| {
        Ok(owner == OwnerKey::InForce && turn.join(request.clone(), key)?)
    })
}

/// Sixty random bits, in letters and digits that are not mistaken for each other.
fn new_session_id() -> SessionId {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    SessionId((0..12).filter_map(|_| ALPHABET.choose(&mut rand::rng()).map(|byte| char::from(*byte))).collect())
}

impl Handler for Say {
    type Caller = AgentKey;

    fn plan(self, AgentKey(key): AgentKey) -> Result<impl Plan<Done>, RpcError> {
        let Self { token, text } = self;
        Ok(agent_turn(&token, Growth::Possible, move |turn, agent| turn.say(agent, text.clone(), &key.name)))
    }
}

impl Handler for Propose {
    type Caller = AgentKey;

    fn plan(self, AgentKey(key): AgentKey) -> Result<impl Plan<Done>, RpcError> {
        let (Self { token, text }, salt) = (self, Hash(rand::random()));
        Ok(agent_turn(&token, Growth::Possible, move |turn, agent| turn.propose(agent, &text, salt, &key.name)))
    }
}

impl Handler for Brief {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        Ok(session_turn(self.session, move |turn| turn.say(0, self.text.clone(), &key.name)))
    }
}

impl Handler for PauseSession {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        Ok(session_turn(self.session, move |turn| turn.pause(self.paused, &key.name)))
    }
}

impl Handler for ListSessions {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Sessions>, RpcError> {
        Ok(query(move |services| async move {
            Ok(Sessions { sessions: services.views.sessions(self.ended).await?.sessions })
        }))
    }
}

impl Handler for Selection {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Exported>, RpcError> {
        Ok(query(|services| async move {
            // The pool must see a failure of the store, so that it drops that connection.
            let exported = services.views.read(move |reader| match export(reader, self) {
                Err(ExportError::Store(error)) => Err(error),
                other => Ok(other),
            });
            let recording = exported.await??;
            Ok(Exported { recording })
        }))
    }
}
