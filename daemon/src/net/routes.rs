//! The daemon's three paths, and who may use each.

use std::sync::OnceLock;

use hyper::header::{self, HeaderValue};
use hyper::{Method, StatusCode};
use remit_shared::protocol::KeyKind;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::context::{Admission, Context};
use super::health;
use super::quotas::Holder;
use crate::gate::{Scope, Task};
use crate::keys::hash_of;
use crate::monitor::Refusal;
use crate::rpc::Credential;
use crate::store::Reader;

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Request = hyper::Request<()>;
type Response = hyper::Response<String>;
/// A status, and the reason for it.
type HttpError = (StatusCode, String);

/// How a request arrived.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// At a daemon without TLS, which only this machine can reach.
    Loopback,
    /// At a daemon with TLS, through that or through a Unix socket.
    Tls,
    /// In the clear over TCP, at a daemon with TLS.
    MissingTls,
}

/// Fills `admission` if the answer starts a WebSocket. Any other answer ends the connection.
pub async fn answer(
    request: &Request,
    channel: Channel,
    context: &Context,
    admission: &OnceLock<Admission>,
) -> Response {
    let routed = route(request, channel, context, admission).await;
    routed.unwrap_or_else(|(status, reason)| page(status, PLAIN_TEXT, reason + "\n"))
}

async fn route(
    request: &Request,
    channel: Channel,
    context: &Context,
    admission: &OnceLock<Admission>,
) -> Result<Response, HttpError> {
    if channel == Channel::MissingTls {
        return Err(refuse(context, Refusal::Tls, "this daemon speaks TLS; use wss:// or https://"));
    }
    // Browsers always send it, and any web page may try to reach a local port.
    if request.headers().contains_key(header::ORIGIN) {
        return Err(refuse(context, Refusal::Origin, "connections with an Origin header are refused"));
    }
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return Err((StatusCode::METHOD_NOT_ALLOWED, "use GET".into()));
    }
    match request.uri().path() {
        "/v1" => upgrade(request, context).await.map(|(response, granted)| {
            let _ = admission.set(granted);
            response
        }),
        "/healthz" => match health::check(&context.services.gate).await {
            Ok(()) => Ok(page(StatusCode::OK, PLAIN_TEXT, "ok\n".into())),
            Err(cause) => Err((StatusCode::SERVICE_UNAVAILABLE, cause)),
        },
        "/metrics" => {
            if channel == Channel::Tls && !is_viewer(&identify(request, context).await?) {
                return Err((StatusCode::FORBIDDEN, "metrics need a viewer's or an operator's key".into()));
            }
            Ok(page(StatusCode::OK, OPEN_METRICS, health::metrics(context).await))
        }
        _ => Err((StatusCode::NOT_FOUND, "the protocol is at /v1; there are also /healthz and /metrics".into())),
    }
}

async fn upgrade(request: &Request, context: &Context) -> Result<(Response, Admission), HttpError> {
    let holder = identify(request, context).await?;
    let response = create_response_with_body(request, String::new)
        .map_err(|cause| (StatusCode::BAD_REQUEST, format!("/v1 is a WebSocket: {cause}")))?;
    let credential = if let Holder::Key(hash, _) = holder { Credential::Key(hash) } else { Credential::Token };
    let permit = context.quotas.admit(holder).map_err(|limit| refuse(context, Refusal::Limit, limit))?;
    Ok((response, Admission { credential, permit }))
}

async fn identify(request: &Request, context: &Context) -> Result<Holder, HttpError> {
    let authorization =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, secret)) = authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        return Err(refuse(context, Refusal::Key, "send the header `Authorization: Bearer KEY`"));
    };
    let hash = hash_of(secret.trim());
    if let Some(key) = context.services.keyring.find(&hash) {
        return Ok(Holder::Key(hash, key.kind));
    }
    // A key that another daemon has just added is in the store before it is in the keyring. Submitting a read makes
    // the gate load new keys.
    let find = move |reader: &Reader| match reader.token(&hash)? {
        Some(agent) => Ok((Some(agent), false)),
        None => Ok((None, reader.has_key(&hash)?)),
    };
    match context.readers.read(find).await {
        Ok((Some(agent), _)) => Ok(Holder::Session(agent.session)),
        Ok((None, true))
            if context.services.gate.submit(Task::new(Scope::Read, |_| Ok(()))).await.is_ok()
                && let Some(key) = context.services.keyring.find(&hash) =>
        {
            Ok(Holder::Key(hash, key.kind))
        }
        Ok(_) => Err(refuse(context, Refusal::Key, "the daemon does not know this key")),
        Err(error) => Err((StatusCode::SERVICE_UNAVAILABLE, error.to_string())),
    }
}

fn is_viewer(holder: &Holder) -> bool {
    matches!(holder, Holder::Key(_, KeyKind::Viewer | KeyKind::Approver | KeyKind::Operator))
}

fn refuse(context: &Context, refusal: Refusal, reason: impl ToString) -> HttpError {
    context.services.gate.monitor.refused(refusal);
    let status = match refusal {
        Refusal::Tls => StatusCode::BAD_REQUEST,
        Refusal::Key => StatusCode::UNAUTHORIZED,
        Refusal::Origin => StatusCode::FORBIDDEN,
        Refusal::Limit => StatusCode::SERVICE_UNAVAILABLE,
    };
    (status, reason.to_string())
}

fn page(status: StatusCode, content_type: &'static str, body: String) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    response
}
