//! One attempt to post.

use std::error::Error;
use std::io;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, StatusCode, redirect};

use super::signer::Signer;
use crate::webhook_url::WebhookUrl;

/// From the start of an attempt to the response's headers.
const TIMEOUT: Duration = Duration::from_secs(15);

pub struct Endpoint {
    client: Client,
    url: WebhookUrl,
    signer: Signer,
}

pub enum Failure {
    /// The receiver wants no more posts.
    Gone,
    /// `cause` has neither the URL nor any text of the receiver's.
    TryAgain { cause: String, pause: Option<Duration> },
}

impl Endpoint {
    pub fn new(url: WebhookUrl, signer: Signer) -> io::Result<Self> {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = Client::builder()
            .user_agent(concat!("remit/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .timeout(TIMEOUT);
        if url.is_loopback() {
            client = client.no_proxy();
        }
        // Otherwise the system must have certificates, though none is needed.
        if url.0.scheme() == "http" {
            client = client.tls_certs_only([]);
        }
        let unusable = |error| io::Error::other(format!("the webhook has no HTTP client: {}", explained(error)));
        Ok(Self { client: client.build().map_err(unusable)?, url, signer })
    }

    /// The response's body is never read, so it may be endless.
    pub async fn post(&self, id: &str, body: String) -> Result<(), Failure> {
        // The receiver compares this with its own clock, so it is the system's time and not the gate's.
        let timestamp = jiff::Timestamp::now().as_second();
        let request = self.client.post(self.url.0.clone()).header(CONTENT_TYPE, "application/json");
        let request = request.header("webhook-id", id).header("webhook-timestamp", timestamp);
        let request = request.header("webhook-signature", self.signer.sign(id, timestamp, &body));
        let response = request.body(body).send().await;
        let response = response.map_err(|error| Failure::TryAgain { cause: explained(error), pause: None })?;
        let pause = response.headers().get(RETRY_AFTER).and_then(|value| pause_in(value.to_str().ok()?));
        match response.status() {
            status if status.is_success() => Ok(()),
            StatusCode::GONE => Err(Failure::Gone),
            status => {
                let advice = if status.is_redirection() { ", and redirects are not followed" } else { "" };
                Err(Failure::TryAgain { cause: format!("the receiver answered {status}{advice}"), pause })
            }
        }
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn pause_in(header: &str) -> Option<Duration> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        u64::try_from(date.as_second() - jiff::Timestamp::now().as_second()).ok()
    };
    header.parse().ok().or_else(until_date).map(Duration::from_secs)
}

fn explained(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_seconds_or_a_date_to_come() {
        assert_eq!(pause_in("7"), Some(Duration::from_secs(7)));
        assert!(pause_in("Wed, 01 Jan 2200 00:00:00 GMT").is_some());
        assert_eq!(["Thu, 01 Jan 1970 00:00:00 GMT", "-1", "soon"].map(pause_in), [None; 3]);
    }
}
