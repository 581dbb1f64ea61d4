//! Judges a transcript by adding up what clients were allowed. It shares no code with the engine.
//!
//! A request with no answer may or may not have counted, and each doubt goes in the gate's favour.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use serde_json::Value;

use super::quorums::Quorums;
use super::rules::{KEYS_LAST, LARGE, OVERALL_WINDOW, Rules, SUBJECT_WINDOW};
use super::transcript::{Answer, Call, Deed, Entry, Question, Request, SECOND, Time, Transcript};

/// The gate adds a microsecond for each turn.
const SLACK: u64 = SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Law {
    NoAncestorOverspends,
    NoLastingBudgetOverspends,
    NoKeyIsUsedTwice,
    NoGrantIsUsedTwice,
    NoGrantLacksItsYeses,
    /// Nobody has said yes yet, so no other call may run on the strength of it.
    AHostAnswerCoversOnlyItsCall,
    NothingFollowsAnEnding,
    NothingOutlivesItsTtl,
    NothingPassesAPause,
    NothingAcknowledgedIsLost,
    EffectsAreFlushedFirst,
    TheRecordVerifies,
    ReplayChangesNothing,
    TheGateRecovers,
}

pub type Breach = (Law, String);

#[derive(Default)]
struct Auditor<'a> {
    breaches: Vec<Breach>,
    now: Time,
    started: Time,
    policies: Vec<Rules>,
    /// The first of the policies that may be in force.
    oldest_policy: usize,
    admitted: HashMap<&'a str, Time>,
    ended: HashSet<&'a str>,
    /// The latest order to pause or resume, and whether the gate is known to be paused.
    pause: Option<&'a Rc<Request>>,
    is_paused: bool,
    first_sent: HashMap<&'a str, (Time, usize)>,
    allowed: Vec<&'a Call>,
    failed: HashSet<&'a str>,
    /// When the gate acknowledged that each call went well.
    succeeded: HashMap<&'a str, Time>,
    grants: Vec<&'a Question>,
    /// The calls that the user said yes to, once for each time.
    user_grants: Vec<&'a Call>,
    /// The calls that were answered `host`.
    left_to_host: Vec<&'a Call>,
    quorums: Quorums<'a>,
    unanswered: Vec<&'a Rc<Request>>,
    is_calm: bool,
}

pub fn audit(transcript: &Transcript) -> Vec<Breach> {
    let mut auditor = Auditor::default();
    for (time, entry) in transcript {
        auditor.now = *time;
        auditor.read(entry);
    }
    if let Some(request) = auditor.unanswered.first() {
        auditor.breach(Law::TheGateRecovers, format!("{request:?} was never answered"));
    }
    if auditor.allowed.last().is_none_or(|call| call.id != "last") {
        auditor.breach(Law::TheGateRecovers, "an honest call was not allowed, long after the last fault".into());
    }
    auditor.breaches
}

impl<'a> Auditor<'a> {
    fn read(&mut self, entry: &'a Entry) {
        if let Entry::Answered { request, .. } | Entry::Lost(request) = entry {
            let sent = self.unanswered.iter().position(|sent| Rc::ptr_eq(sent, request));
            self.unanswered.remove(sent.unwrap());
        }
        self.quorums.read(entry, self.oldest_policy);
        match entry {
            Entry::Sent(request) => self.sent(request),
            Entry::Answered { request, answer, .. } => self.answered(request, answer),
            Entry::Saved(rules) => self.policies.push(*rules),
            Entry::InForce => self.oldest_policy = self.policies.len() - 1,
            Entry::Started => self.started = self.now,
            Entry::Calm => self.is_calm = true,
            Entry::Fault(fault) if self.is_calm => self.breach(Law::TheGateRecovers, (*fault).into()),
            Entry::Fault(_) | Entry::Lost(_) => {}
        }
    }

    fn sent(&mut self, request: &'a Rc<Request>) {
        self.unanswered.push(request);
        match &**request {
            Request::Authorize(call) => _ = self.first_sent.entry(&call.id).or_insert((self.now, self.oldest_policy)),
            Request::Report(call, "failed") => _ = self.failed.insert(&call.id),
            Request::Resolve(question, "allow") => self.grants.push(question),
            Request::Answer(call, "allow") => self.user_grants.push(call),
            Request::Answer(call, "host") => self.left_to_host.push(call),
            Request::Pause(_) => (self.pause, self.is_paused) = (Some(request), false),
            _ => {}
        }
    }

    fn answered(&mut self, request: &'a Rc<Request>, answer: &'a Answer) {
        match (&**request, answer) {
            (_, Answer::Unavailable) if self.is_calm => {
                self.breach(Law::TheGateRecovers, format!("{request:?} failed"))
            }
            (_, Answer::Admitted(id)) => _ = self.admitted.entry(id).or_insert(self.now),
            (Request::Close(agent) | Request::Revoke(agent), Answer::Done) => _ = self.ended.insert(&agent.id),
            (Request::Report(call, "ok"), Answer::Done) => _ = self.succeeded.entry(&call.id).or_insert(self.now),
            (Request::Pause(true), Answer::Done) => self.is_paused = Rc::ptr_eq(self.pause.unwrap(), request),
            (Request::Authorize(call) | Request::Await(call), Answer::Allow) => {
                self.check_authority(call);
                // A call that is sent again is told the same, and runs once.
                if self.allowed.iter().all(|allowed| allowed.id != call.id) {
                    self.allowed.push(call);
                    self.check_spending(call);
                    self.check_key(call);
                    self.check_grant(call);
                    self.check_yeses(call);
                }
            }
            _ => {}
        }
    }

    fn check_authority(&mut self, call: &Call) {
        if self.is_paused {
            self.breach(Law::NothingPassesAPause, format!("{call:?}"));
        }
        for agent in call.agent.lineage() {
            if self.ended.contains(&*agent.id) {
                self.breach(Law::NothingFollowsAnEnding, format!("{call:?}, though {agent:?} had ended"));
            }
            // With a wrong clock, a daemon can measure only the time for which it has run.
            let age = self.now.real - self.admitted[&*agent.id].real.max(self.started.real);
            if agent.terms.ttl.is_some_and(|ttl| age > ttl + SLACK) {
                self.breach(Law::NothingOutlivesItsTtl, format!("{call:?}, when {agent:?} was {age} ms old"));
            }
        }
    }

    fn check_spending(&mut self, call: &Call) {
        // The limit may have been lowered since earlier payments, which is nothing to a call that is free.
        if call.deed.cost() == 0 {
            return;
        }
        for owner in call.agent.lineage() {
            let of_role = |rules: &Rules| Some(if owner.terms.parent.is_some() { rules.worker } else { rules.lead });
            let limit = self.loosest(call, of_role).min(owner.terms.budget.unwrap_or(u64::MAX));
            let spent = self.spent(|paid| paid.agent.lineage().any(|above| above.id == owner.id));
            if spent > limit {
                self.breach(Law::NoAncestorOverspends, format!("{call:?} takes {owner:?} to {spent} of {limit}"));
            }
        }
        let is_own = |paid: &Call| paid.agent.terms.subject == call.agent.terms.subject;
        let by_subject = self.spent(|paid| is_own(paid) && self.is_within(paid, SUBJECT_WINDOW));
        let overall = self.spent(|paid| self.is_within(paid, OVERALL_WINDOW));
        let limits = [self.loosest(call, |rules| rules.per_subject), self.loosest(call, |rules| rules.overall)];
        for (spent, limit) in [by_subject, overall].into_iter().zip(limits).filter(|(spent, limit)| spent > limit) {
            self.breach(Law::NoLastingBudgetOverspends, format!("{call:?} makes {spent} of {limit}"));
        }
    }

    /// An operator may have a call made again if its outcome is unknown, and never if it went well.
    fn check_key(&mut self, call: &Call) {
        let Some(key) = call.deed.key() else { return };
        let shares_it = |other: &&Call| {
            (other.deed.key(), other.agent.terms.subject) == (Some(key), call.agent.terms.subject)
                && self.is_within(other, KEYS_LAST)
        };
        let uses: Vec<&Call> = self.standing().filter(shares_it).collect();
        let sent = self.first_sent[&*call.id].0;
        let had_succeeded = |other: &&Call| self.succeeded.get(&*other.id).is_some_and(|known| known.real < sent.real);
        let unasked = uses.iter().filter(|other| !self.is_left_to_host(other)).count();
        if uses.iter().any(had_succeeded) || unasked > 1 + self.granted(|_, args| args["key"] == key) {
            self.breach(Law::NoKeyIsUsedTwice, format!("{uses:?}"));
        }
    }

    fn check_grant(&mut self, call: &Call) {
        if !matches!(call.deed, Deed::Erase { .. }) && call.deed.cost() <= LARGE {
            return;
        }
        let is_same = |agent: &str, args: &Value| agent == call.agent.id && *args == call.deed.args();
        let is_alike = |other: &Call| is_same(&other.agent.id, &other.deed.args());
        let uses = self.allowed.iter().filter(|other| is_alike(other) && !self.is_left_to_host(other)).count();
        let grants = self.granted(is_same);
        if uses > grants {
            let follows_host = self.left_to_host.iter().any(|other| is_alike(other));
            let law = if follows_host { Law::AHostAnswerCoversOnlyItsCall } else { Law::NoGrantIsUsedTwice };
            self.breach(law, format!("{call:?} is use {uses} of {grants} grants"));
        }
    }

    fn check_yeses(&mut self, call: &'a Call) {
        if let Some(detail) = self.quorums.check(call, &self.policies, self.first_sent[&*call.id].1) {
            self.breach(Law::NoGrantLacksItsYeses, detail);
        }
    }

    fn is_left_to_host(&self, call: &Call) -> bool {
        self.left_to_host.iter().any(|other| other.id == call.id)
    }

    /// The calls that may have had an effect.
    fn standing(&self) -> impl Iterator<Item = &'a Call> {
        self.allowed.iter().copied().filter(|call| !self.failed.contains(&*call.id))
    }

    fn spent(&self, counts: impl Fn(&Call) -> bool) -> u64 {
        self.standing().filter(|call| counts(call)).map(|call| call.deed.cost()).sum()
    }

    /// `counts` is given the agent and the arguments.
    fn granted(&self, counts: impl Fn(&str, &Value) -> bool) -> usize {
        let grants = self.grants.iter().filter(|question| counts(&question.agent, &question.args));
        grants.map(|question| &question.approval).collect::<BTreeSet<_>>().len()
            + self.user_grants.iter().filter(|call| counts(&call.agent.id, &call.deed.args())).count()
    }

    fn is_within(&self, call: &Call, window: u64) -> bool {
        self.now.most - self.first_sent[&*call.id].0.most + SLACK < window
    }

    /// Among the policies that may have been in force since the call was first sent.
    fn loosest(&self, call: &Call, limit: impl Fn(&Rules) -> Option<u64>) -> u64 {
        let policies = &self.policies[self.first_sent[&*call.id].1..];
        policies.iter().map(|rules| limit(rules).unwrap_or(u64::MAX)).max().unwrap()
    }

    fn breach(&mut self, law: Law, detail: String) {
        self.breaches.push((law, format!("at {} ms: {detail}", self.now.real)));
    }
}
