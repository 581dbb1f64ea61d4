//! Deciding a call, and answering for one that was decided before.

use super::approvals::Approval;
use super::call::{Call, Notes};
use super::checks::{self, Case, approval, idempotency, identity};
use super::life::Life;
use super::{Fault, Turn, check_folder, check_length, invalid};
use crate::Text;
use crate::ids::SessionId;
use crate::json::Json;
use crate::ledger::Readings;
use crate::limits::{MAX_HELD_CALLS, MAX_NAME_BYTES};
use crate::protocol::{Authorize, CallRef, Check, Decision, Verdict};
use crate::record::{Change, Decided, Payload, Salt};
use crate::time::Timestamp;

/// A call that is well formed, with its payload hashed.
#[derive(Clone, Debug)]
pub struct Request {
    pub call: Text,
    pub tool: Text,
    pub input: Payload,
}

impl Request {
    pub fn new(Authorize { call, tool, args, cwd, links, .. }: Authorize, salt: Salt) -> Result<Self, Fault> {
        check_length("call", Some(&call), MAX_NAME_BYTES)?;
        check_length("tool", Some(&tool), MAX_NAME_BYTES)?;
        check_folder("cwd", cwd.as_deref())?;
        if call.is_empty() {
            return invalid("`call` must not be empty");
        }
        if !matches!(args, Json::Object(_)) {
            return invalid("`args` must be an object");
        }
        if links.as_ref().is_some_and(|links| !links.maps_to_texts()) {
            return invalid("`links` must map each path as written to a path or a list of paths");
        }
        Ok(Self { call, tool, input: Payload::input(args, cwd, links, salt) })
    }
}

impl Turn<'_> {
    pub fn authorize(&mut self, agent: u32, request: Request) -> Result<Decision, Fault> {
        self.reopen_for(agent)?;
        let ruling = self.rule(agent, request)?;
        // A grant's call already has its room, and an agent that has ended needs none to be told so.
        if ruling.decided().is_some_and(|new| !new.collected && new.check() != Some(Check::Identity)) {
            self.session.check_room_for_call()?;
        }
        self.enact(ruling)
    }

    /// The decision on a call as it now stands, which is `ask` while it is held. A grant is collected.
    pub fn resume(&mut self, agent: u32, call: &Text) -> Result<Decision, Fault> {
        self.rule_on_earlier(agent, call).and_then(|ruling| self.enact(ruling))
    }

    pub(crate) fn enact(&mut self, ruling: Ruling) -> Result<Decision, Fault> {
        match ruling {
            Ruling::Standing(decision) => Ok(decision),
            Ruling::New(decided, notes) => {
                let decision = decided.decision(&self.session.id);
                Ok(self.record_with(notes, Change::Decided(decided)).map(|()| decision)?)
            }
        }
    }

    pub(crate) fn rule(&mut self, agent: u32, request: Request) -> Result<Ruling, Fault> {
        let Some(caller) = self.session.agent(agent) else { return Ok(Ruling::Standing(Decision::unknown_token())) };
        let Some((_, earlier)) = self.session.calls.get(&(agent, request.call.clone())) else {
            return self.decide(agent, request, Occasion::First);
        };
        let content = || Call::read(self.active, self.session, caller, &request.tool, &request.input).content();
        if earlier.is_none_or(|earlier| earlier != content()) {
            return self.decide(agent, request, Occasion::Reuse);
        }
        self.rule_on_earlier(agent, &request.call)
    }

    pub(crate) fn rule_on_earlier(&mut self, agent: u32, call: &Text) -> Result<Ruling, Fault> {
        let Some(caller) = self.session.agent(agent) else { return Ok(Ruling::Standing(Decision::unknown_token())) };
        let life = self.session.life(agent, call);
        let approval = |number| self.session.approvals.open.get(number).map(|approval| &approval.latest);
        let obstacle = identity::obstacle(self.active, self.session, caller);
        Ok(Ruling::Standing(match (life, obstacle) {
            // A pause leaves a held call waiting: the operator may have paused in order to think about it.
            (Some(Life::Held(number)), _) if let Some(held) = approval(number) => held.decision(&self.session.id),
            (_, Some(finding)) => Decision::deny(Check::Identity, finding.reason),
            (Some(Life::Granted(number)), _) if let Some(Decided { tool, input, .. }) = approval(number) => {
                let request = Request { call: call.clone(), tool: tool.clone(), input: input.clone() };
                return self.decide(agent, request, Occasion::Collection);
            }
            (Some(Life::Held(_) | Life::Granted(_)), _) => Decision::deny(Check::Approval, checks::approval::LAPSED),
            (Some(Life::Denied(decision)), _) => Decision::clone(decision),
            (Some(Life::Running(_) | Life::Overdue(_)), _) => Decision::ALLOW,
            (Some(Life::Reported), _) => Decision::deny(Check::Idempotency, idempotency::REUSED_ID),
            _ => Decision::deny(Check::Idempotency, "No call with this id was authorized. Authorize it first."),
        }))
    }

    fn decide(&mut self, agent: u32, request: Request, occasion: Occasion) -> Result<Ruling, Fault> {
        let paraphrase = self.paraphrase(&request.tool);
        let Some(caller) = self.session.agent(agent) else { return Ok(Ruling::Standing(Decision::unknown_token())) };
        let call = Call::read(self.active, self.session, caller, &request.tool, &request.input);
        let charges = call.charges();
        let readings = self.ledger.read(&checks::rows(&call, &charges), self.now)?;
        let reused = occasion == Occasion::Reuse;
        let findings = checks::run(&Case {
            call: &call,
            charges: &charges,
            readings: Readings(&readings),
            reused,
            now: self.now,
            paraphrase: &paraphrase,
        });
        let acting = findings.iter().filter(|finding| !finding.audit);
        let mut decided = Decided {
            agent,
            label: caller.view.label().clone(),
            call: request.call.clone(),
            tool: request.tool.clone(),
            input: request.input.clone(),
            policy: self.active.policy.hash,
            verdict: acting.map(|finding| finding.verdict).max().unwrap_or(Verdict::Allow),
            findings,
            approval: None,
            follows: None,
            collected: occasion == Occasion::Collection,
            charges,
            readings,
            paraphrase,
        };
        settle_approval(&call, &mut decided);
        if decided.verdict == Verdict::Deny {
            decided.charges.clear();
        }
        Ok(Ruling::New(Box::new(decided), call.into_notes()))
    }
}

/// An answer to a call that has not yet changed anything.
pub(crate) enum Ruling {
    /// It follows from what is on record, so there is nothing to add.
    Standing(Decision),
    New(Box<Decided>, Notes),
}

impl Ruling {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Standing(decision) => decision.verdict,
            Self::New(decided, _) => decided.verdict,
        }
    }

    pub fn check(&self) -> Option<Check> {
        match self {
            Self::Standing(decision) => decision.check,
            Self::New(decided, _) => decided.check(),
        }
    }

    pub fn decided(&self) -> Option<&Decided> {
        if let Self::New(decided, _) = self { Some(decided) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    First,
    /// The id belongs to another call, or to one that is over.
    Reuse,
    Collection,
}

/// Uses, takes over or opens an approval, as the findings need.
fn settle_approval(call: &Call, decided: &mut Decided) {
    let approvals = &call.session.approvals;
    let earlier = match decided.collected {
        true => approvals.for_call(decided.agent, &decided.call),
        false if approvals.open.is_empty() => None,
        false => approvals.for_request(decided.agent, call.content()),
    };
    if decided.verdict == Verdict::Ask {
        let others_held = approvals.waiting().filter(|(number, _)| Some(*number) != earlier.map(|(own, _)| own));
        let was_shown =
            |approval: &Approval| approval.content == call.content() && approval.question.covers(decided.questions());
        match earlier.filter(|(_, approval)| was_shown(approval)) {
            Some((_, approval)) if approval.granted.is_some() => decided.verdict = Verdict::Allow,
            Some((number, _)) => decided.approval = Some(number),
            None if others_held.count() < MAX_HELD_CALLS => decided.approval = Some(approvals.last + 1),
            None => {
                decided.findings.push(approval::too_many_held());
                decided.verdict = Verdict::Deny;
            }
        }
    }
    // A denied retry leaves the earlier call as it was, but a grant is spent by being collected.
    decided.follows =
        earlier.map(|(number, _)| number).filter(|_| decided.verdict != Verdict::Deny || decided.collected);
}

impl Decided {
    /// What the agent is told.
    pub fn decision(&self, session: &SessionId) -> Decision {
        Decision {
            verdict: self.verdict,
            check: self.check(),
            reason: self.cause().map(|finding| finding.reason.clone()),
            approval: self.approval.map(|number| session.approval(number)),
        }
    }

    pub fn reference(&self, session: &SessionId, at: Timestamp) -> CallRef {
        let Self { agent, label, call, tool, .. } = self;
        CallRef { agent: session.agent(*agent), label: label.clone(), call: call.clone(), tool: tool.clone(), at }
    }
}
