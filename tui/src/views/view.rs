//! What each of the live views does.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use remit_shared::Text;
use remit_shared::ids::{AgentId, SessionId};

use super::dialog::Question;
use crate::keys::Command;
use crate::messages::Request;
use crate::model::Model;

pub trait View {
    /// Whether a command means anything just now. Those that do not are neither hinted at nor run.
    fn offers(&self, command: Command, model: &Model) -> bool;

    /// Why an action is not offered, where there is more to say than that nothing is selected.
    fn why_not(&self, _: Command, _: &Model) -> Option<&'static str> {
        None
    }

    fn run(&mut self, command: Command, model: &Model) -> Option<Effect>;

    /// A better hint for a command than the key table's, in the present state.
    fn hint(&self, command: Command, model: &Model) -> Option<&'static str>;

    /// What it needs beyond the model, and has not yet asked for.
    fn requests(&mut self, model: &Model) -> Vec<Request>;

    fn draw(&mut self, model: &Model, area: Rect, buffer: &mut Buffer);
}

/// What a command asks of the rest of the console.
pub enum Effect {
    Ask(Question),
    /// Its reply leads to a question.
    Request(Request),
    ShowDecisionsOf(AgentId),
    Replay(Vec<SessionId>),
    /// Opens the policy at the rule that stopped this call of the agent.
    Mend(AgentId, Text),
}

/// Remembers the last request of one kind, so that it is made once.
#[derive(Default)]
pub struct LastRequest(Option<Request>);

impl LastRequest {
    pub fn get(&self) -> Option<&Request> {
        self.0.as_ref()
    }

    pub fn once(&mut self, request: Option<Request>) -> Option<Request> {
        let request = request.filter(|request| self.0.as_ref() != Some(request))?;
        Some(self.0.insert(request).clone())
    }

    /// The answer is out of date.
    pub fn forget(&mut self) {
        self.0 = None;
    }
}
