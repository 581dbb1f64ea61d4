//! The four live views, and which of them is shown.

use remit_shared::ids::AgentId;
use remit_shared::protocol::ListDecisions;

use super::approvals::ApprovalsView;
use super::decisions::DecisionsView;
use super::filter::{CallFilter, Filter};
use super::review::ReviewView;
use super::sessions::SessionsView;
use super::view::View;
use crate::keys::Tab;
use crate::messages::{Action, Changes};
use crate::model::Model;

#[derive(Default)]
pub struct Tabs {
    pub sessions: SessionsView,
    pub decisions: DecisionsView,
    approvals: ApprovalsView,
    pub review: ReviewView,
    shown: Tab,
}

impl Tabs {
    pub fn shown(&self) -> Tab {
        self.shown
    }

    pub fn show(&mut self, tab: Tab) {
        self.shown = tab;
        if tab == Tab::Review {
            self.review.refresh();
        }
        if tab == Tab::Approvals {
            self.approvals.enter();
        }
    }

    pub fn show_decisions_of(&mut self, agent: AgentId, model: &Model) {
        self.decisions.filter(ListDecisions { agent: Some(agent), ..Default::default() }, model);
        self.show(Tab::Decisions);
    }

    /// Shows the held calls that the console's key may approve.
    pub fn show_own_approvals(&mut self, model: &Model) {
        self.approvals.filter(CallFilter::for_me(), model);
        self.show(Tab::Approvals);
    }

    pub fn filter(&mut self, filter: Filter, model: &Model) {
        match filter {
            Filter::Sessions(filter) => self.sessions.filter(filter),
            Filter::Decisions(filter) => self.decisions.filter(filter, model),
            Filter::Calls(filter) => self.approvals.filter(filter, model),
        }
    }

    /// The operator has confirmed an action, which is on its way.
    pub fn acting(&mut self, action: &Action) {
        self.sessions.acting(action);
        self.approvals.acting(action);
    }

    pub fn view(&self) -> &dyn View {
        match self.shown {
            Tab::Sessions => &self.sessions,
            Tab::Decisions => &self.decisions,
            Tab::Approvals => &self.approvals,
            Tab::Review => &self.review,
        }
    }

    pub fn view_mut(&mut self) -> &mut dyn View {
        match self.shown {
            Tab::Sessions => &mut self.sessions,
            Tab::Decisions => &mut self.decisions,
            Tab::Approvals => &mut self.approvals,
            Tab::Review => &mut self.review,
        }
    }

    /// Shows every view the changes that the model is about to apply.
    pub fn observe(&mut self, changes @ Changes { watched, .. }: &Changes, model: &Model) {
        self.sessions.observe(watched, model);
        self.decisions.observe(watched);
        self.approvals.observe(changes);
    }

    /// The model has applied them, and has started again `from_snapshot` if they held one.
    pub fn catch_up(&mut self, model: &Model, from_snapshot: bool) {
        self.sessions.forget_dropped(model);
        self.approvals.catch_up(model);
        if from_snapshot {
            self.decisions.resume(model);
        }
    }
}
