//! The rows of the queue: which there are, and which is selected.

use std::collections::HashSet;
use std::sync::Arc;

use remit_shared::ids::ApprovalId;

use super::row::{Kind, Row};
use crate::keys::Motion;
use crate::model::{HeldCall, Likeness, Model};
use crate::views::filter::CallFilter;

#[derive(Default)]
pub struct List {
    filter: CallFilter,
    unfolded: HashSet<Arc<Likeness>>,
    rows: Vec<Row>,
    /// What is selected, and its place among the rows.
    selected: Option<(Selected, usize)>,
}

/// A call stays one call when others like it arrive, and a group stays a group down to its last call.
#[derive(Clone, PartialEq)]
pub enum Selected {
    Call(ApprovalId),
    Group(Arc<Likeness>),
}

impl List {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Every call that the filter leaves, group by group.
    pub fn calls(&self) -> impl Iterator<Item = &Arc<HeldCall>> {
        self.rows.iter().filter(|row| row.kind != Kind::Member).flat_map(|row| &row.calls)
    }

    pub fn filter(&self) -> &str {
        &self.filter.text
    }

    pub fn set_filter(&mut self, filter: CallFilter, model: &Model) {
        (self.filter, self.selected) = (filter, None);
        self.rebuild(model);
    }

    pub fn selected(&self) -> Option<&Selected> {
        self.selected.as_ref().map(|(selected, _)| selected)
    }

    pub fn place(&self) -> Option<usize> {
        self.selected.as_ref().map(|(_, place)| *place)
    }

    pub fn selection(&self) -> Option<&Row> {
        self.rows.get(self.place()?)
    }

    /// With nothing selected, any move leads to the top.
    pub fn step(&mut self, motion: Motion, page: usize) {
        self.select(self.place().map_or(0, |place| motion.apply(place, self.rows.len(), page)));
    }

    /// Selects the next row that shares no call with this one, or else the first such row, if there is one.
    pub fn move_on(&mut self) {
        let Some((place, row)) = self.place().zip(self.selection()) else { return };
        let is_apart = |other: &Row| match (row.kind, other.kind) {
            (Kind::Member, Kind::Member) => true,
            _ => other.likeness() != row.likeness(),
        };
        let mut others = (place + 1..self.rows.len()).chain(0..place);
        if let Some(next) = others.find(|other| self.rows.get(*other).is_some_and(is_apart)) {
            self.select(next);
        }
    }

    /// Folds or unfolds the selected group, or that of the selected call.
    pub fn fold(&mut self, folded: bool, model: &Model) {
        let Some(likeness) = self.selection().and_then(Row::likeness).cloned() else { return };
        if folded {
            self.unfolded.remove(&likeness);
            self.selected = Some((Selected::Group(likeness), 0));
        } else {
            self.unfolded.insert(likeness);
        }
        self.rebuild(model);
    }

    /// Follows the model. If what was selected is no longer listed, nothing is selected.
    pub fn rebuild(&mut self, model: &Model) {
        let selected = self.selected.take().map(|(selected, _)| selected);
        let (mut rows, mut unfolded) = (Vec::new(), HashSet::new());
        let is_selected = |call: &Arc<HeldCall>| matches!(&selected, Some(Selected::Call(id)) if *id == call.approval);
        for group in model.approvals.groups() {
            let calls: Vec<_> = group.iter().filter(|call| self.filter.selects(call, model)).cloned().collect();
            match calls.as_slice() {
                [] => {}
                [_] => rows.push(Row::new(Kind::Single, calls)),
                [first, ..] if self.unfolded.contains(&first.likeness) || calls.iter().any(is_selected) => {
                    unfolded.insert(first.likeness.clone());
                    rows.push(Row::new(Kind::Unfolded, calls.clone()));
                    rows.extend(calls.into_iter().map(|call| Row::new(Kind::Member, vec![call])));
                }
                _ => rows.push(Row::new(Kind::Folded, calls)),
            }
        }
        let place = rows.iter().position(|row| match (&selected, row.only()) {
            (Some(Selected::Group(likeness)), _) => row.likeness() == Some(likeness),
            (_, only) => only.is_some_and(is_selected),
        });
        (self.rows, self.unfolded, self.selected) = (rows, unfolded, selected.zip(place));
    }

    fn select(&mut self, place: usize) {
        let selected = self.rows.get(place).and_then(|row| match row.only() {
            Some(call) => Some(Selected::Call(call.approval.clone())),
            None => row.likeness().cloned().map(Selected::Group),
        });
        self.selected = selected.map(|selected| (selected, place));
    }
}
