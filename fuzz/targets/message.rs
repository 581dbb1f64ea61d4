//! Input: a request on each line, for a gate under the demo's policy, whose questions the user may
//! answer too. An agent's id serves as its token.

#![no_main]

use remit_daemon::envelope;
use remit_fuzz::record;
use remit_shared::engine::{Fault, MemoryEngine, Request};
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::rpc::{METHOD_NOT_FOUND, RpcError};
use remit_shared::protocol::*;
use remit_shared::record::{Payload, Salt};

const POLICY: &str =
    concat!(include_str!("../../policies/demo.yaml"), "\napprovals: {approvers: {groups: [user, operators]}}\n");

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(text) = str::from_utf8(input) else { return };
    let policy = || Policy::parse("demo.yaml", POLICY).unwrap();
    let mut gate = MemoryEngine::new(policy());
    text.lines().for_each(|frame| exchange(&mut gate, frame));
    if gate.events().len() > 1 {
        record::must_replay_unchanged(gate.events(), policy());
    }
});

fn exchange(gate: &mut MemoryEngine, frame: &str) {
    let (id, result) = envelope::open(frame, |method, params| {
        serve(gate, method, params).map_err(|fault| match fault {
            Fault::Rejected(error) => error,
            Fault::Ledger(error) => panic!("{error}"),
        })
    });
    let is_served = result.is_ok();
    let reply = envelope::reply(&id, result);
    let reply = Json::parse(&reply).unwrap_or_else(|error| panic!("a client cannot read {reply}: {error}"));
    assert_ne!(reply.get("result").is_some(), reply.get("error").is_some());
    if is_served {
        let request = Json::parse(frame).expect("what is served is strict JSON");
        assert_eq!(reply.get("id"), request.get("id"));
    }
}

fn serve(gate: &mut MemoryEngine, method: &str, text: &str) -> Result<String, Fault> {
    // The key that opens a `MemoryEngine`'s sessions, since no other may answer for the user.
    let by = &"sandbox".into();
    match method {
        OpenSession::NAME => _ = gate.open(params(text)?)?,
        Delegate::NAME => {
            let request: Delegate = params(text)?;
            gate.delegate(&agent(&request.token)?, request)?;
        }
        Say::NAME => params(text).and_then(|Say { token, text }| gate.say(&agent(&token)?, &text))?,
        Propose::NAME => params(text).and_then(|Propose { token, text }| gate.propose(&agent(&token)?, &text))?,
        Close::NAME => params(text).and_then(|Close { token, .. }| end(gate, &agent(&token)?, Ending::Closed))?,
        Authorize::NAME => {
            let request: Authorize = params(text)?;
            let (agent, request) = (agent(&request.token)?, Request::new(request, Salt::default())?);
            return gate.turn(&agent.session, |turn| turn.authorize(agent.number, request)).map(|it| round_trip(&it));
        }
        Await::NAME => {
            return params(text)
                .and_then(|Await { token, call }| gate.resume(&agent(&token)?, &call))
                .map(|it| round_trip(&it));
        }
        AnswerCall::NAME => {
            let answer: AnswerCall = params(text)?;
            let agent = agent(&answer.token)?;
            gate.turn(&agent.session, |turn| turn.answer(agent.number, &answer, by))?;
            let again = gate.turn(&agent.session, |turn| turn.answer(agent.number, &answer, by));
            assert!(again.is_err() || answer.verdict == Answer::Host, "a question was answered twice");
        }
        Report::NAME => {
            let Report { token, call, outcome, result, cost, .. } = params(text)?;
            let (agent, result) = (agent(&token)?, result.map(|result| Payload::new(result, Salt::default())));
            gate.turn(&agent.session, |turn| turn.report(agent.number, call, outcome, result, cost.as_ref()))?;
        }
        Resolve::NAME => {
            let answer: Resolve = params(text)?;
            gate.turn(&answer.approval.session.clone(), |turn| turn.resolve(answer, by))?;
        }
        Revoke::NAME => params(text).and_then(|Revoke { agent }| end(gate, &agent, Ending::Revoked))?,
        PauseSession::NAME => {
            let PauseSession { session, paused } = params(text)?;
            gate.turn(&session, |turn| turn.pause(paused, by))?;
        }
        DescribeAgent::NAME => {
            let DescribeAgent { agent } = params(text)?;
            return gate.turn(&agent.session, |turn| turn.describe(agent.number)).map(|it| round_trip(&it));
        }
        CommandPaths::NAME => return Ok(round_trip(&params::<CommandPaths>(text)?.words()?)),
        // These need the daemon's store or keys, so only their parameters are read.
        RoleTools::NAME => _ = params::<RoleTools>(text)?,
        GetStats::NAME => _ = params::<GetStats>(text)?,
        Watch::NAME => _ = params::<Watch>(text)?,
        ListSessions::NAME => _ = params::<ListSessions>(text)?,
        ListDecisions::NAME => _ = params::<ListDecisions>(text)?,
        RevokeLift::NAME => _ = params::<RevokeLift>(text)?,
        Selection::NAME => _ = params::<Selection>(text)?,
        PublishPolicy::NAME => _ = params::<PublishPolicy>(text)?,
        AddKey::NAME => _ = params::<AddKey>(text)?,
        PauseSubject::NAME => _ = params::<PauseSubject>(text)?,
        _ => return Err(RpcError::new(METHOD_NOT_FOUND, method).into()),
    }
    Ok(round_trip(&Done {}))
}

fn end(gate: &mut MemoryEngine, agent: &AgentId, ending: Ending) -> Result<(), Fault> {
    gate.turn(&agent.session, |turn| turn.end(agent.number, ending, None))
}

fn agent(token: &str) -> Result<AgentId, Fault> {
    Ok(token.parse().map_err(RpcError::refused)?)
}

fn params<M: Method>(text: &str) -> Result<M, Fault> {
    let params = serde_json::from_str(text).map_err(|error| RpcError::invalid_params(envelope::brief(&error)))?;
    round_trip(&params);
    Ok(params)
}

/// As JSON, which must read back as the same.
fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> String {
    let text = serde_json::to_string(value).unwrap();
    assert_eq!(serde_json::to_string(&serde_json::from_str::<T>(&text).unwrap()).unwrap(), text);
    text
}
