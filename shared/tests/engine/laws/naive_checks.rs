//! The model's checks, each a search of the whole history.

use remit_shared::policy::Across;
use remit_shared::protocol::{Check, Outcome, Verdict};

use super::model::{Model, Ran, When};
use super::plan::{
    Budget, ESTIMATE, Grouping, IN_FLIGHT_SECONDS, KEY_SECONDS, Limit, MAX_SUM, Require, Rule, Shape, Step,
};
use super::story::{Call, Report};

#[derive(Clone, PartialEq)]
pub struct Objection {
    pub check: Check,
    pub verdict: Verdict,
    /// What an approval for the session would lift.
    pub lift: Option<String>,
}

impl Model {
    pub fn objections(&self, call: Call, id_is_reused: bool) -> Vec<Objection> {
        let root = self.root(call.agent);
        let role = &self.plan.roles[self.agents[call.agent].start.role];
        let is_refused = |(session, refused): &(usize, Call)| {
            *session == root && call == Call { agent: call.agent, key: call.key, ..*refused }
        };
        let (key, is_strange_payee) = (self.key_verdict(call), call.tool == "pay" && !self.knows(root, call.item));
        let mut found = vec![
            (call.tool == "unlisted", Check::Tool, Verdict::Deny, None),
            (!role.bounds.tools.contains(&call.tool), Check::Role, Verdict::Deny, None),
            (call.item == "venom", Check::Arguments, Verdict::Deny, None),
            (call.sum > MAX_SUM, Check::Ceiling, Verdict::Deny, None),
            (!self.is_in_scope(call), Check::Scope, Verdict::Deny, None),
            (id_is_reused, Check::Idempotency, Verdict::Deny, None),
            (key != Verdict::Allow, Check::Idempotency, key, None),
            (!self.is_affordable(call), Check::Budget, Verdict::Deny, None),
            (is_strange_payee, Check::Intent, Verdict::Ask, Some(call.item.to_owned())),
            (self.refused.iter().any(is_refused), Check::Approval, Verdict::Deny, None),
            (call.tool == "wipe", Check::Approval, Verdict::Ask, None),
        ];
        for (index, rule) in self.plan.rules.iter().enumerate().filter(|(_, rule)| !rule.audit) {
            let (check, is_broken) = match &rule.shape {
                Shape::Composition { pattern, ordered } => {
                    (Check::Composition, self.completes(rule, pattern, *ordered, call))
                }
                Shape::Sequence { call: governed, needs, once } => {
                    (Check::Sequence, governed.selects(call) && !self.is_met(rule, governed, needs, *once, call))
                }
            };
            let lift = (rule.verdict == Verdict::Ask).then(|| format!("{check} {index} {}", call.tool));
            found.push((is_broken, check, rule.verdict, lift));
        }
        for (index, condition) in self.plan.conditions.iter().enumerate().filter(|(_, condition)| !condition.audit) {
            let (fact, is_looked_at) = (self.fact(root, call.item), self.last_found(root, call.item).is_some());
            let holds = match condition.require {
                Require::FoundOtherThan(item) => fact.is_some_and(|(found, _)| found != item),
                Require::NotLookedAt => !is_looked_at,
                Require::FirstOrItself => call.item == "apple" || fact.is_some_and(|(found, _)| found == call.item),
            };
            let Call { tool, item, .. } = call;
            let lift = format!("condition {index} {:?} {tool} {item} {fact:?} {is_looked_at}", condition.require);
            let lift = (condition.verdict == Verdict::Ask).then_some(lift);
            found.push((condition.call.selects(call) && !holds, Check::Condition, condition.verdict, lift));
        }
        found.retain(|(holds, .., lift)| {
            *holds && !lift.clone().is_some_and(|lift| self.lifted.contains(&(root, lift)))
        });
        found.into_iter().map(|(_, check, verdict, lift)| Objection { check, verdict, lift }).collect()
    }

    fn is_in_scope(&self, call: Call) -> bool {
        self.lineage(call.agent).all(|agent| {
            let start = &self.agents[agent].start;
            let role = &self.plan.roles[start.role];
            (agent == call.agent || role.passes_down.as_ref().unwrap_or(&role.bounds.tools).contains(&call.tool))
                && start.bounds.tools.contains(&call.tool)
                && [start.bounds.max_sum, role.bounds.max_sum].into_iter().flatten().all(|max| call.sum <= max)
        })
    }

    fn are_grouped(&self, by: Grouping, one: Call, other: Call) -> bool {
        (!by.subject || self.subject(one.agent) == self.subject(other.agent)) && (!by.item || one.item == other.item)
    }

    fn key_verdict(&self, call: Call) -> Verdict {
        let uses = self.history.iter().filter(|ran| {
            (call.tool, ran.call.tool, ran.call.key) == ("pay", "pay", call.key)
                && self.are_grouped(self.plan.keys, ran.call, call)
                && self.now.is_within(Some(KEY_SECONDS), ran.allowed)
        });
        let verdicts = uses.map(|ran| {
            let is_running = self.is_live(ran.call.agent) && self.now.is_within(Some(IN_FLIGHT_SECONDS), ran.allowed);
            match ran.outcome().or((!is_running).then_some(Outcome::Unknown)) {
                Some(Outcome::Failed) => Verdict::Allow,
                Some(Outcome::Unknown) if (ran.call.item, ran.call.sum) == (call.item, call.sum) => Verdict::Ask,
                _ => Verdict::Deny,
            }
        });
        verdicts.max().unwrap_or(Verdict::Allow)
    }

    fn is_affordable(&self, call: Call) -> bool {
        let fits = |limit: &Limit, shares: &dyn Fn(Call) -> bool| {
            let sharing = self.history.iter().filter(|ran| shares(ran.call));
            let spent: u64 = sharing.map(|ran| self.spent_by(ran, limit)).sum();
            call.cost(limit.meter).is_none_or(|cost| cost == 0 || spent + cost <= limit.limit)
        };
        let fits_every_agent = self.lineage(call.agent).all(|owner| {
            let start = &self.agents[owner].start;
            let mut limits = start.bounds.budget.iter().chain(&self.plan.roles[start.role].bounds.budget);
            limits.all(|limit| fits(limit, &|spender| self.lineage(spender.agent).any(|above| above == owner)))
        });
        fits_every_agent
            && self.plan.budgets.iter().all(|Budget { limit, by, is_computed }| {
                let most = match self.fact(self.root(call.agent), call.item) {
                    _ if !is_computed || call.item == "apple" => limit.limit,
                    None => 0,
                    Some(("birch", _)) => 1,
                    Some(_) => limit.limit,
                };
                by.item && call.tool == "reset"
                    || fits(&Limit { limit: most, ..*limit }, &|spender| self.are_grouped(*by, spender, call))
            })
    }

    fn spent_by(&self, ran: &Ran, limit: &Limit) -> u64 {
        let charged = ran.call.cost(limit.meter).unwrap_or(0);
        let (settled, actual) = match ran.reported.filter(|_| limit.meter == "coins") {
            Some((when, report)) if report.outcome == Outcome::Failed => (when, 0),
            Some((when, report)) if ran.call.tool == "guess" => (when, report.coins.unwrap_or(charged)),
            _ => (ran.allowed, charged),
        };
        let parts = [(ran.allowed, actual.min(charged)), (settled, actual.saturating_sub(charged))];
        parts.into_iter().filter(|(when, _)| self.now.is_within(limit.per, *when)).map(|(_, part)| part).sum()
    }

    fn knows(&self, root: usize, item: &'static str) -> bool {
        let vouches = |ran: &Ran| {
            (ran.call.tool, self.root(ran.call.agent)) == ("look", root)
                && ran.reported.is_some_and(|(_, report)| (report.outcome, report.found) == (Outcome::Ok, item))
                && ran.call.item != item
        };
        item == "apple" || self.said.contains(&(root, item)) || self.history.iter().any(vouches)
    }

    /// As `last_found`, unless that is too old.
    fn fact(&self, root: usize, item: &str) -> Option<(&'static str, usize)> {
        let (found, first, when) = self.last_found(root, item)?;
        self.now.is_within(self.plan.facts_within, when).then_some((found, first))
    }

    /// What `look` last found for an item, the id of the call since which it has found nothing else, and when.
    fn last_found(&self, root: usize, item: &str) -> Option<(&'static str, usize, When)> {
        let is_look = |ran: &&Ran| (ran.call.tool, ran.call.item, self.root(ran.call.agent)) == ("look", item, root);
        let looks = self.history.iter().filter(is_look).filter(|ran| ran.outcome() == Some(Outcome::Ok));
        let mut looks: Vec<_> = looks.filter_map(|ran| Some((ran.reported?, ran.id))).collect();
        looks.sort_by_key(|((when, _), _)| when.tick);
        let ((when, latest), _) = *looks.last()?;
        let (_, first) = looks.iter().rev().take_while(|((_, report), _)| report.found == latest.found).last()?;
        Some((latest.found, *first, when))
    }

    /// The allowed calls that the rule compares with this one, oldest first.
    fn related(&self, rule: &Rule, call: Call) -> Vec<&Ran> {
        let is_near = |other: usize| match rule.across {
            Across::Agent => other == call.agent,
            Across::Session => self.root(other) == self.root(call.agent),
            Across::Subject => self.subject(other) == self.subject(call.agent),
        };
        let agrees = |other: Call| !rule.same || other.tool == "reset" || other.item == call.item;
        self.history.iter().filter(|ran| is_near(ran.call.agent) && agrees(ran.call)).collect()
    }

    fn completes(&self, rule: &Rule, pattern: &[Step], ordered: bool, call: Call) -> bool {
        let related = self.related(rule, call);
        let ends = |ran: &&Ran| {
            Some(ran.call.tool) == rule.until
                && ran.reported.is_some_and(|(_, report)| report.has_succeeded(rule.until_finds))
        };
        let remembered = related[related.iter().rposition(ends).unwrap_or(0)..].iter();
        let counts =
            |ran: &&&Ran| ran.outcome() != Some(Outcome::Failed) && self.now.is_within(rule.within, ran.allowed);
        let earlier: Vec<Call> = remembered.filter(counts).map(|ran| ran.call).collect();
        let first_closing = if ordered { pattern.len() - 1 } else { 0 };
        (first_closing..pattern.len()).filter(|closing| pattern[*closing].selects(call)).any(|closing| {
            let others = [&pattern[..closing], &pattern[closing + 1..]].concat();
            fill(&others, &earlier, ordered)
        })
    }

    fn is_met(&self, rule: &Rule, governed: &Step, needs: &Step, once: bool, call: Call) -> bool {
        let related = self.related(rule, call);
        let unused_at = |when: When, used: &[usize], awaited_results_end: bool| -> Vec<usize> {
            let ends = |ran: &&Ran| {
                let report = ran.reported.filter(|(then, _)| then.tick < when.tick).map(|(_, report)| report);
                let may_find =
                    |item| report.map_or(awaited_results_end, |it| it.found == item || it.outcome == Outcome::Unknown);
                Some(ran.call.tool) == rule.until && rule.until_finds.is_none_or(may_find)
            };
            let before = &related[..related.partition_point(|ran| ran.allowed.tick < when.tick)];
            let remembered = &before[before.iter().rposition(ends).unwrap_or(0)..];
            let meets = |ran: &&&Ran| {
                ran.reported
                    .is_some_and(|(then, report)| then.tick < when.tick && report.has_succeeded(rule.needs_finds))
                    && needs.selects(ran.call)
                    && when.is_within(rule.within, ran.allowed)
            };
            remembered.iter().filter(meets).map(|ran| ran.id).filter(|id| !used.contains(id)).collect()
        };
        let uses_newest = rule.until.is_some() && (rule.same || rule.until_finds.is_some());
        let mut used = Vec::new();
        for ran in related.iter().filter(|ran| once && governed.selects(ran.call)) {
            let unused = unused_at(ran.allowed, &used, false);
            used.extend(if uses_newest { unused.last() } else { unused.first() });
        }
        !unused_at(self.now, &used, true).is_empty()
    }
}

/// Whether each step can be given a call of its own.
fn fill(steps: &[Step], calls: &[Call], ordered: bool) -> bool {
    let Some((step, rest)) = steps.split_first() else { return true };
    (0..calls.len()).filter(|taken| step.selects(calls[*taken])).any(|taken| {
        let before = if ordered { &[] } else { &calls[..taken] };
        fill(rest, &[before, &calls[taken + 1..]].concat(), ordered)
    })
}

impl Step {
    fn selects(&self, call: Call) -> bool {
        self.tools.contains(&call.tool) && self.item.is_none_or(|item| item == call.item)
    }
}

impl Report {
    fn has_succeeded(self, finding: Option<&str>) -> bool {
        self.outcome == Outcome::Ok && finding.is_none_or(|item| item == self.found)
    }
}

impl Call {
    pub fn cost(self, meter: &str) -> Option<u64> {
        match (meter, self.tool) {
            ("calls", _) => Some(1),
            (_, "pay") => Some(self.sum),
            (_, "guess") => Some(ESTIMATE),
            _ => None,
        }
    }
}
