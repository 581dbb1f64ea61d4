//! Generated policies: plain data for the model, and YAML for the engine.

use fastrand::Rng;
use remit_shared::policy::{Across, Policy};
use remit_shared::protocol::Verdict;
use serde_json::{Value, json};

use crate::gate::policy;

/// The tools that take an `item`. There is also `reset`, which takes nothing.
pub const TOOLS: [&str; 5] = ["look", "send", "pay", "guess", "wipe"];
/// The policy knows the first. The last is prohibited.
pub const ITEMS: [&str; 4] = ["apple", "birch", "cedar", "venom"];
pub const ROLES: usize = 3;
pub const MAX_SUM: u64 = 8;
pub const ESTIMATE: u64 = 3;
pub const TIMEOUT_SECONDS: u64 = 5;
pub const IN_FLIGHT_SECONDS: u64 = 6;
pub const KEY_SECONDS: u64 = 20;

#[derive(Clone, Debug)]
pub struct Plan {
    pub roles: Vec<Role>,
    pub rules: Vec<Rule>,
    pub budgets: Vec<Budget>,
    /// The cost of `pay` is an expression that comes to its `sum`.
    pub computes_cost: bool,
    pub keys: Grouping,
    pub conditions: Vec<Condition>,
    /// How long what `look` found for an item is believed.
    pub facts_within: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub call: Step,
    pub require: Require,
    pub verdict: Verdict,
    pub audit: bool,
}

/// What a condition requires of the latest thing that `look` found for the call's item.
#[derive(Clone, Copy, Debug)]
pub enum Require {
    FoundOtherThan(&'static str),
    NotLookedAt,
    /// The item is the first, or else it found the item itself.
    FirstOrItself,
}

#[derive(Clone, Debug)]
pub struct Budget {
    pub limit: Limit,
    pub by: Grouping,
    /// For any item but the first the limit needs a fact, and is 1 if `look` found the second.
    pub is_computed: bool,
}

/// What calls must have in common to share a budget's pool, or an idempotency key.
#[derive(Clone, Copy, Debug)]
pub struct Grouping {
    pub subject: bool,
    pub item: bool,
}

#[derive(Clone, Debug)]
pub struct Role {
    pub bounds: Bounds,
    pub passes_down: Option<Vec<&'static str>>,
}

/// What a role or a request holds an agent to.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub tools: Vec<&'static str>,
    pub max_sum: Option<u64>,
    pub budget: Option<Limit>,
}

#[derive(Clone, Debug)]
pub struct Limit {
    pub meter: &'static str,
    pub limit: u64,
    pub per: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub shape: Shape,
    pub verdict: Verdict,
    pub audit: bool,
    pub same: bool,
    pub across: Across,
    pub within: Option<u64>,
    pub until: Option<&'static str>,
    /// What the `until` call must have found.
    pub until_finds: Option<&'static str>,
    /// The same for a sequence's `needs`.
    pub needs_finds: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Composition { pattern: Vec<Step>, ordered: bool },
    Sequence { call: Step, needs: Step, once: bool },
}

#[derive(Clone, Debug)]
pub struct Step {
    pub tools: Vec<&'static str>,
    pub item: Option<&'static str>,
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn one_in(rng: &mut Rng, odds: u32) -> bool {
    rng.u32(..odds) == 0
}

fn most_tools(rng: &mut Rng) -> Vec<&'static str> {
    TOOLS.into_iter().chain(["reset"]).filter(|_| !one_in(rng, 16)).collect()
}

pub fn seconds(count: Option<u64>) -> Option<String> {
    count.map(|count| format!("{count}s"))
}

/// Drops the keys whose value is null.
fn present(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    object
}

impl Plan {
    pub fn generate(rng: &mut Rng) -> Self {
        let mut role = || Role { bounds: Bounds::generate(rng), passes_down: rng.bool().then(|| most_tools(rng)) };
        let roles = (0..ROLES).map(|_| role()).collect();
        let (rules, budgets, conditions) = Default::default();
        let (keys, facts_within) = (Grouping::generate(rng), rng.bool().then(|| rng.u64(2..20)));
        let mut plan = Self { roles, rules, budgets, computes_cost: rng.bool(), keys, conditions, facts_within };
        (0..rng.usize(1..5)).for_each(|_| plan.add_rule(rng));
        plan
    }

    pub fn add_rule(&mut self, rng: &mut Rng) {
        match one_in(rng, 5) {
            true => self.budgets.push(Budget::generate(rng)),
            false if one_in(rng, 4) => self.conditions.push(Condition::generate(rng)),
            false => self.rules.push(Rule::generate(rng)),
        }
    }

    pub fn policy(&self) -> Policy {
        let names: Vec<String> = (0..ROLES).map(|index| format!("role{index}")).collect();
        let roles = names.iter().zip(&self.roles).map(|(name, Role { bounds, passes_down })| {
            let mut role = bounds.scope();
            role["root"] = json!(true);
            role["budget"] = bounds.budget();
            role["delegates"] = present(json!({"roles": names, "tools": passes_down}));
            (name.clone(), role)
        });
        let budgets = self.budgets.iter().enumerate().map(|(index, budget)| budget.json(index));
        let rules = self.rules.iter().enumerate().map(|(index, rule)| rule.json(index));
        let (compositions, sequences): (Vec<_>, Vec<_>) = rules.partition(|rule| rule.get("pattern").is_some());
        let [roles, budgets] = [Value::Object(roles.collect()), budgets.collect()];
        let [compositions, sequences] = [compositions, sequences].map(Value::Array);
        let conditions: Value = self.conditions.iter().enumerate().map(|(index, it)| it.json(index)).collect();
        let seen = present(json!({"key": "args.item", "fields": ["found"], "within": seconds(self.facts_within)}));
        let key = if self.keys.item { "[key, item]" } else { "key" };
        let cost = if self.computes_cost { "{compute: args.sum * 3 / 3}" } else { "sum" };
        let key_by = if self.keys.subject { "subject" } else { "all" };
        policy(&format!(
            "
known: {{payee: [apple]}}
tools:
  look:
    effect: read
    args: &item {{item: {{type: text, not_in: [venom]}}}}
    vouches: {{payee: [found]}}
    facts: {{seen: {seen}}}
  send: {{effect: send, asked_by: any, args: *item}}
  guess: {{effect: read, args: *item, cost: {{coins: {{estimate: {ESTIMATE}}}}}}}
  wipe: {{effect: delete, asked_by: any, args: *item, approval: always}}
  reset: {{effect: write, asked_by: any}}
  pay:
    effect: pay
    asked_by: any
    args: {{item: {{type: text, not_in: [venom], target: payee}}, sum: {{type: money, max: {MAX_SUM}}}, key: {{type: text}}}}
    idempotency_key: {key}
    idempotency_by: {key_by}
    cost: {{coins: {cost}}}
roles: {roles}
budgets: {budgets}
compositions: {compositions}
sequences: {sequences}
conditions: {conditions}
intent: {{mode: enforce}}
approvals: {{timeout: {TIMEOUT_SECONDS}s}}
limits: {{depth: 64, in_flight: {IN_FLIGHT_SECONDS}s, keys: {KEY_SECONDS}s}}"
        ))
    }
}

impl Budget {
    fn generate(rng: &mut Rng) -> Self {
        let (limit, by) = (Limit::generate(rng), Grouping::generate(rng));
        Self { limit, by, is_computed: by.item && rng.bool() }
    }

    fn json(&self, index: usize) -> Value {
        let Limit { meter, limit, per } = self.limit;
        let computed = format!("args.item == 'apple' || facts.seen[args.item].found != 'birch' ? {limit} : 1");
        let (name, limit) =
            (format!("budget{index}"), if self.is_computed { json!({"compute": computed}) } else { json!(limit) });
        present(json!({"name": name, "meter": meter, "limit": limit, "per": seconds(per), "by": self.by.json()}))
    }
}

impl Grouping {
    fn generate(rng: &mut Rng) -> Self {
        Self { subject: rng.bool(), item: rng.bool() }
    }

    fn json(self) -> Value {
        match (self.subject, self.item) {
            (false, false) => json!("all"),
            (false, true) => json!("args.item"),
            (true, false) => json!("subject"),
            (true, true) => json!(["args.item", "subject"]),
        }
    }
}

impl Bounds {
    pub fn generate(rng: &mut Rng) -> Self {
        let budget = one_in(rng, 3).then(|| Limit::generate(rng));
        Self { tools: most_tools(rng), max_sum: one_in(rng, 5).then(|| rng.u64(3..MAX_SUM)), budget }
    }

    pub fn scope(&self) -> Value {
        present(json!({"tools": self.tools, "args": self.max_sum.map(|max| json!({"pay": {"sum": {"max": max}}}))}))
    }

    pub fn budget(&self) -> Value {
        let Some(Limit { meter, limit, per }) = self.budget else { return json!({}) };
        json!({meter: present(json!({"limit": limit, "per": seconds(per)}))})
    }
}

impl Limit {
    fn generate(rng: &mut Rng) -> Self {
        let per = rng.bool().then(|| rng.u64(2..10));
        let limit = if per.is_some() { rng.u64(3..12) } else { rng.u64(10..30) };
        Self { meter: pick(rng, &["coins", "coins", "calls"]), limit, per }
    }
}

impl Rule {
    fn generate(rng: &mut Rng) -> Self {
        let shape = if one_in(rng, 3) {
            Shape::Sequence { call: Step::generate(rng), needs: Step::generate(rng), once: rng.bool() }
        } else {
            let pattern = (0..pick(rng, &[1, 2, 2, 2, 3, 3, 4])).map(|_| Step::generate(rng)).collect();
            Shape::Composition { pattern, ordered: !one_in(rng, 3) }
        };
        let across = pick(rng, Across::ALL);
        Self {
            shape,
            verdict: pick(rng, &[Verdict::Deny, Verdict::Ask]),
            audit: one_in(rng, 10),
            same: one_in(rng, 3),
            across,
            within: (across == Across::Subject || rng.bool()).then(|| rng.u64(2..20)),
            until: rng.bool().then(|| pick(rng, &["reset", "reset", "look", "send"])),
            until_finds: rng.bool().then(|| pick(rng, &ITEMS)),
            needs_finds: one_in(rng, 3).then(|| pick(rng, &ITEMS)),
        }
    }

    fn json(&self, index: usize) -> Value {
        let mut rule = match &self.shape {
            Shape::Composition { pattern, ordered } => {
                json!({"pattern": pattern.iter().map(Step::json).collect::<Value>(), "ordered": ordered})
            }
            Shape::Sequence { call, needs, once } => {
                json!({"call": call.json(), "needs": finding(needs.json(), self.needs_finds), "once": once})
            }
        };
        rule["name"] = json!(format!("rule{index}"));
        rule["verdict"] = json!(self.verdict);
        rule["mode"] = json!(self.audit.then_some("audit"));
        rule["same"] = json!(self.same.then_some(["item"]));
        rule["across"] = json!(self.across.word());
        rule["within"] = json!(seconds(self.within));
        rule["until"] = json!(self.until.map(|tool| finding(json!({"action": tool}), self.until_finds)));
        present(rule)
    }
}

impl Condition {
    fn generate(rng: &mut Rng) -> Self {
        let other_than = Require::FoundOtherThan(pick(rng, &ITEMS));
        Self {
            call: Step::generate(rng),
            require: pick(rng, &[other_than, Require::NotLookedAt, Require::FirstOrItself]),
            verdict: pick(rng, &[Verdict::Deny, Verdict::Ask]),
            audit: one_in(rng, 10),
        }
    }

    fn json(&self, index: usize) -> Value {
        let require = match self.require {
            Require::FoundOtherThan(item) => format!("facts.seen[args.item].found != '{item}'"),
            Require::NotLookedAt => "!(args.item in facts.seen)".into(),
            Require::FirstOrItself => "args.item == 'apple' || facts.seen[args.item].found == args.item".into(),
        };
        let (name, mode) = (format!("condition{index}"), self.audit.then_some("audit"));
        present(
            json!({"name": name, "call": self.call.json(), "require": require, "verdict": self.verdict, "mode": mode}),
        )
    }
}

fn finding(mut step: Value, found: Option<&str>) -> Value {
    step["result"] = json!(found.map(|item| json!({"found": [item]})));
    present(step)
}

impl Step {
    fn generate(rng: &mut Rng) -> Self {
        let tools = (0..rng.usize(1..3)).map(|_| pick(rng, &TOOLS[..4])).collect();
        Self { tools, item: one_in(rng, 6).then(|| pick(rng, &ITEMS[..2])) }
    }

    fn json(&self) -> Value {
        present(json!({"action": self.tools, "item": self.item.map(|item| [item])}))
    }
}
