//! Accepts connections, and takes each through TLS and one HTTP request.
//!
//! It has its own thread, so that strangers cost the gate no time and `/healthz` answers while the gate is stuck.

use std::convert::Infallible;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpStream, UnixStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use super::connection;
use super::context::{Admission, Context, Stream};
use super::handshakes::Handshakes;
use super::quotas::{self, MAX_CONNECTIONS, Quotas};
use super::routes::{self, Channel};
use super::tls::Certificate;
use crate::monitor::Refusal;
use crate::rpc::handler::Services;
use crate::store::ReaderPool;

const MAX_REQUEST_BYTES: usize = 16 << 10;
/// A host that vanishes sends nothing to say so, and its connections would keep their places for ever.
const KEEPALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_secs(60)).with_interval(Duration::from_secs(10));
/// The first byte that a TLS client sends.
const TLS_HANDSHAKE: u8 = 22;
/// How long a shutdown waits for clients to take their last replies.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Server {
    context: Arc<Context>,
    acceptor: JoinHandle<()>,
}

pub struct Listeners {
    pub port: TcpListener,
    /// For the port.
    pub certificate: Option<Certificate>,
    pub sockets: Vec<UnixListener>,
}

type Incoming = io::Result<Either<UnixStream, TcpStream>>;

impl Server {
    /// To be called on the gate's thread.
    pub fn start(listeners: Listeners, services: Services, readers: ReaderPool) -> io::Result<Self> {
        let context = Arc::new(Context {
            services: Arc::new(services),
            readers,
            quotas: Quotas::new(quotas::affordable_connections()?),
            runtime: tokio::runtime::Handle::current(),
            closing: CancellationToken::new(),
        });
        Ok(Self { acceptor: spawn(listeners, context.clone())?, context })
    }

    /// Stops listening, and has each connection send the replies that it has and close.
    pub async fn close(self) {
        self.context.closing.cancel();
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, self.context.quotas.emptied()).await;
        let _ = self.acceptor.join();
    }
}

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    // After a restart, every client comes back at once.
    SockRef::from(&listener).listen(MAX_CONNECTIONS as i32)?;
    Ok(listener)
}

/// The thread ends when the server closes.
fn spawn(listeners: Listeners, context: Arc<Context>) -> io::Result<JoinHandle<()>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let Listeners { port, certificate, sockets } = listeners;
    let incoming = {
        let _runtime = runtime.enter();
        incoming(port, sockets)?
    };
    std::thread::Builder::new().name("acceptor".into()).spawn(move || {
        runtime.block_on(context.closing.run_until_cancelled(accept(incoming, certificate, &context)));
    })
}

/// The connections of all the listeners, which take turns.
fn incoming(port: TcpListener, sockets: Vec<UnixListener>) -> io::Result<BoxStream<'static, Incoming>> {
    let port = tokio::net::TcpListener::from_std(port)?;
    let of_port = stream::poll_fn(move |task| port.poll_accept(task).map(Some));
    let mut all = vec![of_port.map(|accepted| Ok(Either::Right(accepted?.0))).boxed()];
    for socket in sockets {
        let socket = tokio::net::UnixListener::from_std(socket)?;
        let of_socket = stream::poll_fn(move |task| socket.poll_accept(task).map(Some));
        all.push(of_socket.map(|accepted| Ok(Either::Left(accepted?.0))).boxed());
    }
    Ok(stream::select_all(all).boxed())
}

async fn accept(mut incoming: BoxStream<'_, Incoming>, mut certificate: Option<Certificate>, context: &Arc<Context>) {
    let mut handshakes = Handshakes::default();
    while let Some(accepted) = incoming.next().await {
        let socket = match accepted {
            Ok(socket) => socket,
            Err(error) => {
                // Most likely the process is out of file descriptors, which only time will mend.
                tracing::warn!(cause = %error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        if handshakes.make_room().await {
            context.services.gate.monitor.refused(Refusal::Limit);
        }
        match socket {
            Either::Right(socket) => {
                handshakes.start(shake_hands_over_tcp(
                    socket,
                    certificate.as_mut().map(Certificate::acceptor),
                    context.clone(),
                ));
            }
            local => {
                let channel = if certificate.is_some() { Channel::Tls } else { Channel::Loopback };
                handshakes.start(shake_hands(Either::Left(local), channel, context.clone()));
            }
        }
    }
}

async fn shake_hands_over_tcp(socket: TcpStream, tls: Option<TlsAcceptor>, context: Arc<Context>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    SockRef::from(&socket).set_tcp_keepalive(&KEEPALIVE)?;
    let (stream, channel) = match tls {
        None => (Either::Left(Either::Right(socket)), Channel::Loopback),
        Some(_) if !speaks_tls(&socket).await? => (Either::Left(Either::Right(socket)), Channel::MissingTls),
        Some(acceptor) => {
            let stream =
                acceptor.accept(socket).await.inspect_err(|_| context.services.gate.monitor.refused(Refusal::Tls))?;
            (Either::Right(Box::new(stream)), Channel::Tls)
        }
    };
    shake_hands(stream, channel, context).await
}

async fn shake_hands(stream: Stream, channel: Channel, context: Arc<Context>) -> io::Result<()> {
    let admission = OnceLock::new();
    let (stream, unread) = {
        let (context, admission) = (&*context, &admission);
        let service = service_fn(move |request: hyper::Request<_>| async move {
            Ok::<_, Infallible>(routes::answer(&request.map(drop), channel, context, admission).await)
        });
        let mut http =
            http1::Builder::new().max_buf_size(MAX_REQUEST_BYTES).serve_connection(TokioIo::new(stream), service);
        (&mut http).await.map_err(io::Error::other)?;
        let parts = http.into_parts();
        (parts.io.into_inner(), parts.read_buf.to_vec())
    };
    if let Some(admission) = admission.into_inner() {
        context.runtime.spawn(serve(stream, unread, admission, context.clone()));
    }
    Ok(())
}

/// Runs on the gate's thread. `unread` is what the client sent behind its handshake.
async fn serve(mut stream: Stream, unread: Vec<u8>, admission: Admission, context: Arc<Context>) -> io::Result<()> {
    // A socket wakes the thread that registered it, and going by way of the acceptor's would slow every request.
    let copy = |socket: &dyn AsFd| socket.as_fd().try_clone_to_owned();
    match &mut stream {
        Either::Left(Either::Left(local)) => *local = UnixStream::from_std(copy(local)?.into())?,
        Either::Left(Either::Right(plain)) => *plain = TcpStream::from_std(copy(plain)?.into())?,
        Either::Right(tls) => *tls.get_mut().0 = TcpStream::from_std(copy(tls.get_ref().0)?.into())?,
    }
    connection::serve(stream, unread, admission, context).await.map_err(io::Error::other)
}

async fn speaks_tls(socket: &TcpStream) -> io::Result<bool> {
    let mut first = [0];
    socket.peek(&mut first).await?;
    Ok(first == [TLS_HANDSHAKE])
}
