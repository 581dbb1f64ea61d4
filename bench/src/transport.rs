//! TCP on loopback and Unix sockets, behind one kind of address.

use std::io;
use std::path::PathBuf;

use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio_util::either::Either;

pub type Stream = Either<TcpStream, UnixStream>;

#[derive(Clone, Copy)]
pub enum Transport {
    Tcp,
    Unix,
}

#[derive(Clone)]
pub enum Address {
    Tcp(String),
    Unix(PathBuf),
}

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

impl Transport {
    pub const ALL: [Self; 2] = [Self::Unix, Self::Tcp];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tcp => "TCP",
            Self::Unix => "a Unix socket",
        }
    }
}

impl Address {
    pub async fn connect(&self) -> io::Result<Stream> {
        match self {
            Self::Tcp(address) => without_delay(TcpStream::connect(address).await?),
            Self::Unix(path) => UnixStream::connect(path).await.map(Either::Right),
        }
    }

    pub fn is_listening(&self) -> bool {
        match self {
            Self::Tcp(address) => std::net::TcpStream::connect(address).is_ok(),
            Self::Unix(path) => std::os::unix::net::UnixStream::connect(path).is_ok(),
        }
    }
}

impl Listener {
    /// The address is written as for OPA: `HOST:PORT` or `unix://PATH`.
    pub async fn bind(address: &str) -> io::Result<Self> {
        match address.strip_prefix("unix://") {
            Some(path) => UnixListener::bind(path).map(Self::Unix),
            None => TcpListener::bind(address).await.map(Self::Tcp),
        }
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        match self {
            Self::Tcp(listener) => without_delay(listener.accept().await?.0),
            Self::Unix(listener) => Ok(Either::Right(listener.accept().await?.0)),
        }
    }
}

fn without_delay(stream: TcpStream) -> io::Result<Stream> {
    stream.set_nodelay(true).map(|()| Either::Left(stream))
}
