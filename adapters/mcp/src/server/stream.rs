//! A stream of server-sent events, and the place from which it can be resumed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use sse_stream::SseByteStream;

use super::channel::{MAX_REPLY_BYTES, ServerError};
use super::http::explained;
use crate::message;

const EVENT_STREAM: &str = "text/event-stream";
const USUAL_PAUSE: Duration = Duration::from_secs(1);
const PAUSES: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(60));

/// How far a stream has come, over all the responses that have carried it.
#[derive(Clone, Default, PartialEq)]
pub struct Position {
    pub last_event: Option<HeaderValue>,
    /// What the server asked for, before the next request.
    pause: Option<Duration>,
}

impl Position {
    pub fn pause(&self) -> Duration {
        self.pause.unwrap_or(USUAL_PAUSE).clamp(PAUSES.0, PAUSES.1)
    }

    /// The headers of the request that goes on from here.
    pub fn headers(&self, mut session: HeaderMap) -> HeaderMap {
        session.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        self.last_event.iter().for_each(|id| _ = session.insert("last-event-id", id.clone()));
        session
    }

    /// Gives each message to `take`, until that returns one. The error says why the stream ended first.
    pub async fn follow<F: Future<Output = Option<String>>>(
        &mut self,
        response: Response,
        take: impl Fn(String) -> F,
    ) -> Result<String, String> {
        let unparsed = AtomicUsize::new(0);
        let chunks = response.bytes_stream().map(|chunk| {
            let chunk = chunk.map_err(|cause| std::io::Error::other(explained(cause)))?;
            let is_within = unparsed.fetch_add(chunk.len(), Ordering::Relaxed) <= MAX_REPLY_BYTES;
            is_within.then_some(chunk).ok_or_else(|| std::io::Error::other(ServerError::MessageTooLong))
        });
        let mut stream = std::pin::pin!(SseByteStream::new(chunks));
        while let Some(event) = stream.next().await {
            if unparsed.swap(0, Ordering::Relaxed) > MAX_REPLY_BYTES && event.is_err() {
                // It would only be sent again.
                self.last_event = None;
            }
            let event = event.map_err(|cause| cause.to_string())?;
            self.pause = event.retry.map(Duration::from_millis).or(self.pause);
            if let Some(id) = event.id {
                self.last_event = id.parse().ok().filter(|_| !id.is_empty());
            }
            let line = message::one_line(&event.data.unwrap_or_default());
            if !line.is_empty()
                && let Some(wanted) = take(line).await
            {
                return Ok(wanted);
            }
        }
        Err("the server's stream ended early".into())
    }
}

pub fn is_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    response.status().is_success() && kind.is_some_and(|kind| kind.as_bytes().starts_with(EVENT_STREAM.as_bytes()))
}
