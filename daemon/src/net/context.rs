//! What the acceptor and the connections have in common.

use std::sync::Arc;

use tokio::net::{TcpStream, UnixStream};
use tokio::runtime;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use super::quotas::{ConnectionPermit, Quotas};
use crate::rpc::Credential;
use crate::rpc::handler::Services;
use crate::store::ReaderPool;

/// What a WebSocket runs over.
pub type Stream = Either<Either<UnixStream, TcpStream>, Box<TlsStream<TcpStream>>>;

/// One server's, for all its connections.
pub struct Context {
    pub services: Arc<Services>,
    /// For looking up tokens.
    pub readers: ReaderPool,
    pub quotas: Quotas,
    /// Of the gate's thread.
    pub runtime: runtime::Handle,
    /// Cancelled once the gate has given its last reply.
    pub closing: CancellationToken,
}

/// What a handshake yields if the connection may use the protocol.
pub struct Admission {
    pub credential: Credential,
    pub permit: ConnectionPermit,
}
