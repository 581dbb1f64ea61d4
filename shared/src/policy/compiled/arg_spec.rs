//! How a tool declares one argument, and how that argument is read from a call.

use smol_str::format_smolstr;

use super::arguments::{Argument, Arguments};
use super::bounds::Bounds;
use crate::Text;
use crate::intent::Part;
use crate::json::Json;
use crate::protocol::PolicyLine;
use crate::value::{ArgType, JsonForm, Place, Value};

/// One entry of a tool's `args`.
#[derive(Clone, Debug)]
pub struct ArgSpec {
    /// Dotted, for a field inside an object.
    pub name: Text,
    /// Its `type`, which for a list is that of each item.
    pub arg_type: ArgType,
    /// Where its name is written.
    pub line: PolicyLine,
    /// A call gives a list of values, even for one.
    pub list: bool,
    /// The tool also touches everything beneath a path.
    pub recursive: bool,
    /// A person answers for a value that cannot be read. Of a command, patterns judge only the rest.
    pub(crate) asks_if_unreadable: bool,
    /// A call may leave it out, even if it has no default.
    pub optional: bool,
    /// What the tool uses when it is left out. That value is judged.
    pub default: Option<Json>,
    /// What in it the user or a trusted source must have chosen.
    pub targets: Vec<Target>,
    /// The argument whose value and a slash come before this one's in the target.
    pub(crate) under: Option<Text>,
    /// Its value must not be sent out by a later call.
    pub secret: bool,
    /// They hold for every role.
    pub bounds: Bounds,
}

/// Something in an argument that the user or a trusted source must have chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The whole value, or some of it.
    pub aim: Aim,
    /// What it must be known as, unless the user named it.
    pub kind: Text,
}

/// What in a value a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// The value as it stands.
    Value,
    /// A URL, or any that it lies beneath.
    Site,
    /// Each such part of free text.
    Each(Part),
}

/// Why an argument cannot be read.
pub(crate) struct Malformed {
    /// Which item of a list.
    pub item: Option<u32>,
    /// Completes "the argument …".
    pub message: Text,
}

impl ArgSpec {
    /// Whether it is a list, or may pass through one.
    pub(crate) fn may_be_several(&self) -> bool {
        self.list || self.name.contains('.')
    }

    /// A value as a user would name it, if that is not the value alone.
    pub(crate) fn whole_name(&self, args: &Json, value: &str) -> Option<Text> {
        let outer = args.get(self.under.as_ref()?).and_then(Json::scalar).map_or("", Text::as_str);
        Some(format_smolstr!("{outer}/{value}"))
    }

    /// A value that is not of its type cannot be shown to be within bounds, so there it is denied all the same.
    pub(crate) fn asks_if_malformed(&self) -> bool {
        self.asks_if_unreadable && self.arg_type != ArgType::Command && self.bounds.is_empty()
    }

    /// Reads it from a call's `args`, and notes in `arguments` what else tells of it.
    pub(super) fn read(&self, args: &Json, place: &Place, arguments: &mut Arguments) -> Result<Argument, Malformed> {
        let mut leaves = Vec::new();
        let argument = match descend(args, &self.name)? {
            (list @ Json::List(_), Some(rest)) => {
                gather(list, rest, &mut leaves)?;
                self.read_spread(&leaves, place, arguments)?
            }
            // Models send an empty text for what they mean to leave out, and tools take an empty path for their folder.
            (Json::Text(text), _) if text.is_empty() && self.asks_if_malformed() && !self.list => match self.arg_type {
                ArgType::Path => self.read_leaf(&".".into(), place)?,
                _ if self.optional && self.default.is_none() => Argument::Absent,
                _ => return Err(Malformed::whole("is empty")),
            },
            (Json::Null, _) => match &self.default {
                Some(default) => self.read_leaf(default, place)?,
                None if self.optional => Argument::Absent,
                None => {
                    arguments.fault(&self.name, None, "is required");
                    Argument::Absent
                }
            },
            (leaf, _) => self.read_leaf(leaf, place)?,
        };
        if let Some(breach) = self.bounds.count(argument.values().len()) {
            arguments.fault(&self.name, None, breach.message);
        }
        Ok(argument)
    }

    /// Reads what stands at the end of its dotted name.
    pub(in crate::policy) fn read_leaf(&self, leaf: &Json, place: &Place) -> Result<Argument, Malformed> {
        if !self.list {
            return self.read_value(leaf, place).map(Argument::One).map_err(Malformed::whole);
        }
        let mut values = Vec::new();
        self.extend(&mut values, leaf, place).map(|()| Argument::Many(values))
    }

    fn read_value(&self, json: &Json, place: &Place) -> Result<Value, &'static str> {
        Value::read(self.arg_type, json, place)
            .map(|value| if self.asks_if_unreadable { value.readable_part() } else { value })
    }

    /// Reads a field of each object in a list.
    fn read_spread(&self, leaves: &[&Json], place: &Place, arguments: &mut Arguments) -> Result<Argument, Malformed> {
        let mut values = Vec::new();
        let mut counts = Vec::new();
        let mut lacking = 0;
        for leaf in leaves {
            let before = values.len();
            match leaf {
                Json::Null => lacking += 1,
                _ => self.extend(&mut values, leaf, place)?,
            }
            counts.push(values.len() - before);
        }
        if counts.iter().any(|count| *count != 1) {
            let counts = counts.iter().map(|count| Json::Number(format_smolstr!("{count}"))).collect();
            arguments.others.push((self.name.clone(), Json::List(counts)));
        }
        match &self.default {
            Some(default) => (0..lacking).try_for_each(|_| self.extend(&mut values, default, place))?,
            None if lacking == 0 => {}
            None if !self.optional => return Err(Malformed::whole("is required in every item")),
            None if lacking == leaves.len() => return Ok(Argument::Absent),
            None => arguments.partial.push(arguments.values.len()),
        }
        Ok(Argument::Many(values))
    }

    fn extend(&self, values: &mut Vec<Value>, leaf: &Json, place: &Place) -> Result<(), Malformed> {
        let items = match leaf {
            Json::List(items) if self.list => items.as_slice(),
            _ if self.list => return Err(Malformed::whole("must be a list")),
            _ => std::slice::from_ref(leaf),
        };
        let most = self.arg_type.properties().max_items;
        if values.len() + items.len() > most {
            return Err(Malformed::whole(format_smolstr!("may have at most {most} items")));
        }
        for item in items {
            if *item == Json::Null && self.arg_type.form() != JsonForm::Any {
                return Err(Malformed::whole("must not hold null"));
            }
            let value = self.read_value(item, place);
            values
                .push(value.map_err(|why| Malformed { item: u32::try_from(values.len()).ok(), message: why.into() })?);
        }
        Ok(())
    }
}

impl Malformed {
    fn whole(message: impl Into<Text>) -> Self {
        Self { item: None, message: message.into() }
    }
}

/// Follows a dotted name to its end, or to a list with the rest of the name. What is absent is null.
fn descend<'a, 'n>(mut json: &'a Json, name: &'n str) -> Result<(&'a Json, Option<&'n str>), Malformed> {
    let mut rest = Some(name);
    while let Some(name) = rest {
        match json {
            Json::Null | Json::List(_) => break,
            Json::Object(_) => {
                let (key, after) = name.split_once('.').map_or((name, None), |(key, after)| (key, Some(after)));
                (json, rest) = (json.get(key).unwrap_or(&Json::Null), after);
            }
            _ => return Err(Malformed::whole("must be inside an object")),
        }
    }
    Ok((json, rest))
}

fn gather<'a>(json: &'a Json, name: &str, leaves: &mut Vec<&'a Json>) -> Result<(), Malformed> {
    match descend(json, name)? {
        (Json::List(items), Some(rest)) => items.iter().try_for_each(|item| gather(item, rest, leaves))?,
        (leaf, _) => leaves.push(leaf),
    }
    Ok(())
}
