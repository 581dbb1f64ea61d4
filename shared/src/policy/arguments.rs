//! Reads a call's arguments as its tool declares them.

use smol_str::format_smolstr;

use super::{ArgSpec, Tool};
use crate::Text;
use crate::json::Json;
use crate::matcher::same_but_for_case;
use crate::value::{ArgType, Place, Value};

/// Each of these is looked up in the call's links, and a command is parsed.
const MAX_PATHS: usize = 4096;
const MAX_COMMANDS: usize = 64;
const MAX_FAULTS: usize = 16;
const MAX_SHOWN_NAME_CHARS: usize = 80;

#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// Parallel to [`Tool::args`].
    pub values: Vec<Argument>,
    pub faults: Vec<Fault>,
    /// What tells two calls apart besides `values`: unlisted arguments, and how values lay in a list of objects.
    pub others: Vec<(Text, Json)>,
    /// The optional arguments that some objects of a list have and others lack.
    partial: Vec<usize>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Absent,
    Invalid,
    One(Value),
    /// In the order written. Defaults for objects that lack the field come last.
    Many(Vec<Value>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub name: Text,
    pub item: Option<u32>,
    /// Completes "the argument …". It is safe to show the model.
    pub message: Text,
}

impl Argument {
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Absent | Self::Invalid => &[],
            Self::One(value) => std::slice::from_ref(value),
            Self::Many(values) => values,
        }
    }
}

impl Arguments {
    /// Stands for arguments that were erased from the record.
    pub fn unreadable(tool: &Tool) -> Self {
        Self { values: vec![Argument::Invalid; tool.args.len()], ..Self::default() }
    }

    /// The argument, unless any of it is absent or invalid.
    pub fn whole(&self, index: usize) -> Option<&Argument> {
        let argument = self.values.get(index).filter(|_| !self.partial.contains(&index));
        argument.filter(|argument| matches!(argument, Argument::One(_) | Argument::Many(_)))
    }

    fn fault(&mut self, name: &str, item: Option<u32>, message: impl Into<Text>) {
        if self.faults.len() < MAX_FAULTS {
            let name = name.chars().take(MAX_SHOWN_NAME_CHARS).collect();
            self.faults.push(Fault { name, item, message: message.into() });
        }
    }
}

impl Tool {
    pub fn read(&self, args: &Json, place: &Place) -> Arguments {
        if !matches!(args, Json::Object(_) | Json::Null) {
            let mut arguments = Arguments::unreadable(self);
            arguments.fault("args", None, "must be an object");
            arguments.others.push((Text::default(), args.clone()));
            return arguments;
        }
        let mut arguments = Arguments { values: Vec::with_capacity(self.args.len()), ..Arguments::default() };
        for spec in &self.args {
            let argument = spec.read(args, place, &mut arguments).unwrap_or_else(|(item, message)| {
                arguments.fault(&spec.name, item, message);
                Argument::Invalid
            });
            arguments.values.push(argument);
        }
        let is_listed = |key: &Text| !key.as_bytes().contains(&b'.') && self.args.iter().any(|spec| spec.name == *key);
        if !args.members().iter().all(|(key, _)| is_listed(key)) {
            self.find_others(args, "", "", &mut arguments);
        }
        arguments
    }

    /// `prefix` is the dotted name so far, and `trail` the same with the places in lists.
    fn find_others(&self, json: &Json, prefix: &str, trail: &str, arguments: &mut Arguments) {
        if let Json::List(items) = json {
            for (index, item) in items.iter().enumerate() {
                self.find_others(item, prefix, &format_smolstr!("{trail}{index}."), arguments);
            }
        }
        let names = self.args.iter().filter_map(|spec| spec.name.strip_prefix(prefix)?.split('.').next());
        for (key, value) in json.members() {
            // A key with a dot in it is not the nested field that it looks like.
            let listed = self.args.iter().filter(|_| !key.contains('.'));
            let mut rests = listed.filter_map(|spec| spec.name.strip_prefix(prefix)?.strip_prefix(key.as_str()));
            if rests.clone().any(str::is_empty) {
                continue;
            }
            // Even a null, which would replace the value that was judged.
            let twin = names.clone().find(|name| same_but_for_case(name, key));
            let twin = twin.filter(|_| names.clone().all(|name| name != key));
            if let Some(name) = twin {
                let message = format_smolstr!("differs from `{prefix}{name}` only by case");
                arguments.fault(&format_smolstr!("{prefix}{key}"), None, message);
            }
            if *value == Json::Null {
                continue;
            }
            if rests.any(|rest| rest.starts_with('.')) {
                let (prefix, trail) = (format_smolstr!("{prefix}{key}."), format_smolstr!("{trail}{key}."));
                self.find_others(value, &prefix, &trail, arguments);
                continue;
            }
            if !self.other_args && twin.is_none() {
                arguments.fault(&format_smolstr!("{prefix}{key}"), None, "is not an argument of this tool");
            }
            let escaped = if key.contains(['.', '"']) { format_smolstr!("{key:?}") } else { key.clone() };
            arguments.others.push((format_smolstr!("{trail}{escaped}"), value.clone()));
        }
    }
}

type Refusal = (Option<u32>, Text);

impl ArgSpec {
    fn read(&self, args: &Json, place: &Place, arguments: &mut Arguments) -> Result<Argument, Refusal> {
        let mut leaves = Vec::new();
        let argument = match descend(args, &self.name)? {
            (list @ Json::List(_), Some(rest)) => {
                gather(list, rest, &mut leaves)?;
                self.read_spread(&leaves, place, arguments)?
            }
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

    pub(super) fn read_leaf(&self, leaf: &Json, place: &Place) -> Result<Argument, Refusal> {
        if !self.list {
            return self.read_value(leaf, place).map(Argument::One).map_err(|why| (None, why.into()));
        }
        let mut values = Vec::new();
        self.extend(&mut values, leaf, place).map(|()| Argument::Many(values))
    }

    fn read_value(&self, json: &Json, place: &Place) -> Result<Value, &'static str> {
        Value::read(self.kind, json, place)
            .map(|value| if self.asks_if_unreadable { value.readable_part() } else { value })
    }

    /// Reads a field of each object in a list.
    fn read_spread(&self, leaves: &[&Json], place: &Place, arguments: &mut Arguments) -> Result<Argument, Refusal> {
        let mut values = Vec::new();
        let mut counts = Vec::new();
        let mut gaps = 0;
        for leaf in leaves {
            let before = values.len();
            match leaf {
                Json::Null => gaps += 1,
                _ => self.extend(&mut values, leaf, place)?,
            }
            counts.push(values.len() - before);
        }
        if counts.iter().any(|count| *count != 1) {
            let counts = counts.iter().map(|count| Json::Number(format_smolstr!("{count}"))).collect();
            arguments.others.push((self.name.clone(), Json::List(counts)));
        }
        match &self.default {
            Some(default) => (0..gaps).try_for_each(|_| self.extend(&mut values, default, place))?,
            None if gaps == 0 => {}
            None if !self.optional => return Err((None, "is required in every item".into())),
            None if gaps == leaves.len() => return Ok(Argument::Absent),
            None => arguments.partial.push(arguments.values.len()),
        }
        Ok(Argument::Many(values))
    }

    fn extend(&self, values: &mut Vec<Value>, leaf: &Json, place: &Place) -> Result<(), Refusal> {
        let items = match leaf {
            Json::List(items) if self.list => items.as_slice(),
            _ if self.list => return Err((None, "must be a list".into())),
            _ => std::slice::from_ref(leaf),
        };
        let most = match self.kind {
            ArgType::Path => MAX_PATHS,
            ArgType::Command => MAX_COMMANDS,
            _ => usize::MAX,
        };
        if values.len() + items.len() > most {
            return Err((None, format_smolstr!("may have at most {most} items")));
        }
        for item in items {
            if *item == Json::Null && self.kind != ArgType::Any {
                return Err((None, "must not hold null".into()));
            }
            let value = self.read_value(item, place);
            values.push(value.map_err(|why| (u32::try_from(values.len()).ok(), why.into()))?);
        }
        Ok(())
    }
}

/// Follows a dotted name to its end, or to a list with the rest of the name. What is absent is null.
fn descend<'a, 'n>(mut json: &'a Json, name: &'n str) -> Result<(&'a Json, Option<&'n str>), Refusal> {
    let mut rest = Some(name);
    while let Some(name) = rest {
        match json {
            Json::Null | Json::List(_) => break,
            Json::Object(_) => {
                let (key, after) = name.split_once('.').map_or((name, None), |(key, after)| (key, Some(after)));
                (json, rest) = (json.get(key).unwrap_or(&Json::Null), after);
            }
            _ => return Err((None, "must be inside an object".into())),
        }
    }
    Ok((json, rest))
}

fn gather<'a>(json: &'a Json, name: &str, leaves: &mut Vec<&'a Json>) -> Result<(), Refusal> {
    match descend(json, name)? {
        (Json::List(items), Some(rest)) => items.iter().try_for_each(|item| gather(item, rest, leaves))?,
        (leaf, _) => leaves.push(leaf),
    }
    Ok(())
}
