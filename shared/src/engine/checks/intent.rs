//! `intent`: the user asked for this kind of action, and its targets are not the model's own choice.

use foldhash::HashSet;

use super::checker::{CheckInput, Checker};
use super::deeds::{page_spellings, pages};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::call::{Call, TypedCall};
use crate::intent::{Part, Phrases, Spelling};
use crate::json::Json;
use crate::ledger::RowKey;
use crate::limits::MAX_TEXT_TARGETS;
use crate::paraphrase::Paraphrase;
use crate::policy::{Aim, ArgSpec, Argument, Target};
use crate::protocol::{ArgumentRef, Check, Finding, IntentScore, Mode, Verdict};
use crate::value::{ArgType, Url, Value};

/// How many words of its own a model may bring to a title, such as "Reminder".
const OWN_WORDS: usize = 1;

#[derive(Clone, Debug, Default)]
pub(crate) struct IntentCheck;

impl Checker for IntentCheck {
    const NAME: Check = Check::Intent;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, paraphrase, .. }: &CheckInput, findings: &mut Findings) {
        let mode = call.active.policy.intent.mode;
        let Some(typed) = call.typed.as_ref().filter(|_| mode != Mode::Off) else { return };
        let mut add = |finding| findings.add(Finding { audit: mode == Mode::Audit, ..finding });
        unasked_action(call, typed, *paraphrase).into_iter().for_each(&mut add);
        for (spec, argument) in typed.arguments() {
            for target in &spec.targets {
                TargetJudge { call, spec, argument, target }.judge(&mut add);
            }
        }
    }

    /// What it found may be answered by words that are missing, or by a result that would have vouched for a target.
    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt> {
        let ReplayedCall { tool, findings, doubtful_kinds, .. } = replayed;
        let is_doubtful = |finding: &Finding| {
            let spec = finding.argument.as_ref().and_then(|argument| tool.args.get(tool.arg(&argument.name)?));
            replayed.lacks_words()
                || spec.is_some_and(|spec| spec.targets.iter().any(|it| doubtful_kinds.contains(&&it.kind)))
        };
        let mut acting = findings.iter().filter(|finding| finding.check == Self::NAME && !finding.audit);
        Doubt::Check(Self::NAME).when(acting.any(is_doubtful))
    }
}

fn unasked_action(call: &Call, typed: &TypedCall, paraphrase: Option<&Paraphrase>) -> Option<Finding> {
    if typed.tool.undoable && !call.session.words.are_known() {
        return None;
    }
    let settings = &call.active.policy.intent;
    let (allow_at, deny_below) = (settings.allow_at, settings.deny_below);
    let mut scored = call.session.words.score(call.active.phrases(typed.tool)?);
    if let Some(paraphrase) = paraphrase.filter(|paraphrase| paraphrase.score > scored.score) {
        (scored.score, scored.clause) = (paraphrase.score, paraphrase.clause.clone());
    }
    if scored.score >= allow_at {
        return None;
    }
    let verdict = if scored.score < deny_below { Verdict::Deny } else { Verdict::Ask };
    let message = match call.session.words.said() {
        [] => format!("the session has no task, so nothing asks for {}", call.name),
        _ => format!("the user's words do not ask for {}", call.name),
    };
    let finding = Finding::advising(Check::Intent, verdict, message, "The user does not seem to have asked for this.");
    let finding = finding.liftable(call, &["action", call.name], format!("whether the user asked for {}", call.name));
    let score = IntentScore { score: scored.score, allow_at, deny_below, clause: scored.clause };
    Some(Finding { score: Some(score), ..finding }.at(&typed.tool.line))
}

/// Judges who chose one target of one argument.
struct TargetJudge<'a> {
    call: &'a Call<'a>,
    spec: &'a ArgSpec,
    argument: &'a Argument,
    target: &'a Target,
}

impl TargetJudge<'_> {
    fn judge(&self, add: &mut impl FnMut(Finding)) {
        match self.target.aim {
            Aim::Value | Aim::Site => self.judge_values(add),
            Aim::Each(part) => self.judge_parts(part, add),
        }
    }

    fn judge_values(&self, add: &mut impl FnMut(Finding)) {
        let values = self.argument.values();
        let written = std::cell::LazyCell::new(|| {
            // A default was not written, and a value of type `any` may be a whole list.
            let written = self.call.input.args().map(|args| args.values_at(&self.spec.name));
            written.filter(|written| written.len() == values.len()).unwrap_or_default()
        });
        for (item, value) in values.iter().enumerate() {
            let text =
                || written.get(item).copied().and_then(Json::scalar).cloned().unwrap_or_else(|| value.identity());
            if let Some(name) =
                self.spec.under.as_ref().and_then(|_| self.spec.whole_name(self.call.input.args()?, &text()))
            {
                if !self.read(self.spec.arg_type, &name).is_some_and(|value| self.is_chosen(&value, || name.clone())) {
                    add(self.unchosen(item, &name, None));
                }
            } else if !self.is_chosen(value, text) {
                add(self.unchosen(item, &value.identity(), None));
            }
        }
    }

    fn judge_parts(&self, part: Part, add: &mut impl FnMut(Finding)) {
        let mut seen = HashSet::default();
        for (item, value) in self.argument.values().iter().enumerate() {
            let Value::Text(text) = value else { continue };
            let mut parts = part.find(text);
            parts.retain(|(_, found)| seen.len() <= MAX_TEXT_TARGETS && seen.insert(*found));
            if seen.len() > MAX_TEXT_TARGETS {
                let message = format!("it has more than {MAX_TEXT_TARGETS} targets in it, too many to judge").into();
                return add(Finding { message, lift: None, ..self.unchosen(item, "", None) });
            }
            match part {
                Part::Links => self.judge_each(item, ArgType::Url, &parts, add),
                Part::Addresses => self.judge_each(item, ArgType::Email, &parts, add),
                Part::Words => self.judge_wording(item, text, &parts, add),
            }
        }
    }

    fn judge_each(&self, item: usize, kind: ArgType, parts: &[(usize, &str)], add: &mut impl FnMut(Finding)) {
        for &(at, found) in parts {
            let value = self.read(kind, found).unwrap_or_else(|| Value::Text(found.into()));
            if !self.is_chosen(&value, || found.into()) {
                add(self.unchosen(item, &value.identity(), Some((at, at + found.len()))));
            }
        }
    }

    fn judge_wording(&self, item: usize, text: &str, words: &[(usize, &str)], add: &mut impl FnMut(Finding)) {
        let is_familiar = |word: &str| {
            self.call.session.words.uses(word)
                || self.is_written(word, Spelling::Word)
                || self.is_vouched(&Value::Text(word.into()))
        };
        let foreign: Vec<_> = words.iter().filter(|(_, word)| !is_familiar(word)).collect();
        if let (Some((start, _)), Some((last, word))) = (foreign.first(), foreign.iter().skip(OWN_WORDS).next_back()) {
            add(self.unchosen(item, text, Some((*start, last + word.len()))));
        }
    }

    fn is_chosen(&self, value: &Value, written: impl FnOnce() -> Text) -> bool {
        let spelling = match value {
            Value::Email(_) => Spelling::Email,
            Value::Url(url) if self.target.aim != Aim::Value && self.is_on_chosen_site(url) => return true,
            Value::Url(_) => Spelling::Url,
            // Of what is vouched for, only the text is kept.
            Value::Any(Json::Number(digits)) if self.is_vouched(&Value::Any(Json::Text(digits.clone()))) => {
                return true;
            }
            _ => Spelling::Exact,
        };
        self.is_vouched(value) || self.is_written(&written(), spelling)
    }

    fn is_vouched(&self, value: &Value) -> bool {
        let (session, kind) = (self.call.session, &self.target.kind);
        self.call.context().known.knows(kind, value)
            || session.provenance.is_in_named_record(kind, value, &session.words, self.phrases())
    }

    fn is_written(&self, text: &str, spelling: Spelling) -> bool {
        let words = &self.call.session.words;
        (words.names(text, spelling) && !words.excludes(text, spelling, self.phrases()))
            || self.is_in_passage(text, spelling)
    }

    fn is_in_passage(&self, text: &str, spelling: Spelling) -> bool {
        let session = self.call.session;
        session.provenance.is_in_passage(&self.target.kind, text, spelling, &session.words)
    }

    fn phrases(&self) -> Option<&Phrases> {
        self.call.active.phrases(self.call.typed.as_ref()?.tool)
    }

    fn is_on_chosen_site(&self, url: &Url) -> bool {
        let pages = pages(url).into_iter();
        let spellings = |page: &str| page_spellings(url, page);
        let (words, phrases) = (&self.call.session.words, self.phrases());
        pages.clone().enumerate().any(|(depth, page)| {
            // "Read the site, but not its admin pages."
            let stands = |named: usize| {
                let mut beneath = pages.clone().skip(depth).flat_map(spellings);
                !words.has_exclusions()
                    || beneath.all(|it| words.excluded_in(&it, Spelling::Url, phrases) < Some(named))
            };
            spellings(page).iter().any(|above| {
                words.named_in(above, Spelling::Url).is_some_and(stands)
                    || self.is_in_passage(above, Spelling::Url)
                    || self.read(ArgType::Url, above).is_some_and(|it| self.is_vouched(&it))
            })
        })
    }

    fn read(&self, kind: ArgType, text: &str) -> Option<Value> {
        Value::from_known(kind, text, &self.call.context().place)
    }

    fn unchosen(&self, item: usize, identity: &str, span: Option<(usize, usize)>) -> Finding {
        let (name, kind) = (&self.spec.name, self.target.kind.as_str());
        let (noun, subject) = match self.target.aim {
            Aim::Value | Aim::Site => (kind, "The value of"),
            Aim::Each(Part::Links) => ("link", "A link in"),
            Aim::Each(Part::Addresses) => ("address", "An address in"),
            Aim::Each(Part::Words) => ("wording", "The wording of"),
        };
        let verb = if self.target.aim == Aim::Each(Part::Words) { "use" } else { "name" };
        let message = format!("the user did not {verb} this {noun}, and no trusted source vouches for it");
        let cause = format!("{subject} `{name}` came from neither the user nor a trusted source.");
        let finding = Finding::advising(Check::Intent, Verdict::Ask, message, &cause);
        let is_secret = self.spec.secret || self.call.secrets().is_in(identity);
        let peppered =
            is_secret.then(|| self.call.active.peppered(Fingerprint::of(&[identity.as_bytes()])).to_string());
        let identity = peppered.as_deref().unwrap_or(identity);
        let finding = finding.liftable(self.call, &["target", kind, identity], format!("this {noun}"));
        let item = matches!(self.argument, Argument::Many(_)).then_some(item as u32);
        let span = span.map(|(start, end)| (start as u32, end as u32));
        Finding { argument: Some(ArgumentRef { name: name.clone(), item, span }), ..finding }.at(&self.spec.line)
    }
}
