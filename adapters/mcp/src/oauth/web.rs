//! Requests to whoever signs the user in. They follow no redirect.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use oauth2::url::Host;
use oauth2::{AsyncHttpClient, HttpRequest, HttpResponse};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, RequestBuilder, Url};
use serde::de::DeserializeOwned;

use super::error::OAuthError;

const DEADLINE: Duration = Duration::from_secs(20);
const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Web {
    pub client: Client,
    /// The MCP server's.
    pub server: Url,
}

impl Web {
    /// A server chooses these addresses. It must not send a token in the clear, or a request to this machine.
    pub fn address(&self, text: &str) -> Result<Url, OAuthError> {
        let is_safe = |url: &Url| match is_loopback(url) {
            true => is_loopback(&self.server) && matches!(url.scheme(), "http" | "https"),
            false => url.scheme() == "https",
        };
        let unsafe_address = OAuthError::Unsafe("it names an address that is not HTTPS, or that is this machine's");
        Url::parse(text).ok().filter(is_safe).ok_or(unsafe_address)
    }

    /// None if there is no such document.
    pub async fn document<T: DeserializeOwned>(&self, url: &Url) -> Result<Option<T>, OAuthError> {
        let response = send(self.client.get(self.address(url.as_str())?).header(ACCEPT, "application/json")).await?;
        Ok(serde_json::from_slice(response.body()).ok().filter(|_| response.status().is_success()))
    }

    pub async fn post(&self, url: &str, body: &serde_json::Value) -> Result<HttpResponse, OAuthError> {
        send(self.client.post(self.address(url)?).header(CONTENT_TYPE, "application/json").body(body.to_string())).await
    }
}

impl<'a> AsyncHttpClient<'a> for Web {
    type Error = OAuthError;
    type Future = BoxFuture<'a, Result<HttpResponse, OAuthError>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        let (parts, body) = request.into_parts();
        let request = self.address(&parts.uri.to_string()).map(|url| self.client.request(parts.method, url));
        async move { send(request?.headers(parts.headers).body(body)).await }.boxed()
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

async fn send(request: RequestBuilder) -> Result<HttpResponse, OAuthError> {
    let unreachable = |cause: reqwest::Error| OAuthError::Unreachable(cause.without_url().to_string());
    let (mut response, mut whole) =
        (request.timeout(DEADLINE).send().await.map_err(unreachable)?, HttpResponse::default());
    (*whole.status_mut(), *whole.headers_mut()) = (response.status(), response.headers().clone());
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        whole.body_mut().extend_from_slice(&chunk);
        if whole.body().len() > MAX_BODY_BYTES {
            return Err(OAuthError::Unreachable("its reply is over 1 MiB".into()));
        }
    }
    Ok(whole)
}
