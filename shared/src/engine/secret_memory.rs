//! The secrets that a session has met, and those that it may have met without the gate seeing them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ActivePolicy, Session};
use crate::Text;
use crate::digest::Fingerprint;
use crate::json::Json;
use crate::protocol::{CallRef, Outcome, PolicyLine};
use crate::record::{Payload, Reported};
use crate::secrets::credentials::{self, Credential, Strength};
use crate::secrets::masking::masked;
use crate::secrets::{
    Extracted, Length, MAX_CREDENTIALS, MAX_GUESSES, MAX_SECRETS, Purpose, Values, scalars_in, words_in,
};
use crate::time::Timestamp;

/// The credentials in one message whose purpose is worked out.
const MAX_PURPOSES_AT_ONCE: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct SecretMemory {
    /// What stood in a marked field or argument.
    pub marked: Values<Disclosure, MAX_SECRETS>,
    /// What may be a secret: marked values that are short enough to be met by chance, and guesses.
    pub possible: Values<Disclosure, MAX_GUESSES>,
    /// For each of the policy's tools, the first call whose secrets are out and unknown.
    pub unknown: Vec<(Unknown, Disclosure)>,
    /// The calls with secret fields that have not been reported, by when they were allowed.
    pub running: BTreeMap<Timestamp, Disclosure>,
    pub overdue: BTreeMap<Timestamp, Disclosure>,
    pub credentials: Values<Remembered, MAX_CREDENTIALS>,
    /// What the user said of the latest credentials that they gave.
    pub purposes: Vec<(Fingerprint, Purpose)>,
    pub has_credential_in_words: bool,
    /// Marked values whatever their call's verdict, and the guesses that are not ordinary words.
    masks: Values<(), { MAX_SECRETS + MAX_GUESSES }>,
    has_too_many_masks: bool,
    /// It is being replayed, which has its own account of absent payloads.
    pub is_replayed: bool,
}

/// Where a secret came from.
#[derive(Clone, Debug)]
pub(super) struct Disclosure {
    pub call: Arc<CallRef>,
    /// The argument or result field, as the policy names it.
    pub field: Text,
    pub line: PolicyLine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unknown {
    TooMany,
    /// The result was cut, left out or erased.
    Unread,
    Unreported,
}

#[derive(Clone, Debug)]
pub(super) struct Remembered {
    pub name: &'static str,
    pub id: Fingerprint,
    /// The call that returned it, if one did.
    pub call: Option<Arc<CallRef>>,
}

impl Session {
    /// Takes in an allowed call.
    pub(super) fn note_secrets_of_call(&mut self, active: &ActivePolicy, call: &Arc<CallRef>, input: &Payload) {
        let Some(tool) = active.policy.tool(&call.tool).filter(|_| active.has_secrets()) else { return };
        let memory = &mut self.secrets;
        for spec in tool.args.iter().filter(|spec| spec.secret) {
            let source = Disclosure { call: call.clone(), field: spec.name.clone(), line: spec.line.clone() };
            let values = input.args().map(|args| args.values_at(&spec.name)).unwrap_or_default();
            values.into_iter().flat_map(scalars_in).for_each(|value| memory.add_marked(value, &source));
            if input.is_absent() && !memory.is_replayed {
                memory.add_unknown(Unknown::Unread, &source);
            }
        }
        if !tool.secret.is_empty() {
            let (field, line) = (tool.secret.join("`, `").into(), tool.line.clone());
            memory.running.insert(call.at, Disclosure { call: call.clone(), field, line });
        }
    }

    /// Takes in a report, whatever its outcome, since the model has read the result. A second time does nothing.
    /// Returns whether a marked value may stand elsewhere than at its path.
    pub(super) fn note_secrets_of_report(&mut self, active: &ActivePolicy, report: &Reported) -> bool {
        let has_credentials = report.result.as_ref().filter(|result| result.is_secret());
        if has_credentials.is_none() && !active.has_secrets() {
            return false;
        }
        let Some(call) = self.reported_call(report).cloned() else { return false };
        let memory = &mut self.secrets;
        has_credentials.into_iter().for_each(|result| memory.add_credentials(result.credentials(), Some(&call)));
        let Some(source) = memory.running.remove(&call.at).or_else(|| memory.overdue.remove(&call.at)) else {
            return false;
        };
        let result = report.result.as_ref().and_then(Payload::result);
        let is_unread = match &report.result {
            None => report.outcome != Outcome::Failed,
            Some(_) => result.is_none() && !memory.is_replayed,
        };
        if is_unread || report.unread {
            memory.add_unknown(Unknown::Unread, &source);
        }
        let Some((result, tool)) = result.zip(active.policy.tool(&call.tool)) else { return false };
        memory.add_extracted(Extracted::of(result, &tool.secret, report.outcome != Outcome::Ok), &source)
    }

    pub(super) fn reported_call(&self, report: &Reported) -> Option<&Arc<CallRef>> {
        Some(&self.life(report.agent, &report.call)?.flight()?.call)
    }

    /// Takes in the user's words, of which `whole` is the form with its secrets, if they have any.
    pub(super) fn note_words(&mut self, active: &ActivePolicy, text: &Text, whole: Option<&Payload>) {
        let Some((said, whole)) = whole.and_then(|whole| Some((whole.json()?.scalar()?, whole))) else {
            return self.words.add(text);
        };
        self.words.add(said);
        let memory = &mut self.secrets;
        memory.add_credentials(whole.credentials(), None);
        memory.has_credential_in_words = true;
        for credential in credentials::find(said).take(MAX_PURPOSES_AT_ONCE) {
            let purpose = Purpose::of(said, &credential, active.policy.intent.allow_at);
            memory.purposes.extend(purpose.map(|purpose| (credential.id(), purpose)));
        }
        memory.purposes.drain(..memory.purposes.len().saturating_sub(MAX_CREDENTIALS));
    }
}

impl SecretMemory {
    /// Only the values of these arguments of one call.
    pub fn of_arguments(args: Option<&Json>, names: &[&Text]) -> Self {
        let mut memory = Self::default();
        memory.mask_arguments(args, names);
        memory
    }

    pub fn mask_arguments(&mut self, args: Option<&Json>, names: &[&Text]) {
        let values = names.iter().flat_map(|name| args.map(|args| args.values_at(name)).unwrap_or_default());
        values.flat_map(scalars_in).for_each(|value| self.add_mask(value));
    }

    pub fn add_credentials(&mut self, found: &[Credential], call: Option<&Arc<CallRef>>) {
        for credential in found.iter().filter(|credential| credential.strength == Strength::Distinct) {
            let source = || Remembered { name: credential.name, id: credential.id(), call: call.cloned() };
            // One that is not remembered is still known by its shape.
            if self.credentials.can_keep_whole(&credential.value) && !self.credentials.add(&credential.value, source) {
                return;
            }
        }
    }

    pub fn note_overdue(&mut self, allowed: Timestamp) {
        self.overdue.extend(self.running.remove_entry(&allowed));
    }

    /// About how many bytes of memory it takes.
    pub fn weight(&self) -> usize {
        let values = self.marked.weight() + self.possible.weight() + self.credentials.weight() + self.masks.weight();
        values + self.purposes.len() * 2048
    }

    pub fn has_marked_values(&self) -> bool {
        !self.masks.is_empty()
    }

    /// Whether [`Self::mask`] would change the text.
    pub fn is_in(&self, text: &str) -> bool {
        self.has_too_many_masks || !self.masks.find([text]).is_empty() || !self.credentials.find([text]).is_empty()
    }

    /// The text with the remembered values masked, if it holds any.
    pub fn mask(&self, text: &str) -> Option<Text> {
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
            // The whole value is known, so nothing is lost if there is no room for its parts.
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
