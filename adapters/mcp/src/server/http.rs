//! HTTP requests to one server, through its redirects.

use std::error::Error;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, LOCATION};
use reqwest::{Client, Method, Response, StatusCode, Url, redirect};

use super::channel::{MAX_REPLY_BYTES, ServerError};
use super::headers::Header;
use crate::oauth::{Attempts, Authorizer, Challenge, OAuth, is_loopback};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

pub struct Http {
    client: Client,
    url: Url,
    /// None if the user's headers say who they are.
    authorizer: Option<Authorizer>,
}

/// Why a request has no response, in words that the model may read.
pub enum Failure {
    /// The server certainly did not act on it.
    NotRun(String),
    /// `body` is what the server sent in place of a response.
    Unknown { cause: String, body: Option<String> },
}

impl Http {
    pub fn new(url: &str, headers: Vec<Header>, oauth: OAuth) -> Result<Self, ServerError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(ServerError::BadUrl)?;
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = |headers: HeaderMap| {
            let client = Client::builder()
                .user_agent(concat!("remit/", env!("CARGO_PKG_VERSION")))
                .default_headers(headers)
                // The library would turn a POST into a GET after a 301.
                .redirect(redirect::Policy::none())
                .connect_timeout(CONNECT_DEADLINE);
            let client = if is_loopback(&url) { client.no_proxy() } else { client };
            client.build().map_err(|cause| ServerError::NoHttpClient(explained(cause)))
        };
        let headers: HeaderMap = headers.into_iter().map(|Header(name, value)| (name, value)).collect();
        // The user's headers are for the server alone, so whoever signs the user in gets a client without them.
        let plain = (!headers.contains_key(AUTHORIZATION)).then(|| client(HeaderMap::new())).transpose()?;
        let authorizer = plain.map(|plain| Authorizer::new(url.clone(), plain, oauth));
        Ok(Self { client: client(headers)?, url, authorizer })
    }

    /// Sends the request again if the server wants another token and one can be had. Only a POST may start a sign-in.
    pub async fn send(&self, method: Method, mut headers: HeaderMap, body: Option<&str>) -> Result<Response, Failure> {
        let Some(authorizer) = &self.authorizer else { return self.send_once(method, headers, body).await };
        let mut attempts = Attempts::new(method == Method::POST);
        loop {
            let token = authorizer.header();
            token.iter().for_each(|token| _ = headers.insert(AUTHORIZATION, token.clone()));
            let response = self.send_once(method.clone(), headers.clone(), body).await?;
            let Some(challenge) = Challenge::of(&response) else { return Ok(response) };
            match authorizer.renew(token.as_ref(), challenge, &mut attempts).await {
                Ok(true) => {}
                Ok(false) => return Ok(response),
                Err(cause) => return Err(Failure::NotRun(self.without_tokens(cause.to_string()))),
            }
        }
    }

    /// A server may quote a request's headers, and the model must not see a token.
    pub fn without_tokens(&self, text: String) -> String {
        match &self.authorizer {
            Some(authorizer) => authorizer.without_tokens(text),
            None => text,
        }
    }

    /// Nothing is sent to another origin, which would get the user's headers and the call's arguments.
    async fn send_once(&self, method: Method, headers: HeaderMap, body: Option<&str>) -> Result<Response, Failure> {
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
