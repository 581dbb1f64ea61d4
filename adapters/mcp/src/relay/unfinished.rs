//! Allowed calls that outlive their first response: the server wants more input, or has made a task of them.

use std::collections::VecDeque;

use remit_shared::Text;

use crate::gate::Allowed;
use crate::message::{Call, Continuation, FromClient};

/// Past this the oldest is forgotten. The gate takes an unfinished call's outcome as unknown.
const MAX_KEPT: usize = 1024;

#[derive(Default)]
pub struct Unfinished {
    calls: VecDeque<(Continuation, Allowed)>,
    /// Tasks whose calls were reported, and whether with a result. A client may ask about them again.
    reported: VecDeque<(Text, bool)>,
}

impl Unfinished {
    pub fn keep(&mut self, continuation: Continuation, allowed: Allowed) {
        push(&mut self.calls, (continuation, allowed));
    }

    /// The call that a request continues. Each `input_required` is good for one retry, with the same arguments.
    pub fn take_retried(&mut self, request: &FromClient, call: &Call) -> Option<Allowed> {
        let wanted = request.is_later_round().then(|| Continuation::Retry(request.param("requestState").cloned()))?;
        let earlier = self.take(|continuation, allowed| *continuation == wanted && allowed.call == *call)?;
        Some(Allowed { continues: Some(wanted), ..earlier })
    }

    /// The call to report now that its task has ended, with a result or else an error.
    pub fn end_task(&mut self, task: &Text, has_result: bool) -> Option<Allowed> {
        let allowed = self.take(|continuation, _| continuation.is_task(task))?;
        push(&mut self.reported, (task.clone(), has_result));
        Some(allowed)
    }

    /// Whether a call through this proxy made the task.
    pub fn knows(&self, task: &Text) -> bool {
        self.calls.iter().any(|(continuation, _)| continuation.is_task(task))
            || self.reported.iter().any(|(id, _)| id == task)
    }

    /// Whether the gate has been given what an ended task now brings.
    pub fn was_reported(&self, task: &Text, has_result: bool) -> bool {
        self.reported.iter().any(|(id, had_result)| id == task && (*had_result || !has_result))
    }

    fn take(&mut self, is_it: impl Fn(&Continuation, &Allowed) -> bool) -> Option<Allowed> {
        let position = self.calls.iter().position(|(continuation, allowed)| is_it(continuation, allowed))?;
        self.calls.remove(position).map(|(_, allowed)| allowed)
    }
}

/// Adds to a queue, and forgets its oldest item if it is full.
pub fn push<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == MAX_KEPT {
        queue.pop_front();
    }
    queue.push_back(item);
}
