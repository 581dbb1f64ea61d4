//! Hides the tools that a role can never use, and tells the client when a policy edit changes which those are.

use std::collections::{HashMap, HashSet};

use remit_shared::Text;
use remit_shared::json::{Json, lenient};

use crate::message::{FromClient, FromServer, Id};
use crate::source;

pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
const TOOLS: [&str; 2] = ["result", "tools"];

/// What the client knows of the server's tools.
#[derive(Default)]
pub struct Listing {
    is_hidden: HashMap<Text, bool>,
    /// A stateless client hears of changes only through a subscription.
    is_stateless: bool,
}

/// A client's `subscriptions/listen`. Its tools can change even if the server's never do.
pub struct Subscription {
    wants_tools: bool,
    is_acknowledged: bool,
    /// The server agreed to send something on it.
    is_served: bool,
}

impl Listing {
    pub fn note_request(&mut self, request: &FromClient) {
        self.is_stateless = request.stateless_version().is_some();
        if request.param("cursor").is_none() {
            self.is_hidden.clear();
        }
    }

    /// A page of `tools/list` as the client is to see it. `names` are those on the page.
    pub fn show(&mut self, page: String, names: Vec<Text>, hidden: &HashSet<Text>) -> String {
        self.is_hidden.extend(names.into_iter().map(|name| (name.clone(), hidden.contains(&name))));
        if hidden.is_empty() {
            return page;
        }
        let mut tools = tools(&page);
        tools.retain(|tool| name(tool).is_none_or(|name| !hidden.contains(&name)));
        source::with(&page, &TOOLS, &format!("[{}]", tools.join(","))).unwrap_or(page)
    }

    pub fn is_empty(&self) -> bool {
        self.is_hidden.is_empty()
    }

    pub fn names(&self) -> Vec<Text> {
        self.is_hidden.keys().cloned().collect()
    }

    /// Takes a later answer about `names`, and says whether the client's list is now wrong.
    pub fn update(&mut self, names: &[Text], hidden: &HashSet<Text>) -> bool {
        names.iter().fold(false, |has_changed, name| {
            let is_hidden = hidden.contains(name);
            let was_hidden = self.is_hidden.get_mut(name).map(|known| std::mem::replace(known, is_hidden));
            has_changed || was_hidden == Some(!is_hidden)
        })
    }

    /// What tells a client that needs no subscription.
    pub fn notice(&self) -> Option<String> {
        (!self.is_stateless).then(|| format!(r#"{{"jsonrpc":"2.0","method":"{TOOLS_CHANGED}"}}"#))
    }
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

pub fn names(page: &str) -> Vec<Text> {
    tools(page).into_iter().filter_map(name).collect()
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
