//! Finds out who signs a server's users in, from its metadata (RFC 9728) and theirs (RFC 8414, OpenID Connect).

use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::challenge::Challenge;
use super::error::OAuthError;
use super::web::Web;

#[derive(Deserialize)]
pub struct Resource {
    /// What its tokens are to be issued for.
    pub resource: String,
    authorization_servers: Vec<String>,
    #[serde(default)]
    pub scopes_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Issuer {
    pub issuer: String,
    pub authorization_endpoint: String,
    pub token_endpoint: String,
    pub registration_endpoint: Option<String>,
    pub scopes_supported: Option<Vec<String>>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub authorization_response_iss_parameter_supported: Option<bool>,
    code_challenge_methods_supported: Option<Vec<String>>,
}

/// None if the server has no OAuth.
pub async fn discover(web: &Web, challenge: &Challenge) -> Result<Option<(Resource, Issuer)>, OAuthError> {
    let server = &web.server;
    let places = match &challenge.metadata {
        Some(named) => vec![web.address(named)?],
        None if web.address(server.as_str()).is_err() => return Ok(None),
        None => [server.path(), ""].map(|path| well_known(server, "oauth-protected-resource", path)).into(),
    };
    // Before 2025-06-18 a server signed its users in itself.
    let resource = first(web, &places).await?.unwrap_or_else(|| Resource {
        resource: [server.origin().ascii_serialization().as_str(), server.path().trim_end_matches('/')].concat(),
        authorization_servers: vec![server.origin().ascii_serialization()],
        scopes_supported: None,
    });
    // Otherwise it could collect a token that is good at another server.
    if !Url::parse(&resource.resource).is_ok_and(|named| covers(&named, server)) {
        return Err(OAuthError::Unsafe("its metadata is that of another server"));
    }
    let Some(named) = resource.authorization_servers.first() else { return Ok(None) };
    let url = web.address(named)?;
    let mut places =
        ["oauth-authorization-server", "openid-configuration"].map(|it| well_known(&url, it, url.path())).to_vec();
    places.push(with_path(&url, &format!("{}/.well-known/openid-configuration", url.path().trim_end_matches('/'))));
    let Some(issuer): Option<Issuer> = first(web, &places).await? else { return Ok(None) };
    if issuer.issuer.trim_end_matches('/') != named.trim_end_matches('/') {
        return Err(OAuthError::Unsafe("its issuer's metadata is that of another issuer"));
    }
    if !issuer.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256") {
        return Err(OAuthError::Unsafe("it does not support PKCE"));
    }
    Ok(Some((resource, issuer)))
}

async fn first<T: DeserializeOwned>(web: &Web, places: &[Url]) -> Result<Option<T>, OAuthError> {
    for (_, url) in places.iter().enumerate().filter(|(at, url)| !places.iter().take(*at).any(|it| it == *url)) {
        if let Some(found) = web.document(url).await? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn covers(resource: &Url, server: &Url) -> bool {
    let rest = server.path().strip_prefix(resource.path().trim_end_matches('/'));
    resource.origin() == server.origin() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn well_known(url: &Url, name: &str, path: &str) -> Url {
    with_path(url, &format!("/.well-known/{name}{}", path.trim_end_matches('/')))
}

fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url
}
