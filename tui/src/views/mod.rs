//! The screens. Each keeps its own selection, reads the model and says what else it needs; none knows the source.

mod agent;
mod approvals;
mod card;
mod decision;
mod decisions;
mod dialog;
mod filter;
pub mod footer;
pub mod header;
pub mod help;
mod question;
mod replay;
mod sessions;
mod stream;
mod tree;
mod welcome;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use remit_shared::ids::{AgentId, SessionId};

pub use self::approvals::ApprovalsView;
pub use self::decisions::DecisionsView;
pub use self::dialog::Dialog;
pub use self::question::{Choice, Question};
pub use self::replay::ReplayView;
pub use self::sessions::SessionsView;
use crate::keys::Command;
use crate::model::Model;
use crate::source::Request;

/// From this width on, a list and its detail stand side by side.
const WIDE: u16 = 110;

pub trait View {
    /// Whether a command means anything just now. Those that do not are neither hinted at nor run.
    fn offers(&self, command: Command, model: &Model) -> bool;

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
    ShowDecisionsOf(AgentId),
    Replay(Vec<SessionId>),
}

/// Remembers the last request of one kind, so that it is made once.
#[derive(Default)]
struct Asked(Option<Request>);

impl Asked {
    fn once(&mut self, request: Option<Request>) -> Option<Request> {
        let request = request.filter(|request| self.0.as_ref() != Some(request))?;
        Some(self.0.insert(request).clone())
    }

    /// The answer is out of date.
    fn forget(&mut self) {
        self.0 = None;
    }
}
