//! One item of a tool's `vouches`: a field of its result, and what must hold for the field to count.

use super::field_test::FieldTest;
use crate::Text;
use crate::json::Json;
use crate::value::Truth;

/// A part of a tool's result whose values become known.
#[derive(Clone, Debug)]
pub struct Vouch {
    /// What they become known as.
    pub kind: Text,
    /// Whether it has `field`, `keys` or `text`.
    pub takes: Takes,
    /// The path to the objects that hold the field. Conditions read other fields of the same object.
    pub(in crate::policy) record: Text,
    pub(in crate::policy) field: Text,
    pub(in crate::policy) conditions: Vec<FieldTest>,
    pub(in crate::policy) if_named: Option<Label>,
}

/// What a vouch takes from the field that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// The field's value.
    Field,
    /// The keys of an object.
    Keys,
    /// Whatever stands whole in a text.
    Text,
}

/// Where to find what the user would call a record.
#[derive(Clone, Debug)]
pub(crate) enum Label {
    Field(Text),
    Argument(Text),
}

/// A text that a result vouches for.
#[derive(Clone, Copy, Debug)]
pub struct Vouched<'a> {
    /// A value, a key or a whole passage, as [`Takes`] says.
    pub text: &'a Text,
    /// It counts only once the user has named this.
    pub label: Option<&'a Text>,
}

impl Vouch {
    /// What the result of a call with these arguments vouches for.
    pub fn find<'a>(&self, args: &'a Json, result: &'a Json) -> Vec<Vouched<'a>> {
        let mut found = Vec::new();
        each_record(result, &self.record, &mut |record| {
            let label = match &self.if_named {
                None => None,
                Some(Label::Field(path)) => only_scalar(record, path),
                Some(Label::Argument(name)) => only_scalar(args, name),
            };
            let is_met = |test: &FieldTest| test.judge(record) == Truth::Yes;
            if label.is_some() != self.if_named.is_some() || !self.conditions.iter().all(is_met) {
                return;
            }
            record.each_at(&self.field, &mut |value| match self.takes {
                Takes::Keys => found.extend(value.members().iter().map(|(text, _)| Vouched { text, label })),
                Takes::Field | Takes::Text => found.extend(value.scalar().map(|text| Vouched { text, label })),
            });
        });
        found
    }
}

/// A path that starts with `**` starts at any depth, for a result whose shape is not known.
fn each_record<'a>(json: &'a Json, path: &str, mut visit: &mut dyn FnMut(&'a Json)) {
    let Some(rest) = path.strip_prefix("**.").or((path == "**").then_some("")) else {
        return json.each_at(path, &mut visit);
    };
    json.each_at(".", &mut |value| {
        value.each_at(rest, &mut visit);
        value.members().iter().for_each(|(_, inner)| each_record(inner, path, visit));
    });
}

fn only_scalar<'a>(json: &'a Json, path: &str) -> Option<&'a Text> {
    let (mut first, mut count) = (None, 0);
    json.each_at(path, &mut |value| (first, count) = (first.or(value.scalar()), count + 1));
    first.filter(|_| count == 1)
}
