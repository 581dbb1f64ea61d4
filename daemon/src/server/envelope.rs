//! The JSON-RPC 2.0 wrapping of requests and replies.

use remit_shared::Text;
use remit_shared::json::{Json, MAX_DEPTH, lenient};
use remit_shared::protocol::rpc::{INVALID_REQUEST, PARSE_ERROR, RpcError};
use remit_shared::protocol::{Method, Report};
use remit_shared::record::excerpt;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

const MAX_ID_BYTES: usize = 256;

/// A request's id as it was written, if it had a usable one.
#[derive(Debug, Default)]
pub struct Id(Option<Text>);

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
pub fn open<T>(text: &str, read: impl FnOnce(&str, &str) -> Result<T, RpcError>) -> (Id, Result<T, RpcError>) {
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
    } else if id.0.is_none() {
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

/// `result` is JSON text.
pub fn reply(id: &Id, result: Result<String, RpcError>) -> String {
    let id = id.0.as_deref().unwrap_or("null");
    match result {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(error) => {
            format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, serde_json::to_string(&error).unwrap_or_default())
        }
    }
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

impl Id {
    fn of(raw: Option<&RawValue>) -> Self {
        let is_usable = |id: &&str| {
            // `RawValue` lets half of a surrogate pair through, and a strict client could not read the reply.
            id.len() <= MAX_ID_BYTES + 2 && matches!(Json::parse(id), Ok(Json::Number(_) | Json::Text(_)))
        };
        Self(raw.map(RawValue::get).filter(is_usable).map(Text::from))
    }
}
