//! The two ways to get tokens: a sign-in with PKCE, and a refresh.

use oauth2::basic::{BasicClient, BasicRequestTokenError, BasicTokenResponse};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet, EndpointSet,
    PkceCodeChallenge, RedirectUrl, RefreshToken, RequestTokenError, Scope, TokenResponse, TokenUrl,
};
use serde_json::{Value, json};

use super::discovery::{Issuer, Resource};
use super::error::OAuthError;
use super::redirect::Redirect;
use super::tokens::{OAuth, Registration, Tokens};
use super::web::Web;

/// Some issuers give a refresh token only to a client that asks for this.
const OFFLINE: &str = "offline_access";

type Client = BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

pub async fn sign_in(
    web: &Web,
    settings: &OAuth,
    (resource, issuer): (Resource, Issuer),
    mut scopes: Vec<String>,
) -> Result<Tokens, OAuthError> {
    if scopes.is_empty() {
        scopes = resource.scopes_supported.clone().unwrap_or_default();
    }
    if !scopes.is_empty() && issuer.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE) {
        scopes.push(OFFLINE.into());
    }
    scopes.sort_unstable();
    scopes.dedup();
    let redirect = Redirect::listen(settings.port).await?;
    let registration = register(web, settings, &resource, &issuer, &redirect.url, &scopes).await?;
    let redirect_url = RedirectUrl::new(redirect.url.clone()).map_err(std::io::Error::other)?;
    let page = AuthUrl::from_url(web.address(&issuer.authorization_endpoint)?);
    let client = client(web, &registration)?.set_auth_uri(page).set_redirect_uri(redirect_url);
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let request = client.authorize_url(CsrfToken::new_random).add_scopes(scopes.iter().cloned().map(Scope::new));
    let (page, state) = request.add_extra_param("resource", &resource.resource).set_pkce_challenge(challenge).url();

    let mut answer = redirect.visit(page, state.secret()).await.ok_or(OAuthError::NotSignedIn)?;
    // RFC 9207: a code from another issuer must not be sent to this one.
    let is_promised = issuer.authorization_response_iss_parameter_supported == Some(true);
    if answer.get("iss").map_or(is_promised, |named| *named != issuer.issuer) {
        return Err(OAuthError::Unsafe("the answer is not from the issuer that was asked"));
    }
    let code = answer.remove("code").ok_or_else(|| OAuthError::Refused(answer.remove("error").unwrap_or_default()))?;
    let request = client.exchange_code(AuthorizationCode::new(code)).set_pkce_verifier(verifier);
    let granted = request.add_extra_param("resource", &resource.resource).request_async(web).await;
    Ok(tokens_of(&granted.map_err(cause)?, None, scopes, registration))
}

/// None if the issuer no longer takes the refresh token, or never gave one.
pub async fn refresh(
    web: &Web,
    Tokens { refresh, scopes, client: registration, .. }: Tokens,
) -> Result<Option<Tokens>, OAuthError> {
    let Some(token) = refresh.clone().map(RefreshToken::new) else { return Ok(None) };
    let client = client(web, &registration)?;
    let request = client.exchange_refresh_token(&token).add_extra_param("resource", registration.resource.clone());
    match request.request_async(web).await.map_err(cause) {
        Ok(granted) => Ok(Some(tokens_of(&granted, refresh, scopes, registration))),
        Err(OAuthError::Refused(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

async fn register(
    web: &Web,
    settings: &OAuth,
    resource: &Resource,
    issuer: &Issuer,
    redirect: &str,
    scopes: &[String],
) -> Result<Registration, OAuthError> {
    let methods = issuer.token_endpoint_auth_methods_supported.as_deref().unwrap_or_default();
    let mut registration = Registration {
        token_endpoint: issuer.token_endpoint.clone(),
        resource: resource.resource.clone(),
        id: settings.client_id.clone().unwrap_or_default(),
        secret: settings.client_secret.clone(),
        sends_secret_in_body: methods.iter().any(|method| method == "client_secret_post"),
    };
    if settings.client_id.is_some() {
        return Ok(registration);
    }
    let method =
        ["none", "client_secret_post", "client_secret_basic"].into_iter().find(|it| methods.contains(&it.to_string()));
    let mut request = json!({
        "client_name": "Remit",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method.unwrap_or("none"),
    });
    if let Some(members) = request.as_object_mut().filter(|_| !scopes.is_empty()) {
        members.insert("scope".into(), scopes.join(" ").into());
    }
    let endpoint = issuer.registration_endpoint.as_ref().ok_or(OAuthError::NoRegistration)?;
    let reply: Value = serde_json::from_slice(web.post(endpoint, &request).await?.body()).unwrap_or_default();
    let text = |key| reply.get(key).and_then(Value::as_str).map(String::from);
    registration.id = text("client_id").ok_or(OAuthError::NoRegistration)?;
    let method = text("token_endpoint_auth_method");
    registration.secret = text("client_secret").filter(|_| method.as_deref() != Some("none"));
    registration.sends_secret_in_body =
        method.map_or(registration.sends_secret_in_body, |it| it == "client_secret_post");
    Ok(registration)
}

fn client(web: &Web, registration: &Registration) -> Result<Client, OAuthError> {
    let Registration { token_endpoint, id, secret, sends_secret_in_body, .. } = registration;
    let client =
        BasicClient::new(ClientId::new(id.clone())).set_token_uri(TokenUrl::from_url(web.address(token_endpoint)?));
    let client = client.set_auth_type(if *sends_secret_in_body { AuthType::RequestBody } else { AuthType::BasicAuth });
    Ok(secret.iter().fold(client, |client, secret| client.set_client_secret(ClientSecret::new(secret.clone()))))
}

fn tokens_of(
    granted: &BasicTokenResponse,
    refresh: Option<String>,
    scopes: Vec<String>,
    client: Registration,
) -> Tokens {
    let refresh = granted.refresh_token().map(|token| token.secret().clone()).or(refresh);
    Tokens { access: granted.access_token().secret().clone(), refresh, scopes, client }
}

/// A reply that does not parse may yet hold a token, so none of it is quoted.
fn cause(error: BasicRequestTokenError<OAuthError>) -> OAuthError {
    match error {
        RequestTokenError::ServerResponse(refusal) => OAuthError::Refused(refusal.error().to_string()),
        RequestTokenError::Request(error) => error,
        _ => OAuthError::Unreachable("its token endpoint sent no token".into()),
    }
}
