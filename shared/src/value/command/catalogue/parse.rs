//! Reads an entry strictly, so that a slip in one cannot pass for a program that does nothing.

use super::condition::{Condition, Term};
use super::entry::{Case, Declared, Entry, FindShipped, Operands, Recursion, Style, Subcommand};
use super::role::Role;
use crate::Text;
use crate::json::Json;
use crate::value::deed::DeedKind;

const SHARED_KEYS: &str = "options, operands, default, stdin, does, usual, asked_by, recursive, runs, lists";

/// Why an entry was refused.
#[derive(Debug)]
pub struct BadEntry {
    /// The keys that lead to the fault, below the entry. An item of a list has its index, from 0.
    pub keys: Vec<Text>,
    /// What is wrong.
    pub message: String,
}

type Result<T> = std::result::Result<T, BadEntry>;

impl BadEntry {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { keys: Vec::new(), message: message.into() }
    }

    pub(crate) fn under(mut self, key: &str) -> Self {
        self.keys.insert(0, key.into());
        self
    }
}

/// In an entry that is `shipped`, a subcommand is the number of another.
pub(super) fn entry(json: &Json, is_program: bool, shipped: Option<FindShipped>) -> Result<Entry> {
    let mut entry = Entry::default();
    each_member(json, |key, value| {
        match key.as_str() {
            "cases" => entry.cases = cases(value)?,
            "always" => entry.always = cases(value)?,
            "style" => entry.style = Some(one_of(value, &[("words", Style::Words), ("bundled", Style::Bundled)])?),
            "keys" => entry.keys = map(value, role)?,
            "commands" => entry.commands = map(value, |command| subcommand(command, shipped))?,
            "dry_run" if matches!(value, Json::List(_)) => entry.dry_run = condition(value)?,
            "dry_run" => entry.dry_run = Condition(terms(text(value)?)?.into_iter().map(|term| vec![term]).collect()),
            "help" => entry.help = Some(text(value)?.into()),
            "verbs" => entry.verbs = one_of(value, &[("true", true), ("false", false)])?,
            "examples" if is_program => {}
            _ => shared_key(&mut entry.base, key, value, "commands, cases, always, style, keys, dry_run, help, verbs")?,
        }
        Ok(())
    })?;
    Ok(entry)
}

fn subcommand(json: &Json, shipped: Option<FindShipped>) -> Result<Subcommand> {
    match json.scalar().and_then(|number| number.parse().ok()).zip(shipped) {
        Some((index, find)) => Ok(Subcommand::Shipped(index, find)),
        None => Ok(Subcommand::Parsed(Box::new(entry(json, false, None)?))),
    }
}

fn cases(json: &Json) -> Result<Vec<Case>> {
    let Json::List(items) = json else { return Err(BadEntry::new("must be a list of cases")) };
    items.iter().enumerate().map(|(index, item)| case(item).map_err(|bad| bad.under(&index.to_string()))).collect()
}

fn case(json: &Json) -> Result<Case> {
    let mut case = Case::default();
    each_member(json, |key, value| {
        match key.as_str() {
            "if" => case.when = Some(condition(value)?),
            "unless" => case.unless = condition(value)?,
            "only" => {
                case.is_only = true;
                case.does.extend(deeds(value)?);
            }
            _ => shared_key(&mut case, key, value, "if, unless, only")?,
        }
        Ok(())
    })?;
    Ok(case)
}

/// The keys of both an entry and a case.
fn shared_key(case: &mut Case, key: &str, value: &Json, other_keys: &str) -> Result<()> {
    match key {
        "options" => case.options = options(value)?,
        "operands" => case.operands = Some(operands(value)?),
        "default" => case.default = Some(text(value)?.into()),
        "stdin" => case.stdin = Some(role(value)?),
        "does" => case.does.extend(deeds(value)?),
        "usual" => case.usual = texts(value)?.iter().flat_map(|globs| globs.split(' ')).map(Text::from).collect(),
        "asked_by" => case.asked_by = texts(value)?.into_iter().map(Text::from).collect(),
        "recursive" => {
            case.recursive = Some(one_of(value, &[("all", Recursion::All), ("visible", Recursion::Visible)])?)
        }
        "lists" => case.lists = one_of(value, &[("true", true), ("false", false)])?,
        "runs" => {
            let (role, given) =
                text(value)?.split_once(' ').ok_or_else(|| BadEntry::new("write a role and its value"))?;
            case.runs = Some((Role::named(role).map_err(BadEntry::new)?, given.trim_matches('"').into()));
        }
        _ => return Err(BadEntry::new(format!("`{key}` is no key here; the keys are {SHARED_KEYS}, {other_keys}"))),
    }
    Ok(())
}

fn options(json: &Json) -> Result<Vec<(Text, Vec<Role>)>> {
    let options =
        map(json, |roles| texts(roles)?.into_iter().map(|name| Role::named(name).map_err(BadEntry::new)).collect())?;
    match options.iter().find(|(names, _)| !names.split(' ').all(|name| name.starts_with('-'))) {
        Some((names, _)) => Err(BadEntry::new("each option starts with `-`, with one space between two").under(names)),
        None => Ok(options),
    }
}

fn operands(json: &Json) -> Result<Operands> {
    let mut operands = Operands::default();
    for written in texts(json)? {
        let name = written.trim_end_matches("...");
        let role = Role::named(name).map_err(BadEntry::new)?;
        match (operands.repeated, name != written || !matches!(json, Json::List(_))) {
            (None, true) => (operands.repeated, operands.is_joined) = (Some(role), name != written),
            (None, false) => operands.first.push(role),
            (Some(_), false) => operands.last.push(role),
            (Some(_), true) => return Err(BadEntry::new("only one role may end in `...`")),
        }
    }
    Ok(operands)
}

/// A text of kinds, or a list in which each kind may have its object.
fn deeds(json: &Json) -> Result<Vec<Declared>> {
    let items = if matches!(json, Json::List(_)) { texts(json)? } else { text(json)?.split_whitespace().collect() };
    let declared = |item: &str| {
        let (written, object) = item.split_once(' ').map_or((item, None), |(kind, object)| (kind, Some(object.into())));
        let name = written.trim_end_matches('?');
        let kind = DeedKind::named(name).ok_or_else(|| {
            BadEntry::new(format!(
                "`{name}` is no kind of deed; the kinds are {}",
                DeedKind::ALL.map(DeedKind::name).join(", ")
            ))
        })?;
        Ok(Declared { kind, object, is_certain: name == written })
    };
    items.into_iter().map(declared).collect()
}

fn condition(json: &Json) -> Result<Condition> {
    let alternatives: Vec<Vec<Term>> = texts(json)?.into_iter().map(terms).collect::<Result<_>>()?;
    if alternatives.is_empty() || alternatives.iter().any(Vec::is_empty) {
        return Err(BadEntry::new("a condition cannot be empty"));
    }
    Ok(Condition(alternatives))
}

fn terms(text: &str) -> Result<Vec<Term>> {
    text.split_whitespace().map(|term| Term::read(term).map_err(BadEntry::new)).collect()
}

fn role(json: &Json) -> Result<Role> {
    Role::named(text(json)?).map_err(BadEntry::new)
}

fn one_of<T: Copy>(json: &Json, choices: &[(&str, T)]) -> Result<T> {
    let written = text(json)?;
    choices.iter().find(|(name, _)| *name == written).map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        BadEntry::new(format!("must be {}", names.join(" or ")))
    })
}

fn map<T>(json: &Json, read: impl Fn(&Json) -> Result<T>) -> Result<Vec<(Text, T)>> {
    let mut members = Vec::with_capacity(json.members().len());
    each_member(json, |key, value| read(value).map(|value| members.push((key.clone(), value))))?;
    Ok(members)
}

fn each_member(json: &Json, mut read: impl FnMut(&Text, &Json) -> Result<()>) -> Result<()> {
    let Json::Object(members) = json else { return Err(BadEntry::new("must be a map; write `{}` for an empty one")) };
    members.iter().try_for_each(|(key, value)| read(key, value).map_err(|bad| bad.under(key)))
}

fn texts(json: &Json) -> Result<Vec<&str>> {
    match json {
        Json::List(items) => items.iter().map(text).collect(),
        single => Ok(vec![text(single)?]),
    }
}

fn text(json: &Json) -> Result<&str> {
    match json {
        Json::Boolean(value) => Ok(if *value { "true" } else { "false" }),
        _ => json.scalar().map(Text::as_str).ok_or_else(|| BadEntry::new("must be text")),
    }
}
