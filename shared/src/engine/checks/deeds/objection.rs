//! The findings of a rule whose step has selected a call. There is one for each like among the selected deeds.

use std::cell::{LazyCell, OnceCell};

use foldhash::HashSet;

use super::like::{Doer, Like};
use super::unless::is_excused;
use super::wording::Wording;
use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::call::Call;
use crate::engine::checks::findings::Findings;
use crate::limits::MAX_FINDINGS;
use crate::policy::{Argument, Rule, SelectedDeed, Step};
use crate::protocol::{ArgumentRef, CallRef, Check, Finding, Mode, Verdict};

/// The longest name of a program, or of its subcommand, that a finding repeats.
const MAX_NAME_BYTES: usize = 40;
/// How many folders are taken off the start of a path, to find it in an argument.
const MAX_JOINED_FOLDERS: usize = 16;

/// One rule's objection to one call.
pub(crate) struct Objection<'a> {
    check: Check,
    rule: &'a Rule,
    call: &'a Call<'a>,
    has_plain_finding: bool,
    /// The likes that have a finding, each with its verdict.
    likes: HashSet<(Like, Verdict)>,
    /// Whether the call's arguments hold a secret.
    has_secret: OnceCell<bool>,
}

/// Why the rule objects, besides what the call does.
pub(crate) struct Grounds<'a> {
    /// The earlier calls, oldest first.
    pub(crate) causes: &'a [CallRef],
    /// Ends the operator's message.
    pub(crate) message: &'a str,
    /// For the model, if the rule has no `reason`.
    pub(crate) cause: &'a str,
    /// Follows that in a denial which the model can put right.
    pub(crate) mend: Option<&'a str>,
}

impl<'a> Objection<'a> {
    pub(crate) fn new(check: Check, rule: &'a Rule, call: &'a Call<'a>) -> Self {
        Self { check, rule, call, has_plain_finding: false, likes: HashSet::default(), has_secret: OnceCell::new() }
    }

    /// `plain` is the finding for an alternative of the step that has no `does`.
    pub(crate) fn add(
        &mut self,
        step: &Step,
        grounds: &Grounds,
        plain: impl FnOnce() -> Finding,
        findings: &mut Findings,
    ) {
        let call = self.call;
        let Some(candidate) = call.candidate() else { return };
        if !self.has_plain_finding && step.prohibits_without_deeds(&candidate) {
            self.has_plain_finding = true;
            findings.add(plain());
        }
        let content = LazyCell::new(|| call.content());
        for selected in step.selected_deeds(&candidate) {
            let verdict = if selected.is_certain { self.rule.verdict } else { Verdict::Ask };
            // Further findings would be left off, but one that denies must still be looked for.
            if self.likes.iter().filter(|(_, listed)| *listed == verdict).count() > MAX_FINDINGS {
                if self.rule.verdict == Verdict::Ask {
                    break;
                }
                continue;
            }
            let listed @ (like, _) = &(Like::of(&selected, self.call, || *content), verdict);
            let is_needless =
                || self.is_approved(&selected, like) || is_excused(self.rule.unless, &selected, self.call);
            if self.likes.contains(listed) || verdict == Verdict::Ask && is_needless() {
                continue;
            }
            let finding = self.finding(&selected, verdict, grounds);
            let finding = finding.lifted_by(self.call, self.id(like, &like.objects), self.about(like));
            if findings.is_excepted(&finding, Some(selected.of_call)) {
                continue;
            }
            findings.add_unexcepted(finding);
            self.likes.insert(listed.clone());
        }
    }

    fn is_approved(&self, selected: &SelectedDeed, like: &Like) -> bool {
        let lifts = self.call.session.approvals.lifts();
        let approvers = || self.call.active.policy.approvers_for(Some(self.rule), self.call.tool(), self.check);
        let is_lifted = |objects: &Text| lifts.covers(&self.id(like, objects), approvers);
        self.call.tool().is_some_and(|tool| tool.for_session)
            && !lifts.is_empty()
            && (is_lifted(&like.objects) || Like::wider(selected, self.call).iter().any(is_lifted))
    }

    /// Of the lift for this like, or for one that differs only in its objects.
    fn id(&self, like: &Like, objects: &str) -> Fingerprint {
        let [tool, program, subcommand] = match &like.doer {
            Doer::AnyTool => [""; 3],
            Doer::Tool(name) => [name, "", ""],
            Doer::Program(program, subcommand) => ["", program, subcommand],
        };
        let (session, rule) = (self.call.session.header.id.as_str(), self.rule.name.as_str());
        let parts = [session, "deed", rule, like.kind.name(), tool, program, subcommand, objects];
        let id = Fingerprint::of(&parts.map(str::as_bytes));
        let has_secret = || self.call.input.args().is_some_and(|args| self.call.secrets().is_in(&args.to_string()));
        let is_secret = match like.is_of_arguments {
            true => *self.has_secret.get_or_init(has_secret),
            false => self.call.secrets().is_in(objects),
        };
        if is_secret { self.call.active.peppered(id) } else { id }
    }

    fn finding(&self, selected: &SelectedDeed, verdict: Verdict, grounds: &Grounds) -> Finding {
        let (rule, deed) = (self.rule, &selected.of_call.deed);
        let Wording { verb, third_person, rest, .. } = Wording::of(deed.kind);
        let rest = if deed.is_recursive && deed.kind.takes_path() { "a whole folder" } else { rest };
        let is_computed = selected.of_call.is_computed();
        let rest = if is_computed { format!("{rest}, going by a computed word") } else { rest.into() };
        let does = if selected.is_certain { format!("{third_person} {rest}") } else { format!("may {verb} {rest}") };
        let (doer, message) = (self.name(&Doer::of(deed, self.call)), grounds.message);
        let message = format!("{}: {doer} {does}{message}", rule.name);
        let deed = format!("In this call, {doer} {does}.");
        let finding = match &rule.reason {
            // The reason for a denial would accuse the call of what it most likely does not do.
            _ if is_computed && verdict != rule.verdict => Finding::advising(
                self.check,
                verdict,
                message,
                &format!("{deed} Written out, it may need no approval."),
            ),
            Some(reason) if verdict == rule.verdict => {
                Finding::new(self.check, verdict, message, format!("{deed} {reason}"))
            }
            None if let Some(mend) = grounds.mend.filter(|_| verdict == Verdict::Deny) => {
                Finding::new(self.check, verdict, message, format!("{deed} {} {mend}", grounds.cause))
            }
            reason => {
                let cause = format!("{deed} {}", reason.as_deref().unwrap_or(grounds.cause));
                Finding::advising(self.check, verdict, message, &cause)
            }
        };
        Finding {
            audit: rule.mode == Mode::Audit,
            rule: Some(rule.name.clone()),
            argument: self.argument(selected),
            causes: grounds.causes.to_vec(),
            ..finding.at(&rule.line)
        }
    }

    /// Completes "stop asking about …".
    fn about(&self, like: &Like) -> String {
        let (doer, doing) = (self.name(&like.doer), Wording::of(like.kind).doing);
        format!("{doer} {doing}{}, under the rule {}", like.about, self.rule.name)
    }

    /// A program's name comes from the arguments, so only a short and plain one is repeated.
    fn name(&self, doer: &Doer) -> String {
        let is_plain = |name: &str| {
            (1..=MAX_NAME_BYTES).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || " ._-:".contains(c))
                && !self.call.secrets().is_in(name)
        };
        match doer {
            Doer::AnyTool => "any file tool".into(),
            Doer::Tool(name) => name.to_string(),
            Doer::Program(program, _) if !is_plain(program) => "a program".into(),
            Doer::Program(program, subcommand) if is_plain(subcommand) => format!("`{program} {subcommand}`"),
            Doer::Program(program, _) => format!("`{program}`"),
        }
    }

    /// The span is the object, where the argument spells it out.
    fn argument(&self, selected: &SelectedDeed) -> Option<ArgumentRef> {
        let (deed, (index, item)) = (&selected.of_call.deed, selected.of_call.source?);
        let (spec, argument) = self.call.typed.as_ref()?.argument(index)?;
        let span = || {
            let text = self.call.input.args()?.values_at(&spec.name).get(item)?.scalar()?;
            let written = if deed.written.is_empty() && deed.program.is_empty() { text } else { &deed.written };
            // A path may have been joined to a folder, as after `cd`.
            let tails = written.match_indices('/').take(MAX_JOINED_FOLDERS).filter_map(|(at, _)| written.get(at + 1..));
            let mut spellings = std::iter::once(written.as_str()).chain(tails).filter(|it| !it.is_empty());
            // Preparing a search for the whole of a long command would take longer than the rest of the finding.
            let find = |it: &str| match it.len() < text.len() {
                true => memchr::memmem::find(text.as_bytes(), it.as_bytes()),
                false => (it == text).then_some(0),
            };
            spellings.find_map(|it| find(it).map(|start| (start as u32, (start + it.len()) as u32)))
        };
        let item = matches!(argument, Argument::Many(_)).then_some(item as u32);
        Some(ArgumentRef { name: spec.name.clone(), item, span: span() })
    }
}
