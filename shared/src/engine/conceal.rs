//! Keeps secrets out of events. A payload that holds one is marked as secret, and gets a masked copy to be shown.

use foldhash::HashSet;
use smol_str::format_smolstr;

use super::call::Call;
use super::secret_memory::SecretMemory;
use super::{ActivePolicy, Session};
use crate::Text;
use crate::digest::Fingerprint;
use crate::json::Json;
use crate::protocol::{Check, Finding};
use crate::record::{Change, Decided, Payload, Reported};
use crate::secrets::masking::{mask_field, mask_texts};
use crate::secrets::{MASK, credentials, scalars_in};
use crate::time::Timestamp;
use crate::value::path_words;

/// A longer result is not searched for the other spellings of remembered credentials. It is taken to hold one.
const MAX_SEARCHED_RESULT_BYTES: usize = 256 << 10;

impl Session {
    /// Remembers the secrets in a call, whatever the verdict: a password is one even if its call was denied.
    pub(super) fn note_masks(&mut self, active: &ActivePolicy, Decided { tool, input, .. }: &Decided) {
        if active.has_secrets() {
            self.secrets.mask_arguments(input.args(), &marked_arguments(active, tool));
        }
        if input.is_secret() {
            self.secrets.add_credentials(input.credentials(), None);
        }
    }

    /// Makes an event fit to be stored, before it is applied.
    pub(super) fn conceal(&mut self, active: &ActivePolicy, at: Timestamp, change: &mut Change) {
        if active.marked_secrets_only && !active.has_secrets() {
            return;
        }
        let mask = |text: &mut Text| *text = self.masked(text);
        match change {
            Change::Decided(decided) => self.conceal_call(active, decided),
            Change::Reported(report) => self.conceal_report(active, report),
            Change::Opened(opened) => {
                opened.terms.name.iter_mut().for_each(mask);
                opened.terms.task.iter_mut().for_each(|task| self.conceal_words(active, at, task, &mut opened.whole));
            }
            Change::Said { text, whole, .. } => self.conceal_words(active, at, text, whole),
            // No decision reads these, so they need not be kept whole.
            Change::Delegated { terms, .. } => terms.task.iter_mut().chain(&mut terms.name).for_each(mask),
            Change::Answered(answer) => answer.note.iter_mut().for_each(mask),
            _ => {}
        }
    }

    pub(super) fn masked(&self, text: &Text) -> Text {
        let text = credentials::mask(text).unwrap_or_else(|| text.clone());
        self.secrets.mask(&text).unwrap_or(text)
    }

    fn conceal_words(&self, active: &ActivePolicy, at: Timestamp, text: &mut Text, whole: &mut Option<Payload>) {
        let masked = self.masked(text);
        if whole.is_none() && masked != *text {
            let salt = active.peppered(Fingerprint::of(&[b"said", self.id.0.as_bytes(), &at.0.to_le_bytes()]));
            let words = Payload::new(Json::Text(std::mem::replace(text, masked.clone())), salt);
            conceal(active, whole.insert(words), Json::Text(masked));
        }
    }

    fn conceal_call(&mut self, active: &ActivePolicy, decided: &mut Decided) {
        self.note_masks(active, decided);
        if !decided.input.is_secret() {
            self.secrets.add_credentials(decided.input.credentials(), None);
            if let Some(masked) = self.masked_input(active, decided) {
                conceal(active, &mut decided.input, masked);
            }
        }
        if decided.findings.is_empty() && decided.paraphrase.is_none() {
            return;
        }
        if active.policy.tool(&decided.tool).is_none() {
            let masked = self.masked(&decided.tool);
            let unlisted = decided.findings.iter_mut().filter(|finding| finding.check == Check::Tool);
            unlisted.for_each(|finding| finding.message = finding.message.replace(&*decided.tool, &masked).into());
            decided.tool = masked;
        }
        if !self.secrets.has_marked_values() && !self.secrets.has_credential_in_words {
            return;
        }
        let scores = decided.findings.iter_mut().filter_map(|finding| finding.score.as_mut());
        let paraphrase = decided.paraphrase.iter_mut().map(|paraphrase| &mut paraphrase.clause);
        for clause in scores.map(|score| &mut score.clause).chain(paraphrase) {
            // A clause may end in the middle of a secret, where only the whole of what was said shows it to be one.
            let hides = |clause: &str, said: &Text| said.contains(clause) && !self.masked(said).contains(clause);
            clause.take_if(|clause| self.words.said().iter().any(|said| hides(clause.trim_matches('…'), said)));
            clause.iter_mut().for_each(|clause| *clause = self.masked(clause));
        }
    }

    fn masked_input(&self, active: &ActivePolicy, decided: &Decided) -> Option<Json> {
        let fields = if active.has_secrets() { marked_arguments(active, &decided.tool) } else { Vec::new() };
        // What may be a secret is shown, so that the operator can judge it, and is still encrypted.
        let mut is_secret = decided.findings.iter().any(Finding::is_about_a_secret) || self.may_hold(&decided.input);
        if fields.is_empty() && !is_secret {
            return None;
        }
        let mut parts = decided.input.without_credentials().json()?.members().to_vec();
        if let Some((_, args)) = parts.iter_mut().find(|(name, _)| name == "args").filter(|_| !fields.is_empty()) {
            let call = Call::read(active, self, self.agent(decided.agent)?, &decided.tool, &decided.input);
            is_secret |= mask_fields(args, fields) | mask_misplaced(args, &call);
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
        parts.iter_mut().for_each(|(_, part)| is_secret |= mask_texts(part, &|text| self.secrets.mask(text)));
        is_secret.then_some(Json::Object(parts))
    }

    fn conceal_report(&mut self, active: &ActivePolicy, report: &mut Reported) {
        if let Some(result) = report.result.as_ref().filter(|result| !result.credentials().is_empty()) {
            let call = self.reported_call(report).cloned();
            self.secrets.add_credentials(result.credentials(), call.as_ref());
        }
        let is_displaced = self.note_secrets_of_report(active, report);
        let call = active.has_secrets().then(|| self.reported_call(report)).flatten();
        let fields = call.and_then(|call| active.policy.tool(&call.tool)).map_or(&[][..], |tool| &tool.secret);
        let Some(result) = report.result.as_mut().filter(|result| !result.is_secret()) else { return };
        let is_too_long = result.content().is_some_and(|(_, text)| text.len() > MAX_SEARCHED_RESULT_BYTES);
        if is_displaced || is_too_long && !self.secrets.credentials.is_empty() {
            return conceal(active, result, MASK.into());
        }
        if fields.is_empty() && !self.may_hold(result) {
            return;
        }
        let Some(mut masked) = result.without_credentials().result().cloned() else { return };
        // A result that lacks the marked fields, such as plain text, may hold their values anywhere.
        if !fields.is_empty() && !mask_fields(&mut masked, fields) {
            masked = MASK.into();
        }
        mask_texts(&mut masked, &|text| self.secrets.mask(text));
        conceal(active, result, masked);
    }

    /// One pass over the source, which spares most payloads being parsed and copied.
    fn may_hold(&self, payload: &Payload) -> bool {
        payload.has_credentials() || payload.content().is_some_and(|(_, source)| self.secrets.is_in(source))
    }
}

impl Call<'_> {
    /// Whether the text holds a secret that the session has seen, or that this call brings.
    pub fn is_secret(&self, text: &str) -> bool {
        self.may_have_secrets() && self.secret_finder()(text)
    }

    /// A finding names an argument that the policy does not list as the agent wrote it, and that may be a secret.
    pub fn conceal_names(&self, findings: &mut [Finding]) {
        let Some(tool) = self.typed.as_ref().map(|typed| typed.tool) else { return };
        let is_unlisted = |finding: &Finding| finding.argument.as_ref().is_some_and(|it| tool.arg(&it.name).is_none());
        let has_secret_key = || self.input.args().is_some_and(|args| any_key(args, &self.secret_finder()));
        if !(findings.iter().any(is_unlisted) && self.may_have_secrets() && has_secret_key()) {
            return;
        }
        for finding in findings.iter_mut().filter(|finding| is_unlisted(finding)) {
            let Some(name) = finding.argument.as_mut().map(|it| std::mem::replace(&mut it.name, MASK.into())) else {
                continue;
            };
            if let Some(fault) = finding.message.strip_prefix(&*name).filter(|_| finding.check == Check::Arguments) {
                finding.message = format_smolstr!("{MASK}{fault}");
            }
            finding.reason = finding.reason.replace(&format!("`{name}`"), &format!("`{MASK}`")).into();
        }
    }

    fn may_have_secrets(&self) -> bool {
        let has_credentials = || self.input.has_credentials() || !self.session.secrets.credentials.is_empty();
        self.active.has_secrets() || !self.active.marked_secrets_only && has_credentials()
    }

    fn secret_finder(&self) -> impl Fn(&str) -> bool {
        let own = SecretMemory::of_arguments(self.input.args(), &marked_arguments(self.active, self.name));
        let by_shape = !self.active.marked_secrets_only;
        move |text| self.session.secrets.is_in(text) || own.is_in(text) || by_shape && credentials::mask(text).is_some()
    }
}

impl Finding {
    pub(super) fn is_about_a_secret(&self) -> bool {
        self.check == Check::Composition && self.rule.is_none()
    }
}

/// Only a policy that marks secrets makes the record depend on the key.
fn conceal(active: &ActivePolicy, payload: &mut Payload, masked: Json) {
    if active.has_secrets() { payload.conceal(masked) } else { payload.conceal_with_fallback(masked) }
}

/// For a tool that the policy does not list, such as a misspelt one, the arguments that any tool marks.
fn marked_arguments<'a>(active: &'a ActivePolicy, tool: &str) -> Vec<&'a Text> {
    let tools = active.policy.tool(tool).map_or(active.policy.tools.as_slice(), std::slice::from_ref);
    tools.iter().flat_map(|tool| &tool.args).filter(|spec| spec.secret).map(|spec| &spec.name).collect()
}

/// Like the next, it says whether it masked anything.
fn mask_fields<'a>(json: &mut Json, fields: impl IntoIterator<Item = &'a Text>) -> bool {
    fields.into_iter().fold(false, |found, field| mask_field(json, field) | found)
}

/// A malformed call may have its secret under a wrong name or in a wrong shape, so only the listed arguments are shown.
fn mask_misplaced(args: &mut Json, call: &Call) -> bool {
    let typed = call.typed.as_ref().filter(|typed| !typed.args.faults.is_empty());
    let (Some(typed), Json::Object(members)) = (typed, args) else { return false };
    let is_sound = |key: &Text| typed.tool.arg(key).is_some() && typed.args.faults.iter().all(|it| it.name != *key);
    let misplaced = members.iter_mut().filter(|(key, _)| key.contains('.') || !is_sound(key));
    misplaced.fold(false, |_, (_, value)| {
        *value = MASK.into();
        true
    })
}

fn any_key(json: &Json, is_wanted: &impl Fn(&str) -> bool) -> bool {
    match json {
        Json::List(items) => items.iter().any(|item| any_key(item, is_wanted)),
        _ => json.members().iter().any(|(key, value)| is_wanted(key) || any_key(value, is_wanted)),
    }
}
