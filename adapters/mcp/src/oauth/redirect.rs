//! Sends the user's browser to sign in, and waits for it to come back.

use std::collections::HashMap;
use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use reqwest::Url;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::stdio::log;

/// How long a person has to sign in.
pub const SIGN_IN_TIME: Duration = Duration::from_secs(300);
const PATH: &str = "/callback";
const MAX_REQUEST_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 128;

pub struct Redirect {
    listener: TcpListener,
    pub url: String,
}

impl Redirect {
    pub async fn listen(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        Ok(Self { url: format!("http://{}{PATH}", listener.local_addr()?), listener })
    }

    /// The parameters that the browser comes back with, or None if it does not in time. Any program on this machine can
    /// connect, so only a request with `state` counts.
    pub async fn visit(self, page: Url, state: &str) -> Option<HashMap<String, String>> {
        log(format!("to sign in, open {page}"));
        // A browser in a terminal would not return until it is closed.
        std::thread::spawn(move || webbrowser::open(page.as_str()));
        let mut visitors = JoinSet::new();
        let returned = async {
            loop {
                tokio::select! {
                    accepted = self.listener.accept() => drop(visitors.spawn(answer(accepted.ok()?.0, state.into()))),
                    Some(answered) = visitors.join_next() => if let Ok(Some(params)) = answered { return Some(params) },
                }
            }
        };
        timeout(SIGN_IN_TIME, returned).await.ok()?
    }
}

async fn answer(mut stream: TcpStream, state: String) -> Option<HashMap<String, String>> {
    let mut bytes = Vec::new();
    let url = loop {
        stream.read_buf(&mut bytes).await.ok().filter(|length| *length > 0 && bytes.len() < MAX_REQUEST_BYTES)?;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&bytes).ok()?.is_complete() {
            break Url::parse(&format!("http://localhost{}", request.path?)).ok()?;
        }
    };
    let params: HashMap<String, String> = url.query_pairs().into_owned().collect();
    let is_ours = url.path() == PATH && params.get("state") == Some(&state);
    let (status, text) = match is_ours {
        true => ("200 OK", "Remit has the server's answer. You can close this page."),
        false => ("404 Not Found", "This is not the sign-in that Remit is waiting for."),
    };
    let head =
        format!("HTTP/1.1 {status}\r\ncontent-type: text/plain\r\nconnection: close\r\ncontent-length: {}", text.len());
    let _ = stream.write_all(format!("{head}\r\n\r\n{text}").as_bytes()).await;
    is_ours.then_some(params)
}
