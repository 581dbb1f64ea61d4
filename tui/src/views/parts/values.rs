//! Several held calls, as every distinct value in them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use remit_shared::Text;
use remit_shared::amount::Amount;
use remit_shared::protocol::{Check, Verdict};

use crate::model::HeldCall;
use crate::widgets::{Page, Phrase, count, dim, findings, plain, styled, theme};

/// Nobody reads more in one go, and gathering more would hold up the keys.
const MAX_CALLS: usize = 1000;
const MAX_BYTES: usize = 16 << 10;
/// Values line up after names as long as this.
const MAX_ALIGNED_NAME: usize = 16;

#[derive(Default)]
pub struct Values {
    /// How many of the first calls it covers.
    calls: usize,
    /// In the order first seen.
    fields: Vec<(Field, Tally)>,
    places: HashMap<Field, usize>,
    bytes: usize,
    /// Each with its message, if the calls all have the same one.
    reasons: BTreeMap<(Check, Option<Text>), Option<Text>>,
    /// By meter.
    costs: BTreeMap<Text, Amount>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Field {
    Tool,
    Argument(Text),
    Folder,
    Links,
    Agents,
    Subject,
}

/// How many calls have each value.
type Tally = HashMap<String, usize>;

impl Values {
    /// Covers as many of the first calls as can be shown whole, which may be none.
    pub fn of(calls: &[Arc<HeldCall>]) -> Self {
        let mut values = Self::default();
        values.calls = calls.iter().take(MAX_CALLS).take_while(|call| values.add(call)).count();
        values
    }

    pub fn calls(&self) -> usize {
        self.calls
    }

    pub fn write(&self, page: &mut Page) {
        self.write_field(page, "Call", &Field::Tool);
        page.section("", |page| self.write_arguments(page));
        self.write_field(page, "In folder", &Field::Folder);
        self.write_field(page, "Links to", &Field::Links);
        page.section("Held by", |page| {
            for ((check, rule), message) in &self.reasons {
                let message = message.as_ref().map(|message| plain(": ").plain(message));
                let rule = rule.as_ref().map(|rule| dim(format!(" (rule {rule})")));
                page.hanging(findings::sign(Verdict::Ask), styled(check, theme::HELD.bold()).then(message).then(rule));
            }
        });
        if !self.costs.is_empty() {
            let costs = self.costs.iter().map(|(meter, sum)| styled(format!("{meter} {sum}"), theme::STRONG));
            page.field("Spends", Phrase::join(costs, ", ").dim(" in all"));
        }
        self.write_field(page, "Agents", &Field::Agents);
        self.write_field(page, "For", &Field::Subject);
    }

    /// Says whether there was room for the call.
    fn add(&mut self, call: &HeldCall) -> bool {
        if call.size > MAX_BYTES {
            return false;
        }
        let entries = entries(call);
        let new = entries.iter().map(|(field, value)| match (self.tally(field), field) {
            (Some(tally), _) if tally.contains_key(value) => 0,
            (None, Field::Argument(name)) => name.len() + value.len(),
            _ => value.len(),
        });
        self.bytes += new.sum::<usize>();
        if self.bytes > MAX_BYTES {
            return false;
        }
        for (field, value) in entries {
            let place = *self.places.entry(field.clone()).or_insert(self.fields.len());
            match self.fields.get_mut(place) {
                Some((_, tally)) => *tally.entry(value).or_default() += 1,
                None => self.fields.push((field, Tally::from([(value, 1)]))),
            }
        }
        for finding in call.findings.iter().map(|explained| &explained.finding) {
            let reason = self.reasons.entry((finding.check, finding.rule.clone()));
            reason.or_insert_with(|| Some(finding.message.clone())).take_if(|message| *message != finding.message);
        }
        // One budget on each meter is the tightest, so each cost is counted once.
        for gauge in call.budgets.iter().filter(|gauge| gauge.tightest) {
            let sum = self.costs.entry(gauge.meter.clone()).or_default();
            *sum = *sum + gauge.cost.unwrap_or_default();
        }
        true
    }

    fn tally(&self, field: &Field) -> Option<&Tally> {
        self.fields.get(*self.places.get(field)?).map(|(_, tally)| tally)
    }

    fn write_field(&self, page: &mut Page, label: &str, field: &Field) {
        page.section(label, |page| self.tally(field).into_iter().for_each(|tally| self.write_tally(page, tally)));
    }

    fn write_arguments(&self, page: &mut Page) {
        let named = self.fields.iter().filter_map(|(field, tally)| match field {
            Field::Argument(name) => Some((styled(name, theme::ACCENT), tally)),
            _ => None,
        });
        let mut named: Vec<_> = named.collect();
        // A long list of ids would push the odd value of another argument off the screen.
        named.sort_by_key(|(_, tally)| tally.len());
        let widths = named.iter().map(|(name, _)| name.width());
        let column = widths.filter(|width| *width <= MAX_ALIGNED_NAME).max().unwrap_or(0);
        for (name, tally) in named {
            let width = name.width().max(column) + 2;
            page.beside(name.dim(":").fitted(width), |page| self.write_tally(page, tally));
        }
    }

    /// What needs a second look comes first: the largest of numbers, and the rarest of other values.
    fn write_tally(&self, page: &mut Page, tally: &Tally) {
        let mut values: Vec<(&String, usize)> = tally.iter().map(|(value, calls)| (value, *calls)).collect();
        let absent = self.calls.saturating_sub(tally.values().sum());
        if let ([(only, _)], 0) = (values.as_slice(), absent) {
            return page.line(plain(only));
        }
        values.sort_by_cached_key(|(value, calls)| {
            let number = value.trim_matches('"').parse::<Amount>().ok();
            (number.map(Reverse), *calls, *value)
        });
        let times = |calls: usize| (calls > 1).then(|| styled(format!(" ×{calls}"), theme::ACCENT));
        let shown = values.iter().map(|(value, calls)| plain(value).then(times(*calls)));
        let absent = (absent > 0).then(|| styled("absent", theme::HELD).then(times(absent)));
        let lead = styled(format!("{}: ", count(values.len(), "value")), theme::HELD);
        page.list(lead, absent.into_iter().chain(shown));
    }
}

/// Arguments are written as JSON, so that none can pass for two.
fn entries(call: &HeldCall) -> Vec<(Field, String)> {
    let mut entries = vec![(Field::Tool, call.tool.to_string()), (Field::Agents, call.chain.join(" › "))];
    entries.extend(call.args.members().iter().map(|(name, value)| (Field::Argument(name.clone()), value.to_string())));
    entries.extend(call.cwd.iter().map(|cwd| (Field::Folder, cwd.to_string())));
    entries.extend(call.links.iter().map(|links| (Field::Links, links.to_string())));
    entries.extend(call.subject.iter().map(|subject| (Field::Subject, subject.to_string())));
    entries
}
