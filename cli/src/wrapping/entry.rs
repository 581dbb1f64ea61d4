//! One server's entry in a client's settings. A wrapped entry holds all that it takes to restore it.

use remit_hooks::json::Members;
use remit_shared::Text;
use remit_shared::json::Json;

use crate::upstream::HEADERS_VARIABLE;

const UPSTREAM: &str = "--upstream";
#[rustfmt::skip]
const INSTALLED_FLAGS: [&str; 11] = ["--name", "--claude-code", "--join", "--role", "--state", "--key-file", "--ca-file",
    "--url", "--hold", "--start", UPSTREAM];
/// With these the client itself signs in, or runs the server in a way that the proxy cannot.
const UNSUPPORTED_KEYS: [&str; 5] = ["oauth", "auth", "headersHelper", "sandboxEnabled", "authProviderType"];

#[derive(Clone, PartialEq)]
pub struct ServerEntry {
    pub name: Text,
    /// The folder that it is for, if it is for one.
    pub project: Option<Text>,
    pub members: Members,
}

impl ServerEntry {
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.members.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<&Text> {
        self.get(key)?.scalar()
    }

    pub fn arguments(&self) -> Vec<Text> {
        self.get("args")
            .map(|args| args.values_at("."))
            .unwrap_or_default()
            .into_iter()
            .filter_map(Json::scalar)
            .cloned()
            .collect()
    }

    /// One on each line.
    pub fn headers(&self) -> String {
        let headers = self.get("headers").map_or(&[][..], Json::members).iter();
        headers.filter_map(|(name, value)| Some(format!("{name}: {}", value.scalar()?))).collect::<Vec<_>>().join("\n")
    }

    /// Whether it runs the proxy, whoever wrote that.
    pub fn is_wrapped(&self) -> bool {
        let is_remit = |program: &Text| program.rsplit('/').next().is_some_and(|name| name.starts_with("remit"));
        self.text("command").is_some_and(is_remit) && self.arguments().first().is_some_and(|first| first == "mcp")
    }

    /// Whether it runs the proxy as `install` writes it, with the server's own name. Any other is the user's work.
    pub fn is_wrapped_by_install(&self) -> bool {
        let is_named = |words: &[Text]| matches!(words, [_, flag, name, ..] if *name == self.name && ["--name", "--claude-code"].contains(&flag.as_str()));
        let words = self.arguments();
        let flags = || words.iter().take_while(|word| *word != "--").filter(|word| word.starts_with("--"));
        self.is_wrapped()
            && is_named(&words)
            && flags().any(|flag| flag == "--state")
            && flags().all(|flag| INSTALLED_FLAGS.contains(&flag.as_str()))
    }

    /// Why it cannot be wrapped, in words that follow its name.
    pub fn obstacle(&self) -> Option<String> {
        let unsupported =
            UNSUPPORTED_KEYS.into_iter().find(|key| self.get(key).is_some_and(|it| *it != Json::Boolean(false)));
        let is_text = |item: &Json| matches!(item, Json::Text(_));
        match (self.text("type").map(Text::as_str), self.text("command"), self.text("url")) {
            _ if self.get("disabled") == Some(&Json::Boolean(true)) => Some("it is disabled".into()),
            _ if let Some(key) = unsupported => Some(format!("the proxy cannot take over its `{key}`")),
            _ if self.get("args").is_some_and(|it| !matches!(it, Json::List(items) if items.iter().all(is_text))) => {
                Some("its `args` are not a list of texts".into())
            }
            (None | Some("stdio"), Some(_), _) | (None | Some("http" | "streamable-http"), None, Some(_)) => None,
            (Some(kind), ..) if !matches!(kind, "stdio" | "http") => Some(format!("the proxy does not speak `{kind}`")),
            _ => Some("it has no `command` or `url`".into()),
        }
    }

    /// `flags` are the proxy's. Headers go into its environment, to stay out of the list of processes.
    pub fn wrap(&mut self, program: &str, flags: &[String]) {
        let (headers, arguments) = (self.headers(), self.arguments());
        let server: Vec<Text> = match (self.text("command"), self.text("url")) {
            (Some(command), _) => [vec!["--".into(), command.clone()], arguments].concat(),
            (None, url) => [UPSTREAM.into()].into_iter().chain(url.cloned()).collect(),
        };
        if self.text("command").is_none() {
            self.rename("url", "command");
            self.retype("stdio");
            self.members.retain(|(key, _)| key != "headers");
            if !headers.is_empty() {
                let others = self.get("env").map_or(&[][..], Json::members).iter().cloned();
                self.set(
                    "env",
                    Json::Object(others.chain([(HEADERS_VARIABLE.into(), headers.as_str().into())]).collect()),
                );
            }
        }
        let words = ["mcp".into()].into_iter().chain(flags.iter().map(Text::new)).chain(server);
        self.set("command", program.into());
        self.set("args", Json::List(words.map(Json::Text).collect()));
    }

    pub fn unwrap(&mut self) {
        let words = self.arguments();
        match words.iter().position(|word| word == "--" || word == UPSTREAM).and_then(|at| words.get(at..)) {
            Some([flag, url, ..]) if flag == UPSTREAM => {
                let mut variables = self.get("env").map_or(&[][..], Json::members).to_vec();
                let headers = variables.extract_if(.., |(name, _)| name == HEADERS_VARIABLE).next();
                let lines = headers.as_ref().and_then(|(_, value)| value.scalar()).map_or("", Text::as_str).lines();
                let headers: Members = lines
                    .filter_map(|it| it.split_once(": "))
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect();
                self.rename("command", "url");
                self.set("url", Json::Text(url.clone()));
                self.retype("http");
                self.members.retain(|(key, _)| key != "args" && key != "env");
                let rest =
                    [("headers", headers), ("env", variables)].into_iter().filter(|(_, members)| !members.is_empty());
                self.members.extend(rest.map(|(key, members)| (key.into(), Json::Object(members))));
            }
            Some([_, command, arguments @ ..]) => {
                self.set("command", Json::Text(command.clone()));
                self.set("args", Json::List(arguments.iter().cloned().map(Json::Text).collect()));
                self.members.retain(|(key, _)| key != "args" || !arguments.is_empty());
            }
            _ => {}
        }
    }

    /// What it runs, without the server's arguments or the rest of its URL, which may hold keys.
    pub fn outline(&self) -> String {
        let host = |url: &str| {
            format!(
                "{}/…",
                url.split(['?', '#'])
                    .next()
                    .unwrap_or_default()
                    .split('/')
                    .nth(2)
                    .unwrap_or_default()
                    .rsplit('@')
                    .next()
                    .unwrap_or_default()
            )
        };
        let Some(command) = self.text("command") else { return host(self.text("url").map_or("", Text::as_str)) };
        if !self.is_wrapped() {
            return format!("{command} …");
        }
        let (words, mut server) = (self.arguments(), self.clone());
        server.unwrap();
        let own = words.iter().position(|word| word == "--" || word == UPSTREAM).and_then(|at| words.get(..=at));
        own.map_or_else(|| format!("{command} …"), |own| format!("{command} {} {}", own.join(" "), server.outline()))
    }

    fn set(&mut self, key: &str, value: Json) {
        match self.members.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value,
            None => self.members.push((key.into(), value)),
        }
    }

    fn rename(&mut self, old: &str, new: &str) {
        self.members.iter_mut().filter(|(name, _)| name == old).for_each(|(name, _)| *name = new.into());
    }

    /// An entry without a `type` gets none.
    fn retype(&mut self, kind: &str) {
        self.members.iter_mut().filter(|(name, _)| name == "type").for_each(|(_, value)| *value = kind.into());
    }
}
