//! The part of a session that every check may read. Only the fold changes it.

mod agents;
mod call_state;
mod calls;

pub(crate) use self::agents::{Agent, Agents};
pub(crate) use self::call_state::{CallEvent, CallState, RunningCall};
pub(crate) use self::calls::Calls;
use super::approvals::Approvals;
use super::facts::Facts;
use super::provenance::Provenance;
use super::secrets::SecretMemory;
use crate::Text;
use crate::ids::SessionId;
use crate::intent::Words;
use crate::json::Json;
use crate::record::{Opened, Payload};
use crate::time::Timestamp;
use crate::value::Place;

/// The history that more than one check needs. What only one needs, that check keeps itself.
#[derive(Clone, Debug)]
pub(crate) struct SharedState {
    pub(crate) header: Header,
    pub(crate) agents: Agents,
    pub(crate) calls: Calls,
    pub(crate) approvals: Approvals,
    pub(crate) words: Words,
    pub(crate) provenance: Provenance,
    pub(crate) facts: Facts,
    pub(crate) secrets: SecretMemory,
    pub(crate) paused: bool,
    pub(crate) last_used: Timestamp,
}

impl SharedState {
    pub(crate) fn new(id: SessionId, secrets: SecretMemory) -> Self {
        Self {
            header: Header {
                id,
                subject: None,
                cwd: None,
                home: None,
                places: None,
                owner: Text::default(),
                reopens_on_use: false,
            },
            agents: Agents::default(),
            calls: Calls::default(),
            approvals: Approvals::default(),
            words: Words::default(),
            provenance: Provenance::default(),
            facts: Facts::default(),
            secrets,
            paused: false,
            last_used: Timestamp::default(),
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.agents.root().is_some_and(Agent::is_live)
    }
}

/// What is fixed when a session opens.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) id: SessionId,
    pub(crate) subject: Option<Text>,
    pub(crate) cwd: Option<Text>,
    home: Option<Text>,
    places: Option<Json>,
    /// The name of the key that opened it.
    pub(crate) owner: Text,
    /// Once it has gone idle, using one of its tokens opens it again.
    pub(crate) reopens_on_use: bool,
}

impl Header {
    pub(crate) fn new(id: SessionId, opened: &Opened) -> Self {
        let Opened { subject, cwd, home, places, by, reopen, .. } = opened;
        Self {
            id,
            subject: subject.clone(),
            cwd: cwd.clone(),
            home: home.clone(),
            places: places.clone(),
            owner: by.clone(),
            reopens_on_use: *reopen,
        }
    }

    /// What the session's own paths are relative to.
    pub(crate) fn place(&self) -> Place<'_> {
        Place {
            session_cwd: self.cwd.as_deref(),
            home: self.home.as_deref(),
            places: self.places.as_ref(),
            ..Place::NOWHERE
        }
    }

    /// What the paths in a call are relative to, and what the adapter found on the disk for it.
    pub(crate) fn place_of<'a>(&'a self, input: &'a Payload) -> Place<'a> {
        Place {
            call_cwd: input.cwd().map(Text::as_str),
            links: input.links(),
            scripts: input.scripts(),
            places: input.places().or(self.places.as_ref()),
            ..self.place()
        }
    }
}
