//! MCP's messages: strict about what the client sends, since the server must read it as the gate did, and lenient
//! about what the server sends.

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::{MAX_MESSAGE_BYTES, Outcome};
use serde::Deserialize;
use serde_json::value::RawValue;

pub const CALL_TOOL: &str = "tools/call";
pub const LIST_TOOLS: &str = "tools/list";
pub const CANCELLED: &str = "notifications/cancelled";
/// The methods that the gate decides. A policy knows the last two as tools of the same names.
const GATED: [&str; 3] = [CALL_TOOL, "resources/read", "prompts/get"];

const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

/// A request's id, as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id(String);

pub struct FromClient {
    pub line: String,
    pub json: Json,
    /// Only a request has one here: the id of a response is the server's.
    pub id: Option<Id>,
}

/// What a gated request asks for.
#[derive(Clone, PartialEq)]
pub struct Call {
    pub tool: Text,
    pub args: Json,
}

#[derive(Deserialize)]
pub struct FromServer<'a> {
    id: Option<Json>,
    pub method: Option<Text>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
}

impl Id {
    pub fn of(json: &Json) -> Option<Self> {
        json.scalar().map(|_| Self(json.to_string()))
    }
}

impl FromClient {
    /// The error is the reply to send in the server's place.
    pub fn read(bytes: Vec<u8>) -> Result<Self, String> {
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(refusal(None, INVALID_REQUEST, &format!("it is over {} MiB", MAX_MESSAGE_BYTES >> 20)));
        }
        let line = String::from_utf8(bytes).map_err(|_| refusal(None, PARSE_ERROR, "it is not UTF-8"))?;
        let json = Json::parse(&line).map_err(|cause| {
            let id = FromServer::read(&line).filter(|loose| loose.method.is_some()).and_then(|loose| loose.id());
            refusal(id.as_ref(), PARSE_ERROR, &cause.to_string())
        })?;
        let id = json.get("method").and(json.get("id")).and_then(Id::of);
        let message = Self { line: one_line(&line), json, id };
        match message.flaw() {
            Some(flaw) => Err(refusal(message.id.as_ref(), INVALID_REQUEST, flaw)),
            None => Ok(message),
        }
    }

    pub fn method(&self) -> &str {
        self.json.get("method").and_then(Json::scalar).map_or("", Text::as_str)
    }

    pub fn param(&self, name: &str) -> Option<&Json> {
        self.json.get("params")?.get(name).filter(|value| **value != Json::Null)
    }

    pub fn meta(&self, name: &str) -> Option<&Text> {
        self.param("_meta")?.get(name)?.scalar()
    }

    /// Whether it answers an `input_required`.
    pub fn is_later_round(&self) -> bool {
        self.param("requestState").or(self.param("inputResponses")).is_some()
    }

    /// An earlier round of the call may have had an effect.
    pub fn outcome_if_unsent(&self) -> Outcome {
        if self.is_later_round() { Outcome::Unknown } else { Outcome::Failed }
    }

    /// What the gate must decide, if anything. The error is the reply to send in the server's place.
    pub fn call(&self) -> Result<Option<Call>, String> {
        let method = self.method();
        if !GATED.contains(&method) {
            return Ok(None);
        }
        let refuse = |cause: &str| refusal(self.id.as_ref(), INVALID_PARAMS, cause);
        if self.json.get("params").is_some_and(|params| has_lookalike(params, &["name", "arguments", "uri"])) {
            return Err(refuse("a parameter differs from one of MCP's only by case"));
        }
        let args = match self.param("arguments") {
            None => Json::empty_object(),
            Some(args @ Json::Object(_)) => args.clone(),
            Some(_) => return Err(refuse("`arguments` must be an object")),
        };
        let key = if method == "resources/read" { "uri" } else { "name" };
        let Some(Json::Text(name)) = self.param(key) else { return Err(refuse(&format!("`{key}` must be text"))) };
        if method == CALL_TOOL {
            return match GATED.contains(&name.as_str()) {
                true => Err(refuse("a tool may not have the name of a method")),
                false => Ok(Some(Call { tool: name.clone(), args })),
            };
        }
        let mut members = vec![(key.into(), Json::Text(name.clone()))];
        members.extend((!args.members().is_empty()).then(|| ("arguments".into(), args)));
        Ok(Some(Call { tool: method.into(), args: Json::Object(members) }))
    }

    /// A tool's denial is a result, which the model reads. Other methods have only errors.
    pub fn denial(&self, id: &Id, reason: &str) -> String {
        if self.method() != CALL_TOOL {
            return error(Some(id), INTERNAL_ERROR, reason);
        }
        let content = format!(r#"[{{"type":"text","text":{}}}]"#, Json::from(reason));
        let result = format!(r#"{{"resultType":"complete","isError":true,"content":{content}}}"#);
        format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, id.0)
    }

    fn flaw(&self) -> Option<&'static str> {
        match (&self.json, self.json.get("method")) {
            (Json::List(_), _) => Some("batches are not supported; send one message on each line"),
            (json, _) if has_lookalike(json, &["id", "method", "params"]) => {
                Some("a key differs from one of JSON-RPC's only by case")
            }
            (Json::Object(_), None) => None,
            (_, Some(Json::Text(_))) if self.id.is_some() => None,
            (json, Some(Json::Text(method))) => (json.get("id").is_some() || GATED.contains(&method.as_str()))
                .then_some("a request needs an id that is text or a number"),
            _ => Some("it is not a JSON-RPC message"),
        }
    }
}

impl<'a> FromServer<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        serde_json::from_str(line).ok().filter(|_| line.trim_start().starts_with('{'))
    }

    pub fn id(&self) -> Option<Id> {
        self.id.as_ref().and_then(Id::of)
    }

    /// The request that this is the response to.
    pub fn answers(&self) -> Option<Id> {
        self.id().filter(|_| self.method.is_none())
    }
}

/// Where the gate cannot read a part as JSON, it still sees the text.
pub fn parsed(raw: &RawValue) -> Json {
    Json::parse(raw.get()).unwrap_or_else(|_| raw.get().into())
}

/// What a result says, without MCP's wrapping, so that a policy's `vouches` and `secret` name the tool's own fields.
pub fn substance(result: &Json) -> Json {
    if let Some(structured) = result.get("structuredContent").filter(|structured| **structured != Json::Null) {
        return structured.clone();
    }
    let Some(Json::List(blocks)) = result.get("content").or(result.get("contents")) else { return result.clone() };
    let inner = |block: &Json| match block.get("text") {
        Some(Json::Text(text)) => Json::parse(text).unwrap_or_else(|_| Json::Text(text.clone())),
        _ => block.clone(),
    };
    match blocks.as_slice() {
        [only] => only.get("text").unwrap_or(only).clone(),
        several => Json::List(several.iter().map(inner).collect()),
    }
}

/// The tools of a `tools/list` response.
pub fn listed(response: &Json) -> &[Json] {
    match response.get("result").and_then(|result| result.get("tools")) {
        Some(Json::List(tools)) => tools,
        _ => &[],
    }
}

/// In JSON a line break can only be white space, but a reader of lines would take what follows for a new message.
pub fn one_line(json: &str) -> String {
    json.trim().replace(['\r', '\n'], " ")
}

pub fn error(id: Option<&Id>, code: i32, message: &str) -> String {
    let (id, message) = (id.map_or("null", |id| &id.0), Json::from(message));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{message}}}}}"#)
}

pub fn refusal(id: Option<&Id>, code: i32, cause: &str) -> String {
    error(id, code, &format!("Remit did not pass this message on: {cause}."))
}

/// Go's JSON library matches keys in any case, so its servers would read `Method` where the gate read `method`.
fn has_lookalike(object: &Json, names: &[&str]) -> bool {
    let keys = object.members().iter().map(|(key, _)| key.as_str());
    keys.filter(|key| !names.contains(key)).any(|key| names.contains(&key.to_uppercase().to_lowercase().as_str()))
}
