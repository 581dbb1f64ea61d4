//! Refusals of calls that the client made as tasks. Such a client takes nothing but a task for an answer.

use std::collections::VecDeque;

use jiff::Timestamp;
use remit_shared::Text;
use remit_shared::json::Json;

use super::unfinished::push;
use crate::message::{self, CANCEL_TASK, FromClient, GET_TASK, INVALID_PARAMS, Id, TASK_RESULT};

#[derive(Default)]
pub struct RefusedTasks(VecDeque<Task>);

struct Task {
    id: Text,
    reason: String,
    created: Timestamp,
}

impl RefusedTasks {
    /// The response to the call: a task that is already over.
    pub fn add(&mut self, request: &Id, reason: String) -> String {
        let id = format!("remit-{:016x}", rand::random::<u64>()).into();
        let task = Task { id, reason, created: Timestamp::now() };
        let response = message::response(request, &format!(r#"{{"task":{}}}"#, task.status()));
        push(&mut self.0, task);
        response
    }

    /// The response to a request about one of these tasks, which the server does not know.
    pub fn answer(&self, id: &Id, request: &FromClient) -> Option<String> {
        let asked = request.task_id()?;
        let task = self.0.iter().find(|task| task.id == *asked)?;
        match request.method() {
            GET_TASK => Some(message::response(id, &task.status())),
            TASK_RESULT => {
                let meta = format!(r#","_meta":{{"io.modelcontextprotocol/related-task":{{"taskId":"{asked}"}}}}"#);
                Some(message::response(id, &message::tool_error(&task.reason, &meta)))
            }
            CANCEL_TASK => Some(message::error(Some(id), INVALID_PARAMS, "The task has already ended.")),
            _ => None,
        }
    }
}

impl Task {
    /// Not `failed`: the TypeScript SDK does not fetch such a task's result, so the model would never read the reason.
    fn status(&self) -> String {
        let Self { id, reason, created } = self;
        let (reason, times) =
            (Json::from(reason.as_str()), format!(r#""createdAt":"{created}","lastUpdatedAt":"{created}""#));
        format!(r#"{{"taskId":"{id}","status":"completed","statusMessage":{reason},{times},"ttl":null}}"#)
    }
}
