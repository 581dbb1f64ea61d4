//! MCP's messages about a server's tools: the pages of `tools/list`, and the notices that the list has changed.

use std::collections::{HashMap, HashSet};

use remit_shared::Text;
use remit_shared::definition::Definition;
use remit_shared::json::{Json, lenient};

use crate::message::{FromClient, FromServer, Id};
use crate::source;

pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
const TOOLS: [&str; 2] = ["result", "tools"];

/// A client's `subscriptions/listen`. Its tools can change even if the server's never do.
pub struct Subscription {
    wants_tools: bool,
    is_acknowledged: bool,
    /// The server agreed to send something on it.
    is_served: bool,
}

impl Subscription {
    pub fn new(request: &FromClient) -> Self {
        let wanted = request.param("notifications").and_then(|filter| filter.get("toolsListChanged"));
        Self { wants_tools: wanted == Some(&Json::Boolean(true)), is_acknowledged: false, is_served: false }
    }

    /// The server's acknowledgement as the client is to see it, unless it has had one.
    pub fn acknowledge(&mut self, line: String) -> Option<String> {
        let filter = source::at(&line, &["params", "notifications"]).and_then(|it| lenient::members(it).ok());
        self.is_served = filter.is_some_and(|filter| filter.iter().any(|(_, it)| !matches!(*it, "false" | "null")));
        let path = ["params", "notifications", "toolsListChanged"];
        let line = source::with(&line, &path, "true").filter(|_| self.wants_tools).unwrap_or(line);
        (!std::mem::replace(&mut self.is_acknowledged, true)).then_some(line)
    }

    /// Whether the proxy keeps it open after this response, because the server only had nothing to send.
    pub fn outlives(&self, response: &FromServer) -> bool {
        self.wants_tools && !self.is_served && (response.error.is_none() || response.lacks_the_method())
    }

    /// The proxy's own acknowledgement, if the client has had none.
    pub fn open(&mut self, id: &Id) -> Option<String> {
        let filter = r#","notifications":{"toolsListChanged":true}"#;
        (!std::mem::replace(&mut self.is_acknowledged, true)).then(|| notification(ACKNOWLEDGED, id, filter))
    }

    pub fn notices(&mut self, id: &Id) -> Vec<String> {
        match self.wants_tools {
            true => self.open(id).into_iter().chain([notification(TOOLS_CHANGED, id, "")]).collect(),
            false => Vec::new(),
        }
    }
}

/// The response to `initialize` or `server/discover`. Clients listen for changes only if it promises them.
pub fn promising_changes(line: String) -> String {
    let path = ["result", "capabilities", "tools", "listChanged"];
    source::with(&line, &path, "true").filter(|_| source::at(&line, &path) != Some("true")).unwrap_or(line)
}

/// What tells a client of a change, in the generation that has no subscriptions.
pub fn notice() -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"{TOOLS_CHANGED}"}}"#)
}

/// A page as the client is to see it.
pub fn without(page: String, hidden: &HashSet<Text>) -> String {
    // A client may read another of two `tools` than the proxy has.
    let has_twin =
        |json: &str, key| lenient::members(json).is_ok_and(|all| all.iter().filter(|it| it.0 == key).count() > 1);
    let is_ambiguous =
        has_twin(&page, "result") || source::at(&page, &["result"]).is_some_and(|it| has_twin(it, "tools"));
    if hidden.is_empty() && !is_ambiguous {
        return page;
    }
    let mut tools = tools(&page);
    tools.retain(|tool| name(tool).is_none_or(|name| !hidden.contains(&name)));
    source::with(&page, &TOOLS, &format!("[{}]", tools.join(","))).unwrap_or(page)
}

pub fn names(page: &str) -> Vec<Text> {
    tools(page).into_iter().filter_map(name).collect()
}

/// By the tools' names in the policy. Clients differ in which they take of two tools with one name, so the
/// definition is then that of neither.
pub fn definitions(page: &str, in_policy: impl Fn(&Text) -> Text) -> HashMap<Text, Definition> {
    let mut found = HashMap::new();
    for (name, tool) in tools(page).into_iter().filter_map(|tool| Some((in_policy(&name(tool)?), tool))) {
        let definition =
            lenient::parse(tool).map_or_else(|_| Definition(Text::default()), |tool| Definition::of(&tool));
        let is_ambiguous = found.get(&name).is_some_and(|earlier| *earlier != definition);
        found.insert(name, if is_ambiguous { Definition(Text::default()) } else { definition });
    }
    found
}

pub fn next_cursor(page: &str) -> Option<Text> {
    source::text_at(page, &["result", "nextCursor"])
}

pub fn schemas(page: &str) -> impl Iterator<Item = (Text, Json)> {
    let schema = |tool| lenient::parse(source::at(tool, &["inputSchema"])?).ok();
    tools(page).into_iter().filter_map(move |tool| name(tool).zip(schema(tool)))
}

fn tools(page: &str) -> Vec<&str> {
    source::at(page, &TOOLS).and_then(|tools| lenient::items(tools).ok()).unwrap_or_default()
}

fn name(tool: &str) -> Option<Text> {
    source::text_at(tool, &["name"])
}

fn notification(method: &str, subscription: &Id, more: &str) -> String {
    let params = format!(r#"{{"_meta":{{"{SUBSCRIPTION_ID}":{subscription}}}{more}}}"#);
    format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#)
}
