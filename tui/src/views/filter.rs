//! Filters as lines of text, such as `verdict:deny tool:http_post any other words`.

use remit_shared::Text;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{Check, ListDecisions};

use crate::keys::Tab;
use crate::model::{HeldCall, Model, Session};
use crate::widgets::{Page, Phrase, dim, plain, styled, theme};

/// A field's name, and what it takes.
type Field = (&'static str, &'static str);

const SESSION_FIELDS: &[Field] = &[("subject", "NAME")];
const DECISION_FIELDS: &[Field] =
    &[("verdict", "allow|ask|deny"), ("check", "NAME"), ("tool", "NAME"), ("agent", "ID"), ("session", "ID")];
const CALL_FIELDS: &[Field] = &[
    ("rule", "NAME"),
    ("check", "NAME"),
    ("tool", "NAME"),
    ("subject", "NAME"),
    ("agent", "ID"),
    ("session", "ID"),
    ("for", "me"),
];

pub enum Filter {
    Sessions(SessionFilter),
    Decisions(ListDecisions),
    Calls(CallFilter),
}

#[derive(Default)]
pub struct SessionFilter {
    /// As it was typed.
    pub text: String,
    subject: Option<Text>,
    /// In lower case.
    words: String,
}

#[derive(Default)]
pub struct CallFilter {
    /// As it was typed.
    pub text: String,
    rule: Option<Text>,
    check: Option<Check>,
    tool: Option<Text>,
    subject: Option<Text>,
    agent: Option<AgentId>,
    session: Option<SessionId>,
    /// Only the calls that the console's key may approve.
    for_me: bool,
    /// In lower case.
    words: Vec<String>,
}

/// Reads the filter of a view. The error is for the operator.
pub fn parse(view: Tab, text: &str) -> Result<Filter, String> {
    match view {
        Tab::Sessions => SessionFilter::parse(text).map(Filter::Sessions),
        Tab::Approvals => CallFilter::parse(text).map(Filter::Calls),
        _ => parse_decisions(text).map(Filter::Decisions),
    }
}

pub fn write_help(page: &mut Page, view: Tab) {
    let (searched, fields) = match view {
        Tab::Sessions => ("Part of a task, subject, agent's name, role or session id, and:", SESSION_FIELDS),
        Tab::Approvals => ("ARGUMENT=VALUE, words from the arguments, a reason or a name, and any of:", CALL_FIELDS),
        _ => ("Words from an agent's name, a tool, arguments or a reason, and any of:", DECISION_FIELDS),
    };
    page.line(dim(searched));
    let field = |(name, takes): &Field| styled(format!("{name}:"), theme::ACCENT).plain(takes);
    page.line(Phrase::join(fields.iter().map(field), "  "));
    if fields.iter().any(|(name, _)| *name == "check") {
        page.hanging(dim("Checks: "), plain(Check::WORDS.join(", ")));
    }
}

pub fn print(filter: &ListDecisions) -> String {
    let word = |word: &str| if field_in(word).is_some() { format!("\"{word}\"") } else { word.into() };
    let parts = [
        filter.verdict.map(|verdict| format!("verdict:{verdict}")),
        filter.check.map(|check| format!("check:{check}")),
        filter.tool.as_ref().map(|tool| format!("tool:{tool}")),
        filter.agent.as_ref().map(|agent| format!("agent:{agent}")),
        filter.session.as_ref().map(|session| format!("session:{session}")),
        filter.text.as_ref().map(|text| text.split(' ').map(word).collect::<Vec<_>>().join(" ")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

impl SessionFilter {
    pub fn selects(&self, Session { view, .. }: &Session) -> bool {
        let agents = view.agents.iter().flat_map(|agent| agent.name.iter().chain([&agent.role]));
        let mut texts = [&view.session.0].into_iter().chain(&view.task).chain(&view.subject).chain(agents);
        (self.subject.is_none() || self.subject == view.subject)
            && (self.words.is_empty() || texts.any(|text| text.to_lowercase().contains(&self.words)))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut subject = None;
        let words = split(text, SESSION_FIELDS, |_, value| {
            subject = Some(value.into());
            Ok(())
        })?;
        Ok(Self { text: text.trim().into(), subject, words: words.join(" ").to_lowercase() })
    }
}

impl CallFilter {
    /// The calls that the console's key may approve.
    pub fn for_me() -> Self {
        Self { text: "for:me".into(), for_me: true, ..Self::default() }
    }

    pub fn selects(&self, call: &HeldCall, model: &Model) -> bool {
        let findings = || call.findings.iter().map(|explained| &explained.finding);
        (self.rule.is_none() || findings().any(|finding| finding.rule == self.rule))
            && self.check.is_none_or(|check| findings().any(|finding| finding.check == check))
            && self.tool.as_ref().is_none_or(|tool| *tool == call.tool)
            && (self.subject.is_none() || self.subject == call.subject)
            && self.agent.as_ref().is_none_or(|agent| *agent == call.agent)
            && self.session.as_ref().is_none_or(|session| *session == call.session)
            && (!self.for_me || model.may_approve(call))
            && self.words.iter().all(|word| call.mentions(word))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut filter = Self { text: text.trim().into(), ..Self::default() };
        let words = split(text, CALL_FIELDS, |field, value| {
            match field {
                "rule" => filter.rule = Some(value.into()),
                "check" => filter.check = Some(value.to_lowercase().parse()?),
                "tool" => filter.tool = Some(value.into()),
                "subject" => filter.subject = Some(value.into()),
                "agent" => filter.agent = Some(agent(value)?),
                "session" => filter.session = Some(value.into()),
                _ if value.eq_ignore_ascii_case("me") => filter.for_me = true,
                _ => return Err("expected: me".into()),
            }
            Ok(())
        })?;
        Ok(Self { words: words.into_iter().map(str::to_lowercase).collect(), ..filter })
    }
}

fn parse_decisions(text: &str) -> Result<ListDecisions, String> {
    let mut filter = ListDecisions::default();
    let words = split(text, DECISION_FIELDS, |field, value| {
        match field {
            "verdict" => filter.verdict = Some(value.to_lowercase().parse()?),
            "check" => filter.check = Some(value.to_lowercase().parse()?),
            "tool" => filter.tool = Some(value.into()),
            "agent" => filter.agent = Some(agent(value)?),
            _ => filter.session = Some(value.into()),
        }
        Ok(())
    })?;
    Ok(ListDecisions { text: (!words.is_empty()).then(|| words.join(" ").into()), ..filter })
}

/// Passes each field and its value to `set`, and gives the other words.
fn split<'a>(
    text: &'a str,
    fields: &[Field],
    mut set: impl FnMut(&str, &str) -> Result<(), String>,
) -> Result<Vec<&'a str>, String> {
    let (mut words, mut given, mut in_quotes) = (Vec::new(), Vec::new(), false);
    let is_between_words = |character: char| {
        in_quotes ^= character == '"';
        character.is_whitespace() && !in_quotes
    };
    for word in text.split(is_between_words).filter(|word| !word.is_empty()) {
        let Some((field, value)) = field_in(word) else {
            words.push(unquoted(word));
            continue;
        };
        if !fields.iter().any(|(name, _)| *name == field) {
            let names = fields.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            return Err(format!("There is no field `{field}` here, only: {names}. To find that text, quote it."));
        }
        let result = match unquoted(value) {
            "" => Err("a value must follow the colon".into()),
            _ if given.contains(&field) => Err(format!("`{field}` can be given only once")),
            value => set(&field, value),
        };
        result.map_err(|cause| format!("{word}: {cause}"))?;
        given.push(field);
    }
    Ok(words)
}

/// The name in lower case, and the value. The scheme of a URL is no field.
fn field_in(word: &str) -> Option<(String, &str)> {
    let (name, value) = word.split_once(':')?;
    let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_alphabetic() || "-_".contains(letter));
    (is_name && !value.starts_with("//")).then(|| (name.to_lowercase(), value))
}

fn unquoted(word: &str) -> &str {
    word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(word)
}

fn agent(value: &str) -> Result<AgentId, String> {
    value.parse().map_err(|error| format!("{error}; to find an agent by name, type just the name"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_and_words_come_in_any_order() {
        let text = r#"  https://a.example Verdict:DENY agent:s1.2 "host:80" tool:post session:s1 12:30 check:scope"#;
        let filter = parse_decisions(text).unwrap();
        assert_eq!(filter.text.as_deref(), Some("https://a.example host:80 12:30"));
        let printed = r#"verdict:deny check:scope tool:post agent:s1.2 session:s1 https://a.example "host:80" 12:30"#;
        assert_eq!(print(&filter), printed);
        assert_eq!(parse_decisions(printed), Ok(filter));
    }

    #[test]
    fn a_quoted_value_may_hold_spaces() {
        assert_eq!(CallFilter::parse(r#"subject:"night shift" x"#).unwrap().subject.as_deref(), Some("night shift"));
    }

    #[test]
    fn what_is_wrong_is_named() {
        for (view, text, error) in [
            (Tab::Decisions, "verdict:denied", "verdict:denied: expected one of: allow, ask, deny"),
            (Tab::Decisions, "tool: pay", "tool:: a value must follow the colon"),
            (Tab::Decisions, "tool:a tool:b", "tool:b: `tool` can be given only once"),
            (Tab::Decisions, "subject:ann", "There is no field `subject` here, only: verdict, check, tool, agent,"),
            (Tab::Sessions, "user:ann", "There is no field `user` here, only: subject."),
            (Tab::Approvals, "verdict:ask", "There is no field `verdict` here, only: rule, check,"),
            (Tab::Approvals, "for:you", "for:you: expected: me"),
        ] {
            let found = parse(view, text).err().unwrap();
            assert!(found.starts_with(error), "{found}");
        }
    }
}
