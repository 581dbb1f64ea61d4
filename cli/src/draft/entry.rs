//! One tool's entry in a draft.

use remit_shared::json::Json;
use remit_shared::policy::edit::{literal_glob, scalar};
use remit_shared::protocol::Effect;
use remit_shared::record::excerpt;
use remit_shared::value::ArgType;

use super::argument::{Argument, Target};
use super::effect::{Action, first_sentence};
use super::listing::Listed;
use super::request::Request;

/// Money needs a ceiling. A draft cannot know yours, so a rule asks long before this one denies.
pub const MAX_AMOUNT: u32 = 1_000_000;

/// What is guessed of one tool.
pub struct Entry<'a> {
    /// As the policy calls it.
    pub name: String,
    pub tool: &'a Listed,
    pub action: Action,
    pub arguments: Vec<Argument>,
    lists_all_arguments: bool,
}

impl<'a> Entry<'a> {
    /// `own` names the arguments that stand for the user's own account.
    pub fn guess(name: String, tool: &'a Listed, own: &[&str]) -> Self {
        let mut action = Action::guess(tool, own);
        let (arguments, lists_all_arguments) = Argument::guess_all(tool, &action, own);
        if action.effect == Effect::Read && arguments.iter().any(|it| it.kind == ArgType::Command) {
            (action.effect, action.ground) = (Effect::Write, "it takes a command".into());
        }
        Self { name, tool, action, arguments, lists_all_arguments }
    }

    pub fn has(&self, kind: ArgType) -> bool {
        self.arguments.iter().any(|argument| argument.kind == kind)
    }

    /// Whether an argument can make it overwrite what others have done.
    pub fn may_force(&self) -> bool {
        self.action.effect != Effect::Read && self.arguments.iter().any(|it| it.name == "force" && !it.is_judged())
    }

    /// Whether some calls of it can do what a rule of the draft asks about, whatever the user has said.
    pub fn may_do_lasting_harm(&self) -> bool {
        self.has(ArgType::Command) || self.may_force() || self.action.may_delete.is_some()
    }

    /// The draft's rules select by a tag, so that adding them to a policy changes nothing for its other tools.
    fn is_guarded(&self) -> bool {
        self.has(ArgType::Path) || self.may_do_lasting_harm() || self.action.effect == Effect::Pay
    }

    /// The argument that its calls are charged by.
    pub fn amount(&self) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.kind == ArgType::Money)
    }

    /// Its keys, as lines that are not indented.
    pub fn lines(&self) -> Vec<String> {
        let Self { tool, action, arguments, .. } = self;
        let sentence = first_sentence(&tool.description).split_whitespace().collect::<Vec<_>>().join(" ");
        let mut lines = Vec::from_iter(
            (!sentence.is_empty()).then(|| format!("description: {}", scalar(&excerpt(&sentence.into())))),
        );
        lines.push(format!("effect: {}  # guess: {}", action.effect, action.ground));
        match Request::guess(tool, action, arguments) {
            None => {}
            Some(Request::Nothing(why)) => lines.push(format!("asked_by: any  # guess: {why}")),
            Some(Request::Phrases { phrases, is_undoable }) => {
                lines.extend(is_undoable.then(|| "undoable: true  # guess".into()));
                let phrases: Vec<String> = phrases.iter().map(|phrase| scalar(phrase)).collect();
                lines.extend((!phrases.is_empty()).then(|| format!("asked_by: [{}]  # guess", phrases.join(", "))));
            }
        }
        lines.extend(action.may_reveal_secrets().then(|| "approval: always  # guess: it may reveal secrets".into()));
        lines.extend(self.is_guarded().then(|| "tags: [guarded]".into()));
        lines.extend(self.argument_lines());
        let written = arguments.iter().filter(|it| it.is_written).map(|it| format!("{{write: {}}}", scalar(&it.name)));
        let forced = self.may_force().then(|| "{kind: discard, if: {force: {not: [false, \"False\"]}}}".to_owned());
        let deleting = action.may_delete.iter().map(|(name, others)| {
            let others: Vec<String> = others.iter().map(|choice| scalar(&literal_glob(choice))).collect();
            format!("{{kind: destroy, if: {{{name}: {{not: [{}]}}}}}}", others.join(", "))
        });
        let deeds: Vec<String> = written.chain(forced).chain(deleting).collect();
        lines.extend((!deeds.is_empty()).then(|| format!("does: [{}]  # guess", deeds.join(", "))));
        lines.extend(self.amount().map(|amount| format!("cost: {{spend: {}}}  # guess", scalar(&amount.name))));
        lines.extend(self.idempotency_key().map(|key| format!("idempotency_key: {}  # guess", scalar(&key.name))));
        lines
    }

    /// A call without a key is denied, so one that the server does not require is no use.
    fn idempotency_key(&self) -> Option<&Argument> {
        let required = self.tool.schema.values_at("required");
        let is_required = |name: &str| required.iter().any(|it| it.scalar().is_some_and(|it| it == name));
        let is_key = |it: &&Argument| it.name.to_lowercase().starts_with("idempotency") && is_required(&it.name);
        self.arguments.iter().find(is_key).filter(|_| self.action.effect != Effect::Read)
    }

    /// Where an unlisted argument could say who else gets something, a person is asked about it.
    fn argument_lines(&self) -> Vec<String> {
        let schema = &self.tool.schema;
        let takes_more = schema.get("properties").is_none()
            || matches!(schema.get("additionalProperties"), Some(Json::Boolean(true) | Json::Object(_)));
        let is_strict =
            self.action.effect >= Effect::Send && self.lists_all_arguments && !takes_more && !self.action.is_gesture();
        let is_key = |argument: &Argument| self.idempotency_key().is_some_and(|key| key.name == argument.name);
        let is_needed = |it: &&Argument| it.is_judged() || self.action.effect != Effect::Read || is_key(it);
        let listed: Vec<String> = self.arguments.iter().filter(is_needed).map(|it| self.argument_line(it)).collect();
        if listed.is_empty() {
            return Vec::new();
        }
        [vec!["args:".into()], listed, vec![format!("other_args: {}", if is_strict { "ask" } else { "allow" })]]
            .concat()
    }

    fn argument_line(&self, argument: &Argument) -> String {
        let Argument { name, kind, is_required, list, recursive, is_secret, target, under, .. } = argument;
        let (is_money, is_force) = (*kind == ArgType::Money, name == "force" && self.may_force());
        let may_be_unreadable = matches!(kind, ArgType::Url | ArgType::Email | ArgType::Path | ArgType::Command);
        let keys = [
            Some(format!("type: {kind}")),
            list.then(|| "list: true".into()),
            match (is_required, is_money, is_force) {
                (true, ..) => None,
                (_, true, _) => Some("default: 0".into()),
                (.., true) => Some("default: false".into()),
                _ => Some("optional: true".into()),
            },
            recursive.then(|| "recursive: true".into()),
            is_money.then(|| format!("max: {MAX_AMOUNT}")),
            may_be_unreadable.then(|| "unreadable: ask".into()),
            is_secret.then(|| "secret: true".into()),
            target.as_ref().map(|target| match target {
                Target::Whole { kind, .. } => format!("target: {}", scalar(kind)),
                Target::Parts(mapping) => format!("target: {mapping}"),
            }),
            under.map(|outer| format!("under: {outer}")),
        ];
        let note = if argument.is_judged() { "  # guess" } else { "" };
        format!("  {}: {{{}}}{note}", scalar(name), keys.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
