//! The server. Its door greets connections on a thread of its own, and those that it admits move to the gate's thread.

mod answers;
mod connection;
mod door;
mod envelope;
mod farewell;
mod greetings;
mod health;
mod intake;
mod methods;
mod publisher;
mod routes;
mod shares;
mod socket;
mod tls;
mod viewer;

pub use door::{Listeners, listen};
pub use socket::listen_at;
pub use tls::Certificate;

use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use remit_shared::digest::Digest;
use tokio::net::{TcpStream, UnixStream};
use tokio::runtime;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use self::publisher::Publisher;
use self::shares::{Seat, Shares};
use self::viewer::Viewer;
use crate::keys::Keyring;
use crate::runner::Handle;
use crate::store::Readers;

/// How long a shutdown waits for clients to take their last replies.
const FAREWELL: Duration = Duration::from_secs(2);

/// What a WebSocket runs over.
type Stream = Either<Either<UnixStream, TcpStream>, Box<TlsStream<TcpStream>>>;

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
    shares: Shares,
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

impl Credential {
    fn key(self) -> Option<Digest> {
        if let Self::Key(hash) = self { Some(hash) } else { None }
    }
}

/// Leave to use the protocol.
struct Pass {
    credential: Credential,
    seat: Seat,
}

impl Server {
    /// To be called on the gate's thread.
    pub fn start(
        listeners: Listeners,
        gate: Handle,
        keyring: Keyring,
        readers: Readers,
        policy: Option<PathBuf>,
    ) -> io::Result<Self> {
        let services = Arc::new(Services {
            publisher: Publisher::new(policy, gate.clone(), readers.clone()),
            viewer: Viewer::new(gate.clone(), readers.clone()),
            runtime: runtime::Handle::current(),
            shares: Shares::new(shares::affordable_connections()?),
            closing: CancellationToken::new(),
            gate,
            keyring,
            readers,
        });
        Ok(Self { door: door::open(listeners, services.clone())?, services })
    }

    /// Stops listening, and has each connection send the replies that it has and close.
    pub async fn close(self) {
        self.services.closing.cancel();
        let _ = tokio::time::timeout(FAREWELL, self.services.shares.emptied()).await;
        let _ = self.door.join();
    }
}

/// Runs on the gate's thread. `unread` is what the client sent behind its handshake.
async fn welcome(mut stream: Stream, unread: Vec<u8>, pass: Pass, services: Arc<Services>) -> io::Result<()> {
    // A socket wakes the thread that registered it, and going by way of the door's would slow every request.
    let copy = |socket: &dyn AsFd| socket.as_fd().try_clone_to_owned();
    match &mut stream {
        Either::Left(Either::Left(local)) => *local = UnixStream::from_std(copy(local)?.into())?,
        Either::Left(Either::Right(plain)) => *plain = TcpStream::from_std(copy(plain)?.into())?,
        Either::Right(tls) => *tls.get_mut().0 = TcpStream::from_std(copy(tls.get_ref().0)?.into())?,
    }
    connection::serve(stream, unread, pass, services).await.map_err(io::Error::other)
}
