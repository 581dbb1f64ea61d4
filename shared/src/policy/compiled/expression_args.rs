//! A call's arguments as an expression sees them.

use std::borrow::Cow;

use super::arg_spec::ArgSpec;
use super::tool::Tool;
use crate::amount::exact_decimal;
use crate::json::Json;

impl Tool {
    /// The arguments as the tool will take them: with defaults, without nulls, and with money in lists and objects as
    /// numbers. Most calls need none of this, and are not copied.
    pub(crate) fn expression_args<'a>(&self, args: &'a Json) -> Cow<'a, Json> {
        let is_plain = |spec: &ArgSpec| {
            if spec.may_be_several() {
                return spec.default.is_none() && !spec.optional && !spec.arg_type.is_numeric();
            }
            !(spec.optional || spec.default.is_some())
                || args.get(&spec.name).map_or(spec.default.is_none(), |value| *value != Json::Null)
        };
        let mut args = if *args == Json::Null { Cow::Owned(Json::empty_object()) } else { Cow::Borrowed(args) };
        for spec in self.args.iter().filter(|spec| !is_plain(spec)) {
            settle(args.to_mut(), &spec.name, spec);
        }
        args
    }
}

/// `path` is what is left of the argument's dotted name.
fn settle(json: &mut Json, path: &str, spec: &ArgSpec) {
    let members = match json {
        Json::List(items) => return items.iter_mut().for_each(|item| settle(item, path, spec)),
        Json::Object(members) => members,
        _ => return,
    };
    let (first, rest) = path.split_once('.').map_or((path, None), |(first, rest)| (first, Some(rest)));
    members.retain(|(name, value)| name != first || *value != Json::Null);
    if let Some(default) = spec.default.as_ref().filter(|_| members.iter().all(|(name, _)| name != first)) {
        members.push((first.into(), if rest.is_some() { Json::empty_object() } else { default.clone() }));
    }
    let Some((_, value)) = members.iter_mut().find(|(name, _)| name == first) else { return };
    match rest {
        Some(rest) => settle(value, rest, spec),
        None if spec.arg_type.is_numeric() => read_numbers(value),
        None => {}
    }
}

fn read_numbers(json: &mut Json) {
    match json {
        Json::List(items) => items.iter_mut().for_each(read_numbers),
        Json::Text(text) if let Some(number) = exact_decimal(text) => *json = Json::Number(number.to_string().into()),
        _ => {}
    }
}
