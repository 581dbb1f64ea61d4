//! The server. Its door greets connections on a thread of its own, and those that it admits move to the gate's thread.

mod connection;
mod door;
mod envelope;
mod farewell;
mod greetings;
mod health;
mod methods;
mod publisher;
mod routes;
mod tls;
mod viewer;

pub use door::listen;
pub use tls::Certificate;

use std::io;
use std::net::TcpListener;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use remit_shared::digest::Digest;
use remit_shared::protocol::MAX_MESSAGE_BYTES;
use tokio::net::TcpStream;
use tokio::runtime;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_rustls::server::TlsStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use self::publisher::Publisher;
use self::viewer::Viewer;
use crate::keys::Keyring;
use crate::runner::Handle;
use crate::store::Readers;

const MAX_CONNECTIONS: u32 = 4096;
/// The library zeroes its whole read buffer for every read, so a large one slows every message.
const READ_BUFFER_BYTES: usize = 4096;
/// How long a shutdown waits for clients to take their last replies.
const FAREWELL: Duration = Duration::from_secs(2);

/// What a WebSocket runs over.
type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;

pub struct Server {
    services: Arc<Services>,
    door: JoinHandle<()>,
}

/// What every connection uses.
struct Services {
    gate: Handle,
    /// Of the gate's thread.
    runtime: runtime::Handle,
    keyring: Keyring,
    readers: Readers,
    viewer: Viewer,
    publisher: Publisher,
    /// Each admitted connection holds one.
    places: Arc<Semaphore>,
    /// Cancelled once the gate has given its last reply.
    closing: CancellationToken,
}

/// What a connection was opened with.
#[derive(Clone, Copy)]
enum Credential {
    Key(Digest),
    /// An agent's own token.
    Token,
}

/// Leave to use the protocol.
struct Pass {
    credential: Credential,
    place: OwnedSemaphorePermit,
}

impl Server {
    /// To be called on the gate's thread.
    pub fn start(
        listener: TcpListener,
        certificate: Option<Certificate>,
        gate: Handle,
        keyring: Keyring,
        readers: Readers,
        policy: PathBuf,
    ) -> io::Result<Self> {
        let services = Arc::new(Services {
            publisher: Publisher::new(policy, gate.clone()),
            viewer: Viewer::new(gate.clone(), readers.clone()),
            runtime: runtime::Handle::current(),
            places: Arc::new(Semaphore::new(MAX_CONNECTIONS as usize)),
            closing: CancellationToken::new(),
            gate,
            keyring,
            readers,
        });
        Ok(Self { door: door::open(listener, certificate, services.clone())?, services })
    }

    /// Stops listening, and has each connection send the replies that it has and close.
    pub async fn close(self) {
        self.services.closing.cancel();
        let _ = tokio::time::timeout(FAREWELL, self.services.places.acquire_many(MAX_CONNECTIONS)).await;
        let _ = self.door.join();
    }
}

/// Runs on the gate's thread. `unread` is what the client sent behind its handshake.
async fn welcome(mut stream: Stream, unread: Vec<u8>, pass: Pass, services: Arc<Services>) -> io::Result<()> {
    // A socket wakes the thread that registered it, and going by way of the door's would slow every request.
    let socket = match &mut stream {
        Either::Left(plain) => plain,
        Either::Right(tls) => tls.get_mut().0,
    };
    *socket = TcpStream::from_std(socket.as_fd().try_clone_to_owned()?.into())?;

    let limit = Some(MAX_MESSAGE_BYTES);
    let config =
        WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).max_message_size(limit).max_frame_size(limit);
    let socket = WebSocketStream::from_partially_read(stream, unread, Role::Server, Some(config)).await;
    let served = connection::serve(socket, pass.credential, services).await;
    drop(pass.place);
    served.map_err(io::Error::other)
}
