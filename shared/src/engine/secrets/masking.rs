//! Keeps secrets out of events. A payload that holds one is marked as secret, and gets a masked copy to be shown.

use std::sync::Arc;

use foldhash::HashSet;

use super::leaks::is_about_a_secret;
use super::memory::{SecretMemory, marked_arguments};
use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::active_policy::ActivePolicy;
use crate::ids::SessionId;
use crate::intent::Words;
use crate::json::Json;
use crate::policy::{Arguments, Tool};
use crate::protocol::{CallRef, Check};
use crate::record::{Decided, Payload, Reported};
use crate::secrets::masking::{mask_field, mask_texts};
use crate::secrets::{MASK, scalars_in};
use crate::time::Timestamp;
use crate::value::path_words;

/// A longer result is not searched for the other spellings of remembered credentials. It is taken to hold one.
const MAX_SEARCHED_RESULT_BYTES: usize = 256 << 10;

/// Makes the parts of a new event fit to be stored, before the event is applied.
pub(crate) struct Masker<'a> {
    active: &'a ActivePolicy,
    /// It must learn the event's own secrets first, since they may stand in the event more than once.
    memory: &'a mut SecretMemory,
}

impl<'a> Masker<'a> {
    /// None if nothing is a secret under this policy.
    pub(crate) fn new(active: &'a ActivePolicy, memory: &'a mut SecretMemory) -> Option<Self> {
        (active.has_secrets() || !active.marked_secrets_only).then_some(Self { active, memory })
    }

    /// Masks texts of which no whole copy is kept.
    pub(crate) fn mask_notes<'t>(&self, texts: impl IntoIterator<Item = &'t mut Text>) {
        texts.into_iter().for_each(|text| *text = self.memory.masked(text));
    }

    /// Masks the user's words and, if that changes them, keeps them as they were said in `whole`.
    pub(crate) fn mask_words(&self, session: &SessionId, at: Timestamp, text: &mut Text, whole: &mut Option<Payload>) {
        let masked = self.memory.masked(text);
        if whole.is_none() && masked != *text {
            let salt = self.active.peppered(Fingerprint::of(&[b"said", session.0.as_bytes(), &at.0.to_le_bytes()]));
            let words = Payload::new(Json::Text(std::mem::replace(text, masked.clone())), salt);
            self.mark_secret(whole.insert(words), Json::Text(masked));
        }
    }

    /// Masks what the agent showed the user.
    pub(crate) fn mask_proposal(&self, proposal: &mut Payload) {
        let Some(text) = proposal.json().and_then(Json::scalar).filter(|_| !proposal.is_secret()) else { return };
        let masked = self.memory.masked(text);
        if masked != *text {
            self.mark_secret(proposal, Json::Text(masked));
        }
    }

    /// `read` types the call's arguments. It is called only if the tool has `secret` ones.
    pub(crate) fn mask_decision(
        &mut self,
        decided: &mut Decided,
        words: &Words,
        read: impl FnOnce(&Tool, &Payload) -> Option<Arguments>,
    ) {
        self.memory.note_decision(self.active, decided);
        if !decided.input.is_secret() {
            self.memory.add_credentials(decided.input.credentials(), None);
            if let Some(masked) = self.masked_input(decided, read) {
                self.mark_secret(&mut decided.input, masked);
            }
        }
        if !decided.findings.is_empty() || decided.paraphrase.is_some() {
            self.mask_unlisted_tool(decided);
            self.mask_clauses(decided, words);
        }
    }

    /// `find` gives the call that is reported, if it was running. It is called only if the result may bring a secret.
    pub(crate) fn mask_report<'c>(
        &mut self,
        report: &mut Reported,
        find: impl FnOnce(&Reported) -> Option<&'c Arc<CallRef>>,
    ) {
        let active = self.active;
        let brings_secret = |result: &Payload| result.is_secret() || !result.credentials().is_empty();
        let call =
            if active.has_secrets() || report.result.as_ref().is_some_and(brings_secret) { find(report) } else { None };
        if let Some(result) = &report.result {
            self.memory.add_credentials(result.credentials(), call);
        }
        let is_displaced = call.is_some_and(|call| self.memory.note_report(active, call, report));
        let tool = call.filter(|_| active.has_secrets()).and_then(|call| active.policy.tool(&call.tool));
        let fields = tool.map_or(&[][..], |tool| &tool.secret);
        let Some(result) = report.result.as_mut().filter(|result| !result.is_secret()) else { return };
        let is_too_long = result.content().is_some_and(|(_, text)| text.len() > MAX_SEARCHED_RESULT_BYTES);
        if is_displaced || is_too_long && !self.memory.credentials.is_empty() {
            return self.mark_secret(result, MASK.into());
        }
        if fields.is_empty() && !self.may_hold(result) {
            return;
        }
        let Some(mut masked) = result.without_credentials().result().cloned() else { return };
        // A result that lacks the marked fields, such as plain text, may hold their values anywhere.
        if !fields.is_empty() && !mask_fields(&mut masked, fields) {
            masked = MASK.into();
        }
        mask_texts(&mut masked, &|text| self.memory.mask(text));
        self.mark_secret(result, masked);
    }

    fn masked_input(&self, decided: &Decided, read: impl FnOnce(&Tool, &Payload) -> Option<Arguments>) -> Option<Json> {
        let active = self.active;
        let fields = if active.has_secrets() { marked_arguments(active, &decided.tool) } else { Vec::new() };
        // What may be a secret is shown, so that the operator can judge it, and is still encrypted.
        let mut is_secret = decided.findings.iter().any(is_about_a_secret) || self.may_hold(&decided.input);
        // A script may hold passwords of no known shape, which the model has not seen.
        is_secret |= decided.input.scripts().is_some();
        if fields.is_empty() && !is_secret {
            return None;
        }
        let mut parts = decided.input.without_credentials().json()?.members().to_vec();
        parts.retain(|(name, _)| name != "scripts");
        if let Some((_, args)) = parts.iter_mut().find(|(name, _)| name == "args").filter(|_| !fields.is_empty()) {
            is_secret |= mask_fields(args, fields);
            if let Some(tool) = active.policy.tool(&decided.tool) {
                is_secret |= mask_misplaced(args, tool, &read(tool, &decided.input)?);
            }
            // An adapter gives a link for any argument, or word of one, that could be a path.
            let shown: HashSet<Text> = scalars_in(args).into_iter().cloned().collect();
            let written = scalars_in(decided.input.without_credentials().args()?);
            let mut hidden: HashSet<Text> = HashSet::default();
            for text in written.into_iter().filter(|text| !shown.contains(*text)) {
                hidden.extend(path_words(text).into_iter().map(|word| word.text).chain([text.clone()]));
            }
            if let Some((_, Json::Object(links))) = parts.iter_mut().find(|(name, _)| name == "links") {
                links.retain(|(written, _)| !hidden.contains(written));
            }
        }
        parts.iter_mut().for_each(|(_, part)| is_secret |= mask_texts(part, &|text| self.memory.mask(text)));
        is_secret.then_some(Json::Object(parts))
    }

    /// The name of a tool that the policy does not list is the agent's own text.
    fn mask_unlisted_tool(&self, decided: &mut Decided) {
        if self.active.policy.tool(&decided.tool).is_none() {
            let masked = self.memory.masked(&decided.tool);
            let unlisted = decided.findings.iter_mut().filter(|finding| finding.check == Check::Tool);
            unlisted.for_each(|finding| finding.message = finding.message.replace(&*decided.tool, &masked).into());
            decided.tool = masked;
        }
    }

    /// Masks what the findings and the sentence model quote of the user's words.
    fn mask_clauses(&self, decided: &mut Decided, words: &Words) {
        let memory = &*self.memory;
        if !memory.has_marked_values() && !memory.has_credential_in_words {
            return;
        }
        let scores = decided.findings.iter_mut().filter_map(|finding| finding.score.as_mut());
        let paraphrase = decided.paraphrase.iter_mut().map(|paraphrase| &mut paraphrase.clause);
        for clause in scores.map(|score| &mut score.clause).chain(paraphrase) {
            // A clause may end in the middle of a secret, where only the whole of what was said shows it to be one.
            let hides = |clause: &str, said: &Text| said.contains(clause) && !memory.masked(said).contains(clause);
            clause.take_if(|clause| words.said().iter().any(|said| hides(clause.trim_matches('…'), said)));
            clause.iter_mut().for_each(|clause| *clause = memory.masked(clause));
        }
    }

    /// One pass over the source, which spares most payloads being parsed and copied.
    fn may_hold(&self, payload: &Payload) -> bool {
        payload.has_credentials() || payload.content().is_some_and(|(_, source)| self.memory.is_in(source))
    }

    /// Only a policy that marks secrets makes the record depend on the key.
    fn mark_secret(&self, payload: &mut Payload, masked: Json) {
        if self.active.has_secrets() { payload.set_masked(masked) } else { payload.set_masked_with_fallback(masked) }
    }
}

/// Like the next, it says whether it masked anything.
fn mask_fields<'a>(json: &mut Json, fields: impl IntoIterator<Item = &'a Text>) -> bool {
    fields.into_iter().fold(false, |found, field| mask_field(json, field) | found)
}

/// A malformed call may have its secret under a wrong name or in a wrong shape, so only the listed arguments are shown.
fn mask_misplaced(args: &mut Json, tool: &Tool, typed: &Arguments) -> bool {
    if typed.faults.is_empty() {
        return false;
    }
    let Json::Object(members) = args else { return false };
    let is_sound = |key: &Text| tool.arg(key).is_some() && typed.faults.iter().all(|fault| fault.name != *key);
    let misplaced = members.iter_mut().filter(|(key, _)| key.contains('.') || !is_sound(key));
    misplaced.fold(false, |_, (_, value)| {
        *value = MASK.into();
        true
    })
}
