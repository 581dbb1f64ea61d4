//! Keeps secrets out of events. A payload that holds one is marked as secret, and gets a masked copy to be shown.

use foldhash::HashSet;
use smol_str::format_smolstr;

use super::call::Call;
use super::life::Flight;
use super::{Regime, Session};
use crate::Text;
use crate::digest::Fingerprint;
use crate::intent::{MASK, Masks};
use crate::json::Json;
use crate::protocol::{Check, Finding};
use crate::record::{Change, Decided, Payload, Reported};
use crate::time::Moment;

impl Session {
    /// Remembers the marked values in an event, whatever the verdict: a password is one even if its call was denied.
    pub(super) fn note_masks(&mut self, regime: &Regime, change: &Change) {
        let (json, fields) = match change {
            _ if !regime.has_secrets() => return,
            Change::Decided(decided) => (decided.input.args(), marked_arguments(regime, &decided.tool)),
            Change::Reported(report) => {
                let fields = self.marked_fields(regime, report);
                (report.result.as_ref().filter(|_| !fields.is_empty()).and_then(Payload::result), fields)
            }
            _ => return,
        };
        json.into_iter().for_each(|json| learn(&mut self.masks, json, &fields));
    }

    /// Makes an event fit to be stored, before it is applied.
    pub(super) fn conceal(&mut self, regime: &Regime, at: Moment, change: &mut Change) {
        if !regime.has_secrets() {
            return;
        }
        self.note_masks(regime, change);
        match change {
            Change::Decided(decided) => self.conceal_call(regime, decided),
            Change::Reported(report) => {
                let fields = self.marked_fields(regime, report);
                report.result.iter_mut().for_each(|result| self.conceal_result(result, &fields));
            }
            Change::Said { text, whole: whole @ None, .. } => {
                let Some(masked) = self.masks.mask(text) else { return };
                let salt = regime.peppered(Fingerprint::of(&[b"said", self.id.0.as_bytes(), &at.0.to_le_bytes()]));
                let words = Payload::new(Json::Text(std::mem::replace(text, masked.clone())), salt);
                whole.insert(words).conceal(Json::Text(masked));
            }
            // No decision reads these, so they need not be kept whole.
            Change::Delegated { terms, .. } => {
                terms.task.iter_mut().chain(&mut terms.name).for_each(|text| *text = self.masked(text));
            }
            Change::Answered(answer) => answer.note.iter_mut().for_each(|note| *note = self.masked(note)),
            _ => {}
        }
    }

    pub(super) fn masked(&self, text: &Text) -> Text {
        self.masks.mask(text).unwrap_or_else(|| text.clone())
    }

    fn marked_fields<'a>(&self, regime: &'a Regime, report: &Reported) -> Vec<&'a Text> {
        let flight = self.life(report.agent, &report.call).and_then(|life| life.flight());
        let tool = flight.and_then(|Flight { call, .. }| regime.policy.tool(&call.tool));
        tool.into_iter().flat_map(|tool| &tool.secret).collect()
    }

    fn conceal_call(&self, regime: &Regime, decided: &mut Decided) {
        if let Some(masked) = self.masked_input(regime, decided) {
            decided.input.conceal(masked);
        }
        if let Some(masked) = self.masks.mask(&decided.tool).filter(|_| regime.policy.tool(&decided.tool).is_none()) {
            let unlisted = decided.findings.iter_mut().filter(|finding| finding.check == Check::Tool);
            unlisted.for_each(|finding| finding.message = finding.message.replace(&*decided.tool, &masked).into());
            decided.tool = masked;
        }
        if self.masks.is_empty() {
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

    fn masked_input(&self, regime: &Regime, decided: &Decided) -> Option<Json> {
        let fields = marked_arguments(regime, &decided.tool);
        if decided.input.is_secret() || fields.is_empty() && self.masks.is_empty() {
            return None;
        }
        let mut parts = decided.input.json()?.members().to_vec();
        let mut is_secret = self.masks.has_overflowed();
        for (name, part) in &mut parts {
            if name == "args" && !fields.is_empty() {
                let call = Call::read(regime, self, self.agent(decided.agent)?, &decided.tool, &decided.input);
                is_secret |= blank_marked(part, &fields) | blank_misplaced(part, &call);
            }
            is_secret |= blank_known(part, &self.masks);
        }
        is_secret.then_some(Json::Object(parts))
    }

    fn conceal_result(&self, result: &mut Payload, fields: &[&Text]) {
        if result.is_secret() || fields.is_empty() && self.masks.is_empty() {
            return;
        }
        let Some(mut masked) = result.result().cloned() else { return };
        // A result that lacks the marked fields, such as plain text, may hold their values anywhere.
        if !fields.is_empty() && !blank_marked(&mut masked, fields) {
            masked = MASK.into();
        }
        if blank_known(&mut masked, &self.masks) || !fields.is_empty() || self.masks.has_overflowed() {
            result.conceal(masked);
        }
    }
}

impl Call<'_> {
    /// Whether the text holds a secret that the session has seen, or that this call brings.
    pub fn is_secret(&self, text: &str) -> bool {
        self.regime.has_secrets() && self.secret_finder()(text)
    }

    /// A finding names an argument that the policy does not list as the agent wrote it, and that may be a secret.
    pub fn conceal_names(&self, findings: &mut [Finding]) {
        let Some(tool) = self.typed.as_ref().map(|typed| typed.tool).filter(|_| self.regime.has_secrets()) else {
            return;
        };
        let is_unlisted = |finding: &Finding| finding.argument.as_ref().is_some_and(|it| tool.arg(&it.name).is_none());
        if !findings.iter().any(is_unlisted) || !self.input.args().is_some_and(|it| any_key(it, &self.secret_finder()))
        {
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

    fn secret_finder(&self) -> impl Fn(&str) -> bool {
        let mut own = Masks::default();
        self.input.args().into_iter().for_each(|args| learn(&mut own, args, &marked_arguments(self.regime, self.name)));
        move |text| [&self.session.masks, &own].iter().any(|masks| masks.has_overflowed() || masks.mask(text).is_some())
    }
}

/// For a tool that the policy does not list, such as a misspelt one, the arguments that any tool marks.
fn marked_arguments<'a>(regime: &'a Regime, tool: &str) -> Vec<&'a Text> {
    let tools = regime.policy.tool(tool).map_or(regime.policy.tools.as_slice(), std::slice::from_ref);
    tools.iter().flat_map(|tool| &tool.args).filter(|spec| spec.secret).map(|spec| &spec.name).collect()
}

fn learn(masks: &mut Masks, json: &Json, fields: &[&Text]) {
    let mut values: Vec<&Json> = fields.iter().flat_map(|field| json.values_at(field)).collect();
    while let Some(value) = values.pop() {
        match value.scalar() {
            Some(text) => masks.add(text),
            None => values.extend(value.values_at("*")),
        }
    }
}

/// Like the next two, it says whether it blanked anything out.
fn blank_marked(json: &mut Json, fields: &[&Text]) -> bool {
    fn blank(json: &mut Json, path: &str) -> bool {
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        match json {
            Json::Null => false,
            Json::List(items) => items.iter_mut().fold(false, |found, item| blank(item, path) | found),
            _ if matches!(path, "" | ".") => {
                *json = MASK.into();
                true
            }
            Json::Object(members) => {
                let named = members.iter_mut().filter(|(key, _)| first == "*" || key == first);
                named.fold(false, |found, (_, value)| blank(value, rest) | found)
            }
            _ => false,
        }
    }
    fields.iter().fold(false, |found, field| blank(json, field) | found)
}

/// A malformed call may have its secret under a wrong name or in a wrong shape, so only the listed arguments are shown.
fn blank_misplaced(args: &mut Json, call: &Call) -> bool {
    let typed = call.typed.as_ref().filter(|typed| !typed.args.faults.is_empty());
    let (Some(typed), Json::Object(members)) = (typed, args) else { return false };
    let is_sound = |key: &Text| typed.tool.arg(key).is_some() && typed.args.faults.iter().all(|it| it.name != *key);
    let misplaced = members.iter_mut().filter(|(key, _)| key.contains('.') || !is_sound(key));
    misplaced.fold(false, |_, (_, value)| {
        *value = MASK.into();
        true
    })
}

fn blank_known(json: &mut Json, masks: &Masks) -> bool {
    match json {
        Json::Null | Json::Boolean(_) => false,
        Json::Number(text) | Json::Text(text) => masks.mask(text).map(|masked| *json = Json::Text(masked)).is_some(),
        Json::List(items) => items.iter_mut().fold(false, |found, item| blank_known(item, masks) | found),
        Json::Object(members) => {
            let in_values = members.iter_mut().fold(false, |found, (_, value)| blank_known(value, masks) | found);
            let keys = members.iter_mut().filter_map(|(key, _)| masks.mask(key).map(|masked| *key = masked));
            let in_keys = keys.count() > 0;
            let mut taken = HashSet::default();
            for (place, (key, _)) in members.iter_mut().enumerate().filter(|_| in_keys) {
                while !taken.insert(key.clone()) {
                    *key = format_smolstr!("{key} {place}");
                }
            }
            in_values || in_keys
        }
    }
}

fn any_key(json: &Json, is_wanted: &impl Fn(&str) -> bool) -> bool {
    match json {
        Json::List(items) => items.iter().any(|item| any_key(item, is_wanted)),
        _ => json.members().iter().any(|(key, value)| is_wanted(key) || any_key(value, is_wanted)),
    }
}
