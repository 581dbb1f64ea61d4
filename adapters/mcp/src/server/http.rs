//! HTTP requests to one server, through its redirects.

use std::error::Error;
use std::time::Duration;

use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Client, Method, Response, StatusCode, Url, redirect};

use super::channel::{MAX_REPLY_BYTES, ServerError};
use super::headers::Header;

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

pub struct Http {
    client: Client,
    url: Url,
}

/// Why a request has no response, in words that the model may read.
pub enum Failure {
    /// The server certainly did not act on it.
    NotRun(String),
    /// `body` is what the server sent in place of a response.
    Unknown { cause: String, body: Option<String> },
}

impl Http {
    pub fn new(url: &str, headers: Vec<Header>) -> Result<Self, ServerError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(ServerError::BadUrl)?;
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = Client::builder()
            .user_agent(concat!("remit/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers.into_iter().map(|Header(name, value)| (name, value)).collect())
            // The library would turn a POST into a GET after a 301.
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_DEADLINE);
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        Ok(Self { client: client.build().map_err(|cause| ServerError::NoHttpClient(explained(cause)))?, url })
    }

    /// Nothing is sent to another origin, which would get the user's headers and the call's arguments.
    pub async fn send(&self, method: Method, headers: HeaderMap, body: Option<&str>) -> Result<Response, Failure> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.request(method.clone(), url.clone()).headers(headers.clone());
            if let Some(body) = body {
                request = request.body(body.to_owned());
            }
            let response = request.send().await.map_err(|cause| match cause.is_connect() {
                true => Failure::NotRun(explained(cause)),
                false => explained(cause).into(),
            })?;
            match moved_to(&url, &response) {
                None => return Ok(response),
                Some(next) if next.origin() == self.url.origin() => url = next,
                Some(_) => {
                    let cause = "the server redirects to another origin; if you trust that, give `--upstream` its URL";
                    return Err(Failure::NotRun(cause.into()));
                }
            }
        }
        Err(Failure::NotRun(format!("the server redirects more than {MAX_REDIRECTS} times in a row")))
    }
}

impl Failure {
    pub fn cause(&self) -> &str {
        let (Self::NotRun(cause) | Self::Unknown { cause, .. }) = self;
        cause
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Unknown { cause, body: None }
    }
}

/// Where to send the same request. A 303 follows one that was acted on, and servers also use 302 in that way.
fn moved_to(url: &Url, response: &Response) -> Option<Url> {
    let next = url.join(response.headers().get(LOCATION)?.to_str().ok()?).ok()?;
    let is_moved = match response.status() {
        StatusCode::MOVED_PERMANENTLY | StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => true,
        StatusCode::FOUND => {
            next.path() != url.path() && next.path().trim_end_matches('/') == url.path().trim_end_matches('/')
        }
        _ => false,
    };
    is_moved.then_some(next)
}

pub async fn body(mut response: Response) -> Result<String, String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(explained)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(ServerError::MessageTooLong.to_string());
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// With its causes, and without the URL, which may hold a key that the model must not see.
pub fn explained(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
