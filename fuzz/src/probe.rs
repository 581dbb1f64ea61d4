//! One matcher, asked about one value in every way that a policy can ask.

use remit_shared::json::Json;
use remit_shared::matcher::{Context, NothingKnown};
use remit_shared::policy::{Candidate, Policy};
use remit_shared::value::{Place, Value};

use crate::quoted;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Yes,
    Unknown,
    No,
}

pub struct Probe(Policy);

impl Probe {
    /// `spec` is what follows `type:`. `None` if the matcher does not load for that type.
    pub fn new(spec: &str, matcher: &str) -> Option<Self> {
        let text = format!(
            "version: 1
tools:
  t:
    effect: read
    args:
      x: {{type: {spec}, in: &m {matcher}}}
      y: {{type: {spec}, not_in: *m, optional: true}}
roles: {{}}
compositions: [{{name: r, pattern: [{{x: {{not: *m}}}}]}}]"
        );
        Policy::parse("probe.yaml", &text).ok().map(Self)
    }

    pub fn of_pattern(spec: &str, pattern: &str) -> Option<Self> {
        Self::new(spec, &format!("[{}]", quoted(pattern)))
    }

    /// `None` if the value is not of the type. It panics if `in`, `not_in` and a step under `not` disagree.
    pub fn judge(&self, value: &Json, place: Place) -> Option<Answer> {
        let tool = &self.0.tools[0];
        let args = tool.read(&Json::Object(vec![("x".into(), value.clone())]), &place);
        if !args.faults.is_empty() {
            return None;
        }
        let context = Context { place, known: &NothingKnown };
        let [permitted, clear] = [0, 1].map(|it| tool.args[it].bounds.membership(&args.values[0], &context).is_none());
        assert!(!(permitted && clear), "it passes both a permission and the same prohibition");

        let (negated, call) =
            (&self.0.compositions[0].pattern[0], Candidate { called: "t", tool, role: "", args: &args, context });
        assert_eq!((negated.permits(&call), negated.prohibits(&call)), (clear, !permitted), "under `not`");
        Some(match (permitted, clear) {
            (true, _) => Answer::Yes,
            (_, true) => Answer::No,
            _ => Answer::Unknown,
        })
    }
}

impl Answer {
    /// Unknown is safe whatever the truth is.
    #[track_caller]
    pub fn must_not_contradict(self, truth: bool) {
        assert_ne!(self, Self::from(!truth), "the gate is certain, and wrong");
    }
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// Approvals and `same` compare identities, so an identity must read back as the value that it came from.
#[track_caller]
pub fn identity_reads_back(value: &Value, read: impl Fn(&str) -> Option<Value>) {
    let identity = value.identity();
    assert_eq!(read(&identity).map(|again| again.identity()), Some(identity));
}
