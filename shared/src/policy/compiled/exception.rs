//! Exceptions: the calls about which a rule no longer asks.

use super::arguments::{Argument, CallDeed};
use super::step::{Candidate, Step};
use crate::Text;
use crate::json::Json;
use crate::time::Timestamp;
use crate::value::{ArgType, Base, Location, Place, Value};

/// One entry of a policy's `exceptions`.
#[derive(Clone, Debug)]
pub(crate) struct Exception {
    /// The rule's name. None stands for the question of whether the user asked for the tool.
    pub lifts: Option<Text>,
    pub(in crate::policy) call: Step,
    /// Each argument with the only values that it may have. With none, it must be left out.
    pub(in crate::policy) exactly: Vec<(Text, Vec<Text>)>,
    pub(in crate::policy) subject: Option<Text>,
    pub(in crate::policy) cwd: Option<Text>,
    pub(in crate::policy) until: Option<Timestamp>,
}

/// A call, with what else an exception may depend on.
pub(crate) struct Occasion<'a> {
    pub call: &'a Candidate<'a>,
    /// The arguments as they were sent.
    pub written: &'a Json,
    pub subject: Option<&'a Text>,
    pub now: Timestamp,
    /// The deed that the question is about, if it is about one.
    pub deed: Option<&'a CallDeed>,
}

impl Exception {
    pub fn covers(&self, Occasion { call, written, subject, now, deed }: &Occasion) -> bool {
        self.until.is_none_or(|until| *now < until)
            && self.subject.as_ref().is_none_or(|wanted| Some(wanted) == *subject)
            && self.cwd.as_ref().is_none_or(|folder| is_made_in(folder, &call.context.place, *deed))
            && self.exactly.iter().all(|(name, values)| has_exactly(call, written, name, values))
            && deed.map_or_else(|| self.call.permits(call), |deed| self.call.permits_deed(call, deed))
    }
}

/// A scalar as `exactly` lists it.
pub(crate) fn exact_text(value: &Json) -> Option<Text> {
    match value {
        Json::Boolean(value) => Some(value.to_string().into()),
        _ => value.scalar().cloned(),
    }
}

fn has_exactly(call: &Candidate, written: &Json, name: &str, allowed: &[Text]) -> bool {
    let Some((index, spec)) = call.tool.spec(name) else { return false };
    let (sent, Some(argument)) = (written.values_at(name), call.args.values.get(index)) else { return false };
    // A link may lead the same name to another file.
    let place = Place { links: None, ..call.context.place };
    let is_named_file = |value: &Value| {
        allowed
            .iter()
            .filter_map(|it| Value::from_known(ArgType::Path, it, &place))
            .any(|it| it.identity() == value.identity())
    };
    !matches!(argument, Argument::Invalid)
        && sent.is_empty() == allowed.is_empty()
        && sent.iter().all(|value| exact_text(value).is_some_and(|text| allowed.contains(&text)))
        && (spec.arg_type != ArgType::Path || sent.is_empty() || argument.values().iter().all(is_named_file))
}

/// A command may have gone to another folder before its deed.
fn is_made_in(folder: &str, place: &Place, deed: Option<&CallDeed>) -> bool {
    let cwd = match deed.and_then(|it| it.deed.given.as_ref()).map(|given| &given.folder) {
        None => Location::of_call(place),
        Some(Some(own)) if own.starts_with('/') => Location::ROOT.join(own, None),
        Some(_) => return false,
    };
    let folder = Location::ROOT.join(folder, place.home);
    let mut segments = cwd.segments();
    [folder.base, cwd.base] == [Base::Root; 2] && folder.segments().all(|wanted| segments.next() == Some(wanted))
}
