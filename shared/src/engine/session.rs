//! What decisions need to know of a session's history.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::ActivePolicy;
use super::agent::Agent;
use super::approvals::Approvals;
use super::calls::{CallKey, Calls};
use super::life::Life;
use super::provenance::Provenance;
use super::room::Delegations;
use super::rules::LaneKey;
use super::secret_memory::SecretMemory;
use crate::Text;
use crate::digest::Fingerprint;
use crate::ids::SessionId;
use crate::intent::Words;
use crate::ledger::{Lane, RowKey};
use crate::paraphrase::Embeddings;
use crate::policy::LastingBudget;
use crate::protocol::Ending;
use crate::record::Decided;
use crate::time::Timestamp;
use crate::value::Place;

/// A fold of a session's events under one [`ActivePolicy`]. Under another, it must be folded afresh.
#[derive(Clone, Debug)]
pub struct Session {
    pub(super) id: SessionId,
    pub(super) subject: Option<Text>,
    pub(super) cwd: Option<Text>,
    pub(super) home: Option<Text>,
    /// The name of the key that opened it.
    pub(super) owner: Text,
    pub(super) reopens_on_use: bool,
    /// By number.
    pub(super) agents: Vec<Agent>,
    pub(super) delegations: Delegations,
    /// The latest agent of each parent, role and `join` name.
    pub(super) joins: HashMap<(u32, Text, Text), u32>,
    /// When each live agent with a `ttl` runs out.
    pub(super) expiries: BTreeSet<(Timestamp, u32)>,
    pub(super) words: Words,
    pub(super) embeddings: Embeddings,
    pub(super) provenance: Provenance,
    pub(super) secrets: SecretMemory,
    pub(super) calls: Calls,
    /// The calls that are running, by when they were allowed.
    pub(super) in_flight: BTreeMap<Timestamp, CallKey>,
    pub(super) approvals: Approvals,
    pub(super) lanes: HashMap<LaneKey, Lane>,
    /// The sizes of the lanes, summed.
    pub(super) rule_progress: usize,
    pub(super) paused: bool,
    pub(super) last_used: Timestamp,
}

impl Session {
    /// A session that has no events yet.
    pub fn new(id: SessionId) -> Self {
        Self {
            id,
            subject: None,
            cwd: None,
            home: None,
            owner: Text::default(),
            reopens_on_use: false,
            agents: Vec::new(),
            delegations: Delegations::default(),
            joins: HashMap::default(),
            expiries: BTreeSet::new(),
            words: Words::default(),
            embeddings: Embeddings::default(),
            provenance: Provenance::default(),
            secrets: SecretMemory::default(),
            calls: Calls::default(),
            in_flight: BTreeMap::new(),
            approvals: Approvals::default(),
            lanes: HashMap::default(),
            rule_progress: 0,
            paused: false,
            last_used: Timestamp::default(),
        }
    }

    /// As `new`, for a replay. An absent payload then leaves verdicts undetermined, where it would make calls ask.
    pub(crate) fn replayed(id: SessionId) -> Self {
        let mut session = Self::new(id);
        session.secrets.is_replayed = true;
        session
    }

    pub fn id(&self) -> &SessionId {
        &self.id
    }

    pub fn is_live(&self) -> bool {
        self.agents.first().is_some_and(Agent::is_live)
    }

    /// The name of the key that opened it, and when that was.
    pub fn owner(&self) -> Option<(&Text, Timestamp)> {
        self.agents.first().map(|root| (&self.owner, root.view.started))
    }

    /// Why it has ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.agents.first()?.view.ended
    }

    pub fn last_used(&self) -> Timestamp {
        self.last_used
    }

    /// It has ended, and no late report can change the ledger.
    pub fn is_finished(&self) -> bool {
        !self.is_live() && self.calls.unreported_bytes() == 0
    }

    pub fn approvals_waiting(&self) -> usize {
        self.approvals.waiting().count()
    }

    pub(crate) fn awaits_report(&self, agent: u32, call: &Text) -> bool {
        self.calls.flight(&(agent, call.clone())).is_some()
    }

    /// The approval that a call is held on, and what the operator is shown.
    pub(crate) fn question(&self, agent: u32, call: &Text) -> Option<(u32, &Decided)> {
        let Life::Held(number) = self.life(agent, call)? else { return None };
        Some((*number, &self.approvals.open.get(number)?.question))
    }

    pub(super) fn life(&self, agent: u32, call: &Text) -> Option<&Life> {
        self.calls.get(&(agent, call.clone())).map(|(life, _)| life)
    }

    pub(super) fn note_launch(&mut self, at: Timestamp, call: CallKey) {
        if let Some(Agent { launches, .. }) = self.agents.get_mut(call.0 as usize) {
            // Just before it would grow, so that it follows the running calls and not their history.
            if launches.len() == launches.capacity() {
                launches.retain(|at| self.in_flight.contains_key(at));
                launches.reserve(launches.len());
            }
            launches.push(at);
        }
        self.in_flight.insert(at, call);
    }

    pub(super) fn agent(&self, number: u32) -> Option<&Agent> {
        self.agents.get(number as usize)
    }

    /// An agent, then its parent, and so on up to the root.
    pub(super) fn lineage(&self, number: u32) -> impl Iterator<Item = &Agent> {
        std::iter::successors(self.agent(number), |agent| self.agent(agent.parent()?))
    }

    pub(super) fn place(&self) -> Place<'_> {
        Place { session_cwd: self.cwd.as_deref(), home: self.home.as_deref(), ..Place::default() }
    }

    /// The row of `family` that this session's subject has for `parts`. Sessions without a subject share one.
    pub(super) fn subject_row(&self, family: Fingerprint, parts: [&[u8]; 2]) -> RowKey {
        let subject = self.subject.as_deref().unwrap_or_default();
        RowKey { family, id: Fingerprint::of(&[subject.as_bytes(), parts[0], parts[1]]) }
    }

    /// The lasting budgets that bind this session on the meters that are `wanted`, with their rows.
    pub(super) fn lasting_budgets<'a>(
        &'a self,
        active: &'a ActivePolicy,
        wanted: impl Fn(&Text) -> bool + 'a,
    ) -> impl Iterator<Item = (&'a LastingBudget, RowKey)> {
        active.lasting_budgets().filter(move |(budget, _)| wanted(&budget.limit.meter)).map(|(budget, family)| {
            let shared = RowKey { family, id: Fingerprint::default() };
            (budget, if budget.by_subject { self.subject_row(family, [&[], &[]]) } else { shared })
        })
    }
}
