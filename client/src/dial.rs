//! Opens a WebSocket to the daemon. The key leaves this machine only once the daemon's certificate is verified.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;

use remit_socket::ShortPath;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio_tungstenite::tungstenite::Error as SocketError;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::client::Response;
use tokio_tungstenite::tungstenite::http::{StatusCode, Uri, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, client_async_tls_with_config};

use crate::{Address, Error, tls};

/// The library clears this much before each read, and most replies are a hundred bytes.
const READ_BUFFER_BYTES: usize = 8 << 10;
const MAX_REASON_CHARS: usize = 200;
/// What the handshake asks for over a Unix socket.
const SOCKET_URL: &str = "ws://localhost/v1";

pub(crate) type Socket = WebSocketStream<MaybeTlsStream<Box<dyn Stream>>>;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl Stream for TcpStream {}
impl Stream for UnixStream {}

pub(crate) async fn dial(address: &Address, key: &str, ca_file: Option<&Path>) -> Result<Socket, Error> {
    let url = &address.to_string();
    let target = if let Address::Socket(_) = address { SOCKET_URL } else { url };
    let mut request = target.into_client_request().map_err(|_| Error::BadUrl(url.into()))?;
    let bearer = format!("Bearer {key}").parse().map_err(|_| Error::BadKey { url: url.into() })?;
    request.headers_mut().insert(header::AUTHORIZATION, bearer);

    let (connector, stream): (_, Box<dyn Stream>) = match address {
        Address::Socket(path) => {
            (Connector::Plain, Box::new(connect_socket(path).await.map_err(|cause| broken(url, &cause))?))
        }
        Address::Network(_) => connect_host(url, request.uri(), ca_file).await?,
    };
    let config =
        WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).max_message_size(None).max_frame_size(None);
    match client_async_tls_with_config(request, stream, Some(config), Some(connector)).await {
        Ok((socket, _)) => Ok(socket),
        Err(SocketError::Http(response)) => Err(refusal(url, &response)),
        Err(SocketError::Io(cause)) => Err(broken(url, &cause)),
        Err(cause) => Err(Error::NoDaemon { place: url.into(), cause: cause.to_string() }),
    }
}

async fn connect_socket(path: &Path) -> io::Result<UnixStream> {
    UnixStream::connect(ShortPath::to(path)?.as_ref()).await
}

async fn connect_host(url: &str, uri: &Uri, ca_file: Option<&Path>) -> Result<(Connector, Box<dyn Stream>), Error> {
    let bad_url = || Error::BadUrl(url.into());
    let host = uri.host().ok_or_else(bad_url)?.trim_matches(['[', ']']);
    let (connector, stream) = match uri.scheme_str() {
        Some("ws") => {
            let ip = loopback(host).ok_or_else(|| Error::Cleartext(url.into()))?;
            (Connector::Plain, TcpStream::connect((ip, uri.port_u16().unwrap_or(80))).await)
        }
        Some("wss") => (
            Connector::Rustls(tls::config(url, ca_file)?),
            TcpStream::connect((host, uri.port_u16().unwrap_or(443))).await,
        ),
        _ => return Err(bad_url()),
    };
    let stream = stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream));
    Ok((connector, Box::new(stream.map_err(|cause| broken(url, &cause))?)))
}

/// No resolver is asked, since it could send any name anywhere.
fn loopback(host: &str) -> Option<IpAddr> {
    if host.eq_ignore_ascii_case("localhost") {
        return Some(Ipv4Addr::LOCALHOST.into());
    }
    host.parse::<IpAddr>().ok().filter(|ip| ip.to_canonical().is_loopback())
}

fn broken(url: &str, cause: &io::Error) -> Error {
    match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(cause) => Error::Unverified { url: url.into(), cause: tls::explain(cause) },
        None => Error::NoDaemon { place: url.into(), cause: cause.to_string() },
    }
}

fn refusal(url: &str, response: &Response) -> Error {
    match response.status() {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Error::BadKey { url: url.into() },
        StatusCode::NOT_FOUND => Error::BadUrl(url.into()),
        status => {
            let body = String::from_utf8_lossy(response.body().as_deref().unwrap_or_default());
            let reason = body.lines().next().map(|line| line.chars().take(MAX_REASON_CHARS).collect());
            Error::Refused { url: url.into(), reason: reason.unwrap_or_else(|| status.to_string()) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::loopback;

    #[test]
    fn only_this_machine_is_loopback() {
        for host in ["127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1", "localhost", "LocalHost"] {
            assert!(loopback(host).unwrap().to_canonical().is_loopback(), "{host}");
        }
        for host in ["192.0.2.1", "0.0.0.0", "::", "::ffff:192.0.2.1", "localhost.test", "127.0.0.1.test", ""] {
            assert_eq!(loopback(host), None, "{host}");
        }
    }
}
