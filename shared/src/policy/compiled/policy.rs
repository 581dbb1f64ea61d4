//! A whole policy, and its settings.

use std::fmt::Display;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::approvers::{Approvers, FindingApprovers};
use super::budget::LastingBudget;
use super::condition::Condition;
use super::example::Example;
use super::exception::Exception;
use super::role::Role;
use super::rule::{Composition, Rule, Sequence};
use super::tool::Tool;
use crate::Text;
use crate::definition::Definition;
use crate::digest::Fingerprint;
use crate::expression::{FactKind, Program};
use crate::matcher::{Context, Matcher, NothingKnown};
use crate::paraphrase::SentenceModel;
use crate::policy::syntax::{PatternSource, PolicyError, Position, SourceFile};
use crate::protocol::{Check, Extent, Group, Mode, Verdict};
use crate::time::Duration;
use crate::value::glob::Glob;
use crate::value::{ArgType, Place, Truth, Value};

/// A policy that has loaded. Its lists are in the order written, with the root file's entries first.
#[derive(Debug)]
pub struct Policy {
    /// Of the files' text.
    pub hash: Fingerprint,
    /// The root file comes first.
    pub files: Vec<SourceFile>,
    /// Use [`tool`](Self::tool) to find the one that a call names.
    pub tools: Vec<Tool>,
    /// Those that outlive sessions. Each role has its own besides.
    pub budgets: Vec<LastingBudget>,
    /// The rules that prohibit.
    pub compositions: Vec<Composition>,
    /// The rules that require.
    pub sequences: Vec<Sequence>,
    /// The rules that hold a call against facts.
    pub conditions: Vec<Condition>,
    /// The calls about which a rule no longer asks.
    pub(crate) exceptions: Vec<Exception>,
    /// By the name that is called.
    pub(in crate::policy) pins: HashMap<Text, Definition>,
    /// With `audit`, findings are recorded and stop nothing. It is never `off`.
    pub mode: Mode,
    /// How the user's words are weighed.
    pub intent: IntentSettings,
    /// What `intent.model` names. The compiler does not load it.
    pub model: Option<SentenceModel>,
    /// For a call that would send out a secret.
    pub(crate) secrets_verdict: Verdict,
    /// How long a question, or an uncollected grant, lasts.
    pub approval_timeout: Duration,
    /// Who may answer, where nothing nearer says.
    pub approvers: Approvers,
    /// Some step has `does`, so the catalogue of programs bears on its verdicts.
    pub uses_deeds: bool,
    /// How deep delegation goes, and how long things are remembered.
    pub limits: LimitSettings,
    /// The examples that `remit policy test` runs.
    pub tests: Vec<Example>,
    pub(in crate::policy) roles: Vec<Arc<Role>>,
    pub(in crate::policy) known: HashMap<Text, Matcher>,
    pub(in crate::policy) kinds: Kinds,
    pub(in crate::policy) declarations: Declarations,
    /// Where `intent.model` is written.
    pub(in crate::policy) model_at: Option<Position>,
}

/// The settings under `intent`. Scores run from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct IntentSettings {
    /// Whether the intent check acts, only records, or does not run.
    pub mode: Mode,
    /// The score from which an action counts as asked for.
    pub allow_at: f32,
    /// Below this score a call is denied instead of held. It is never above `allow_at`.
    pub deny_below: f32,
    /// A plain yes makes the latest proposal count as the user's words.
    pub confirmations: bool,
    /// Who may answer the questions of the intent check.
    pub approvers: Approvers,
}

/// The settings under `limits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LimitSettings {
    /// How far below the root an agent may be.
    pub depth: u32,
    /// When the outcome of an unreported call becomes unknown.
    pub in_flight: Duration,
    /// When an unused session ends.
    pub idle: Duration,
    /// How long an idempotency key is remembered.
    pub keys: Duration,
}

/// The names that a policy declares, which its own parts and later requests may refer to.
#[derive(Debug)]
pub(crate) struct Declarations {
    pub catalog: Catalog,
    /// Each role's index.
    pub roles: HashMap<Text, usize>,
    pub meters: HashSet<Text>,
    pub sets: Sets,
    pub fact_kinds: Vec<FactKind>,
}

/// Finds a tool's index by the name that is called.
#[derive(Debug, Default)]
pub(crate) struct Catalog {
    pub exact: HashMap<Text, usize>,
    pub globs: Vec<(Glob, usize)>,
}

pub(crate) type Sets = HashMap<Text, Set>;

/// A matcher that has a name.
#[derive(Clone, Debug)]
pub(crate) struct Set {
    pub matcher: Arc<Matcher>,
    pub source: Arc<PatternSource>,
}

/// The types of the arguments that use each kind.
pub(crate) type Kinds = HashMap<Text, Vec<ArgType>>;

impl Policy {
    /// The tool that a call with this name belongs to. An exact name wins, then the first glob.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.get(self.declarations.catalog.find(name)?)
    }

    /// What the server of the tool with this name said of it, if the policy has pinned that.
    pub fn pin(&self, name: &str) -> Option<&Definition> {
        self.pins.get(name)
    }

    /// It is shared, so that an agent can keep its role without the whole policy.
    pub fn role(&self, name: &str) -> Option<&Arc<Role>> {
        self.roles.get(*self.declarations.roles.get(name)?)
    }

    /// In the order written.
    pub fn roles(&self) -> impl Iterator<Item = &Arc<Role>> {
        self.roles.iter()
    }

    /// The compositions, the sequences and the conditions, each in the order written.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> + Clone {
        let compositions = self.compositions.iter().map(|composition| &composition.rule);
        let sequences = self.sequences.iter().map(|sequence| &sequence.rule);
        compositions.chain(sequences).chain(self.conditions.iter().map(|condition| &condition.rule))
    }

    /// For a finding of `check` about a call of `tool`.
    pub(crate) fn approvers_for<'a>(
        &'a self,
        rule: Option<&'a Rule>,
        tool: Option<&'a Tool>,
        check: Check,
    ) -> FindingApprovers<'a> {
        let intent = (check == Check::Intent).then_some(&self.intent.approvers);
        let written =
            [rule.map(|rule| &rule.approvers), tool.map(|tool| &tool.approvers), intent, Some(&self.approvers)];
        let nearest_first = || written.into_iter().flatten();
        FindingApprovers {
            groups: nearest_first().find_map(|it| it.groups.as_deref()).unwrap_or(&[Group::Operators]),
            count: nearest_first().find_map(|it| it.count).unwrap_or(1),
            timeout: nearest_first().find_map(|it| it.timeout).unwrap_or(self.approval_timeout),
            extent: nearest_first().find_map(|it| it.extent).unwrap_or(Extent::Once),
        }
    }

    /// Whether the composition or sequence with this name judges this argument of a call that it stops.
    pub(crate) fn rule_looks_at(&self, rule: &str, tool: &Tool, argument: &str) -> bool {
        let patterns = self.compositions.iter().filter(|it| it.rule.name == rule).flat_map(|it| &it.pattern);
        let calls = self.sequences.iter().filter(|it| it.rule.name == rule).map(|it| &it.call);
        patterns.chain(calls).any(|step| step.looks_at(tool, argument))
    }

    /// The kinds of fact that its tools give. Elsewhere a kind is its index here.
    pub(crate) fn fact_kinds(&self) -> &[FactKind] {
        &self.declarations.fact_kinds
    }

    /// Every expression in it.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Program> {
        let costs = self.tools.iter().flat_map(|tool| &tool.cost_expressions);
        let limits = self.budgets.iter().filter_map(LastingBudget::expression);
        self.conditions.iter().map(|condition| &condition.require).chain(costs).chain(limits)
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

    /// Whether its own `known` has nothing for the kind, or patterns to which one more can be added.
    pub(crate) fn lists_known(&self, kind: &str) -> bool {
        self.known.get(kind).is_none_or(|matcher| matches!(matcher, Matcher::Patterns(..)))
    }

    /// Whether the policy's own `known` might hold the value.
    pub(crate) fn may_know(&self, kind: &str, value: &Value, recursive: bool, place: &Place) -> bool {
        let context = Context { place: *place, known: &NothingKnown };
        self.known.get(kind).is_some_and(|matcher| matcher.judge(value, recursive, &context) != Truth::No)
    }

    /// Whether it is `calls`, or some tool has a cost on it.
    pub fn has_meter(&self, meter: &str) -> bool {
        self.declarations.meters.contains(meter)
    }

    /// Whether the tool is declared in another file than the root.
    pub(crate) fn is_included(&self, tool: &Tool) -> bool {
        self.files.first().is_some_and(|root| root.name != tool.line.file)
    }

    /// The name of the file in which `intent.model` is written.
    pub fn model_file(&self) -> Option<&str> {
        Some(&self.files.get(self.model_at?.file as usize)?.name)
    }

    /// An error at `intent.model`, for whoever fails to load it.
    pub fn model_error(&self, cause: impl Display, advice: impl Display) -> PolicyError {
        let at = self.model_at.unwrap_or(Position::START);
        PolicyError::among(&self.files, at.problem(cause, advice))
    }
}

impl Catalog {
    /// An exact name wins, then the first glob.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| self.first_glob(name))
    }

    pub fn first_glob(&self, name: &str) -> Option<usize> {
        self.globs.iter().find(|(glob, _)| glob.matches(name)).map(|(_, index)| *index)
    }
}
