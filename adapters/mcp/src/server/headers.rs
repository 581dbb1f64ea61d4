//! The HTTP headers of a remote server: the user's, and those that MCP derives from a message.

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use remit_shared::json::Json;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::message::FromClient;

/// One of the user's headers, parsed from `NAME: VALUE`.
#[derive(Clone)]
pub struct Header(pub(super) HeaderName, pub(super) HeaderValue);

/// Why a text is no header. It never quotes the text, which may hold a key.
#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    /// It has no colon.
    #[error("write a header as `NAME: VALUE`")]
    Shape,
    /// The flaw is before the first colon.
    #[error("a header's name has a character that HTTP does not allow")]
    Name,
    /// The flaw is after the first colon.
    #[error("a header's value has a character that HTTP does not allow")]
    Value,
}

impl FromStr for Header {
    type Err = HeaderError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once(':').ok_or(HeaderError::Shape)?;
        let name = name.trim().parse().map_err(|_| HeaderError::Name)?;
        let value = value.trim().parse().map_err(|_| HeaderError::Value)?;
        Ok(Self(name, value))
    }
}

/// What the stateless generation repeats from the body. `schema` is that of the tool being called.
pub fn mirrored(message: &FromClient, schema: Option<&Json>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let name = match message.method() {
        "tools/call" | "prompts/get" => message.param("name"),
        "resources/read" => message.param("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => message.param("taskId"),
        _ => None,
    };
    mirror("mcp-method", message.json.get("method"), &mut headers);
    mirror("mcp-name", name, &mut headers);
    if let Some((schema, args)) = schema.zip(message.param("arguments")) {
        mirror_arguments(schema, args, &mut headers);
    }
    headers
}

fn mirror_arguments(schema: &Json, args: &Json, headers: &mut HeaderMap) {
    for (name, property) in schema.get("properties").map_or(&[][..], Json::members) {
        let Some(value) = args.get(name) else { continue };
        if let Some(Json::Text(header)) = property.get("x-mcp-header") {
            mirror(&format!("mcp-param-{header}"), Some(value), headers);
        }
        mirror_arguments(property, value, headers);
    }
}

fn mirror(name: &str, value: Option<&Json>, headers: &mut HeaderMap) {
    let text = match value {
        Some(Json::Text(text) | Json::Number(text)) => encoded(text),
        Some(Json::Boolean(value)) => value.to_string(),
        _ => return,
    };
    if let (Ok(name), Ok(value)) = (HeaderName::from_str(name), text.parse()) {
        headers.insert(name, value);
    }
}

/// MCP wraps whatever a header would not carry exactly.
fn encoded(text: &str) -> String {
    let looks_wrapped = text.starts_with("=?base64?") && text.ends_with("?=");
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text && !looks_wrapped;
    if is_plain { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}
