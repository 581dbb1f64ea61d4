//! The deeds of a program that has an entry: those that it declares, and those that the roles of its values give.

use super::addresses::{is_address, object_of, without_user};
use super::arguments::Arguments;
use super::field::{COMPUTED, Field, Stream};
use super::reader::Reader;
use super::roles::{Invocation, RoleValue};
use crate::value::command::catalogue::{Case, Declared, Entry, Role, fits};
use crate::value::deed::{DeedKind, DeedObject};

impl<'a> Reader<'a> {
    /// Gives the output of the command that it runs in turn, if it runs one.
    pub fn run_entry(&mut self, entry: &'a Entry, fields: &[Field], input: &Stream) -> Option<Stream> {
        // Each option is held against the entry's whole table.
        let options = fields.iter().filter(|field| field.text.starts_with('-') || entry.style.is_some());
        let is_xargs = self.context.program == "xargs";
        let work: usize = options.map(|field| 8 * field.text.len()).sum();
        if !self.spend(work + if is_xargs { input.content.text.len() } else { 0 }) {
            return None;
        }
        let arguments = Arguments::read(entry, fields, self.scope.variables.clone());
        if arguments.asks_for_help() {
            return None;
        }
        let cases = arguments.cases();
        self.context.subcommand = arguments.subcommand.join(" ").into();
        self.context.asked_by = arguments.entry.base.asked_by.clone();
        if arguments.is_computed {
            self.runs_unknown();
        }
        let values = values_of(&arguments, &cases, is_xargs, input);
        let recursion = cases.iter().rev().find_map(|case| case.recursive);
        let source_folder = values.iter().rfind(|value| value.role == Role::SourceFolder).map(|value| &value.field);
        let invocation = Invocation { values: &values, recursion, source_folder, input };
        let (start, outer) = (self.deeds.len(), self.scope.clone());
        for (key, _, value) in &arguments.keyed {
            self.set(key, vec![value.clone()]);
        }
        invocation.with_role(Role::Chdir).for_each(|folder| self.enter(folder));
        let is_scoped = !arguments.keyed.is_empty() || self.scope.folder != outer.folder;
        let declaring = cases.iter().rposition(|case| case.is_only).unwrap_or(0);
        for case in cases.iter().skip(declaring) {
            case.does.iter().for_each(|deed| self.declared(deed, case, &arguments.entry.base, &invocation));
        }
        let mut output = values.iter().filter_map(|value| self.value(value, &invocation)).reduce(Stream::then);
        if let Some(role) = cases.iter().rev().find_map(|case| case.stdin) {
            output = self.standard_input(role, &invocation).or(output);
        }
        if arguments.entry.verbs {
            self.verbs(&arguments.operands);
        }
        if arguments.is_dry_run() {
            self.retain_since(start, |deed| deed.kind == DeedKind::Read);
        }
        self.note_given(start, fields, input);
        if is_scoped {
            self.scope = outer;
        }
        let listing = || Stream::of(Field { is_listing: true, ..Field::computed() });
        output.or_else(|| self.fetched(&invocation)).or_else(|| cases.iter().any(|case| case.lists).then(listing))
    }

    /// The output of a program that fetches a URL, which the files that it writes hold too.
    fn fetched(&mut self, invocation: &Invocation) -> Option<Stream> {
        let url = invocation.with_role(Role::Url).last()?;
        let content = Field { download: Some(url.text.as_str().into()), ..Field::computed() };
        let by_url = url.part(url.base_name().split('?').next().unwrap_or_default());
        let files: Vec<&Field> = invocation.with_role(Role::Write).collect();
        // `wget` and `curl -O` name the file as the URL does.
        for file in if files.is_empty() { vec![&by_url] } else { files } {
            self.now_holds(file, content.clone(), false);
        }
        Some(Stream::of(content))
    }

    fn declared(&mut self, deed: &Declared, case: &Case, base: &Case, invocation: &Invocation) {
        let start = self.deeds.len();
        match &deed.object {
            Some(path) if deed.kind.takes_path() => {
                self.path(deed.kind, &Field::plain(path.as_str()), invocation.recursion.is_some())
            }
            Some(address) if deed.kind.takes_address() => self.address(deed.kind, address),
            Some(name) => drop(self.add(deed.kind, DeedObject::Name(name.clone()), name)),
            None => {
                let objects = if deed.kind.takes_path() { Vec::new() } else { objects_of(deed.kind, invocation) };
                if objects.is_empty() {
                    let is_unknown = !deed.is_certain && (deed.kind.takes_path() || deed.kind.takes_address());
                    self.add(deed.kind, if is_unknown { DeedObject::Unknown } else { DeedObject::None }, "");
                }
                let usual = if case.usual.is_empty() { &base.usual } else { &case.usual };
                for (object, written) in objects {
                    if let Some(added) = self.add(deed.kind, object, &written) {
                        added.is_usual = usual.iter().any(|glob| fits(glob, &written));
                    }
                }
            }
        }
        let has = |role| invocation.with_role(role).next().is_some();
        let is_at_host = (has(Role::Url) || has(Role::RemoteShell) && has(Role::Host)) && !has(Role::Name);
        for added in self.deeds.iter_mut().skip(start) {
            added.is_certain &= deed.is_certain;
            added.is_at_host = deed.kind == DeedKind::Operate && is_at_host;
            added.has_known_destination = deed.kind == DeedKind::Publish && !base.usual.is_empty();
            added.asked_by = case.asked_by.clone();
        }
    }
}

/// The first value with the role `name`, or else each address.
fn objects_of(kind: DeedKind, invocation: &Invocation) -> Vec<(DeedObject, String)> {
    let name = invocation.with_role(Role::Name).next();
    match name.filter(|_| !kind.takes_address()) {
        Some(name) if name.is_computed() => return vec![(DeedObject::Unknown, String::new())],
        Some(name) => return vec![(DeedObject::Name(without_user(&name.text).into()), without_user(&name.text))],
        None => {}
    }
    let plain = invocation.with_role(Role::Address).chain(name).filter(|field| is_address(&field.text));
    let addresses = invocation.with_role(Role::Url).chain(invocation.with_role(Role::Host)).chain(plain);
    let named = |object: DeedObject| match object {
        DeedObject::Address(url) if kind.takes_address() => (DeedObject::Address(url.clone()), url.as_str().into()),
        DeedObject::Address(url) => (DeedObject::Name(url.host().into()), url.host().into()),
        other => (other, String::new()),
    };
    addresses.filter_map(|address| object_of(&address.text)).map(named).collect()
}

/// Each value that is more than text, with its role.
fn values_of<'e>(arguments: &Arguments<'e>, cases: &[&'e Case], is_xargs: bool, input: &Stream) -> Vec<RoleValue> {
    let mut values = Vec::new();
    for option in &arguments.options {
        match arguments.roles_of(option, cases) {
            [role @ (Role::Command | Role::RemoteCommand)] => {
                values.extend(RoleValue::with_rest(*role, &option.values))
            }
            roles => values
                .extend(roles.iter().zip(&option.values).map(|(role, field)| RoleValue::new(*role, field.clone()))),
        }
    }
    values.extend(arguments.keyed.iter().map(|(_, role, field)| RoleValue::new(*role, field.clone())));
    if is_xargs {
        values.extend(
            commands_of_xargs(arguments, input).iter().filter_map(|it| RoleValue::with_rest(Role::Command, it)),
        );
    } else {
        values.extend(operand_values(arguments, cases));
    }
    if let Some((role, text)) = cases.iter().rev().find_map(|case| case.runs.as_ref()) {
        let rest = if *role == Role::PackageScript { arguments.operands.clone() } else { Vec::new() };
        values.push(RoleValue { role: *role, field: Field::plain(text.as_str()), rest });
    }
    values.retain(|value| value.role != Role::Text);
    values
}

fn operand_values<'e>(arguments: &Arguments<'e>, cases: &[&'e Case]) -> Vec<RoleValue> {
    let Some(roles) = cases.iter().rev().find_map(|case| case.operands.as_ref()) else { return Vec::new() };
    let (operands, mut values) = (&arguments.operands, Vec::new());
    let after_dashes = arguments.dashes_at.and_then(|at| operands.get(at..));
    for (index, field) in operands.iter().enumerate() {
        let (role, from_here) = (roles.role(index, operands.len()), operands.split_at(index).1);
        let is_joined = roles.is_joined && index >= roles.first.len();
        let last = match role {
            Role::AfterDashes | Role::RemoteAfterDashes => {
                let role = if role == Role::AfterDashes { Role::Command } else { Role::RemoteCommand };
                after_dashes.and_then(|command| RoleValue::with_rest(role, command))
            }
            Role::RemoteShell => Some(RoleValue::new(role, Field::joined(from_here, ' '))),
            Role::Keys => RoleValue::with_rest(role, from_here),
            Role::Shell | Role::Sql | Role::Code if is_joined => {
                Some(RoleValue::new(role, Field::joined(from_here, ' ')))
            }
            Role::Shell | Role::PackageScript
                if index + 1 == roles.first.len() && roles.repeated.is_none_or(|it| it == Role::Text) =>
            {
                RoleValue::with_rest(role, from_here)
            }
            _ if role.takes_the_rest() => RoleValue::with_rest(role, from_here),
            _ => {
                values.push(RoleValue::new(role, field.clone()));
                continue;
            }
        };
        values.extend(last);
        return values;
    }
    let default = cases.iter().rev().find_map(|case| case.default.as_ref());
    if let Some((role, default)) =
        roles.repeated.zip(default).filter(|_| operands.len() <= roles.first.len() + roles.last.len())
    {
        values.push(RoleValue::new(role, Field::plain(default.as_str())));
    }
    values
}

/// The commands that `xargs` makes of its input.
fn commands_of_xargs(arguments: &Arguments, input: &Stream) -> Vec<Vec<Field>> {
    let mark = arguments.options.iter().rev().find_map(|option| match option.name.as_str() {
        "-I" | "-J" | "-i" | "--replace" => Some(option.values.first().map_or("{}", |mark| &mark.text)),
        _ => None,
    });
    let from_file = arguments.options.iter().any(|option| matches!(option.name.as_str(), "-a" | "--arg-file"));
    let mut items = input.content.split(if mark.is_some() { |c| c == '\n' } else { char::is_whitespace });
    let bytes: usize = arguments.operands.iter().map(|field| field.text.len() + 1).sum();
    if from_file || items.is_empty() || (mark.is_some() && bytes.saturating_mul(input.content.text.len()) > 1 << 20) {
        items = vec![Field::plain(COMPUTED)];
    }
    match mark {
        _ if arguments.operands.is_empty() => Vec::new(),
        Some(mark) => items.iter().map(|item| super::find::filled_in(&arguments.operands, mark, item)).collect(),
        None => vec![[arguments.operands.as_slice(), &items].concat()],
    }
}
