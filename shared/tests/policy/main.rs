//! The policy language, tested through what the engine sees of it.

#![cfg(test)]

mod arguments;
mod commands;
mod conditions;
mod deeds;
mod diagnostics;
mod examples;
mod includes;
mod laws;
mod ledger;
mod patterns;
mod saved;
mod slips;
mod sql;
mod steps;
mod structure;
mod warnings;

use remit_shared::json::Json;
use remit_shared::matcher::{Context, NothingKnown};
use remit_shared::policy::{Arguments, Candidate, Policy, Step};
use remit_shared::value::Place;

const NOWHERE: Place = Place::NOWHERE;
const PROJECT: Place = Place { session_cwd: Some("/work/app"), home: Some("/home/me"), ..NOWHERE };

#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Yes,
    Unknown,
    No,
}

fn json(text: &str) -> Json {
    Json::parse(text).unwrap()
}

fn load(body: &str) -> Policy {
    let roles = if body.contains("roles:") { "" } else { "roles: {}" };
    Policy::parse("p.yaml", &format!("version: 1\n{body}\n{roles}")).unwrap_or_else(|error| panic!("{error}"))
}

fn context(place: Place) -> Context {
    Context { place, known: &NothingKnown }
}

fn answer_of(step: &Step, call: &Candidate) -> Answer {
    match (step.permits(call), step.prohibits(call)) {
        (true, true) => Answer::Yes,
        (false, true) => Answer::Unknown,
        (false, false) => Answer::No,
        (true, false) => panic!("permitted, yet clear of the same prohibition"),
    }
}

/// A policy with one tool, whose one argument is judged by one matcher.
struct Probe(Policy);

impl Probe {
    /// `spec` is what follows `type:`.
    fn new(spec: &str, matcher: &str) -> Self {
        let tools = format!("tools: {{t: {{effect: read, args: {{x: {{type: {spec}}}}}}}}}");
        Self(load(&format!("{tools}\ncompositions: [{{name: r, pattern: [{{x: {matcher}}}]}}]")))
    }

    fn read(&self, value: Json, place: Place) -> Arguments {
        self.0.tools[0].read(&Json::Object(vec![("x".into(), value)]), &place)
    }

    fn judge(&self, value: impl Into<Json>, place: Place) -> Answer {
        let args = &self.read(value.into(), place);
        let call = Candidate { called: "t", tool: &self.0.tools[0], role: "", args, context: context(place) };
        answer_of(&self.0.compositions[0].pattern[0], &call)
    }

    #[track_caller]
    fn expect(&self, answer: Answer, place: Place, values: &[&str]) -> &Self {
        let answers = values.iter().map(|value| (value, self.judge(*value, place)));
        let wrong: Vec<_> = answers.filter(|(_, given)| *given != answer).collect();
        assert!(wrong.is_empty(), "expected {answer:?}: {wrong:#?}");
        let invalid = values.iter().find(|value| !self.read((**value).into(), place).faults.is_empty());
        assert_eq!(invalid, None, "not of the type");
        self
    }
}
