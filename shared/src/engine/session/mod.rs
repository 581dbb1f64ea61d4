//! A session: the fold of its events, which is all that decisions need to know of its history.

mod capacity;
mod fold;
mod timers;

use self::fold::Fold;
use super::active_policy::ActivePolicy;
use super::approvals::Approval;
use super::call::{Call, CallCache};
use super::checks::{Checks, ReportedCall, explained};
use super::fault::Fault;
use super::ids::{AgentNumber, CallKey};
use super::secrets::{Masker, SecretMemory};
use super::state::{CallState, SharedState};
use crate::Text;
use crate::ids::SessionId;
use crate::ledger::{Posting, RowKey};
use crate::paraphrase::{EmbeddingJob, Embeddings, Paraphrase};
use crate::prefetch::prefetch;
use crate::protocol::{Ending, Explained, Need, SessionView};
use crate::record::{Answered, Change, Decided, Payload, Terms, excerpt};
use crate::time::Timestamp;

/// A fold of a session's events under one [`ActivePolicy`]. Under another, it must be folded afresh.
#[derive(Clone, Debug)]
pub struct Session {
    state: SharedState,
    checks: Checks,
    /// What the sentence model made of the user's words. It is the only part that no event changes.
    embeddings: Embeddings,
}

/// Folding events.
impl Session {
    /// A session that has no events yet.
    pub fn new(id: SessionId) -> Self {
        Self::with_secrets(id, SecretMemory::default())
    }

    /// As `new`, for a replay. An absent payload then leaves verdicts undetermined, where it would make calls ask.
    pub(crate) fn replayed(id: SessionId) -> Self {
        Self::with_secrets(id, SecretMemory::for_replay())
    }

    fn with_secrets(id: SessionId, secrets: SecretMemory) -> Self {
        Self { state: SharedState::new(id, secrets), checks: Checks::default(), embeddings: Embeddings::default() }
    }

    /// Folds one event in, and returns what it does to the ledger. A caller that is only rebuilding the session drops
    /// that, since the ledger has it already.
    pub fn apply(&mut self, active: &ActivePolicy, at: Timestamp, change: &Change) -> Vec<Posting> {
        Fold::new(active, &mut self.state, &mut self.checks, at).apply(change, CallCache::default())
    }

    /// As `apply`, for an event that is new. Its secrets are masked first, so that it is fit to be stored.
    pub(super) fn apply_new(
        &mut self,
        active: &ActivePolicy,
        at: Timestamp,
        change: &mut Change,
        cache: CallCache,
    ) -> Vec<Posting> {
        self.mask(active, at, change);
        Fold::new(active, &mut self.state, &mut self.checks, at).apply(change, cache)
    }

    fn mask(&mut self, active: &ActivePolicy, at: Timestamp, change: &mut Change) {
        let SharedState { header, agents, calls, words, secrets, .. } = &mut self.state;
        let Some(mut masker) = Masker::new(active, secrets) else { return };
        match change {
            Change::Decided(decided) => {
                let agent = AgentNumber(decided.agent);
                masker.mask_decision(decided, words, |tool, input| {
                    Some(agents.get(agent)?.read_arguments(tool, input, &header.place_of(input)))
                });
            }
            Change::Reported(report) => {
                masker.mask_report(report, |report| {
                    Some(&calls.unreported(&CallKey::new(report.agent, &report.call))?.call)
                });
            }
            Change::Opened(opened) => {
                masker.mask_notes(&mut opened.terms.name);
                if let Some(task) = &mut opened.terms.task {
                    masker.mask_words(&header.id, at, task, &mut opened.whole);
                }
            }
            Change::Said { text, whole, .. } => masker.mask_words(&header.id, at, text, whole),
            Change::Proposed { text: Some(text), .. } => masker.mask_proposal(text),
            // No decision reads these, so they need not be kept whole.
            Change::Delegated { terms, .. } => masker.mask_notes(terms.task.iter_mut().chain(&mut terms.name)),
            Change::Answered(answer) | Change::PartlyApproved(answer) => masker.mask_notes(&mut answer.note),
            _ => {}
        }
    }
}

/// Looking at a session.
impl Session {
    /// The id that it was made with.
    pub fn id(&self) -> &SessionId {
        &self.state.header.id
    }

    /// Asks for the memory that a call reads. Lists come before tables, since walking a table waits for it.
    pub(super) fn prefetch(&self) {
        prefetch(self);
        prefetch(self.state.agents.all());
        self.checks.budget.prefetch();
        self.state.words.prefetch();
        self.checks.composition.prefetch();
        self.checks.sequence.prefetch();
    }

    /// It has opened, and its root has not ended.
    pub fn is_live(&self) -> bool {
        self.state.is_live()
    }

    /// The name of the key that opened it, and when that was.
    pub fn owner(&self) -> Option<(&Text, Timestamp)> {
        self.state.agents.root().map(|root| (&self.state.header.owner, root.view.started))
    }

    /// Why it has ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.state.agents.root()?.view.ended
    }

    /// The time of its last event, not counting a lapse, an overdue call or an agent's end.
    pub fn last_used(&self) -> Timestamp {
        self.state.last_used
    }

    /// It has ended, and no late report can change the ledger.
    pub fn is_finished(&self) -> bool {
        !self.is_live() && self.state.calls.unreported_bytes() == 0
    }

    /// How many of its questions still need an answer.
    pub fn approvals_waiting(&self) -> usize {
        self.state.approvals.waiting().count()
    }

    /// How many of its held calls [`Turn::review`](super::Turn::review) would decide again. It is none until the
    /// sentence model has read the user's words, so that a review never runs the model.
    pub fn calls_to_review(&self, active: &ActivePolicy) -> usize {
        let outdated = self.state.approvals.outdated().count();
        if outdated > 0 && self.has_words_to_embed(active) { 0 } else { outdated }
    }

    /// The keys whose yeses a call could yet run on, each with the time of its yes.
    pub fn approving_keys(&self) -> impl Iterator<Item = (&Text, Timestamp)> {
        self.state.approvals.yeses().filter_map(|yes| Some((yes.key()?, yes.at)))
    }

    /// When a turn will next have something to do of its own accord.
    pub fn deadline(&self, active: &ActivePolicy) -> Option<Timestamp> {
        timers::deadline(active, &self.state)
    }

    /// About how many bytes it takes in memory.
    pub fn weight(&self) -> usize {
        capacity::weight(&self.state, &self.checks)
    }

    /// Its task and its agents, as an operator sees them.
    pub fn view(&self) -> SessionView {
        let SharedState { header, agents, words, secrets, paused, .. } = &self.state;
        SessionView {
            session: header.id.clone(),
            subject: header.subject.clone(),
            task: words.first().map(|task| excerpt(&secrets.masked(task))),
            paused: *paused,
            agents: agents.all().iter().map(|agent| agent.view.clone()).collect(),
        }
    }

    /// A decision's findings with the text that they point at, though not yet their origins. A condition's values are
    /// given only if the session still has the facts that it read at `at`, when the call was decided.
    pub fn explain(&self, active: &ActivePolicy, decided: &Decided, at: Timestamp) -> Vec<Explained> {
        explained(active, &self.state, decided, at)
    }

    /// A decided call, as the policy reads it against this session.
    pub(crate) fn read<'a>(&'a self, active: &'a ActivePolicy, decided: &'a Decided) -> Option<Call<'a>> {
        let agent = self.state.agents.get(AgentNumber(decided.agent))?;
        Some(Call::read(active, &self.state, agent, &decided.tool, &decided.input))
    }

    /// It has ended, and a `join` name or one of its tokens can open it again.
    pub(crate) fn can_reopen(&self) -> bool {
        match self.ending() {
            Some(Ending::Idle) => self.can_come_back_from_idle(),
            Some(Ending::Revoked) => self.state.header.reopens_on_use && self.has_join_name(),
            _ => false,
        }
    }

    pub(super) fn can_come_back_from_idle(&self) -> bool {
        self.state.header.reopens_on_use || self.has_join_name()
    }

    fn has_join_name(&self) -> bool {
        self.state.agents.root().is_some_and(|root| root.terms.join.is_some())
    }

    pub(crate) fn awaits_report(&self, agent: u32, call: &Text) -> bool {
        self.state.calls.unreported(&CallKey::new(agent, call)).is_some()
    }

    /// The approval that a call is held on, and what the operator is shown.
    pub(crate) fn question(&self, agent: u32, call: &Text) -> Option<(u32, &Decided)> {
        let CallState::Held(number) = self.state.calls.state(&CallKey::new(agent, call))? else { return None };
        Some((*number, &self.state.approvals.get(*number)?.question))
    }

    /// The approval that a call is held on, or whose grant it has yet to collect.
    pub(crate) fn approval_of(&self, agent: u32, call: &Text) -> Option<u32> {
        self.state.calls.state(&CallKey::new(agent, call))?.approval()
    }

    /// What the approval with this number still waits for.
    pub(crate) fn needs(&self, approval: u32) -> Vec<Need> {
        self.state.approvals.get(approval).map(Approval::unmet).unwrap_or_default()
    }

    /// Whether this answer would end the wait of the approval with this number.
    pub(crate) fn is_ended_by(&self, approval: u32, answer: &Answered) -> bool {
        self.state.approvals.get(approval).is_some_and(|approval| approval.is_ended_by(answer))
    }

    pub(super) fn mark_reviewed(&mut self, approval: u32) {
        self.state.approvals.mark_current(approval);
    }

    pub(crate) fn state(&self) -> &SharedState {
        &self.state
    }

    #[cfg(test)]
    pub(super) fn state_mut(&mut self) -> &mut SharedState {
        &mut self.state
    }

    pub(super) fn checks(&self) -> &Checks {
        &self.checks
    }

    /// The event of the earliest timer that has run out.
    pub(super) fn due_change(&self, active: &ActivePolicy, now: Timestamp) -> Option<Change> {
        timers::due_change(active, &self.state, now)
    }

    pub(super) fn check_capacity_for_call(&self) -> Result<(), Fault> {
        capacity::check_for_call(&self.state, &self.checks)
    }

    pub(super) fn check_capacity_for_agent(&self, terms: &Terms) -> Result<(), Fault> {
        capacity::check_for_agent(&self.state.agents, terms)
    }
}

/// The ledger rows that a request will read or change, for a caller that must lock them before the turn.
impl Session {
    /// For a new call.
    pub fn rows_to_decide(&self, active: &ActivePolicy, agent: u32, tool: &Text, input: &Payload) -> Vec<RowKey> {
        let Some(agent) = self.state.agents.get(AgentNumber(agent)) else { return Vec::new() };
        let call = Call::read(active, &self.state, agent, tool, input);
        Checks::rows_to_decide(&call)
    }

    /// For a call that is held, should its grant be collected.
    pub fn rows_to_resume(&self, active: &ActivePolicy, agent: u32, call: &Text) -> Vec<RowKey> {
        let number = self.approval_of(agent, call);
        let Some(approval) = number.and_then(|number| self.state.approvals.get(number)) else { return Vec::new() };
        self.rows_to_decide(active, agent, &approval.latest.tool, &approval.latest.input)
    }

    /// For the held calls that are to be decided again.
    pub fn rows_to_review(&self, active: &ActivePolicy) -> Vec<RowKey> {
        let held = self.state.approvals.outdated().map(|(_, approval)| &approval.latest);
        held.flat_map(|held| self.rows_to_decide(active, held.agent, &held.tool, &held.input)).collect()
    }

    /// For a report. Most leave the charges as they are, and so need no budget.
    pub fn rows_to_report(&self, active: &ActivePolicy, agent: u32, call: &Text, changes_cost: bool) -> Vec<RowKey> {
        let Some(running) = self.state.calls.unreported(&CallKey::new(agent, call)) else { return Vec::new() };
        Checks::rows_to_report(&ReportedCall { active, session: &self.state, running, changes_cost })
    }
}

/// When the sentence model is asked, and where its score comes from.
impl Session {
    /// The model has yet to read some of the user's words.
    pub fn has_words_to_embed(&self, active: &ActivePolicy) -> bool {
        active.sentence_model().is_some_and(|model| self.embeddings.is_behind(model, &self.state.words))
    }

    /// A turn that decided a call of this tool would first run the model. A caller that must not wait for that runs
    /// [`Self::listening`] elsewhere.
    pub fn needs_embedding_for(&self, active: &ActivePolicy, tool: &str) -> bool {
        self.has_words_to_embed(active) && self.tool_for_the_model(active, tool).is_some()
    }

    /// The model's work on the words that it has yet to read, if there are any.
    pub fn embedding_job(&self, active: &ActivePolicy) -> Option<EmbeddingJob> {
        self.embeddings.embedding_job(active.sentence_model()?, &self.state.words)
    }

    /// Takes the result of that work.
    pub fn update_embeddings(&mut self, active: &ActivePolicy, embeddings: Embeddings) {
        if let Some(model) = active.sentence_model() {
            self.embeddings.update(model, embeddings);
        }
    }

    /// The model's score for a tool, if it has a say. A `recorded` score is used in its place, unless the model or the
    /// tools' wording has changed.
    pub(super) fn paraphrase(
        &mut self,
        active: &ActivePolicy,
        tool: &str,
        recorded: Option<&Paraphrase>,
    ) -> Option<Paraphrase> {
        let model = active.sentence_model()?;
        let tool = self.tool_for_the_model(active, tool)?;
        if let Some(recorded) = recorded.filter(|recorded| recorded.basis == model.basis) {
            return Some(recorded.clone());
        }
        if let Some(embedding_job) = self.embedding_job(active) {
            self.update_embeddings(active, embedding_job.run());
        }
        self.embeddings.paraphrase(model, tool)
    }

    /// The tool's index, if the built-in scorer finds neither a request for it nor a refusal. Only then has the model
    /// a say.
    fn tool_for_the_model(&self, active: &ActivePolicy, tool: &str) -> Option<usize> {
        let (tool, words) = (active.policy.tool(tool)?, &self.state.words);
        let phrases = active.phrases(tool)?;
        let is_asked = words.score(phrases).score >= active.policy.intent.allow_at;
        (!is_asked && !words.forbids(phrases)).then_some(tool.index)
    }
}
