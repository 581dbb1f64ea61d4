//! How much the engine asks of a sentence model. `daemon/tests/model` tests what a real one answers.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use remit_shared::digest::Fingerprint;
use remit_shared::engine::MemoryEngine;
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::limits::MAX_WORDS_BYTES;
use remit_shared::paraphrase::{Embed, Vector};
use remit_shared::policy::Policy;
use remit_shared::protocol::{OpenSession, Verdict};

const POLICY: &str = "
version: 1
intent: {model: stand-in}
tools: {look: {effect: read}, remove: {effect: delete, asked_by: [delete]}}
roles: {agent: {root: true, tools: [look, remove]}}
";

/// To it, "bin" means "delete", "jinx" is unreadable, and all else is unrelated.
#[derive(Debug, Default)]
struct StandIn(AtomicUsize);

impl Embed for StandIn {
    fn embed(&self, text: &str) -> Result<Vector, String> {
        self.0.fetch_add(1, Ordering::Relaxed);
        let axis = match text.split(' ').next() {
            Some("jinx") => return Err("unreadable".into()),
            Some("bin" | "delete") => 0,
            _ => 1 + usize::from(Fingerprint::of(&[text.as_bytes()]).0[0]),
        };
        Ok((0..=256).map(|place| f32::from(place == axis)).collect())
    }
}

struct Gate {
    engine: MemoryEngine,
    agent: AgentId,
    model: Arc<StandIn>,
}

impl Gate {
    fn after(messages: &[&str]) -> Self {
        let (mut policy, model) = (Policy::parse("policy.yaml", POLICY).unwrap(), Arc::<StandIn>::default());
        policy.model.as_mut().unwrap().embed_tools(model.clone()).unwrap();
        model.0.store(0, Ordering::Relaxed);
        let mut engine = MemoryEngine::new(policy);
        let agent = engine.open(OpenSession { role: "agent".into(), ..OpenSession::default() }).unwrap();
        messages.iter().for_each(|message| engine.say(&agent, message).unwrap());
        Self { engine, agent, model }
    }

    /// The verdict, and how many texts were embedded for it.
    fn call(&mut self, id: &str, tool: &str) -> (Verdict, usize) {
        let decision = self.engine.authorize(&self.agent, id, tool, Json::parse("{}").unwrap()).unwrap();
        (decision.verdict, self.model.0.swap(0, Ordering::Relaxed))
    }
}

#[test]
fn words_are_embedded_once_and_only_in_doubt() {
    let mut gate = Gate::after(&["Bin the drafts."]);
    assert_eq!(gate.call("1", "look"), (Verdict::Allow, 0));
    assert_eq!(gate.call("2", "remove"), (Verdict::Allow, 2));
    assert_eq!(gate.call("3", "remove"), (Verdict::Allow, 0));
    assert_eq!(Gate::after(&["Delete the drafts."]).call("1", "remove"), (Verdict::Allow, 0));
    assert_eq!(Gate::after(&["Don't delete anything yet.", "Bin the drafts."]).call("1", "remove"), (Verdict::Ask, 0));
}

#[test]
fn the_work_is_bounded_however_much_is_said() {
    let message = "Bin the drafts. ".repeat(100);
    assert_eq!(Gate::after(&[message.as_str(); 20]).call("1", "remove"), (Verdict::Allow, 8 * 16 * 2));
}

#[test]
fn a_refusal_counts_even_past_the_bound() {
    let message = format!("{}Don't bin them.", "Bin the drafts. ".repeat(100));
    assert_eq!(Gate::after(&[&message]).call("1", "remove").0, Verdict::Ask);
}

#[test]
fn a_message_that_the_model_fails_on_voids_those_before() {
    assert_eq!(Gate::after(&["Bin the drafts.", "Jinx the rest."]).call("1", "remove").0, Verdict::Ask);
}

#[test]
fn the_model_follows_a_conversation_whose_start_is_forgotten() {
    let long = "0".repeat(MAX_WORDS_BYTES);
    let mut gate = Gate::after(&["Bin it"]);
    assert_eq!(gate.call("1", "remove").0, Verdict::Allow);
    gate.engine.say(&gate.agent, &long).unwrap();
    assert_eq!(gate.call("2", "remove").0, Verdict::Ask);
    gate.engine.say(&gate.agent, "Bin it").unwrap();
    assert_eq!(gate.call("3", "remove").0, Verdict::Allow);
    assert_eq!(Gate::after(&["Don't delete it", &long, "Bin it"]).call("1", "remove").0, Verdict::Ask);
}
