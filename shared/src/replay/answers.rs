//! The answers that a replay gives to held calls, since the operator cannot be asked again.

use crate::Text;
use crate::engine::{Fault, Turn};
use crate::json::Json;
use crate::protocol::{Answer, Outcome, Resolve};
use crate::record::{Answered, Change, Decided, Payload, Salt};

/// Gives the recorded answer if the question is still one that was `shown`, and the answer is still enough. Otherwise
/// only its verdict is a guide.
pub(super) fn reuse(turn: &mut Turn, answer: &Answered, shown: Option<&Decided>) -> Result<(), Fault> {
    match turn.session().question(answer.agent, &answer.call) {
        Some((approval, question))
            if shown.is_some_and(|shown| shown.covers(question.questions()))
                && turn.session().is_ended_by(approval, answer) =>
        {
            Ok(turn.record(Change::Answered(Box::new(Answered { approval, ..answer.clone() })))?)
        }
        _ if answer.verdict != Answer::Deny => grant(turn, answer.agent, &answer.call),
        _ => give_up(turn, answer.agent, &answer.call),
    }
}

/// Gives a recorded yes that was not enough, if the question is still one that was `shown`.
pub(super) fn reuse_partial(turn: &mut Turn, yes: &Answered, shown: Option<&Decided>) -> Result<(), Fault> {
    match turn.session().question(yes.agent, &yes.call) {
        Some((approval, question)) if shown.is_some_and(|shown| shown.covers(question.questions())) => {
            Ok(turn.record(Change::PartlyApproved(Box::new(Answered { approval, ..yes.clone() })))?)
        }
        _ => Ok(()),
    }
}

/// Ends the wait of a call that needed no further answer, if it is held now too.
pub(super) fn settle(turn: &mut Turn, agent: u32, call: &Text) -> Result<(), Fault> {
    let Some((approval, _)) = turn.session().question(agent, call) else { return Ok(()) };
    Ok(turn.record(Change::Settled { approval, agent, call: call.clone() })?)
}

/// For a call that ran at once and is now held.
pub(super) fn assume_approved(turn: &mut Turn, agent: u32, call: &Text) -> Result<(), Fault> {
    grant(turn, agent, call)?;
    turn.resume(agent, call).map(drop)
}

/// Ends a call that never ran: nobody answers it if it is now held, and nothing is known of it if it is now allowed.
pub(super) fn give_up(turn: &mut Turn, agent: u32, call: &Text) -> Result<(), Fault> {
    if let Some(approval) = turn.session().approval_of(agent, call) {
        turn.record(Change::Lapsed { approval })?;
    } else if turn.session().awaits_report(agent, call) {
        // With no result at all, its secrets would count as out.
        let nothing = Payload::new(Json::Null, Salt::default());
        turn.report(agent, call.clone(), Outcome::Unknown, Some(nothing), None)?;
    }
    Ok(())
}

fn grant(turn: &mut Turn, agent: u32, call: &Text) -> Result<(), Fault> {
    let Some((approval, _)) = turn.session().question(agent, call) else { return Ok(()) };
    let approval = turn.session().id().approval(approval);
    turn.stand_in(Resolve { approval, verdict: Answer::Allow, note: None, extent: None }, &"replay".into())
}
