//! A session's dealings with people: questions, grants, refusals and lifts.
//!
//! [`Approvals::assign`] says which approval a new decision uses, and [`Approvals::apply`] is the only way that any of
//! them changes.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::ids::CallKey;
use super::lifts::{GivenLift, Lifts};
use super::quorum::{Quorum, Yes};
use super::weight::payload_weight;
use crate::Text;
use crate::digest::Fingerprint;
use crate::limits::MAX_HELD_CALLS;
use crate::policy::Policy;
use crate::protocol::{Answer, Check, Finding, Group, Need, Outcome, Verdict};
use crate::record::{Answered, Decided, Reported};
use crate::time::Timestamp;

pub(crate) const LAPSED: &str = "The approval lapsed before it was used. Tell the user, or ask again with a new call.";
const TAKEN_OVER: &str = "A later call with the same arguments has taken this one's place.";

#[derive(Clone, Debug, Default)]
pub(crate) struct Approvals {
    /// Questions and uncollected grants, by number.
    open: BTreeMap<u32, Approval>,
    /// The number of the last one opened.
    last: u32,
    /// What was refused since the user last spoke, with what the agent is told.
    refusals: HashMap<Fingerprint, Text>,
    lifts: Lifts,
    /// What each call that a host is asking about will lift, if its report shows that the user said yes.
    lifts_on_yes: HashMap<CallKey, Vec<GivenLift>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Approval {
    /// The decision that opened it, which is what the operator sees.
    pub(crate) question: Decided,
    /// The decision on the call that waits on it now. It may have fewer findings and, after a reload, arguments that
    /// are no longer equal.
    pub(crate) latest: Decided,
    pub(crate) asked: Timestamp,
    pub(crate) quorum: Quorum,
    /// Oldest first, and each from another key.
    pub(crate) yeses: Vec<Yes>,
    /// When it stopped waiting.
    granted: Option<Timestamp>,
    /// The policy or the lifts have changed since the call was decided.
    is_outdated: bool,
    /// Set if it was granted only for the host to ask the user. It holds what their yes would lift.
    host_asks: Option<Vec<GivenLift>>,
    content: Fingerprint,
    /// The content without the idempotency key, which is what a refusal covers.
    content_without_key: Fingerprint,
    /// Of its two decisions' arguments.
    weight: usize,
}

/// All that can happen to a session's approvals.
pub(crate) enum ApprovalEvent<'a> {
    /// A call is held on the approval with this number, which is opened if it is new.
    Asked {
        number: u32,
        decided: &'a Decided,
        content: Fingerprint,
        content_without_key: Fingerprint,
    },
    /// A decision takes over or closes the approval that the same request had before, if it had one.
    Decided(&'a Decided),
    Answered(&'a Answered),
    PartlyApproved(&'a Answered),
    /// The key with this name was revoked.
    YesesWithdrawn(&'a Text),
    Settled(u32),
    Reported(&'a Reported),
    /// Its time ran out, or its agent ended.
    Lapsed(u32),
    /// The id of the call that waited on it was used again.
    Displaced(u32),
    UserSpoke,
    LiftRevoked(&'a Fingerprint),
    AllLiftsRevoked,
}

/// What becomes of a call that waited on an approval.
pub(crate) enum Release {
    Granted(CallKey),
    /// With the reason that the agent is given.
    Denied(CallKey, Text),
}

/// The call would have been held, and is denied because the session has [`MAX_HELD_CALLS`] others held.
pub(crate) struct TooManyHeld;

impl Approvals {
    /// Has a new decision use, take over or open an approval, as its findings need. `content` gives the call's.
    pub(crate) fn assign(
        &self,
        policy: &Policy,
        decided: &mut Decided,
        content: impl Fn() -> Fingerprint,
    ) -> Result<(), TooManyHeld> {
        let earlier = match decided.collected {
            true => self.for_call(decided.agent, &decided.call),
            false if self.open.is_empty() => None,
            false => self.for_request(decided.agent, content()),
        };
        let held = if decided.verdict == Verdict::Ask { self.hold(policy, decided, earlier, content) } else { Ok(()) };
        // A denied retry leaves the earlier call as it was, but a grant is spent by being collected.
        let follows = decided.verdict != Verdict::Deny || decided.collected;
        decided.follows = earlier.map(|(number, _)| number).filter(|_| follows);
        held
    }

    /// A recorded decision, with its approvals numbered as this session now numbers them. `earlier` is the call whose
    /// approval it took over.
    pub(crate) fn renumbered(&self, was: &Decided, earlier: Option<&Text>) -> Decided {
        let earlier = if was.collected { Some(&was.call) } else { earlier };
        let follows = earlier.and_then(|call| self.for_call(was.agent, call)).map(|(number, _)| number);
        let kept = follows.filter(|_| was.approval == was.follows);
        Decided { approval: was.approval.map(|_| kept.unwrap_or(self.last + 1)), follows, ..was.clone() }
    }

    /// Folds an event in, and says what that does to a call that was waiting.
    pub(crate) fn apply(&mut self, policy: &Policy, at: Timestamp, event: ApprovalEvent) -> Option<Release> {
        match event {
            ApprovalEvent::Decided(decided) => return self.follow(decided),
            ApprovalEvent::Answered(answer) if answer.verdict == Answer::Deny => return self.refuse(answer),
            ApprovalEvent::Answered(answer) => return self.grant(policy, Yes::new(answer, at)),
            ApprovalEvent::Settled(number) => return self.settle(number, at),
            ApprovalEvent::Lapsed(number) => return Some(self.open.remove(&number)?.denial(LAPSED.into())),
            ApprovalEvent::Displaced(number) => return Some(self.open.remove(&number)?.denial(TAKEN_OVER.into())),
            ApprovalEvent::Asked { number, decided, content, content_without_key } => {
                self.last = self.last.max(number);
                let opened = || Approval::new(policy, decided, at, content, content_without_key);
                let approval = self.open.entry(number).or_insert_with(opened);
                if decided.collected {
                    approval.narrow_to(policy, decided);
                }
            }
            ApprovalEvent::PartlyApproved(answer) => {
                let approval = self.open.get_mut(&answer.approval)?;
                approval.yeses.push(Yes::new(answer, at));
                // It may be enough under a later policy than the one that it was given under.
                approval.is_outdated |= approval.unmet().is_empty();
            }
            ApprovalEvent::YesesWithdrawn(key) => {
                self.open.values_mut().for_each(|approval| approval.yeses.retain(|yes| yes.key() != Some(key)));
                self.lifts.withdraw(key);
            }
            ApprovalEvent::Reported(report) => self.lift_if_run(report),
            ApprovalEvent::UserSpoke => self.refusals.clear(),
            ApprovalEvent::LiftRevoked(lift) => self.lifts.remove(lift),
            ApprovalEvent::AllLiftsRevoked => (self.lifts, self.lifts_on_yes) = Default::default(),
        }
        None
    }

    pub(crate) fn get(&self, number: u32) -> Option<&Approval> {
        self.open.get(&number)
    }

    /// The questions and the uncollected grants, with their numbers.
    pub(crate) fn all(&self) -> impl Iterator<Item = (u32, &Approval)> {
        self.open.iter().map(|(number, approval)| (*number, approval))
    }

    /// Those that still need an answer.
    pub(crate) fn waiting(&self) -> impl Iterator<Item = (u32, &Approval)> {
        self.all().filter(|(_, approval)| approval.is_waiting())
    }

    /// Those that wait, and whose calls are to be decided again.
    pub(crate) fn outdated(&self) -> impl Iterator<Item = (u32, &Approval)> {
        self.waiting().filter(|(_, approval)| approval.is_outdated)
    }

    /// No event says so, since most calls come out as they were. A session that is folded afresh decides them again.
    pub(crate) fn mark_current(&mut self, number: u32) {
        self.open.get_mut(&number).into_iter().for_each(|approval| approval.is_outdated = false);
    }

    /// Every yes that a call could yet run on.
    pub(crate) fn yeses(&self) -> impl Iterator<Item = &Yes> {
        self.open.values().flat_map(|approval| &approval.yeses).chain(self.lifts.yeses())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// What the agent is told, if someone has refused such a call since the user last spoke.
    pub(crate) fn refusal(&self, content_without_key: impl FnOnce() -> Fingerprint) -> Option<Text> {
        if self.refusals.is_empty() {
            return None;
        }
        self.refusals.get(&content_without_key()).cloned()
    }

    pub(crate) fn lifts(&self) -> &Lifts {
        &self.lifts
    }

    pub(crate) fn weight(&self) -> usize {
        self.open.values().map(|approval| approval.weight).sum()
    }

    fn for_call(&self, agent: u32, call: &Text) -> Option<(u32, &Approval)> {
        self.all().find(|(_, approval)| approval.question.agent == agent && approval.latest.call == *call)
    }

    fn for_request(&self, agent: u32, content: Fingerprint) -> Option<(u32, &Approval)> {
        self.all().find(|(_, approval)| approval.question.agent == agent && approval.content == content)
    }

    /// An earlier approval serves only if the operator was shown this very call, and all of its questions. A grant
    /// serves only if its yeses are enough under the policy now in force.
    fn hold(
        &self,
        policy: &Policy,
        decided: &mut Decided,
        earlier: Option<(u32, &Approval)>,
        content: impl Fn() -> Fingerprint,
    ) -> Result<(), TooManyHeld> {
        let others_held = self.waiting().filter(|(number, _)| Some(*number) != earlier.map(|(own, _)| own));
        let was_shown = |it: &Approval| it.content == content() && it.question.covers(decided.questions());
        let is_enough = |it: &Approval| Quorum::of(policy, decided).unmet(&it.yeses).is_empty();
        match earlier.filter(|(_, it)| was_shown(it) && (it.is_waiting() || is_enough(it))) {
            Some((_, approval)) if approval.granted.is_some() => {
                (decided.verdict, decided.host_asks) = (Verdict::Allow, approval.host_asks.is_some());
            }
            Some((number, _)) => decided.approval = Some(number),
            None if others_held.count() < MAX_HELD_CALLS => decided.approval = Some(self.last + 1),
            None => {
                decided.verdict = Verdict::Deny;
                return Err(TooManyHeld);
            }
        }
        Ok(())
    }

    fn follow(&mut self, decided: &Decided) -> Option<Release> {
        let number = decided.follows?;
        let approval = self.open.get_mut(&number)?;
        let earlier = std::mem::replace(&mut approval.latest, decided.clone()).call;
        approval.weight = payload_weight(&approval.question.input) + payload_weight(&decided.input);
        if decided.approval != Some(number) {
            let lifts = self.open.remove(&number)?.host_asks.filter(|lifts| decided.host_asks && !lifts.is_empty());
            self.lifts_on_yes.extend(lifts.map(|lifts| (CallKey::new(decided.agent, &decided.call), lifts)));
        }
        (earlier != decided.call).then(|| Release::Denied(CallKey::new(decided.agent, &earlier), TAKEN_OVER.into()))
    }

    fn grant(&mut self, policy: &Policy, yes: Yes) -> Option<Release> {
        let (approval, verdict) = (self.open.get_mut(&yes.answer.approval)?, yes.answer.verdict);
        approval.granted = Some(yes.at);
        approval.yeses.push(yes);
        let (lifts, call) = (GivenLift::all_of(policy, &approval.question, &approval.yeses), approval.waiting_call());
        match verdict {
            Answer::Host => approval.host_asks = Some(lifts),
            _ => self.lift(lifts),
        }
        Some(Release::Granted(call))
    }

    fn settle(&mut self, number: u32, at: Timestamp) -> Option<Release> {
        let approval = self.open.get_mut(&number)?;
        approval.granted = Some(at);
        Some(Release::Granted(approval.waiting_call()))
    }

    /// Only `ok` shows a yes: an unknown outcome may be that of a call that never ran.
    fn lift_if_run(&mut self, report: &Reported) {
        if self.lifts_on_yes.is_empty() {
            return;
        }
        let lifts = self.lifts_on_yes.remove(&CallKey::new(report.agent, &report.call));
        self.lift(lifts.filter(|_| report.outcome == Outcome::Ok).unwrap_or_default());
    }

    fn lift(&mut self, lifts: Vec<GivenLift>) {
        self.open.values_mut().for_each(|approval| approval.is_outdated |= !lifts.is_empty());
        self.lifts.add(lifts);
    }

    fn refuse(&mut self, answer: &Answered) -> Option<Release> {
        let approval = self.open.remove(&answer.approval)?;
        self.refusals.insert(approval.content_without_key, refusal_reason(answer));
        Some(approval.denial(refusal_reason(answer)))
    }
}

impl Approval {
    fn new(
        policy: &Policy,
        decided: &Decided,
        asked: Timestamp,
        content: Fingerprint,
        content_without_key: Fingerprint,
    ) -> Self {
        Self {
            question: decided.clone(),
            latest: decided.clone(),
            asked,
            quorum: Quorum::of(policy, decided),
            yeses: Vec::new(),
            granted: None,
            is_outdated: decided.policy != policy.hash,
            host_asks: None,
            content,
            content_without_key,
            weight: 2 * payload_weight(&decided.input),
        }
    }

    /// Drops the questions that a later decision no longer has. Should one come back, it is asked anew.
    fn narrow_to(&mut self, policy: &Policy, decided: &Decided) {
        self.question.findings.retain(|finding| decided.covers([finding].into_iter()));
        self.quorum = Quorum::of(policy, &self.question);
        self.is_outdated = decided.policy != policy.hash || self.unmet().is_empty();
    }

    /// The needs that its yeses do not meet.
    pub(crate) fn unmet(&self) -> Vec<Need> {
        self.quorum.unmet(&self.yeses)
    }

    /// What it would still need after a yes from one who is in `groups`, or `None` if that yes would add nothing.
    /// `key` is `None` for the user.
    pub(crate) fn unmet_after(&self, key: Option<&Text>, groups: &[Group]) -> Option<Vec<Need>> {
        let mut needs = self.unmet();
        if self.has_yes_from(key) || !needs.iter().any(|need| need.admits(groups)) {
            return None;
        }
        needs.iter_mut().filter(|need| need.admits(groups)).for_each(|need| need.given.push(Yes::name(key)));
        needs.retain(|need| !need.is_met());
        Some(needs)
    }

    /// It is a no, or the last yes that is needed.
    pub(crate) fn is_ended_by(&self, answer: &Answered) -> bool {
        let yeses = || [&self.yeses[..], &[Yes::new(answer, self.asked)]].concat();
        answer.verdict == Answer::Deny || self.quorum.unmet(&yeses()).is_empty()
    }

    pub(crate) fn has_yes_from(&self, key: Option<&Text>) -> bool {
        self.yeses.iter().any(|yes| yes.key() == key)
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.granted.is_none()
    }

    /// When it lapses.
    pub(crate) fn expires(&self) -> Timestamp {
        self.since() + self.quorum.timeout
    }

    /// When its time began to run.
    pub(crate) fn since(&self) -> Timestamp {
        self.granted.unwrap_or(self.asked)
    }

    pub(crate) fn waiting_call(&self) -> CallKey {
        CallKey::new(self.question.agent, &self.latest.call)
    }

    fn denial(&self, reason: Text) -> Release {
        Release::Denied(self.waiting_call(), reason)
    }
}

impl Decided {
    /// Whether an operator who saw this decision's questions has seen all of `others`.
    pub(crate) fn covers<'a>(&self, mut others: impl Iterator<Item = &'a Finding>) -> bool {
        others.all(|other| self.questions().any(|shown| topic(shown) == topic(other)))
    }
}

/// What a finding is about, without the evidence, which can grow while the question stays the same. A
/// condition's question is another if its clause is, or if a fact that it read has changed. So is the question
/// about a changed tool, if that has changed again.
fn topic(finding: &Finding) -> impl PartialEq {
    let clause =
        matches!(finding.check, Check::Condition | Check::Approval).then_some((&finding.message, &finding.causes));
    (finding.check, &finding.rule, &finding.argument, &finding.lift, clause)
}

fn refusal_reason(answer: &Answered) -> Text {
    let refusal = match answer.group {
        Group::User => "The user refused this call. Do not try it again.",
        Group::Named(_) => "An approver refused this call. Do not try it again.",
        Group::Operators => "An operator refused this call. Do not try it again.",
    };
    answer.note.as_ref().map_or_else(|| refusal.into(), |note| format!("{refusal} Their note: {note}").into())
}
