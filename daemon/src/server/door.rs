//! Accepts connections, and takes each through TLS and one HTTP request.
//!
//! It has its own thread, so that strangers cost the gate no time and `/healthz` answers while the gate is stuck.

use std::convert::Infallible;
use std::io;
use std::net::{SocketAddr, TcpListener};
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

use super::greetings::Greetings;
use super::routes::{self, Channel};
use super::shares::MAX_CONNECTIONS;
use super::{Certificate, Services, Stream, welcome};
use crate::monitor::Refusal;

const MAX_REQUEST_BYTES: usize = 16 << 10;
/// A host that vanishes sends nothing to say so, and its connections would keep their places for ever.
const KEEPALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_secs(60)).with_interval(Duration::from_secs(10));
/// The first byte that a TLS client sends.
const TLS_HANDSHAKE: u8 = 22;

pub struct Listeners {
    pub port: TcpListener,
    /// For the port.
    pub certificate: Option<Certificate>,
    pub sockets: Vec<UnixListener>,
}

type Accepted = io::Result<Either<UnixStream, TcpStream>>;

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    // After a restart, every client comes back at once.
    SockRef::from(&listener).listen(MAX_CONNECTIONS as i32)?;
    Ok(listener)
}

/// The thread ends when the server closes.
pub(super) fn open(listeners: Listeners, services: Arc<Services>) -> io::Result<JoinHandle<()>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let Listeners { port, certificate, sockets } = listeners;
    let incoming = {
        let _context = runtime.enter();
        incoming(port, sockets)?
    };
    std::thread::Builder::new().name("door".into()).spawn(move || {
        runtime.block_on(services.closing.run_until_cancelled(accept(incoming, certificate, &services)));
    })
}

/// The connections of all the listeners, which take turns.
fn incoming(port: TcpListener, sockets: Vec<UnixListener>) -> io::Result<BoxStream<'static, Accepted>> {
    let port = tokio::net::TcpListener::from_std(port)?;
    let of_port = stream::poll_fn(move |context| port.poll_accept(context).map(Some));
    let mut all = vec![of_port.map(|accepted| Ok(Either::Right(accepted?.0))).boxed()];
    for socket in sockets {
        let socket = tokio::net::UnixListener::from_std(socket)?;
        let of_socket = stream::poll_fn(move |context| socket.poll_accept(context).map(Some));
        all.push(of_socket.map(|accepted| Ok(Either::Left(accepted?.0))).boxed());
    }
    Ok(stream::select_all(all).boxed())
}

async fn accept(mut incoming: BoxStream<'_, Accepted>, mut certificate: Option<Certificate>, services: &Arc<Services>) {
    let mut greetings = Greetings::default();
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
        if greetings.make_room().await {
            services.gate.monitor.refused(Refusal::Limit);
        }
        match socket {
            Either::Right(socket) => {
                greetings.start(greet_tcp(socket, certificate.as_mut().map(Certificate::acceptor), services.clone()));
            }
            local => {
                let channel = if certificate.is_some() { Channel::Tls } else { Channel::Loopback };
                greetings.start(greet(Either::Left(local), channel, services.clone()));
            }
        }
    }
}

async fn greet_tcp(socket: TcpStream, tls: Option<TlsAcceptor>, services: Arc<Services>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    SockRef::from(&socket).set_tcp_keepalive(&KEEPALIVE)?;
    let (stream, channel) = match tls {
        None => (Either::Left(Either::Right(socket)), Channel::Loopback),
        Some(_) if !speaks_tls(&socket).await? => (Either::Left(Either::Right(socket)), Channel::MissingTls),
        Some(acceptor) => {
            let stream = acceptor.accept(socket).await.inspect_err(|_| services.gate.monitor.refused(Refusal::Tls))?;
            (Either::Right(Box::new(stream)), Channel::Tls)
        }
    };
    greet(stream, channel, services).await
}

async fn greet(stream: Stream, channel: Channel, services: Arc<Services>) -> io::Result<()> {
    let pass = OnceLock::new();
    let (stream, unread) = {
        let (services, pass) = (&*services, &pass);
        let service = service_fn(move |request: hyper::Request<_>| async move {
            Ok::<_, Infallible>(routes::answer(&request.map(drop), channel, services, pass).await)
        });
        let mut http =
            http1::Builder::new().max_buf_size(MAX_REQUEST_BYTES).serve_connection(TokioIo::new(stream), service);
        (&mut http).await.map_err(io::Error::other)?;
        let parts = http.into_parts();
        (parts.io.into_inner(), parts.read_buf.to_vec())
    };
    if let Some(pass) = pass.into_inner() {
        services.runtime.spawn(welcome(stream, unread, pass, services.clone()));
    }
    Ok(())
}

async fn speaks_tls(socket: &TcpStream) -> io::Result<bool> {
    let mut first = [0];
    socket.peek(&mut first).await?;
    Ok(first == [TLS_HANDSHAKE])
}
