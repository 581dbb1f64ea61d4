//! Events as an operator sees them. None of this needs a policy or a session's state.

use std::fmt::Write;

use super::event::{Answered, Change, Decided, Event, GATE, Terms};
use super::payload::Payload;
use crate::Text;
use crate::ids::SessionId;
use crate::json::Json;
use crate::protocol::{
    AgentView, AnswerView, CallRef, DecisionView, Explained, Finding, Origin, Outcome, SessionView, Update,
};
use crate::secrets::MASK;
use crate::time::Timestamp;

/// How much of a task or of a call's arguments goes in a row, and of the text around a value in an origin.
const EXCERPT_CHARS: usize = 200;
const SURROUNDING_BYTES: usize = 120;

impl Event {
    /// What a viewer is told of the event that is stored at `position`.
    pub fn update(&self, position: u64) -> Option<Update> {
        let (session, at) = (&self.session, self.at);
        Some(match &self.change {
            _ if *session == GATE => return None,
            Change::Opened(opened) => Update::Opened(SessionView {
                session: session.clone(),
                subject: opened.subject.clone(),
                task: opened.terms.task.as_ref().map(excerpt),
                paused: false,
                agents: vec![opened.terms.view(session, 0, None, at)],
            }),
            Change::Delegated { agent, parent, terms } => {
                Update::Delegated(terms.view(session, *agent, Some(*parent), at))
            }
            Change::Said { text, .. } => Update::Said { session: session.clone(), text: excerpt(text) },
            Change::Decided(decided) => Update::Decided(decided.view(session, at, position)),
            Change::Reported(reported) => {
                let (agent, call) = (session.agent(reported.agent), reported.call.clone());
                Update::Reported { agent, call, outcome: reported.outcome }
            }
            Change::Overdue { agent, call } => {
                Update::Reported { agent: session.agent(*agent), call: call.clone(), outcome: Outcome::Unknown }
            }
            Change::Answered(answered) => {
                let (approval, by) = (session.approval(answered.approval), answered.by.clone());
                Update::Answered { approval, verdict: answered.verdict, group: answered.group.clone(), by }
            }
            Change::PartlyApproved(yes) => {
                let (approval, by) = (session.approval(yes.approval), yes.by.clone());
                Update::PartlyApproved { approval, group: yes.group.clone(), by }
            }
            Change::YesWithdrawn { approval, key } => {
                Update::YesWithdrawn { approval: session.approval(*approval), key: key.clone() }
            }
            Change::Settled { approval, .. } => Update::Settled { approval: session.approval(*approval) },
            Change::Lapsed { approval } => Update::Lapsed { approval: session.approval(*approval) },
            Change::Ended { agent, ending, .. } => Update::Ended { agent: session.agent(*agent), ending: *ending },
            Change::Reopened { .. } => Update::Reopened { session: session.clone(), was: None },
            Change::Paused { paused, .. } => Update::Paused { session: session.clone(), paused: *paused },
            _ => Update::Other,
        })
    }
}

impl Terms {
    /// An agent as it starts on these terms.
    pub(crate) fn view(&self, session: &SessionId, number: u32, parent: Option<u32>, started: Timestamp) -> AgentView {
        AgentView {
            agent: session.agent(number),
            parent: parent.map(|parent| session.agent(parent)),
            role: self.role.clone(),
            name: self.name.clone(),
            started,
            ended: None,
            allowed: 0,
            denied: 0,
            last: None,
        }
    }
}

impl Decided {
    /// The decision as a row of a list. `session`, `at` and `position` are those of its event.
    pub fn view(&self, session: &SessionId, at: Timestamp, position: u64) -> DecisionView {
        let would = self.would();
        let cause = would.or(self.cause());
        DecisionView {
            decision: position,
            at,
            agent: session.agent(self.agent),
            label: self.label.clone(),
            call: self.call.clone(),
            tool: self.tool.clone(),
            preview: self.input.shown().args().map_or_else(|| "(erased or left out)".into(), preview),
            verdict: self.verdict,
            would: would.map(|finding| finding.verdict),
            check: cause.map(|finding| finding.check),
            message: cause.map(|finding| finding.message.clone()),
            approval: self.approval.or(self.follows).map(|number| session.approval(number)),
            host_asks: self.host_asks,
        }
    }
}

impl Answered {
    /// `at` is the time of its event.
    pub fn view(&self, at: Timestamp) -> AnswerView {
        let Self { verdict, group, by, note, .. } = self.clone();
        AnswerView { verdict, group, by, at, note }
    }
}

impl Finding {
    /// The finding with its value, though not yet that value's origin.
    pub fn explained(&self, input: &Payload) -> Explained {
        let mut finding = self.clone();
        // Masking moves the bytes that a span counts.
        if input.is_secret() && self.whole_in(input) != self.whole_in(input.shown()) {
            finding.argument.iter_mut().for_each(|argument| argument.span = None);
        }
        Explained { finding, value: self.value_in(input), origin: None, operands: Vec::new(), difference: Vec::new() }
    }

    /// The text that the finding points at. Where that holds a secret, it is the whole value, masked.
    pub fn value_in(&self, input: &Payload) -> Option<Text> {
        let shown = self.whole_in(input.shown())?;
        let Some((start, end)) = self.argument.as_ref()?.span else { return Some(shown) };
        let part = Text::from(self.whole_in(input)?.get(start as usize..end as usize)?);
        Some(if shown.contains(&*part) { part } else { shown })
    }

    fn whole_in(&self, input: &Payload) -> Option<Text> {
        let argument = self.argument.as_ref()?;
        let values = input.args()?.values_at(&argument.name);
        Some(match (argument.item, values.as_slice()) {
            (Some(item), _) => plain(values.get(item as usize)?),
            (None, []) => return None,
            (None, [only]) => plain(only),
            (None, several) => serde_json::to_string(several).ok()?.into(),
        })
    }
}

impl Origin {
    /// Where `value` first stands in the result of `call`, if it does.
    pub fn within(result: &Payload, value: &str, call: impl FnOnce() -> Option<CallRef>) -> Option<Self> {
        // One mask looks like another.
        if value.contains(MASK) {
            return None;
        }
        // A link is often written without its scheme, and an address in another case.
        let wanted = value.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
        let wanted = Some(wanted.to_ascii_lowercase()).filter(|wanted| !wanted.is_empty())?;
        let mut found = None;
        result.shown().result()?.each_text(&mut |text| {
            found = found.or_else(|| Some((text, text.to_ascii_lowercase().find(&wanted)?)));
        });
        let (text, start) = found?;
        let end = start + wanted.len();
        let from = text.ceil_char_boundary(start.saturating_sub(SURROUNDING_BYTES));
        let to = text.floor_char_boundary(end + SURROUNDING_BYTES);
        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        Some(Self {
            call: call()?,
            before: format!("{}{}", ellipsis(from > 0), text.get(from..start)?).into(),
            value: text.get(start..end)?.into(),
            after: format!("{}{}", text.get(end..to)?, ellipsis(to < text.len())).into(),
        })
    }
}

/// The start of a text, ending in `…` if there is more.
pub fn excerpt(text: &Text) -> Text {
    match text.char_indices().nth(EXCERPT_CHARS).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…").into(),
        None => text.clone(),
    }
}

/// `name=value` for each argument. Text is quoted wherever it could pass for another argument.
pub(crate) fn preview(args: &Json) -> Text {
    let mut line = String::new();
    for (name, value) in args.members() {
        if line.len() > 4 * EXCERPT_CHARS {
            break;
        }
        let shown = |text: &Text| {
            let text = excerpt(text);
            let is_bare = !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || "=\"".contains(c));
            if is_bare { text.to_string() } else { Json::Text(text).to_string() }
        };
        let value = if let Json::Text(text) = value { shown(text) } else { value.to_string() };
        let _ = write!(line, "{}{}={value}", if line.is_empty() { "" } else { " " }, shown(name));
    }
    excerpt(&line.into())
}

fn plain(value: &Json) -> Text {
    value.scalar().cloned().unwrap_or_else(|| value.to_string().into())
}
