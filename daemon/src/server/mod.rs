//! The WebSocket server: who may connect, and one task for each who does.

mod connection;
mod envelope;
mod methods;
mod publisher;
mod viewer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use remit_shared::digest::Digest;
use remit_shared::protocol::MAX_MESSAGE_BYTES;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::{StatusCode, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use self::publisher::Publisher;
use self::viewer::Viewer;
use crate::keys::{Keyring, hash_of};
use crate::runner::Handle;
use crate::store::Readers;

const MAX_CONNECTIONS: usize = 4096;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// The library zeroes its whole read buffer for every read, so a large one slows every message.
const READ_BUFFER_BYTES: usize = 4096;

/// What a WebSocket runs over.
type Stream = TcpStream;

pub struct Server {
    services: Arc<Services>,
}

/// What every connection uses.
struct Services {
    gate: Handle,
    keyring: Keyring,
    readers: Readers,
    viewer: Viewer,
    publisher: Publisher,
}

/// What a connection was opened with.
#[derive(Clone, Copy)]
enum Credential {
    Key(Digest),
    /// An agent's own token.
    Token,
}

impl Server {
    pub fn new(gate: Handle, keyring: Keyring, readers: Readers, policy: PathBuf) -> Self {
        let publisher = Publisher::new(policy, gate.clone());
        let viewer = Viewer::new(gate.clone(), readers.clone());
        Self { services: Arc::new(Services { gate, keyring, readers, viewer, publisher }) }
    }

    pub async fn run(self, listener: TcpListener) {
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let (services, place) = (self.services.clone(), places.clone().try_acquire_owned());
                    tokio::spawn(async move { greet(stream, services, place.is_ok()).await.map(|()| drop(place)) });
                }
                Err(error) => {
                    // Most likely the process is out of file descriptors, which only time will mend.
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

async fn greet(stream: TcpStream, services: Arc<Services>, has_place: bool) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let limit = Some(MAX_MESSAGE_BYTES);
    let config =
        WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).max_message_size(limit).max_frame_size(limit);
    let mut credential = None;
    let doorman = Doorman { services: &services, has_place, admitted: &mut credential };
    let handshake = tokio_tungstenite::accept_hdr_async_with_config(stream, doorman, Some(config));
    let socket = tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await.ok()?.ok()?;
    connection::serve(socket, credential?, services).await.ok()
}

struct Doorman<'a> {
    services: &'a Services,
    has_place: bool,
    admitted: &'a mut Option<Credential>,
}

impl Callback for Doorman<'_> {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let credential = self.examine(request).map_err(|(status, reason)| {
            let mut refusal = ErrorResponse::new(None);
            refusal.headers_mut().insert(header::CONTENT_LENGTH, reason.len().into());
            (*refusal.status_mut(), *refusal.body_mut()) = (status, Some(reason));
            refusal
        })?;
        *self.admitted = Some(credential);
        Ok(response)
    }
}

impl Doorman<'_> {
    fn examine(&self, request: &Request) -> Result<Credential, (StatusCode, String)> {
        if !self.has_place {
            return Err((StatusCode::SERVICE_UNAVAILABLE, format!("the daemon takes {MAX_CONNECTIONS} connections")));
        }
        if request.uri().path() != "/v1" {
            return Err((StatusCode::NOT_FOUND, "the protocol is at /v1".into()));
        }
        // Browsers always send it, and any web page may try to reach a local port.
        if request.headers().contains_key(header::ORIGIN) {
            return Err((StatusCode::FORBIDDEN, "connections with an Origin header are refused".into()));
        }
        let authorization =
            request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, secret)) = authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err((StatusCode::UNAUTHORIZED, "send the header `Authorization: Bearer KEY`".into()));
        };
        let hash = hash_of(secret.trim());
        if self.services.keyring.find(&hash).is_some() {
            return Ok(Credential::Key(hash));
        }
        match self.services.readers.with(|reader| reader.token(&hash)) {
            Ok(Some(_)) => Ok(Credential::Token),
            Ok(None) => Err((StatusCode::UNAUTHORIZED, "the daemon does not know this key".into())),
            Err(error) => Err((StatusCode::SERVICE_UNAVAILABLE, error.to_string())),
        }
    }
}
