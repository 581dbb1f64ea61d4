//! Steps: how a rule selects calls.

use std::sync::Arc;

use super::arguments::{Arguments, CallDeed};
use super::deed_selector::{DeedSelector, SelectedDeed};
use super::field_test::{ExpectedResult, FieldTest};
use super::tool::Tool;
use crate::Text;
use crate::matcher::{Context, Matcher};
use crate::value::Truth;
use crate::value::glob::Names;

/// Selects the calls that any of its alternatives does.
#[derive(Clone, Debug)]
pub struct Step(pub(in crate::policy) Vec<Selector>);

/// One alternative of a step.
#[derive(Clone, Debug)]
pub(crate) struct Selector {
    /// The sorted indexes of the tools that `action`, `effect` and `tag` leave.
    pub tools: Vec<usize>,
    /// A tool that is declared by a glob is called by many names, of which this may select some.
    pub action: Option<Names>,
    pub roles: Option<Vec<Text>>,
    pub args: Vec<(Text, Matcher)>,
    pub does: Option<Box<DeedSelector>>,
    /// Only a `needs` or an `until` has one.
    pub result: Option<Arc<[FieldTest]>>,
}

/// A call, as a step sees it.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    /// The name in the call, which may be one of many that the tool's glob matches.
    pub called: &'a str,
    /// The entry of the policy that this name belongs to.
    pub tool: &'a Tool,
    /// The name of the caller's role.
    pub role: &'a str,
    /// As the tool has read them.
    pub args: &'a Arguments,
    /// Where the call is made, and what the session knows.
    pub context: Context<'a>,
}

impl Step {
    /// Whether the call may be one of these: what cannot be compared counts, and one item of a list is enough.
    pub fn prohibits(&self, call: &Candidate) -> bool {
        self.may_select(call, |does| does.select(call.deeds(), call.context).next().is_some())
    }

    /// Whether a rule remembers the call as one of these. A deed that is only possible is not enough, but arguments
    /// that were erased are taken to match.
    pub(crate) fn counts(&self, call: &Candidate) -> bool {
        self.may_select(call, |does| {
            does.select(call.deeds(), call.context).any(|it| it.is_certain)
                || does.kinds().any(|kind| call.tool.may_hide(kind, call.args))
        })
    }

    /// As `prohibits`, by the alternatives that have no `does`.
    pub(crate) fn prohibits_without_deeds(&self, call: &Candidate) -> bool {
        self.0.iter().any(|selector| selector.does.is_none() && selector.may_admit(call))
    }

    /// The deeds by which the other alternatives prohibit the call.
    pub(crate) fn selected_deeds<'a>(&'a self, call: &'a Candidate<'a>) -> impl Iterator<Item = SelectedDeed<'a>> {
        let selectors = self.0.iter().filter_map(|it| it.does.as_ref().filter(|_| it.may_admit(call)));
        selectors.flat_map(|does| does.select(call.deeds(), call.context))
    }

    /// Whether the call is certainly one of these, with every item of a list. An empty list shows nothing.
    pub fn permits(&self, call: &Candidate) -> bool {
        self.0.iter().any(|selector| selector.permits(call))
    }

    /// As `permits`, where a `does` must be met by this one deed.
    pub(super) fn permits_deed(&self, call: &Candidate, deed: &CallDeed) -> bool {
        self.0.iter().any(|selector| selector.permits_by(call, || std::slice::from_ref(deed)))
    }

    /// What the result of a call that it permits must be. None if any result will do.
    pub(crate) fn expected_result(&self, call: &Candidate) -> Option<ExpectedResult> {
        if !self.has_result() {
            return None;
        }
        let permitting = self.0.iter().filter(|selector| selector.permits(call));
        permitting.map(|selector| selector.result.clone()).collect::<Option<_>>().map(ExpectedResult)
    }

    pub(crate) fn has_result(&self) -> bool {
        self.0.iter().any(|selector| selector.result.is_some())
    }

    pub(crate) fn judges_result_of(&self, tool: &Tool) -> bool {
        self.0.iter().any(|it| it.tools.contains(&tool.index) && it.result.is_some())
    }

    pub(in crate::policy) fn has_does(&self) -> bool {
        self.0.iter().any(|selector| selector.does.is_some())
    }

    /// The indexes of the tools that it can select. One may come twice.
    pub fn tools(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|selector| selector.tools.iter().copied())
    }

    /// Each tool that it can select, with the alternative that does.
    pub(in crate::policy) fn selections<'a>(
        &'a self,
        tools: &'a [Tool],
    ) -> impl Iterator<Item = (&'a Tool, &'a Selector)> {
        self.0.iter().flat_map(|selector| {
            selector.tools.iter().filter_map(|index| tools.get(*index)).map(move |tool| (tool, selector))
        })
    }

    /// Whether it judges this argument of this tool.
    pub(in crate::policy) fn looks_at(&self, tool: &Tool, argument: &str) -> bool {
        self.0.iter().filter(|it| it.tools.contains(&tool.index)).any(|it| {
            it.args.iter().any(|(name, _)| name == argument)
                || it.does.iter().flat_map(|does| does.kinds()).any(|kind| tool.has_as_object(kind, argument))
        })
    }

    pub(crate) fn judges_arguments_of(&self, tool: &Tool) -> bool {
        self.0.iter().any(|it| it.tools.contains(&tool.index) && it.judges_arguments())
    }

    pub(crate) fn asks_about(&self, kinds: &[&Text]) -> bool {
        self.0.iter().flat_map(|it| &it.args).any(|(_, matcher)| matcher.asks_about(kinds))
            || self.0.iter().flat_map(|it| &it.does).any(|does| does.asks_about(kinds))
    }

    /// Whether it selects every call of this tool, whoever makes it.
    pub(in crate::policy) fn takes_all(&self, tool: &Tool) -> bool {
        self.0.iter().any(|it| it.tools.contains(&tool.index) && it.roles.is_none() && !it.judges_arguments())
    }

    fn may_select(&self, call: &Candidate, meets: impl Fn(&DeedSelector) -> bool) -> bool {
        self.0.iter().any(|selector| selector.may_admit(call) && selector.does.as_deref().is_none_or(&meets))
    }
}

impl<'a> Candidate<'a> {
    pub(crate) fn deeds(&self) -> &'a [CallDeed] {
        self.tool.call_deeds(self.called, self.args, &self.context.place)
    }
}

impl Selector {
    /// Whether the call meets all its keys but `does`.
    fn admits(&self, call: &Candidate, meets: impl Fn(&str, &Matcher) -> bool) -> bool {
        self.tools.binary_search(&call.tool.index).is_ok()
            && self.action.as_ref().is_none_or(|names| names.contains(call.called))
            && self.roles.as_ref().is_none_or(|roles| roles.iter().any(|role| role == call.role))
            && self.args.iter().all(|(name, matcher)| meets(name, matcher))
    }

    fn permits(&self, call: &Candidate) -> bool {
        self.permits_by(call, || call.deeds())
    }

    fn permits_by<'a>(&self, call: &Candidate, deeds: impl Fn() -> &'a [CallDeed]) -> bool {
        let meets =
            |name: &str, matcher: &Matcher| answers(call, name, matcher).and_then(Truth::agreed) == Some(Truth::Yes);
        self.admits(call, meets) && self.does.as_ref().is_none_or(|it| it.permits(deeds(), &call.context))
    }

    fn may_admit(&self, call: &Candidate) -> bool {
        self.admits(call, |name, matcher| {
            answers(call, name, matcher).is_none_or(|mut answers| answers.any(|answer| answer != Truth::No))
        })
    }

    fn judges_arguments(&self) -> bool {
        !self.args.is_empty() || self.does.is_some()
    }

    pub fn admits_role(&self, role: &Text) -> bool {
        self.roles.as_ref().is_none_or(|roles| roles.contains(role))
    }

    /// Whether it asks for a number that the tool never takes. One that is left out would still meet a prohibition.
    pub fn is_out_of_range(&self, tool: &Tool) -> bool {
        self.args.iter().any(|(name, matcher)| {
            tool.spec(name).is_some_and(|(_, spec)| !spec.optional && spec.bounds.excludes(matcher))
        })
    }
}

fn answers(call: &Candidate, name: &str, matcher: &Matcher) -> Option<impl Iterator<Item = Truth>> {
    let (index, spec) = call.tool.spec(name)?;
    Some(call.args.whole(index)?.values().iter().map(|value| matcher.judge(value, spec.recursive, &call.context)))
}
