//! The metrics that have a rule as their label. Its value is a check's word, or the name of a rule in the policy.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use remit_shared::Text;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Check, Verdict};
use remit_shared::record::Decided;
use remit_shared::review::{Cause, HeldCall, Resolution};

/// Further rules count under the word of their check.
const MAX_NAMED_RULES: usize = 100;
const BUCKETS_SECONDS: [f64; 10] = [2.0, 5.0, 15.0, 30.0, 60.0, 180.0, 600.0, 3600.0, 14_400.0, 86_400.0];
const STOPS: [Verdict; 2] = [Verdict::Ask, Verdict::Deny];

type Labels<const N: usize> = [(&'static str, String); N];

pub struct RuleMetrics {
    stops: Family<Labels<2>, Counter>,
    resolutions: Family<Labels<2>, Counter>,
    answer_seconds: Family<Labels<1>, Histogram>,
    /// The rules that have series of their own.
    named: Mutex<BTreeSet<Text>>,
}

impl RuleMetrics {
    pub fn new(registry: &mut Registry) -> Self {
        let metrics = Self {
            stops: Family::default(),
            resolutions: Family::default(),
            answer_seconds: Family::new_with_constructor(|| Histogram::new(BUCKETS_SECONDS)),
            named: Mutex::default(),
        };
        registry.register("rule_decisions", "Calls that a rule held or denied", metrics.stops.clone());
        registry.register(
            "rule_resolutions",
            "How the waits of a rule's held calls ended",
            metrics.resolutions.clone(),
        );
        registry.register("answer_seconds", "From a held call to its answer", metrics.answer_seconds.clone());
        Check::WORDS.iter().for_each(|check| metrics.create(check));
        metrics
    }

    /// Starts the series of a policy's rules at zero, since a rate misses the first event of one that did not. It
    /// drops those of the rules that are gone.
    pub fn follow(&self, policy: &Policy) {
        let names = policy.rules().map(|rule| &rule.name).chain(policy.budgets.iter().map(|budget| &budget.name));
        let wanted: BTreeSet<Text> = names.take(MAX_NAMED_RULES).cloned().collect();
        let mut named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        named.difference(&wanted).for_each(|gone| self.remove(gone));
        wanted.iter().map(Text::as_str).chain(Check::WORDS.iter().copied()).for_each(|rule| self.create(rule));
        *named = wanted;
    }

    pub fn decided(&self, decided: &Decided) {
        for rule in self.rules(&decided.causes()) {
            self.stops.get_or_create(&labels(&rule, "verdict", decided.verdict.word())).inc();
        }
    }

    pub fn resolved(&self, held: &HeldCall, resolution: Resolution, waited: Duration) {
        for rule in self.rules(&held.causes) {
            self.resolutions.get_or_create(&labels(&rule, "resolution", resolution.word())).inc();
            if matches!(resolution, Resolution::Approved | Resolution::Refused) {
                self.answer_seconds.get_or_create(&[label(&rule)]).observe(waited.as_secs_f64());
            }
        }
    }

    fn rules(&self, causes: &[Cause]) -> BTreeSet<Text> {
        let named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        let own = |cause: &Cause| cause.rule.clone().filter(|rule| named.contains(rule));
        causes.iter().map(|cause| own(cause).unwrap_or_else(|| cause.check.word().into())).collect()
    }

    fn create(&self, rule: &str) {
        STOPS.iter().for_each(|verdict| drop(self.stops.get_or_create(&labels(rule, "verdict", verdict.word()))));
        Resolution::WORDS
            .iter()
            .for_each(|word| drop(self.resolutions.get_or_create(&labels(rule, "resolution", word))));
        drop(self.answer_seconds.get_or_create(&[label(rule)]));
    }

    fn remove(&self, rule: &str) {
        STOPS.iter().for_each(|verdict| _ = self.stops.remove(&labels(rule, "verdict", verdict.word())));
        Resolution::WORDS.iter().for_each(|word| _ = self.resolutions.remove(&labels(rule, "resolution", word)));
        self.answer_seconds.remove(&[label(rule)]);
    }
}

fn labels(rule: &str, name: &'static str, value: &str) -> Labels<2> {
    [label(rule), (name, value.into())]
}

/// The encoder writes a value as it is, so nothing in it may end the value or the line.
fn label(rule: &str) -> (&'static str, String) {
    ("rule", rule.replace(|character: char| character.is_control() || "\"\\".contains(character), "_"))
}
