//! MCP's messages: strict about what the client sends, since the server must read it as the gate did, and lenient
//! about what the server sends.

use std::fmt;

use remit_adapter_core::without_lone_surrogates;
use remit_shared::Text;
use remit_shared::json::{Json, lenient};
use remit_shared::matcher::same_but_for_case;
use remit_shared::protocol::MAX_MESSAGE_BYTES;

use crate::source;

pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";
pub const CALL_TOOL: &str = "tools/call";
pub const LIST_TOOLS: &str = "tools/list";
pub const GET_TASK: &str = "tasks/get";
pub const TASK_RESULT: &str = "tasks/result";
pub const CANCEL_TASK: &str = "tasks/cancel";
pub const CANCELLED: &str = "notifications/cancelled";
/// The methods that bring data in, each with the parameter that says which. A policy knows all but the first as tools
/// of the same names.
const GATED: [(&str, &str); 5] = [
    (CALL_TOOL, "name"),
    ("resources/read", "uri"),
    ("prompts/get", "name"),
    (GET_TASK, "taskId"),
    (TASK_RESULT, "taskId"),
];
/// The keys that the proxy acts on, and that a server must therefore read as it did.
const MESSAGE_KEYS: [&str; 4] = ["id", "method", "params", "result"];
const PARAM_KEYS: [&str; 9] =
    ["name", "arguments", "uri", "task", "taskId", "requestId", "requestState", "inputResponses", "_meta"];

const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
/// The headers disagree with the body, the protocol's version is not supported, or the user must first visit a URL.
const NOT_RUN: [i32; 3] = [-32020, -32022, -32042];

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

/// Its parts are left as their source, which need not be strict JSON.
pub struct FromServer<'a> {
    id: Option<Id>,
    pub method: Option<Text>,
    pub params: Option<&'a str>,
    pub result: Option<&'a str>,
    pub error: Option<&'a str>,
    /// It has more than one result or error, and clients differ in which they take.
    pub is_ambiguous: bool,
}

/// How a call goes on after a response that does not end it.
#[derive(Clone, PartialEq)]
pub enum Continuation {
    /// The client sends it again, with this `requestState`.
    Retry(Option<Json>),
    Task(Text),
}

impl Id {
    pub fn of(json: &Json) -> Option<Self> {
        json.scalar().map(|_| Self(json.to_string()))
    }

    pub fn read(source: &str) -> Option<Self> {
        Self::of(&lenient::parse(source).ok()?)
    }

    fn of_request(message: &Json) -> Option<Self> {
        message.get("method").and(message.get("id")).and_then(Self::of)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl FromClient {
    /// The error is the reply to send in the server's place.
    pub fn read(bytes: Vec<u8>) -> Result<Self, String> {
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(refusal(None, INVALID_REQUEST, &format!("it is over {} MiB", MAX_MESSAGE_BYTES >> 20)));
        }
        let line = String::from_utf8(bytes).map_err(|_| refusal(None, PARSE_ERROR, "it is not UTF-8"))?;
        // Servers differ in what they make of half an emoji, so this one is sent what the gate reads.
        let line = without_lone_surrogates(&line);
        let json = Json::parse(&line).map_err(|cause| {
            let id = FromServer::read(&line).filter(|loose| loose.method.is_some()).and_then(|loose| loose.id);
            refusal(id.as_ref(), PARSE_ERROR, &cause.to_string())
        })?;
        let message = Self { line: one_line(&line), id: Id::of_request(&json), json };
        match message.flaw() {
            Some(flaw) => Err(refusal(message.id.as_ref(), INVALID_REQUEST, flaw)),
            None => Ok(message),
        }
    }

    /// A message that Remit wrote itself, as the client.
    pub fn own(line: String) -> Self {
        let json = Json::parse(&line).unwrap_or_default();
        Self { line, id: Id::of_request(&json), json }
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

    /// The version of the protocol, if it is one without `initialize`.
    pub fn stateless_version(&self) -> Option<&Text> {
        self.meta("io.modelcontextprotocol/protocolVersion")
    }

    /// What another request must carry in `_meta` to speak the same protocol, if that is one without `initialize`.
    pub fn stateless_meta(&self) -> Option<Json> {
        let meta = self.stateless_version().and(self.param("_meta"))?.members().iter();
        Some(Json::Object(meta.filter(|(key, _)| key.starts_with("io.modelcontextprotocol/")).cloned().collect()))
    }

    /// Whether it must be answered with a task. In the stateless generation that is the server's choice.
    pub fn wants_task(&self) -> bool {
        self.method() == CALL_TOOL && self.param("task").is_some() && self.stateless_version().is_none()
    }

    /// The task that it asks about.
    pub fn task_id(&self) -> Option<&Text> {
        self.param("taskId")?.scalar().filter(|_| self.method().starts_with("tasks/"))
    }

    /// The roots that it gives the server, as a response or as the input that a call was asked for.
    pub fn roots(&self) -> impl Iterator<Item = &Json> {
        let inputs = self.param("inputResponses").map_or(&[][..], Json::members).iter().map(|(_, input)| input);
        self.json.get("result").into_iter().chain(inputs).filter_map(|answer| answer.get("roots"))
    }

    /// What the gate must decide, if anything. The error is the reply to send in the server's place.
    pub fn call(&self) -> Result<Option<Call>, String> {
        let method = self.method();
        let Some(key) = gated_by(method) else { return Ok(None) };
        let refuse = |cause: &str| refusal(self.id.as_ref(), INVALID_PARAMS, cause);
        let args = match self.param("arguments") {
            None => Json::empty_object(),
            Some(args @ Json::Object(_)) => args.clone(),
            Some(_) => return Err(refuse("`arguments` must be an object")),
        };
        let Some(Json::Text(name)) = self.param(key) else { return Err(refuse(&format!("`{key}` must be text"))) };
        if method == CALL_TOOL {
            return match gated_by(name).is_some() {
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
        response(id, &tool_error(reason, ""))
    }

    fn flaw(&self) -> Option<&'static str> {
        match (&self.json, self.json.get("method")) {
            (Json::List(_), _) => Some("batches are not supported; send one message on each line"),
            (json, _) if has_lookalike(json, &MESSAGE_KEYS) => {
                Some("a key differs from one of JSON-RPC's only by case")
            }
            (json, _) if json.get("params").is_some_and(|params| has_lookalike(params, &PARAM_KEYS)) => {
                Some("a parameter differs from one of MCP's only by case")
            }
            (_, Some(Json::Text(method))) if is_lookalike(method, &GATED.map(|(method, _)| method)) => {
                Some("the method differs from one of MCP's only by case")
            }
            (Json::Object(_), None) => None,
            (_, Some(Json::Text(_))) if self.id.is_some() => None,
            (json, Some(Json::Text(method))) => (json.get("id").is_some() || gated_by(method).is_some())
                .then_some("a request needs an id that is text or a number"),
            _ => Some("it is not a JSON-RPC message"),
        }
    }
}

impl<'a> FromServer<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let members = lenient::members(line).ok()?;
        let member = |name| source::member(&members, name);
        let answers = members.iter().filter(|(key, value)| (key == "result" || key == "error") && *value != "null");
        Some(Self {
            id: member("id").and_then(Id::read),
            method: member("method").and_then(source::text),
            params: member("params"),
            result: member("result"),
            error: member("error"),
            is_ambiguous: answers.count() > 1,
        })
    }

    /// The request that this is the response to.
    pub fn answers(&self) -> Option<Id> {
        self.id.clone().filter(|_| self.method.is_none())
    }

    /// Whether it is an error by which MCP says that the request was not acted on.
    pub fn says_not_run(&self) -> bool {
        self.code().is_some_and(|code| NOT_RUN.contains(&code))
    }

    pub fn lacks_the_method(&self) -> bool {
        self.code() == Some(METHOD_NOT_FOUND)
    }

    fn code(&self) -> Option<i32> {
        source::at(self.error?, &["code"])?.parse().ok()
    }
}

impl Continuation {
    /// From the members of a result.
    pub fn of(result: &[(Text, &str)]) -> Option<Self> {
        let member = |name| source::member(result, name);
        let task = || source::text_at(member("task")?, &["taskId"]);
        match member("resultType").and_then(source::text).as_deref() {
            Some("input_required") => Some(Self::Retry(member("requestState").and_then(|it| lenient::parse(it).ok()))),
            Some("task") => task().or_else(|| source::text(member("taskId")?)).map(Self::Task),
            // A finished result may have a field of that name, and must still be reported.
            _ if member("structuredContent").or(member("content")).is_some_and(|data| data != "[]") => None,
            _ => task().map(Self::Task),
        }
    }

    pub fn is_task(&self, task: &Text) -> bool {
        matches!(self, Self::Task(id) if id == task)
    }
}

/// In JSON a line break can only be white space, but a reader of lines would take what follows for a new message.
pub fn one_line(json: &str) -> String {
    json.trim().replace(['\r', '\n'], " ")
}

pub fn response(id: &Id, result: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

/// A tool's result that gives the model a reason. `more` is further members, each after a comma.
pub fn tool_error(reason: &str, more: &str) -> String {
    let content = format!(r#"[{{"type":"text","text":{}}}]"#, Json::from(reason));
    format!(r#"{{"resultType":"complete","isError":true,"content":{content}{more}}}"#)
}

pub fn error(id: Option<&Id>, code: i32, message: &str) -> String {
    let (id, message) = (id.map_or("null", |id| &id.0), Json::from(message));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{message}}}}}"#)
}

pub fn refusal(id: Option<&Id>, code: i32, cause: &str) -> String {
    error(id, code, &format!("Remit did not pass this message on: {cause}."))
}

pub fn unanswered(id: &Id, cause: &str) -> String {
    error(Some(id), INTERNAL_ERROR, &format!("Remit got no answer: {cause}."))
}

/// What to send in place of a message whose result the gate has not seen. A notification is only dropped.
pub fn withheld(line: &str, cause: &str) -> Option<String> {
    let (id, advice) =
        (FromServer::read(line)?.answers()?, "The call may have run, so do not repeat it: tell the user.");
    let message = format!("Remit withheld the result, which it could not record: {cause}. {advice}");
    Some(error(Some(&id), INTERNAL_ERROR, &message))
}

fn gated_by(method: &str) -> Option<&'static str> {
    GATED.iter().find(|(gated, _)| *gated == method).map(|(_, key)| *key)
}

/// Go's JSON library matches keys in any case, so its servers would read `Method` where the gate read `method`.
fn has_lookalike(object: &Json, names: &[&str]) -> bool {
    object.members().iter().any(|(key, _)| is_lookalike(key, names))
}

fn is_lookalike(word: &str, names: &[&str]) -> bool {
    names.iter().any(|name| word != *name && same_but_for_case(word, name))
}
