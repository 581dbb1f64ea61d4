//! Held calls that one confirmation answers.

use std::sync::Arc;

use remit_shared::Text;
use remit_shared::protocol::{Answer, Resolve};

use crate::messages::Action;
use crate::model::{HeldCall, Model};
use crate::views::parts::card;
use crate::views::parts::values::Values;
use crate::widgets::{Page, count, dim, styled, theme};

/// It keeps the very calls that it shows. One may drop out, and none can join.
pub struct Batch {
    calls: Vec<Arc<HeldCall>>,
    /// How many it began with.
    shown: usize,
    /// How many more were selected, whose values did not fit.
    left_for_later: usize,
    values: Values,
}

impl Batch {
    /// Takes only the first calls, if the values of all are too many to show.
    pub fn to_approve(mut calls: Vec<Arc<HeldCall>>) -> Self {
        let values = Values::of(&calls);
        let left_for_later = calls.split_off(values.calls()).len();
        Self { shown: calls.len(), calls, left_for_later, values }
    }

    pub fn to_deny(calls: Vec<Arc<HeldCall>>) -> Self {
        Self { shown: calls.len(), values: Values::of(&calls), calls, left_for_later: 0 }
    }

    pub fn len(&self) -> usize {
        self.calls.len()
    }

    /// One more yes will not let them all run.
    pub fn needs_others(&self) -> bool {
        self.calls.iter().flat_map(|call| &call.needs).any(|need| need.given.len() + 1 < need.count as usize)
    }

    /// Drops the calls that no longer wait, or have changed.
    pub fn review(&mut self, model: &Model) {
        self.calls.retain(|shown| model.approvals.get(&shown.approval).is_some_and(|now| now.asks_the_same(shown)));
    }

    /// `Approve 48 calls`.
    pub fn label(&self, verb: &str) -> String {
        match self.shown - self.calls.len() {
            0 => format!("{verb} {}", count(self.shown, "call")),
            gone => format!("{verb} {}, not the {gone} gone or changed", count(self.calls.len(), "call")),
        }
    }

    pub fn action(&self, verdict: Answer, note: Option<Text>) -> Action {
        let resolve = |call: &Arc<HeldCall>| {
            Action::Resolve(Resolve { approval: call.approval.clone(), verdict, note: note.clone(), extent: None })
        };
        Action::several(self.calls.iter().map(resolve).collect())
    }

    pub fn write(&self, page: &mut Page, model: &Model) {
        if self.left_for_later > 0 {
            let rest = count(self.left_for_later, "more call");
            page.line(styled(format!("These are the oldest {}. That leaves {rest} waiting.", self.shown), theme::HELD));
        }
        if self.values.calls() < self.shown {
            page.line(dim(format!("Below are the values of the oldest {} only.", self.values.calls())));
        }
        page.gap();
        self.values.write(page);
        card::write_needs_of_all(page, &self.calls, model);
    }
}
