//! A held call, with what a list needs of it worked out once.

use std::ops::Deref;
use std::sync::Arc;

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::{ApprovalView, Check, Explained};
use remit_shared::record::excerpt;

/// How much of the arguments a filter searches.
const MAX_SEARCHED_BYTES: usize = 4 << 10;
/// No row has room for more.
const MAX_ROW_ARGUMENTS: usize = 12;

#[derive(Debug)]
pub struct HeldCall {
    view: ApprovalView,
    pub likeness: Arc<Likeness>,
    /// The start of each argument, with those that caused the question first, and then the targets.
    pub arguments: Vec<RowArgument>,
    /// The bytes of its arguments and links, as JSON.
    pub size: usize,
    /// In lower case.
    searched: String,
}

/// What like calls have in common.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Likeness {
    tool: Text,
    reasons: Vec<Reason>,
    targets: Vec<Vec<String>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Reason {
    check: Check,
    rule: Option<Text>,
    /// For a rule about deeds, this names the kind, the program and the host or folder.
    about: Option<Text>,
    /// A target that nobody vouched for, which may be a link in free text.
    target: Option<Text>,
}

#[derive(Debug, PartialEq)]
pub struct RowArgument {
    pub name: Text,
    pub value: Text,
    pub part: Part,
}

/// What an argument had to do with the question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Cause,
    Target,
    Other,
}

impl HeldCall {
    pub fn new(view: ApprovalView) -> Self {
        let args = view.args.to_string();
        let size = args.len() + view.links.as_ref().map_or(0, |links| links.to_string().len());
        let start = args.get(..args.floor_char_boundary(MAX_SEARCHED_BYTES)).unwrap_or_default();
        let reasons = view.findings.iter().flat_map(|it| it.finding.rule.iter().chain([&it.finding.message]));
        let texts = [&view.tool].into_iter().chain(&view.chain).chain(&view.subject).chain(reasons);
        let searched = texts.map(Text::as_str).chain([start]).collect::<Vec<_>>().join("\n").to_lowercase();
        Self { likeness: Arc::new(Likeness::of(&view)), arguments: row_arguments(&view), size, searched, view }
    }

    /// The label of the agent that made the call.
    pub fn caller(&self) -> &str {
        self.chain.last().map_or("an agent", |label| label)
    }

    /// `word` is in lower case. As `NAME=VALUE`, the way that a row shows an argument, it must be that whole value.
    pub fn mentions(&self, word: &str) -> bool {
        let pair = word.split_once('=').map(|(name, value)| (name, value.trim_matches('"')));
        let argument = pair.and_then(|(name, value)| {
            let (_, sent) = self.args.members().iter().find(|(it, _)| it.eq_ignore_ascii_case(name))?;
            Some((sent, value))
        });
        let is = |sent: &Json, value: &str| text_of(sent).to_lowercase() == value;
        match argument {
            Some((Json::List(items), value)) => items.iter().any(|item| is(item, value)),
            Some((sent, value)) => is(sent, value),
            None => self.searched.contains(word),
        }
    }

    /// A retry takes an approval over under a new call id, and that alone changes nothing.
    pub fn asks_the_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (&self.agent, &self.tool, &self.args, &self.cwd, &self.links, &self.findings)
                == (&other.agent, &other.tool, &other.args, &other.cwd, &other.links, &other.findings)
    }
}

impl Deref for HeldCall {
    type Target = ApprovalView;

    fn deref(&self) -> &ApprovalView {
        &self.view
    }
}

impl Likeness {
    fn of(view: &ApprovalView) -> Self {
        let reason = |Explained { finding, value, .. }: &Explained| Reason {
            check: finding.check,
            rule: finding.rule.clone(),
            about: finding.lift.as_ref().map(|lift| lift.about.clone()),
            target: value.clone().filter(|_| finding.check == Check::Intent),
        };
        let mut reasons: Vec<Reason> = view.findings.iter().map(reason).collect();
        reasons.sort();
        reasons.dedup();
        let values = |name: &Text| view.args.values_at(name).iter().map(ToString::to_string).collect();
        Self { tool: view.tool.clone(), reasons, targets: view.targets.iter().map(values).collect() }
    }
}

fn row_arguments(view: &ApprovalView) -> Vec<RowArgument> {
    let found = view.findings.iter().filter_map(|it| Some((&it.finding.argument.as_ref()?.name, it.value.as_ref()?)));
    let found = found.map(|(name, value)| RowArgument { name: name.clone(), value: excerpt(value), part: Part::Cause });
    let at = |name: &Text, part| {
        let values: Vec<Text> = view.args.values_at(name).into_iter().take(MAX_ROW_ARGUMENTS).map(start_of).collect();
        (!values.is_empty()).then(|| RowArgument { name: name.clone(), value: values.join(", ").into(), part })
    };
    let tested = view.tested.iter().filter_map(|name| at(name, Part::Cause));
    let targets = view.targets.iter().filter_map(|name| at(name, Part::Target));
    let others = view.args.members().iter().filter_map(|(name, _)| at(name, Part::Other));
    let mut arguments: Vec<RowArgument> = Vec::new();
    for argument in found.chain(tested).chain(targets).chain(others) {
        if arguments.len() == MAX_ROW_ARGUMENTS {
            break;
        }
        if !arguments.iter().any(|shown| (&shown.name, &shown.value) == (&argument.name, &argument.value)) {
            arguments.push(argument);
        }
    }
    arguments
}

fn start_of(value: &Json) -> Text {
    excerpt(&text_of(value))
}

fn text_of(value: &Json) -> Text {
    value.scalar().cloned().unwrap_or_else(|| value.to_string().into())
}
