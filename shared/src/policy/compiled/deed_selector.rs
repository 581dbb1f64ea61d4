//! A step's `does`, with the keys that narrow it.

use super::arguments::CallDeed;
use crate::Text;
use crate::matcher::{Context, Matcher};
use crate::value::glob::Names;
use crate::value::{Base, DeedKind, DeedObject, Place, Truth, Value};

/// Selects deeds.
#[derive(Clone, Debug)]
pub(crate) struct DeedSelector {
    /// Each kind, with what its object must match, if anything.
    pub wanted: Vec<(DeedKind, Option<Matcher>)>,
    /// Objects that are left out.
    pub except: Option<Matcher>,
    pub programs: Option<Names>,
    /// Whether `programs` are the ones that are left out.
    pub are_programs_excepted: bool,
    /// Only certain deeds, or only possible ones.
    pub certain: Option<bool>,
    /// Only deeds with a computed object, or only the others.
    pub computed: Option<bool>,
    /// Only the writes that make a new file from a template, or only the other deeds.
    pub from_template: Option<bool>,
    /// Only the deeds that publish to their usual destination, or only the others.
    pub usual: Option<bool>,
}

/// A deed that a step has selected, for one of its objects.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SelectedDeed<'a> {
    pub of_call: &'a CallDeed,
    pub object: Option<&'a Value>,
    /// The deed is certain, and so is the match.
    pub is_certain: bool,
}

impl DeedSelector {
    /// The deeds that meet it as a prohibition.
    pub fn select<'a>(
        &'a self,
        deeds: &'a [CallDeed],
        context: Context<'a>,
    ) -> impl Iterator<Item = SelectedDeed<'a>> + 'a {
        let selected = self.candidates(deeds).flat_map(move |(of_call, matcher)| {
            let lack = of_call.objects.is_empty().then_some(None);
            of_call.objects.iter().map(Some).chain(lack).filter_map(move |object| {
                let answer = self.judge(of_call, object, matcher, &context);
                let is_certain = answer == Truth::Yes && of_call.deed.is_certain;
                (answer != Truth::No).then_some(SelectedDeed { of_call, object, is_certain })
            })
        });
        selected.filter(|it| self.certain.is_none_or(|wanted| wanted == it.is_certain))
    }

    /// Whether some deed certainly meets it, with every file that it names.
    pub fn permits(&self, deeds: &[CallDeed], context: &Context) -> bool {
        let holds = |(of_call, matcher): (&CallDeed, Option<&Matcher>)| {
            let answer = |matcher: &Matcher| {
                Truth::agreed(of_call.objects.iter().map(|it| matcher.judge(it, of_call.goes_beneath, context)))
            };
            let is_excepted = |except| answer(except).map_or(of_call.is_computed(), |answer| answer != Truth::No);
            of_call.deed.is_certain
                && matcher.is_none_or(|matcher| answer(matcher) == Some(Truth::Yes))
                && !self.except.as_ref().is_some_and(is_excepted)
        };
        self.certain != Some(false) && self.candidates(deeds).any(holds)
    }

    pub fn kinds(&self) -> impl Iterator<Item = DeedKind> {
        self.wanted.iter().map(|(kind, _)| *kind)
    }

    pub fn asks_about(&self, kinds: &[&Text]) -> bool {
        let matchers = self.wanted.iter().filter_map(|(_, matcher)| matcher.as_ref());
        matchers.chain(&self.except).any(|matcher| matcher.asks_about(kinds))
    }

    /// The deeds of its kinds and programs, each with the matcher for its object.
    fn candidates<'a>(&'a self, deeds: &'a [CallDeed]) -> impl Iterator<Item = (&'a CallDeed, Option<&'a Matcher>)> {
        let pairs = deeds.iter().flat_map(|of_call| {
            let of_kind = self.wanted.iter().filter(move |(kind, _)| *kind == of_call.deed.kind);
            of_kind.map(move |(_, matcher)| (of_call, matcher.as_ref()))
        });
        pairs.filter(|(of_call, _)| {
            let program = &of_call.deed.program;
            let is_listed = |names: &Names| !program.is_empty() && names.contains(program);
            self.programs.as_ref().is_none_or(|names| is_listed(names) != self.are_programs_excepted)
                && self.computed.is_none_or(|wanted| wanted == of_call.is_computed())
                && self.from_template.is_none_or(|wanted| wanted == of_call.deed.is_from_template)
                && self.usual.is_none_or(|wanted| wanted == of_call.deed.has_usual_destination())
        })
    }

    /// `Unknown` is a match that is only possible.
    fn judge(&self, of_call: &CallDeed, object: Option<&Value>, matcher: Option<&Matcher>, context: &Context) -> Truth {
        let answer = match (matcher, object) {
            (None, _) => Truth::Yes,
            (Some(_), None) if matches!(of_call.deed.object, DeedObject::Unknown) => Truth::Unknown,
            (Some(_), None) => Truth::No,
            (Some(matcher), Some(object)) => match matcher.judge_object(object, context) {
                // As `.ENV` for `.env`. The doubt is about the file system or the server, and not about the call.
                Truth::Unknown if is_located(object, &context.place) => Truth::Yes,
                Truth::No if of_call.goes_beneath => matcher.judge(object, true, context).min(Truth::Unknown),
                answer => answer,
            },
        };
        let is_excepted = |(except, object): (&Matcher, _)| except.judge_object(object, context) == Truth::Yes;
        if answer != Truth::No && self.except.as_ref().zip(object).is_some_and(is_excepted) {
            Truth::No
        } else {
            answer
        }
    }
}

/// Whether the object is known in full, and so are the folders that patterns start from.
fn is_located(object: &Value, place: &Place) -> bool {
    let Value::Path(path) = object else { return true };
    let is_absolute = path.locations().is_some_and(|mut files| files.all(|file| file.base == Base::Root));
    is_absolute && place.session_cwd.is_some() && place.home.is_some()
}
