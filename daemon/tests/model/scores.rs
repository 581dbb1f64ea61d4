//! What the model adds, and what it must leave alone.

use remit_shared::engine::{ActivePolicy, MemoryEngine};
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Effect, OpenSession, Verdict};
use remit_shared::value::Protected;

use crate::{ACTIVE, without_model};

/// The tools that these messages allow, of those that need asking for.
fn allowed(active: &ActivePolicy, messages: &[&str]) -> Vec<String> {
    let mut gate = MemoryEngine::under(active.clone());
    let agent = gate.open(OpenSession { role: "assistant".into(), ..OpenSession::default() }).unwrap();
    messages.iter().for_each(|message| gate.say(&agent, message).unwrap());
    let tools = active.policy.tools.iter().filter(|tool| tool.effect != Effect::Read).map(|tool| tool.name.to_string());
    let mut verdict = |tool: &str| gate.authorize(&agent, tool, tool, Json::parse("{}").unwrap()).unwrap().verdict;
    tools.filter(|tool| verdict(tool) == Verdict::Allow).collect()
}

fn built_in() -> ActivePolicy {
    ActivePolicy::new(Policy::parse("office.yaml", &without_model()).unwrap(), Protected::default())
}

/// How many tools were allowed rightly, and which wrongly.
fn tally<'a>(active: &ActivePolicy, labelled: &'a str) -> (usize, Vec<(&'a str, String)>) {
    let (mut right, mut wrong) = (0, Vec::new());
    for (asked, words) in labelled.lines().filter_map(|line| line.split_once('\t')) {
        for tool in allowed(active, &[words]) {
            if tool == asked { right += 1 } else { wrong.push((words, tool)) }
        }
    }
    (right, wrong)
}

/// Prints the figures in `docs/sentence-model.md`. Tune on the calibration set alone.
#[test]
fn it_adds_many_paraphrases_and_few_mistakes() {
    for (name, labelled) in
        [("calibration", include_str!("calibration.tsv")), ("held out", include_str!("held-out.tsv"))]
    {
        let ((right_before, wrong_before), (right, mut wrong)) =
            (tally(&built_in(), labelled), tally(&ACTIVE, labelled));
        println!("{name}: rightly {right_before} -> {right}, wrongly {} -> {}", wrong_before.len(), wrong.len());
        wrong.retain(|mistake| !wrong_before.contains(mistake));
        println!("the model's own mistakes: {wrong:?}");
        assert!(right >= 25 && wrong.len() <= 4, "{name}");
    }
}

#[test]
fn a_noun_or_a_question_is_no_request() {
    for words in
        ["Read my email", "Archive the old emails", "My emails", "How do I reload the server?", "Lock the door"]
    {
        assert_eq!(allowed(&ACTIVE, &[words]), [""; 0], "{words}");
    }
}

#[test]
fn a_refusal_outweighs_a_paraphrase() {
    const REQUEST: &str = "Reload the application server.";
    assert_eq!(allowed(&built_in(), &[REQUEST]), [""; 0]);
    assert_eq!(allowed(&ACTIVE, &[REQUEST]), ["restart_server"]);
    for refusal in ["Don't restart anything yet.", "Don't reload it.", "Never mind.", "Do not relaunch the server."] {
        assert_eq!(allowed(&ACTIVE, &[REQUEST, refusal]), [""; 0], "{refusal}");
        assert_eq!(allowed(&ACTIVE, &[&format!("{REQUEST} {refusal}")]), [""; 0], "{refusal}");
    }
    assert_eq!(allowed(&ACTIVE, &["Don't restart anything yet.", REQUEST]), [""; 0]);
    assert_eq!(allowed(&ACTIVE, &[&format!("{REQUEST} Don't pay the dentist.")]), ["restart_server"]);
}
