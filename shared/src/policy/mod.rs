//! The policy compiler. `docs/policy.md` describes the language.
//!
//! A policy that loads has no name that leads nowhere, and no pattern that its argument's type cannot read.

mod arg_spec;
mod arguments;
mod bounds;
mod budget;
mod catalog;
mod error;
mod example;
mod excerpt;
mod include;
mod load;
mod model;
mod node;
mod pasted;
mod role;
mod rule;
mod schema;
mod sets;
mod settings;
mod slips;
mod spelling;
mod step;
mod target;
mod tool;
mod vouch;
mod warnings;
mod yaml;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

pub use self::arg_spec::ArgSpec;
pub use self::arguments::{Argument, Arguments, Fault};
pub use self::bounds::{Bounds, Breach};
pub use self::budget::{CALLS, LastingBudget, Limit};
pub use self::error::PolicyError;
pub(crate) use self::error::{Position, Problem};
pub use self::example::{Act, Example, ExampleCall};
pub use self::load::MAX_POLICY_BYTES;
pub use self::role::{ArgLimits, Role, Scope};
pub use self::rule::{Across, Composition, MAX_STEPS, Rule, Sequence};
pub use self::settings::{IntentSettings, Limits};
pub use self::step::{Candidate, Step};
pub use self::target::{Aim, Target};
pub use self::tool::{AskedBy, Cost, Tool};
pub use self::vouch::{Takes, Vouch, Vouched};
pub use self::warnings::Warning;
use crate::Text;
use crate::digest::Fingerprint;
pub use crate::matcher::Names;
use crate::matcher::{Context, Matcher, NothingKnown, Truth};
use crate::paraphrase::SentenceModel;
use crate::protocol::{Mode, Verdict};
use crate::time::Duration;
use crate::value::{ArgType, Place, Value};

#[derive(Debug)]
pub struct Policy {
    /// Of the files' text.
    pub hash: Fingerprint,
    /// The root file comes first.
    pub files: Vec<SourceFile>,
    pub tools: Vec<Tool>,
    pub budgets: Vec<LastingBudget>,
    pub compositions: Vec<Composition>,
    pub sequences: Vec<Sequence>,
    pub mode: Mode,
    pub intent: IntentSettings,
    pub model: Option<SentenceModel>,
    /// For a call that would send out a secret.
    pub secrets_verdict: Verdict,
    pub approval_timeout: Duration,
    pub limits: Limits,
    pub tests: Vec<Example>,
    /// Where `intent.model` is written.
    model_at: Option<Position>,
    catalog: catalog::Catalog,
    roles: Vec<Arc<Role>>,
    role_names: role::RoleNames,
    meters: HashSet<Text>,
    sets: sets::Sets,
    kinds: sets::Kinds,
    known: HashMap<Text, Matcher>,
    /// Of `sets`, `known` and `tools`, which give the words in a rule their meaning.
    vocabulary: Fingerprint,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: Text,
    pub text: Text,
}

impl Policy {
    pub fn role(&self, name: &str) -> Option<&Arc<Role>> {
        self.roles.get(*self.role_names.get(name)?)
    }

    /// In the order written.
    pub fn roles(&self) -> impl Iterator<Item = &Arc<Role>> {
        self.roles.iter()
    }

    /// The compositions, then the sequences, each in the order written.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> + Clone {
        let compositions = self.compositions.iter().map(|composition| &composition.rule);
        compositions.chain(self.sequences.iter().map(|sequence| &sequence.rule))
    }

    /// The types of the arguments that use a kind, or `None` if nothing declares it.
    pub fn kind_types(&self, kind: &str) -> Option<&[ArgType]> {
        self.kinds.get(kind).map(Vec::as_slice)
    }

    /// Whether the policy's own `known` holds the value.
    pub fn knows(&self, kind: &str, value: &Value, place: &Place) -> bool {
        let context = Context { place: *place, known: &NothingKnown };
        self.known.get(kind).is_some_and(|matcher| matcher.judge(value, false, &context) == Truth::Yes)
    }

    /// Whether the policy's own `known` might hold the value.
    pub(crate) fn may_know(&self, kind: &str, value: &Value, recursive: bool, place: &Place) -> bool {
        let context = Context { place: *place, known: &NothingKnown };
        self.known.get(kind).is_some_and(|matcher| matcher.judge(value, recursive, &context) != Truth::No)
    }

    fn declared_kind(&self, kind: &str, at: Position) -> error::Result<&[ArgType]> {
        let otherwise = "declare it with an argument's `target`, or with {known: KIND}";
        self.kind_types(kind).ok_or_else(|| at.unknown("kind", kind, self.kinds.keys().map(Text::as_str), otherwise))
    }

    fn request_compiler(&self) -> sets::Compiler<'_> {
        sets::Compiler { files: None, sets: &self.sets, kinds: sets::Kinds::default() }
    }
}
