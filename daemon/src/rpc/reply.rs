//! Writes replies as JSON-RPC 2.0.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::rpc::{INTERNAL_ERROR, RpcError};
use serde::Serialize;
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use crate::gate::Ticket;
use crate::monitor::Monitor;
use crate::runner::shutting_down;

const MAX_ID_BYTES: usize = 256;

/// A request's id as it was written, if it had a usable one.
#[derive(Debug, Default)]
pub struct Id(Option<Text>);

impl Id {
    pub(super) fn of(raw: Option<&RawValue>) -> Self {
        let is_usable = |id: &&str| {
            // `RawValue` lets half of a surrogate pair through, and a strict client could not read the reply.
            id.len() <= MAX_ID_BYTES + 2 && matches!(Json::parse(id), Ok(Json::Number(_) | Json::Text(_)))
        };
        Self(raw.map(RawValue::get).filter(is_usable).map(Text::from))
    }

    pub(super) fn is_usable(&self) -> bool {
        self.0.is_some()
    }
}

/// The whole message. `result` is JSON text.
pub fn message(id: &Id, result: Result<String, RpcError>) -> String {
    let id = id.0.as_deref().unwrap_or("null");
    match result {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(error) => {
            format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, serde_json::to_string(&error).unwrap_or_default())
        }
    }
}

/// A result that is still to come. Dropping it tells the gate that nobody waits for it.
pub struct PendingResult(oneshot::Receiver<Result<String, RpcError>>);

impl PendingResult {
    /// The result as JSON text.
    pub fn json(self) -> impl Future<Output = Result<String, RpcError>> {
        self.0.map(|sent| sent.unwrap_or_else(|_| Err(shutting_down())))
    }
}

/// A ticket that measures a reply and turns it into JSON, and the end at which that arrives.
pub(super) fn channel<R: Serialize + 'static>(
    monitor: Arc<Monitor>,
    measure: fn(&R, &Monitor, Duration),
) -> (impl Ticket<R>, PendingResult) {
    let (sender, receiver) = oneshot::channel();
    (JsonTicket { sender, monitor, measure, issued: Instant::now() }, PendingResult(receiver))
}

struct JsonTicket<R> {
    sender: oneshot::Sender<Result<String, RpcError>>,
    monitor: Arc<Monitor>,
    measure: fn(&R, &Monitor, Duration),
    issued: Instant,
}

impl<R: Serialize + 'static> Ticket<R> for JsonTicket<R> {
    fn is_abandoned(&self) -> bool {
        self.sender.is_closed()
    }

    fn send(self, reply: Result<R, RpcError>) {
        if self.is_abandoned() {
            return;
        }
        let json = reply.and_then(|reply| {
            (self.measure)(&reply, &self.monitor, self.issued.elapsed());
            serde_json::to_string(&reply).map_err(|error| RpcError::new(INTERNAL_ERROR, error))
        });
        let _ = self.sender.send(json);
    }
}
