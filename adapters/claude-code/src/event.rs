//! What Claude Code writes to a hook's standard input.

use std::path::PathBuf;

use remit_adapter_core::{Refusal, without_lone_surrogates};
use remit_shared::Text;
use remit_shared::json::{Json, lenient};

use crate::Objection;
use crate::hook::Fault;

/// Claude Code's other events. None of them starts a call or carries the user's words.
const IGNORED: &str = "Notification UserPromptExpansion StopFailure PreCompact PostCompact PreModelSwitch \
    PostModelSwitch PermissionRequest Setup TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult \
    ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged DirectoryAdded MessageDisplay";

pub struct Event<'a> {
    pub(crate) kind: Kind,
    pub(crate) conversation: Text,
    pub(crate) cwd: PathBuf,
    /// Present inside a sub-agent.
    pub(crate) agent: Option<Text>,
    pub(crate) fields: Fields<'a>,
}

/// An object's members as they were written, so that a flaw in one, such as a result, does not hide the others.
pub(crate) struct Fields<'a>(Vec<(Text, &'a str)>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PreSkillShellCommand,
    PostToolUse,
    PostToolUseFailure,
    PermissionDenied,
    PostToolBatch,
    Interrupt,
    Stop,
    SubagentStart,
    SubagentStop,
    SessionEnd,
}

impl Kind {
    pub const ALL: [Self; 13] = [
        Self::SessionStart,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PreSkillShellCommand,
        Self::PostToolUse,
        Self::PostToolUseFailure,
        Self::PermissionDenied,
        Self::PostToolBatch,
        Self::Interrupt,
        Self::Stop,
        Self::SubagentStart,
        Self::SubagentStop,
        Self::SessionEnd,
    ];

    /// Whether the work must stop if this event does not reach the gate.
    pub fn guards(self) -> bool {
        self == Self::UserPromptSubmit || self.starts_call()
    }

    pub fn starts_call(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PreSkillShellCommand)
    }
}

impl<'a> Event<'a> {
    /// `None` for an event that Remit has no use for. One of an unknown shape is objected to.
    pub fn read(text: &'a str) -> Result<Option<Self>, Objection> {
        let fields = Fields::of(text.trim_start_matches('\u{feff}')).map_err(|cause| unknown_shape("", &cause))?;
        let name = fields.required("hook_event_name").map_err(|cause| unknown_shape("", &cause))?;
        match Kind::ALL.into_iter().find(|kind| name == format!("{kind:?}")) {
            Some(kind) => Self::of(kind, fields).map(Some).map_err(|cause| unknown_shape(&name, &cause)),
            None if IGNORED.split(' ').any(|ignored| name == ignored) => Ok(None),
            None => Err(unknown_shape(&name, &Fault::Shape(format!("Claude Code has no event {name:.80?}")))),
        }
    }

    /// What to say when this event does not reach the gate.
    pub fn objection(&self, cause: &str) -> Objection {
        match self.kind {
            kind if kind.starts_call() => Objection::Block(Refusal::Undecided(cause.into()).to_string()),
            Kind::UserPromptSubmit => Objection::Block(format!(
                "Remit could not take this prompt: {cause}. To work without Remit, run `remit install claude-code --undo`."
            )),
            _ => Objection::Warn(format!("Remit could not record this event: {cause}.")),
        }
    }

    fn of(kind: Kind, fields: Fields<'a>) -> Result<Self, Fault> {
        if fields.source("cursor_version").or(fields.source("workspace_roots")).is_some() {
            return Err(Fault::Shape("it comes from Cursor".into()));
        }
        if kind.starts_call() {
            fields.required("tool_use_id").and(fields.required("tool_name"))?;
            fields.source("tool_input").filter(|args| args.starts_with('{')).ok_or(Fault::Missing("tool_input"))?;
        } else if kind == Kind::UserPromptSubmit {
            fields.required("prompt")?;
        }
        let (conversation, cwd) = (fields.required("session_id")?, fields.required("cwd")?);
        Ok(Self { kind, conversation, cwd: cwd.as_str().into(), agent: fields.text("agent_id"), fields })
    }

    /// Read strictly, since the tool must read them as the gate did.
    pub(crate) fn arguments(&self) -> Result<Json, Fault> {
        let source = self.fields.source("tool_input").ok_or(Fault::Missing("tool_input"))?;
        Json::parse(&without_lone_surrogates(source))
            .map_err(|cause| Fault::Shape(format!("in its arguments, {cause}")))
    }
}

impl<'a> Fields<'a> {
    pub fn of(object: &'a str) -> Result<Self, Fault> {
        let mut members = lenient::members(object).map_err(|cause| Fault::Shape(format!("it is not JSON: {cause}")))?;
        members.sort_unstable();
        match members.array_windows().find(|[(left, _), (right, _)]| left == right) {
            Some([(key, _), _]) => Err(Fault::Shape(format!("it has {key:.80?} twice"))),
            None => Ok(Self(members)),
        }
    }

    /// The JSON text of a member that is not null.
    pub fn source(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, source)| key == name && *source != "null").map(|(_, source)| *source)
    }

    /// A string, or the digits of a number.
    pub fn text(&self, name: &str) -> Option<Text> {
        lenient::parse(self.source(name)?).ok()?.scalar().cloned()
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.text(name).is_some_and(|text| text == value)
    }

    pub fn required(&self, name: &'static str) -> Result<Text, Fault> {
        self.text(name).ok_or(Fault::Missing(name))
    }

    /// The objects in a list.
    pub fn each(&self, name: &str) -> impl Iterator<Item = Self> {
        let items = self.source(name).and_then(|list| lenient::items(list).ok());
        items.into_iter().flatten().filter_map(|item| Self::of(item).ok())
    }
}

/// Copilot CLI and Cursor run Claude Code's hooks too, with events of their own.
fn unknown_shape(name: &str, cause: &Fault) -> Objection {
    let reason = format!(
        "Remit cannot read this hook event, because {cause}. Its hook in Claude Code's settings works only with Claude \
         Code. Tell the user: to work without Remit, they can run `remit install claude-code --undo`."
    );
    // To block the end of a turn would make the model go on.
    if ["stop", "subagentstop"].contains(&name.to_ascii_lowercase().as_str()) {
        return Objection::Warn(reason);
    }
    // Copilot CLI reads the first two and Cursor the rest. Neither shows standard error.
    let texts = [
        ("permissionDecision", "deny"),
        ("permissionDecisionReason", &reason),
        ("permission", "deny"),
        ("user_message", &reason),
        ("agent_message", &reason),
    ];
    let mut reply: Vec<(Text, Json)> = texts.into_iter().map(|(key, text)| (key.into(), text.into())).collect();
    reply.extend((name == "beforeSubmitPrompt").then(|| ("continue".into(), Json::Boolean(false))));
    Objection::BlockOtherHost { reason, reply: Json::Object(reply) }
}
