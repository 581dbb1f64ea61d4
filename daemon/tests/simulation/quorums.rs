//! The auditor's count of yeses: no shipment is allowed without enough of them from different keys.
//!
//! The order of the transcript's entries is its only clock, and each doubt goes in the gate's favour.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::rules::{APPROVERS, Rules};
use super::transcript::{Answer, Call, Deed, Entry, Question, Request};

#[derive(Default)]
pub struct Quorums<'a> {
    /// How many entries have been read.
    place: usize,
    yeses: Vec<Yes<'a>>,
    revocations: Vec<(&'a Rc<Request>, usize)>,
    /// The approvals that somebody is known to have refused.
    refused: BTreeSet<&'a str>,
    /// The shipments that were allowed, and that needed a yes under every policy that may have been in force.
    shipped: Vec<&'a Call>,
}

struct Yes<'a> {
    request: &'a Rc<Request>,
    question: &'a Question,
    key: &'a str,
    sent: usize,
    /// The first of the policies that may have been in force when it was sent.
    oldest_policy: usize,
    acknowledged: Option<usize>,
    /// From here on it certainly does not count.
    void_from: Option<usize>,
}

impl<'a> Quorums<'a> {
    pub fn read(&mut self, entry: &'a Entry, oldest_policy: usize) {
        self.place += 1;
        match entry {
            Entry::Sent(request) => self.sent(request, oldest_policy),
            Entry::Answered { request, answer: Answer::Done, .. } => self.acknowledged(request),
            // Only this sending of it was refused. An earlier one, whose reply was lost, may count.
            Entry::Answered { request, answer: Answer::Refused(_), .. } => {
                self.yeses.iter().rposition(|yes| Rc::ptr_eq(yes.request, request)).map(|last| self.yeses.remove(last));
            }
            _ => {}
        }
    }

    /// Takes a call that was allowed, and says what is wrong with that. `policies` are all that were saved, and the
    /// call was first sent under the one at `oldest_policy`, or a later one.
    pub fn check(&mut self, call: &'a Call, policies: &[Rules], oldest_policy: usize) -> Option<String> {
        if !matches!(call.deed, Deed::Ship { .. }) || loosest(&policies[oldest_policy..]) == [0, 0] {
            return None;
        }
        self.shipped.push(call);
        let args = call.deed.args();
        let uses = self.shipped.iter().filter(|it| it.agent.id == call.agent.id && it.deed.args() == args).count();
        let is_for_call = |yes: &&Yes| yes.question.agent == call.agent.id && yes.question.args == args;
        let yeses: Vec<&Yes> =
            self.yeses.iter().filter(is_for_call).filter(|yes| yes.key != call.agent.terms.subject).collect();
        let completes = |last: &&&Yes| {
            let counts = |yes: &&&Yes| {
                yes.question.approval == last.question.approval
                    && yes.sent <= last.sent
                    && yes.void_from.is_none_or(|void| void > last.sent)
            };
            let keys: BTreeSet<&str> = yeses.iter().filter(counts).map(|yes| yes.key).collect();
            let from = |group| APPROVERS.iter().filter(|(key, its)| keys.contains(key) && its.contains(&group)).count();
            let [finance, customs] = loosest(&policies[last.oldest_policy.min(oldest_policy)..]);
            from("finance") >= finance && from("customs") >= customs
        };
        let approved: BTreeSet<&str> = yeses.iter().filter(completes).map(|yes| &*yes.question.approval).collect();
        let grants = approved.difference(&self.refused).count();
        (uses > grants).then(|| format!("{call:?} is use {uses} of {grants} approvals with enough yeses"))
    }

    fn sent(&mut self, request: &'a Rc<Request>, oldest_policy: usize) {
        let sent = self.place;
        match &**request {
            Request::Approve(question, key, "allow") => {
                let (acknowledged, void_from) = (None, None);
                self.yeses.push(Yes { request, question, key, sent, oldest_policy, acknowledged, void_from });
            }
            Request::RevokeKey(_) => self.revocations.push((request, sent)),
            _ => {}
        }
    }

    fn acknowledged(&mut self, request: &'a Rc<Request>) {
        match &**request {
            Request::Approve(question, _, "deny") | Request::Resolve(question, "deny") => {
                self.refused.insert(&question.approval);
            }
            Request::Approve(..) => {
                let own = self.yeses.iter_mut().rfind(|yes| Rc::ptr_eq(yes.request, request));
                own.unwrap().acknowledged = Some(self.place);
            }
            Request::RevokeKey(key) => {
                let (_, sent) = self.revocations.iter().rfind(|(sent, _)| Rc::ptr_eq(sent, request)).unwrap();
                let came_before = |yes: &&mut Yes| yes.key == key && yes.acknowledged.is_some_and(|at| at < *sent);
                self.yeses.iter_mut().filter(came_before).for_each(|yes| _ = yes.void_from.get_or_insert(self.place));
            }
            _ => {}
        }
    }
}

/// The fewest yeses that any of the policies asks of finance, and of customs.
fn loosest(policies: &[Rules]) -> [usize; 2] {
    let fewest = |count: fn(&Rules) -> usize| policies.iter().map(count).min().unwrap();
    [fewest(|rules| rules.from_finance), fewest(|rules| rules.from_customs)]
}
