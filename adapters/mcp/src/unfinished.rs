//! Allowed calls that outlive their first response: the server wants more input, or has made a task of them.

use std::collections::VecDeque;

use remit_shared::Text;
use remit_shared::json::Json;

use crate::gate::Allowed;
use crate::message::{Call, FromClient};

/// Past this the oldest is forgotten, and the gate takes its outcome as unknown.
const MAX_UNFINISHED: usize = 1024;

#[derive(Default)]
pub struct Unfinished(VecDeque<(Sequel, Allowed)>);

/// How a call goes on.
#[derive(PartialEq)]
pub enum Sequel {
    /// The client sends it again, with this `requestState`.
    Retry(Option<Json>),
    Task(Text),
}

impl Sequel {
    pub fn of(result: &Json) -> Option<Self> {
        let task = match result.get("resultType").and_then(Json::scalar).map(Text::as_str) {
            Some("input_required") => {
                return Some(Self::Retry(result.get("requestState").filter(|state| **state != Json::Null).cloned()));
            }
            Some("task") => result.get("task").unwrap_or(result),
            _ => result.get("task")?,
        };
        task.get("taskId")?.scalar().cloned().map(Self::Task)
    }
}

impl Unfinished {
    pub fn keep(&mut self, sequel: Sequel, allowed: Allowed) {
        if self.0.len() == MAX_UNFINISHED {
            self.0.pop_front();
        }
        self.0.push_back((sequel, allowed));
    }

    /// The call that a request continues. Each `input_required` is good for one retry, with the same arguments.
    pub fn take_retried(&mut self, request: &FromClient, call: &Call) -> Option<Allowed> {
        let wanted = request.is_later_round().then(|| Sequel::Retry(request.param("requestState").cloned()))?;
        self.take(|sequel, allowed| *sequel == wanted && allowed.call == *call)
    }

    pub fn take_task(&mut self, task: &Text) -> Option<Allowed> {
        self.take(|sequel, _| matches!(sequel, Sequel::Task(id) if id == task))
    }

    fn take(&mut self, is_it: impl Fn(&Sequel, &Allowed) -> bool) -> Option<Allowed> {
        let position = self.0.iter().position(|(sequel, allowed)| is_it(sequel, allowed))?;
        self.0.remove(position).map(|(_, allowed)| allowed)
    }
}
