//! What a call does: the deeds of its typed arguments, and those that its tool declares.

use std::sync::Arc;

use super::arg_spec::ArgSpec;
use super::arguments::{Argument, Arguments, CallDeed};
use super::tool::{AskedBy, DeclaredDeed, Tool};
use crate::Text;
use crate::matcher::{Context, NothingKnown};
use crate::protocol::Effect;
use crate::value::{Deed, DeedKind, DeedObject, Place, Truth, Value};

impl Tool {
    /// What a call does, in the order of its arguments. `called` is the name in the call.
    pub fn deeds<'a>(
        &self,
        called: &str,
        args: &'a Arguments,
        place: &Place,
    ) -> impl Iterator<Item = &'a Deed> + use<'a> {
        self.call_deeds(called, args, place).iter().map(|it| &it.deed)
    }

    /// They are worked out once for the arguments, and only when something asks.
    pub(crate) fn call_deeds<'a>(&self, called: &str, args: &'a Arguments, place: &Place) -> &'a [CallDeed] {
        args.deeds.get_or_init(|| {
            let mut deeds = self.implied_deeds(args);
            self.does.iter().for_each(|declared| declared.add_to(&mut deeds, self, args, place));
            if let Some(found) = place.read_by(called) {
                let source = deeds.iter().find(|it| it.deed.kind == DeedKind::Read).and_then(|it| it.source);
                let read =
                    |file| Deed { is_certain: false, ..Deed::of_argument(DeedKind::Read, DeedObject::Path(file)) };
                deeds.iter_mut().for_each(|it| it.goes_beneath &= it.deed.kind != DeedKind::Read);
                deeds.extend(found.into_iter().map(|file| CallDeed::new(read(file), source)));
            }
            deeds
        })
    }

    /// Whether any call of it can do this. An adapter may say of any tool that it reads files, as of a search.
    pub(in crate::policy) fn may_do(&self, kind: DeedKind) -> bool {
        kind == DeedKind::Read
            || self.does.iter().any(|declared| declared.kind == kind)
            || self.implying().any(|(_, spec)| spec.arg_type.may_do(kind, self.path_deed()))
    }

    /// Whether an argument that was erased, or is malformed, could have done this.
    pub(super) fn may_hide(&self, kind: DeedKind, args: &Arguments) -> bool {
        let is_invalid = |index: usize| matches!(args.values.get(index), Some(Argument::Invalid));
        let rests_on_invalid = |declared: &DeclaredDeed| {
            declared.object.into_iter().chain(declared.conditions.iter().map(|(index, _)| *index)).any(is_invalid)
        };
        self.implying().any(|(index, spec)| is_invalid(index) && spec.arg_type.may_do(kind, self.path_deed()))
            || self.does.iter().any(|declared| declared.kind == kind && rests_on_invalid(declared))
    }

    /// Whether the argument with this name can be the object of such a deed.
    pub(super) fn has_as_object(&self, kind: DeedKind, argument: &str) -> bool {
        let index = self.arg(argument);
        self.does.iter().any(|declared| declared.kind == kind && index.is_some() && declared.object == index)
            || self.implying().any(|(_, spec)| spec.name == argument && spec.arg_type.may_do(kind, self.path_deed()))
    }

    fn implied_deeds(&self, args: &Arguments) -> Vec<CallDeed> {
        let mut deeds = Vec::new();
        for (index, spec) in self.implying() {
            for (item, value) in values(args, index).iter().enumerate() {
                for mut deed in value.deeds(self.path_deed(), &self.programs) {
                    let goes_beneath = spec.recursive && deed.program.is_empty();
                    deed.is_recursive |= goes_beneath;
                    deeds
                        .push(CallDeed { goes_beneath, ..CallDeed::new(self.with_phrases(deed), Some((index, item))) });
                }
            }
        }
        deeds
    }

    /// The arguments whose types say what is done. One that is a declared deed's object has only those deeds.
    fn implying(&self) -> impl Iterator<Item = (usize, &ArgSpec)> {
        self.args.iter().enumerate().filter(|(index, _)| self.does.iter().all(|it| it.object != Some(*index)))
    }

    /// What it does to the file in a `path` argument.
    fn path_deed(&self) -> DeedKind {
        match self.effect {
            Effect::Read | Effect::Send | Effect::Pay => DeedKind::Read,
            Effect::Write => DeedKind::Write,
            Effect::Delete => DeedKind::Delete,
        }
    }

    /// What asks for the tool asks for its own deeds, but not for whatever a command may do.
    fn with_phrases(&self, deed: Deed) -> Deed {
        match &self.asked_by {
            AskedBy::Phrases(phrases) if deed.program.is_empty() => Deed { asked_by: Arc::from(&**phrases), ..deed },
            _ => deed,
        }
    }
}

impl DeclaredDeed {
    fn add_to(&self, deeds: &mut Vec<CallDeed>, tool: &Tool, args: &Arguments, place: &Place) {
        let context = Context { place: *place, known: &NothingKnown };
        let holds = self.conditions.iter().map(|(index, matcher)| {
            Truth::any(values(args, *index).iter().map(|value| matcher.judge(value, false, &context)))
        });
        let holds = holds.min().unwrap_or(Truth::Yes);
        if holds == Truth::No {
            return;
        }
        let recursive = self.recursive || self.object.and_then(|it| tool.args.get(it)).is_some_and(|it| it.recursive);
        let mut add = |object, source| {
            let deed = Deed::of_argument(self.kind, object);
            let deed = tool.with_phrases(Deed { is_certain: holds == Truth::Yes, is_recursive: recursive, ..deed });
            deeds.push(CallDeed { goes_beneath: recursive, ..CallDeed::new(deed, source) });
        };
        let Some(index) = self.object else { return add(DeedObject::None, None) };
        let objects = values(args, index);
        // With no file named, none is touched. With no remote named, the tool still publishes to its usual one.
        if objects.is_empty() && !self.kind.takes_path() && !self.kind.takes_address() {
            add(DeedObject::None, None);
        }
        for (item, value) in objects.iter().enumerate() {
            let object = match value {
                Value::Path(path) => DeedObject::Path(path.clone()),
                Value::Url(url) => DeedObject::Address(url.clone()),
                _ => DeedObject::Name(value.identity()),
            };
            add(object, Some((index, item)));
        }
    }
}

impl CallDeed {
    fn new(deed: Deed, source: Option<(usize, usize)>) -> Self {
        let objects = match &deed.object {
            DeedObject::None | DeedObject::Unknown => Vec::new(),
            DeedObject::Path(path) if deed.kind.takes_path() => match path.files() {
                Some(files) => files.map(Value::Path).collect(),
                None => vec![Value::Path(path.clone())],
            },
            DeedObject::Address(url) if deed.kind.takes_address() => vec![Value::Url(url.clone())],
            DeedObject::Path(path) => vec![Value::Text(Value::Path(path.clone()).identity())],
            DeedObject::Address(url) => vec![Value::Text(Text::from(url.host()))],
            DeedObject::Name(name) => vec![Value::Text(name.clone())],
        };
        Self { deed, source, objects, goes_beneath: false }
    }

    /// Whether nothing is known of its object or, for a path, of the file's name.
    pub fn is_computed(&self) -> bool {
        match (&self.deed.object, self.objects.as_slice()) {
            (DeedObject::Unknown, _) => true,
            (DeedObject::Path(path), [glob]) if path.locations().is_none() && !self.deed.is_certain => {
                glob.identity().trim_end_matches('*').ends_with('/')
            }
            _ => false,
        }
    }
}

fn values(args: &Arguments, index: usize) -> &[Value] {
    args.values.get(index).map_or(&[], Argument::values)
}
