//! The address of the webhook's receiver.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use reqwest::Url;

const MAX_BYTES: usize = 4096;

/// Where held calls are posted. Whoever knows it may be able to post there too, so it cannot be printed by mistake.
#[derive(Clone)]
pub struct WebhookUrl(pub(crate) Url);

/// Why a text is no address for a webhook. No message quotes the text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadWebhookUrl {
    /// It does not parse, or has another scheme.
    #[error("the webhook's address must be a URL that begins with https://")]
    NotHttp,
    /// It has `http://` and a host on the network.
    #[error("the webhook's URL would cross the network in the clear; use https://, or a loopback address")]
    NotEncrypted,
    /// It is longer than servers accept.
    #[error("the webhook's URL may be at most {MAX_BYTES} bytes long")]
    TooLong,
}

impl WebhookUrl {
    /// The whole URL, to be kept where only the daemon reads it.
    pub fn reveal(&self) -> &str {
        self.0.as_str()
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default();
        host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    }
}

impl FromStr for WebhookUrl {
    type Err = BadWebhookUrl;

    fn from_str(text: &str) -> Result<Self, BadWebhookUrl> {
        // The parser would join two lines into one URL.
        let url = Url::parse(text.trim()).ok().filter(|_| !text.trim().contains(char::is_whitespace));
        let url = Self(url.ok_or(BadWebhookUrl::NotHttp)?);
        match url.0.scheme() {
            _ if url.reveal().len() > MAX_BYTES => Err(BadWebhookUrl::TooLong),
            "https" => Ok(url),
            "http" if url.is_loopback() => Ok(url),
            "http" => Err(BadWebhookUrl::NotEncrypted),
            _ => Err(BadWebhookUrl::NotHttp),
        }
    }
}

impl fmt::Debug for WebhookUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("WebhookUrl(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_may_go_without_tls() {
        let error = |text: &str| text.parse::<WebhookUrl>().err();
        for good in ["https://chat.example/T0/B0\n", "http://127.0.0.1:9/", "http://[::1]:9", "http://localhost/x"] {
            assert_eq!(error(good), None, "{good}");
        }
        for clear in ["http://chat.example/", "http://127.0.0.1.example/", "http://localhost@chat.example/"] {
            assert_eq!(error(clear), Some(BadWebhookUrl::NotEncrypted), "{clear}");
        }
        for bad in ["", "chat.example/x", "file:///x", "https://a.example/\nhttps://b.example/"] {
            assert_eq!(error(bad), Some(BadWebhookUrl::NotHttp), "{bad}");
        }
        assert_eq!(error(&format!("https://chat.example/{}", "x".repeat(MAX_BYTES))), Some(BadWebhookUrl::TooLong));
    }
}
