//! The secrets that a session has met, and those that it may have met without the gate seeing them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::active_policy::ActivePolicy;
use crate::json::Json;
use crate::protocol::{CallRef, Outcome, PolicyLine};
use crate::record::{Decided, Payload, Reported};
use crate::secrets::credentials::{self, Credential, Strength};
use crate::secrets::masking::masked;
use crate::secrets::{
    Extracted, Length, MAX_CREDENTIALS, MAX_GUESSES, MAX_SECRETS, Purpose, Values, scalars_in, words_in,
};
use crate::time::Timestamp;

/// The credentials in one message whose purpose is worked out.
const MAX_PURPOSES_AT_ONCE: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct SecretMemory {
    /// What stood in a marked field or argument.
    pub(super) marked: Values<Disclosure, MAX_SECRETS>,
    /// What may be a secret: marked values that are short enough to be met by chance, and guesses.
    pub(super) possible: Values<Disclosure, MAX_GUESSES>,
    /// For each of the policy's tools, the first call whose secrets are out and unknown.
    pub(super) unknown: Vec<(Unknown, Disclosure)>,
    /// The calls with secret fields that have not been reported, by when they were allowed.
    pub(super) running: BTreeMap<Timestamp, Disclosure>,
    pub(super) overdue: BTreeMap<Timestamp, Disclosure>,
    pub(super) credentials: Values<Remembered, MAX_CREDENTIALS>,
    /// What the user said of the latest credentials that they gave.
    pub(super) purposes: Vec<(Fingerprint, Purpose)>,
    pub(super) has_credential_in_words: bool,
    /// Marked values whatever their call's verdict, and the guesses that are not ordinary words.
    masks: Values<(), { MAX_SECRETS + MAX_GUESSES }>,
    has_too_many_masks: bool,
    /// It is being replayed, which has its own account of absent payloads.
    is_replayed: bool,
}

/// Where a secret came from.
#[derive(Clone, Debug)]
pub(crate) struct Disclosure {
    pub(crate) call: Arc<CallRef>,
    /// The argument or result field, as the policy names it.
    pub(crate) field: Text,
    pub(crate) line: PolicyLine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unknown {
    TooMany,
    /// The result was cut, left out or erased.
    Unread,
    Unreported,
}

#[derive(Clone, Debug)]
pub(crate) struct Remembered {
    pub(crate) name: &'static str,
    pub(crate) id: Fingerprint,
    /// The call that returned it, if one did.
    pub(crate) call: Option<Arc<CallRef>>,
}

impl SecretMemory {
    pub(crate) fn for_replay() -> Self {
        Self { is_replayed: true, ..Self::default() }
    }

    /// Takes in the user's words, which hold a secret. `whole` is their payload.
    pub(crate) fn note_words(&mut self, active: &ActivePolicy, said: &Text, whole: &Payload) {
        self.add_credentials(whole.credentials(), None);
        self.has_credential_in_words = true;
        for credential in credentials::find(said).take(MAX_PURPOSES_AT_ONCE) {
            let purpose = Purpose::of(said, &credential, active.policy.intent.allow_at);
            self.purposes.extend(purpose.map(|purpose| (credential.id(), purpose)));
        }
        self.purposes.drain(..self.purposes.len().saturating_sub(MAX_CREDENTIALS));
    }

    /// Takes in a call, whatever its verdict: a password is one even if its call was denied.
    pub(crate) fn note_decision(&mut self, active: &ActivePolicy, Decided { tool, input, .. }: &Decided) {
        if active.has_secrets() {
            self.add_argument_masks(input.args(), &marked_arguments(active, tool));
        }
        if input.is_secret() {
            self.add_credentials(input.credentials(), None);
        }
    }

    /// Takes in an allowed call.
    pub(crate) fn note_allowed(&mut self, active: &ActivePolicy, call: &Arc<CallRef>, input: &Payload) {
        let Some(tool) = active.policy.tool(&call.tool).filter(|_| active.has_secrets()) else { return };
        for spec in tool.args.iter().filter(|spec| spec.secret) {
            let source = Disclosure { call: call.clone(), field: spec.name.clone(), line: spec.line.clone() };
            let values = input.args().map(|args| args.values_at(&spec.name)).unwrap_or_default();
            values.into_iter().flat_map(scalars_in).for_each(|value| self.add_marked(value, &source));
            if input.is_absent() && !self.is_replayed {
                self.add_unknown(Unknown::Unread, &source);
            }
        }
        if !tool.secret.is_empty() {
            let (field, line) = (tool.secret.join("`, `").into(), tool.line.clone());
            self.running.insert(call.at, Disclosure { call: call.clone(), field, line });
        }
    }

    pub(crate) fn note_overdue(&mut self, allowed: Timestamp) {
        self.overdue.extend(self.running.remove_entry(&allowed));
    }

    /// Takes in the report of a call, whatever its outcome, since the model has read the result. A second time does
    /// nothing. Returns whether a marked value may stand elsewhere than at its path.
    pub(crate) fn note_report(&mut self, active: &ActivePolicy, call: &Arc<CallRef>, report: &Reported) -> bool {
        if let Some(result) = report.result.as_ref().filter(|result| result.is_secret()) {
            self.add_credentials(result.credentials(), Some(call));
        }
        let Some(source) = self.running.remove(&call.at).or_else(|| self.overdue.remove(&call.at)) else {
            return false;
        };
        let result = report.result.as_ref().and_then(Payload::result);
        let is_unread = match &report.result {
            None => report.outcome != Outcome::Failed,
            Some(_) => result.is_none() && !self.is_replayed,
        };
        if is_unread || report.unread {
            self.add_unknown(Unknown::Unread, &source);
        }
        let Some((result, tool)) = result.zip(active.policy.tool(&call.tool)) else { return false };
        self.add_extracted(Extracted::of(result, &tool.secret, report.outcome != Outcome::Ok), &source)
    }

    /// Only the values of these arguments of one call.
    pub(super) fn of_arguments(args: Option<&Json>, names: &[&Text]) -> Self {
        let mut memory = Self::default();
        memory.add_argument_masks(args, names);
        memory
    }

    fn add_argument_masks(&mut self, args: Option<&Json>, names: &[&Text]) {
        let values = names.iter().flat_map(|name| args.map(|args| args.values_at(name)).unwrap_or_default());
        values.flat_map(scalars_in).for_each(|value| self.add_mask(value));
    }

    pub(super) fn add_credentials(&mut self, found: &[Credential], call: Option<&Arc<CallRef>>) {
        for credential in found.iter().filter(|credential| credential.strength == Strength::Distinct) {
            let source = || Remembered { name: credential.name, id: credential.id(), call: call.cloned() };
            // One that is not remembered is still known by its shape.
            if self.credentials.can_keep_whole(&credential.value) && !self.credentials.add(&credential.value, source) {
                return;
            }
        }
    }

    /// The text with every secret in it masked, whether it is remembered or known by its shape.
    pub(crate) fn masked(&self, text: &Text) -> Text {
        let text = credentials::mask(text).unwrap_or_else(|| text.clone());
        self.mask(&text).unwrap_or(text)
    }

    /// About how many bytes of memory it takes.
    pub(crate) fn weight(&self) -> usize {
        let values = self.marked.weight() + self.possible.weight() + self.credentials.weight() + self.masks.weight();
        values + self.purposes.len() * 2048
    }

    pub(super) fn has_marked_values(&self) -> bool {
        !self.masks.is_empty()
    }

    /// Whether [`Self::mask`] would change the text.
    pub(super) fn is_in(&self, text: &str) -> bool {
        self.has_too_many_masks || !self.masks.find([text]).is_empty() || !self.credentials.find([text]).is_empty()
    }

    /// The text with the remembered values masked, if it holds any.
    pub(super) fn mask(&self, text: &str) -> Option<Text> {
        let mut spans = self.masks.spans(text);
        spans.extend(self.credentials.spans(text));
        if self.has_too_many_masks {
            let codes = words_in(text).filter(|(_, word)| word.contains(char::is_numeric));
            spans.extend(codes.map(|(at, word)| at..at + word.len()));
        }
        masked(text, spans)
    }

    fn add_extracted(
        &mut self,
        Extracted { values, parts, guesses, is_displaced }: Extracted,
        source: &Disclosure,
    ) -> bool {
        for (field, value) in values {
            self.add_mask(&value);
            self.add_marked(&value, &Disclosure { field, ..source.clone() });
        }
        let is_cut_short = guesses.len() > MAX_GUESSES;
        for guess in guesses {
            if guess.is_masked {
                self.add_mask(&guess.text);
            }
            if !self.possible.add(&guess.text, || source.clone()) || is_cut_short {
                self.add_unknown(Unknown::TooMany, source);
            }
        }
        for part in parts.iter().map(|part| &part.text) {
            // The whole value is known, so nothing is lost if its parts do not fit.
            _ = self.possible.add(part, || source.clone()) && self.masks.add(part, || ());
        }
        is_displaced
    }

    fn add_marked(&mut self, value: &str, source: &Disclosure) {
        let is_kept = match Length::of(value) {
            Length::Usual => self.marked.add(value, || source.clone()),
            Length::Short if value.len() > 3 || value.contains(char::is_numeric) => {
                self.possible.add(value, || source.clone())
            }
            _ => true,
        };
        if !is_kept {
            self.add_unknown(Unknown::TooMany, source);
        }
    }

    fn add_mask(&mut self, value: &str) {
        self.has_too_many_masks = self.has_too_many_masks || !self.masks.add(value, || ());
    }

    fn add_unknown(&mut self, cause: Unknown, source: &Disclosure) {
        if !self.unknown.iter().any(|(known, other)| *known == cause && other.line == source.line) {
            self.unknown.push((cause, source.clone()));
        }
    }
}

/// The tool's `secret` arguments. For one that the policy does not list, such as a misspelt one, those of every tool.
pub(super) fn marked_arguments<'a>(active: &'a ActivePolicy, tool: &str) -> Vec<&'a Text> {
    let tools = active.policy.tool(tool).map_or(active.policy.tools.as_slice(), std::slice::from_ref);
    tools.iter().flat_map(|tool| &tool.args).filter(|spec| spec.secret).map(|spec| &spec.name).collect()
}
