//! A held call, or a group of like calls, in one line.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use remit_shared::Text;
use remit_shared::amount::Amount;
use remit_shared::time::Timestamp;

use crate::model::{HeldCall, Likeness, Model, Part, RowArgument};
use crate::widgets::{Phrase, count, dim, format_duration, plain, styled, theme};

const COUNT_WIDTH: usize = 7;
const URGENT_SECONDS: u64 = 30;
/// From this width on, a row has room both for its rule and for whose call it is.
const ROOMY_WIDTH: usize = 110;

pub struct Row {
    pub kind: Kind,
    /// Oldest first, and never none.
    pub calls: Vec<Arc<HeldCall>>,
    /// Kept, since a group can have thousands of calls.
    cells: OnceCell<Box<Cells>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A call with no other like it.
    Single,
    Folded,
    Unfolded,
    /// A call in an unfolded group.
    Member,
}

struct Cells {
    arguments: Phrase,
    owner: Phrase,
    expires: Timestamp,
}

impl Row {
    pub fn new(kind: Kind, calls: Vec<Arc<HeldCall>>) -> Self {
        Self { kind, calls, cells: OnceCell::new() }
    }

    /// Its call, unless it is a group.
    pub fn only(&self) -> Option<&Arc<HeldCall>> {
        self.calls.first().filter(|_| self.calls.len() == 1)
    }

    pub fn likeness(&self) -> Option<&Arc<Likeness>> {
        self.calls.first().map(|call| &call.likeness)
    }

    pub fn line(&self, model: &Model, width: usize) -> Phrase {
        let Some(first) = self.calls.first() else { return Phrase::default() };
        let group = |sign| dim(sign).styled(format!("{}×", self.calls.len()), theme::HELD.bold()).plain(" ");
        let lead = match self.kind {
            Kind::Single => Phrase::default(),
            Kind::Folded => group("▸ "),
            Kind::Unfolded => group("▾ "),
            Kind::Member => dim("│"),
        };
        let lead_width = lead.width().max(COUNT_WIDTH);
        let tool = styled(&first.tool, if self.kind == Kind::Member { theme::DIM } else { theme::STRONG });
        let Cells { arguments, owner, .. } = self.cells();
        let call = lead.fitted(lead_width).then(tool.clipped(width / 4)).plain(" ").then(arguments.clone());
        let column = |phrase: Phrase| phrase.fitted((width / 6).min(20)).plain(" ");
        let details = match self.kind {
            Kind::Member if width >= ROOMY_WIDTH => column(owner.clone()).then(column(Phrase::default())),
            Kind::Member => column(owner.clone()),
            _ if width >= ROOMY_WIDTH => column(owner.clone()).then(column(reason(first))),
            _ => column(reason(first)),
        };
        let countdown = self.countdown(model);
        let padding = " ".repeat("10:00".len().saturating_sub(countdown.width()));
        call.against(self.quorum().then(details).plain(padding).then(countdown), width)
    }

    /// The time until the first of its calls lapses.
    pub fn countdown(&self, model: &Model) -> Phrase {
        let left = self.cells().expires.since(model.now);
        styled(format_duration(left), if left.as_secs() < URGENT_SECONDS { theme::BAD.bold() } else { theme::HELD })
    }

    /// The yeses of the call that has fewest, where more than one is needed.
    fn quorum(&self) -> Phrase {
        let progress = self.calls.iter().map(|call| {
            let needed = call.needs.iter().map(|need| need.count as usize).sum::<usize>();
            (call.needs.iter().map(|need| need.given.len().min(need.count as usize)).sum::<usize>(), needed)
        });
        let least = progress.min().filter(|(_, needed)| *needed > 1);
        least.map(|(given, needed)| styled(format!("✓{given}/{needed} "), theme::ACCENT)).unwrap_or_default()
    }

    fn cells(&self) -> &Cells {
        self.cells.get_or_init(|| {
            let arguments = self.calls.first().into_iter().flat_map(|first| first.arguments.iter().enumerate());
            let arguments = arguments.map(|(place, argument)| self.argument(place, argument));
            let owners: HashSet<&str> =
                self.calls.iter().map(|it| it.subject.as_deref().unwrap_or(it.caller())).collect();
            let noun = if self.calls.iter().all(|call| call.subject.is_some()) { "user" } else { "caller" };
            let only = owners.iter().next().filter(|_| owners.len() == 1);
            Box::new(Cells {
                arguments: Phrase::join(arguments, " "),
                owner: only.map_or_else(|| dim(count(owners.len(), noun)), dim),
                expires: self.calls.iter().map(|call| call.expires).min().unwrap_or_default(),
            })
        })
    }

    /// One of the first call's arguments, with its value if all the calls have it, or else the range or number of values.
    fn argument(&self, place: usize, RowArgument { name, value, part }: &RowArgument) -> Phrase {
        let style = match part {
            Part::Cause => theme::HELD,
            Part::Target => theme::PLAIN,
            Part::Other => theme::DIM,
        };
        let values = self.calls.iter().map(|call| {
            let mut candidates = call.arguments.get(place).into_iter().chain(&call.arguments);
            candidates.find(|argument| argument.name == *name).map(|argument| &argument.value)
        });
        let values: HashSet<Option<&Text>> = values.collect();
        let numbers: Option<Vec<Amount>> = values.iter().map(|value| (*value)?.parse().ok()).collect();
        let range = numbers.as_ref().and_then(|numbers| numbers.iter().min().zip(numbers.iter().max()));
        let shown = match range {
            _ if values.len() == 1 => return dim(name).dim("=").styled(value, style),
            Some((least, most)) => format!("{least}–{most}"),
            None => count(values.len(), "value"),
        };
        dim(name).dim(":").styled(format!("‹{shown}›"), style)
    }
}

/// The rule, or else the check, of the first finding.
fn reason(call: &HeldCall) -> Phrase {
    let name = |place: usize| {
        let finding = &call.findings.get(place)?.finding;
        Some(finding.rule.as_deref().unwrap_or(finding.check.word()))
    };
    let has_others = (1..call.findings.len()).any(|place| name(place) != name(0));
    plain(name(0).unwrap_or_default()).then(has_others.then(|| dim(" +")))
}
