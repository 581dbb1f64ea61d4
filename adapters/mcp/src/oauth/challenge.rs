//! What a server says when it wants another token.

use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Response, StatusCode};

#[derive(Default)]
pub struct Challenge {
    /// Where the server's metadata is.
    pub metadata: Option<String>,
    pub scopes: Vec<String>,
    /// The token is good, and not for this.
    pub wants_more: bool,
}

impl Challenge {
    pub fn of(response: &Response) -> Option<Self> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|header| header.to_str().ok());
        let mut challenges = headers.flat_map(|header| http_auth::parse_challenges(header).unwrap_or_default());
        let params =
            challenges.find(|it| it.scheme.eq_ignore_ascii_case("bearer")).map(|it| it.params).unwrap_or_default();
        let param =
            |name| params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| it.to_unescaped());
        let wants_more = response.status() == StatusCode::FORBIDDEN && param("error")? == "insufficient_scope";
        let scopes = param("scope").unwrap_or_default().split_whitespace().map(String::from).collect();
        let challenge = Self { metadata: param("resource_metadata"), scopes, wants_more };
        (wants_more || response.status() == StatusCode::UNAUTHORIZED).then_some(challenge)
    }
}
