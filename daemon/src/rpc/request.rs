//! Parses a JSON-RPC 2.0 request, and hands its parameters to its method's [`Handler`].

use remit_shared::Text;
use remit_shared::json::{Json, MAX_DEPTH, lenient};
use remit_shared::protocol::rpc::{INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR, RpcError};
use remit_shared::protocol::{self, Method, Report, Route};
use remit_shared::record::excerpt;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::access::{Caller, Credential, Identity};
use super::handler::{Handler, Plan, Services, Work};
use super::reply::{self, Id, PendingResult};

/// A request that is well formed and permitted. Nothing happens until its work is started.
pub struct Accepted {
    pub work: Work,
    pub result: PendingResult,
    /// See [`Handler::BYTES_PER_COST`]. None if it never waits in the fair queue.
    pub bytes_per_cost: Option<usize>,
    /// See [`Handler::WAITS_LONG`].
    pub waits_long: bool,
}

/// Parses one message of a connection that was opened with this credential.
pub fn parse(text: &str, credential: Credential, services: &Services) -> (Id, Result<Accepted, RpcError>) {
    unwrap_envelope(text, |method, params| {
        let identity = credential.identify(&services.keyring)?;
        let unknown = || RpcError::new(METHOD_NOT_FOUND, format!("there is no method {:?}", excerpt(&method.into())));
        let Parser(parse) = protocol::route(method).ok_or_else(unknown)?;
        parse(params, identity, services)
    })
}

/// Parses one method's parameters.
struct Parser(fn(&str, Identity, &Services) -> Result<Accepted, RpcError>);

impl<M: Handler> Route<M> for Parser {
    const ROUTE: Self = Self(parse_params::<M>);
}

fn parse_params<M: Handler>(params: &str, identity: Identity, services: &Services) -> Result<Accepted, RpcError> {
    let key = identity.key_hash();
    let caller = identity.check(M::NAME)?;
    let params: M = serde_json::from_str(params).map_err(|error| RpcError::invalid_params(brief(&error)))?;
    let plan = params.plan(caller)?;
    let (ticket, result) = reply::channel(services.gate.monitor.clone(), M::measure);
    let bytes_per_cost = M::Caller::IS_QUEUED.then_some(M::BYTES_PER_COST);
    Ok(Accepted { work: plan.into_work(key, ticket), result, bytes_per_cost, waits_long: M::WAITS_LONG })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    jsonrpc: Text,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Text,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

/// Unwraps a request, and has `read` make sense of its method and the text of its parameters.
pub fn unwrap_envelope<T>(
    text: &str,
    read: impl FnOnce(&str, &str) -> Result<T, RpcError>,
) -> (Id, Result<T, RpcError>) {
    let is_deep = || text.bytes().filter(|byte| b"[{".contains(byte)).count() > MAX_DEPTH;
    let quoted;
    let invalid = |message: &str| Err(RpcError::new(INVALID_REQUEST, message));
    let mut envelope = serde_json::from_str::<Envelope>(text);
    if envelope.is_err()
        && let Some(report) = with_result_as_text(text)
    {
        quoted = report;
        envelope = serde_json::from_str(&quoted);
    }
    let envelope = match envelope {
        Ok(envelope) if text.trim_start().starts_with('{') => envelope,
        other => return diagnose(text, other.err()),
    };
    let id = Id::of(envelope.id);
    let params = envelope.params.map_or("{}", RawValue::get);
    let result = if envelope.jsonrpc != "2.0" {
        invalid("`jsonrpc` must be \"2.0\"")
    } else if !id.is_usable() {
        invalid("a request needs an `id`: a number, or a string of at most 256 bytes")
    } else if !params.starts_with('{') {
        Err(RpcError::invalid_params("`params` must be an object"))
    } else if envelope.method != Report::NAME
        && is_deep()
        && let Err(error) = Json::parse(text)
    {
        Err(RpcError::invalid_params(error))
    } else {
        read(&envelope.method, params)
    };
    (id, result)
}

/// serde quotes the value that it could not read, which may be megabytes long.
pub fn brief(error: &serde_json::Error) -> Text {
    excerpt(&error.to_string().into())
}

/// A report whose `result` is not JSON, as with the `NaN` that Python writes, with that result put in a string.
fn with_result_as_text(text: &str) -> Option<String> {
    fn member<'a>(object: &'a str, name: &str) -> Option<&'a str> {
        lenient::members(object).ok()?.into_iter().find(|(key, _)| key == name).map(|(_, source)| source)
    }
    Json::parse(member(text, "method")?).ok().filter(|method| *method == Report::NAME.into())?;
    let result = member(member(text, "params")?, "result").filter(|result| lenient::parse(result).is_ok())?;
    let start = result.as_ptr().addr() - text.as_ptr().addr();
    Some(format!("{}{}{}", text.get(..start)?, lenient::reportable(result), text.get(start + result.len()..)?))
}

/// Says why a message is no request, with its id if that much can be read.
fn diagnose<T>(text: &str, error: Option<serde_json::Error>) -> (Id, Result<T, RpcError>) {
    #[derive(Deserialize)]
    struct Identified<'a> {
        #[serde(borrow)]
        id: &'a RawValue,
    }
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        return (Id::default(), Err(RpcError::new(PARSE_ERROR, format!("this is not JSON: {}", brief(&error)))));
    }
    match error.filter(|_| text.trim_start().starts_with('{')) {
        Some(error) => {
            let id = serde_json::from_str::<Identified>(text).ok().map(|request| request.id);
            (Id::of(id), Err(RpcError::new(INVALID_REQUEST, brief(&error))))
        }
        None => (Id::default(), Err(RpcError::new(INVALID_REQUEST, "a message is one request object, never a batch"))),
    }
}
