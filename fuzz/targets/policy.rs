//! Input: a policy file. Its own `tests` are the calls that are made under it.

#![no_main]

use miette::Diagnostic;
use remit_fuzz::record;
use remit_shared::engine::{Fault, MemoryEngine};
use remit_shared::ids::SessionId;
use remit_shared::policy::{Act, Policy, PolicyError};

const INCLUDED: &str = "version: 1\nsets: {included: [a, 'b*']}\ntools: {included_tool: {effect: read}}\n";

libfuzzer_sys::fuzz_target!(init: remit_fuzz::let_the_gate_catch_panics(), |input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let text = str::from_utf8(input).ok()?;
    let policy = load(text).inspect_err(|error| must_point_into(text, error)).ok()?;
    policy.warnings();

    if !text.contains('\r') {
        let saved_on_windows = load(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        assert_eq!(saved_on_windows.warnings(), policy.warnings());
    }

    let again = Policy::from_files(&policy.files).expect("the record is enough to load it again");
    assert_eq!(again.hash, policy.hash);
    let (mut gate, mut session) = (MemoryEngine::new(again), SessionId::from(""));
    for (number, (_, act)) in policy.tests.iter().flat_map(|test| &test.steps).enumerate().take(64) {
        assert!(!matches!(play(&mut gate, &mut session, act, &number.to_string()), Err(Fault::Ledger(_))));
    }
    // No sentence model is loaded here, and replay would look for its scores.
    if policy.model.is_none() {
        record::must_replay_unchanged(gate.events(), policy);
    }
    Some(())
}

fn load(text: &str) -> Result<Policy, PolicyError> {
    let read = |name: &str| if name == "more.yaml" { Ok(INCLUDED.into()) } else { Err("no such file".into()) };
    Policy::parse_with("policy.yaml", text, read)
}

fn must_point_into(text: &str, error: &PolicyError) {
    assert!(!format!("{error}{}", error.advice()).contains(char::is_control), "it could move the cursor: {error:?}");
    assert!(!error.cause().is_empty() && !error.advice().is_empty(), "{error:?}");
    let lines = if error.file() == "policy.yaml" { text } else { INCLUDED }.split(['\n', '\r']).count() as u32;
    assert!((1..=lines + 1).contains(&error.line()) && error.column() >= 1, "{error}");
    for label in error.labels().unwrap() {
        error.source_code().unwrap().read_span(label.inner(), 1, 1).expect("the excerpt can be shown");
    }
}

fn play(gate: &mut MemoryEngine, session: &mut SessionId, act: &Act, id: &str) -> Result<(), Fault> {
    match act {
        Act::Open(request) => *session = gate.open(request.clone())?.session,
        Act::Delegate { by, request, .. } => _ = gate.delegate(&session.agent(*by), request.clone())?,
        Act::Say(text) => gate.say(&session.agent(0), text)?,
        Act::Propose(text) => gate.propose(&session.agent(0), text)?,
        Act::Wait(span) => gate.wait(*span)?,
        Act::Call(call) => {
            let agent = session.agent(call.by);
            let decision = gate.authorize(&agent, id, &call.tool, call.args.clone())?;
            if let Some((approval, (answer, _))) = decision.approval.zip(call.answer) {
                gate.answer(&approval, answer)?;
                gate.resume(&agent, id)?;
            }
            gate.report(&agent, id, call.outcome, call.result.clone())?;
        }
    }
    Ok(())
}
