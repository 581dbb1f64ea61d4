//! The deeds that a value gives, by its role.

use super::addresses::{host_of_path, is_address, scheme};
use super::field::{CALL_FOLDER, COMPUTED, Field, Shape, Stream, has_wildcard};
use super::reader::Reader;
use super::scripts::Language;
use super::templates::is_template;
use crate::value::command::catalogue::{Recursion, Role};
use crate::value::command::word::in_name;
use crate::value::deed::{DeedKind, DeedObject};

/// How many of the arguments after `-c CODE` the code is given.
const MAX_ARGUMENTS: usize = 8;

/// An option's value or an operand.
pub struct RoleValue {
    pub role: Role,
    pub field: Field,
    /// The words after it, where they are its own arguments.
    pub rest: Vec<Field>,
}

/// All that one command was given.
pub struct Invocation<'i> {
    pub values: &'i [RoleValue],
    pub recursion: Option<Recursion>,
    pub source_folder: Option<&'i Field>,
    pub input: &'i Stream,
}

impl RoleValue {
    pub fn new(role: Role, field: Field) -> Self {
        Self { role, field, rest: Vec::new() }
    }

    pub fn with_rest(role: Role, fields: &[Field]) -> Option<Self> {
        fields.split_first().map(|(field, rest)| Self { role, field: field.clone(), rest: rest.to_vec() })
    }
}

impl Invocation<'_> {
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Field> {
        self.values.iter().filter(move |value| value.role == role).map(|value| &value.field)
    }
}

impl Reader<'_> {
    /// Gives the output, if the value is something to run.
    pub fn value(&mut self, value: &RoleValue, invocation: &Invocation) -> Option<Stream> {
        let (RoleValue { role, field, rest }, input) = (value, invocation.input);
        let (text, is_recursive) = (field.text.as_str(), invocation.recursion.is_some());
        match role {
            Role::Text | Role::Flag | Role::Chdir | Role::Include | Role::Makefile => {}
            Role::AfterDashes | Role::RemoteAfterDashes | Role::AwkVariable | Role::Link | Role::SourceFolder => {}
            Role::Read => match invocation.source_folder.filter(|_| !text.starts_with(['/', '~', CALL_FOLDER])) {
                Some(folder) => self.in_subshell(|reader| {
                    reader.enter(folder);
                    reader.read(field, invocation);
                }),
                None => self.read(field, invocation),
            },
            Role::Scan => self.scan(field),
            Role::Write => self.path(DeedKind::Write, field, is_recursive),
            Role::Delete => self.path(DeedKind::Delete, field, is_recursive),
            Role::Use if field.is_computed() => {}
            Role::Use => self.path(DeedKind::Run, field, false),
            Role::Edit | Role::Move => {
                if *role == Role::Edit {
                    self.now_derives(field, field);
                }
                self.path(DeedKind::Read, field, is_recursive);
                self.path(if *role == Role::Edit { DeedKind::Write } else { DeedKind::Delete }, field, is_recursive);
            }
            Role::WriteInto | Role::WriteNew => self.write_into(value, invocation),
            Role::ReadAt => {
                file_in(text).into_iter().for_each(|file| self.path(DeedKind::Read, &field.part(file), false))
            }
            Role::ReadRev => self.scan(&field.part(text.rsplit(':').next().unwrap_or(text))),
            Role::ReadOrHost | Role::WriteOrHost => self.path_or_host(value, invocation),
            Role::Url | Role::Host => self.contact(text),
            Role::Name | Role::Address if is_address(text) && !is_bucket(text) => self.contact(text),
            Role::Name | Role::Address => {}
            Role::Package => self.package(text),
            Role::Sql => self.sql(field),
            Role::SqlFile => return Some(self.run_file(field, Language::Sql, &[], input)),
            Role::Code => {
                let arguments: Vec<Field> = invocation.with_role(Role::Read).take(MAX_ARGUMENTS).cloned().collect();
                self.code("", field, &arguments);
            }
            Role::Sed => self.sed(field),
            Role::Awk => self.awk(field, invocation.with_role(Role::AwkVariable)),
            Role::CodeFile => return Some(self.run_file(field, Language::Other, rest, input)),
            Role::Script => return Some(self.run_file(field, Language::Shell, rest, input)),
            Role::Shell => {
                return Some(self.in_subshell(|reader| {
                    reader.scope.arguments = (!rest.is_empty()).then(|| rest.as_slice().into());
                    reader.read_shell(field, input)
                }));
            }
            Role::Keys => {
                return Some(self.in_subshell(|it| it.read_shell(&typed(field, rest), &Stream::unconnected())));
            }
            Role::Command => return Some(self.interpreter.run_inner(self, field, rest, input)),
            Role::RemoteCommand => {
                return Some(self.remotely(|reader| reader.interpreter.run_inner(reader, field, rest, input)));
            }
            Role::RemoteShell => return Some(self.remotely(|reader| reader.read_shell(field, input))),
            Role::PackageScript => {
                let output = self.package_script(field, rest);
                if output.is_none() {
                    self.verbs(std::slice::from_ref(field));
                }
                return output;
            }
            Role::PackageScriptOrCommand => {
                return self
                    .package_script(field, rest)
                    .or_else(|| Some(self.interpreter.run_inner(self, field, rest, input)));
            }
            Role::MakeTarget => self.make(invocation.with_role(Role::Makefile).last(), field),
        }
        None
    }

    /// Reads the standard input in the role that the entry gives it.
    pub fn standard_input(&mut self, role: Role, invocation: &Invocation) -> Option<Stream> {
        let input = invocation.input;
        let has_program = invocation.values.iter().any(|value| value.role.is_program());
        if !input.is_connected || (has_program && role != Role::Sql) {
            return None;
        }
        match role {
            Role::Sql => Some(self.run_input(Language::Sql, input)),
            Role::Code => Some(self.run_input(Language::Other, input)),
            Role::Shell => Some(self.run_input(Language::Shell, input)),
            Role::RemoteShell => Some(self.remotely(|reader| reader.run_input(Language::Shell, input))),
            _ => self.value(&RoleValue::new(role, input.content.clone()), invocation),
        }
    }

    fn contact(&mut self, address: &str) {
        match address.strip_prefix("file://") {
            Some(path) => self.path(DeedKind::Read, &Field::plain(path), false),
            None => self.address(DeedKind::Contact, address),
        }
    }

    fn remotely(&mut self, read: impl FnOnce(&mut Self) -> Stream) -> Stream {
        self.within(|context| context.is_remote = true, |reader| reader.in_subshell(read))
    }

    fn read(&mut self, field: &Field, invocation: &Invocation) {
        self.path(DeedKind::Read, field, invocation.recursion.is_some());
        // An adapter that knows the program has said what it would show.
        let Some(recursion) = invocation.recursion.filter(|_| !self.has_listed_reads()) else { return };
        self.spend(invocation.values.len());
        let picks =
            invocation.with_role(Role::Include).map(|glob| glob.text.as_str()).filter(|glob| !glob.starts_with('!'));
        let mut endings: Vec<&str> = picks.map(ending).collect();
        endings.extend((endings.is_empty() && recursion == Recursion::All).then_some(""));
        endings.into_iter().for_each(|ending| self.search(field, ending));
    }

    fn write_into(&mut self, RoleValue { role, field: destination, .. }: &RoleValue, invocation: &Invocation) {
        let is_folder = destination.text.ends_with('/') || matches!(destination.base_name(), "." | ".." | "~");
        let start = self.deeds.len();
        self.path(DeedKind::Write, destination, invocation.recursion.is_some() && !is_folder);
        self.spend(invocation.values.len());
        if invocation.with_role(Role::Read).any(is_template) && !is_folder {
            let is_new = *role == Role::WriteNew || self.is_missing(destination);
            self.deeds.iter_mut().skip(start).for_each(|deed| deed.is_from_template = is_new);
        }
        for target in invocation.with_role(Role::Link) {
            let name = if is_folder { format!("/{}", target.base_name()) } else { String::new() };
            self.now_leads(&format!("{}{name}", destination.text.trim_end_matches('/')), target);
        }
        let sources = invocation
            .values
            .iter()
            .filter(|it| matches!(it.role, Role::Read | Role::Move | Role::Scan | Role::ReadOrHost));
        for source in sources
            .map(|value| &value.field)
            .filter(|it| it.shape == Shape::Plain && !it.base_name().contains(COMPUTED))
        {
            let mut file = destination.clone();
            if is_folder {
                file.text = format!("{}/{}", destination.text.trim_end_matches('/'), source.base_name());
                self.path(DeedKind::Write, &file, invocation.recursion.is_some());
            }
            self.now_derives(&file, source);
            if let Some(content) = Some(self.copy_of(source).content).filter(|content| *content != Field::computed()) {
                self.now_holds(&file, content, false);
            }
        }
    }

    fn path_or_host(&mut self, RoleValue { role, field, .. }: &RoleValue, invocation: &Invocation) {
        let (text, writes) = (field.text.as_str(), *role == Role::WriteOrHost);
        let place = match (scheme(text), host_of_path(text)) {
            (Some(_), _) if is_bucket(text) => text,
            (Some((_, rest)), _) => {
                self.contact(text);
                rest.split('/').next().unwrap_or(rest)
            }
            (None, Some(host)) => {
                self.contact(host);
                host
            }
            (None, None) if writes => return self.path(DeedKind::Write, field, false),
            (None, None) => return self.read(field, invocation),
        };
        let name = place.rsplit('@').next().unwrap_or(place).replace(COMPUTED, "*");
        if let Some(deed) =
            writes.then(|| self.add(DeedKind::Operate, DeedObject::Name(name.as_str().into()), &name)).flatten()
        {
            deed.is_usual = false;
        }
    }
}

/// Whether it names a place in a cloud's storage, and no host.
fn is_bucket(text: &str) -> bool {
    scheme(text).is_some_and(|(name, _)| matches!(name, "s3" | "gs" | "az" | "r2" | "oss" | "b2" | "ss"))
}

/// The file in `@FILE`, `name@./FILE`, `name=@FILE`, `name=<FILE` or `file://FILE`.
fn file_in(text: &str) -> Option<&str> {
    let value = text.split_once('=').map_or(text, |(_, value)| value);
    let by_scheme = ["file://", "fileb://"].iter().find_map(|prefix| text.strip_prefix(prefix));
    let after_name = |(name, file): &(&str, &str)| {
        name.is_empty() || (name.chars().all(in_name) && file.starts_with(['.', '/', '~']))
    };
    let file = by_scheme
        .or(text.split_once('@').filter(after_name).map(|(_, file)| file))
        .or(value.strip_prefix(['@', '<']).filter(|_| value != text))?;
    file.split(';').next()
}

/// `rs` for `*.rs`. Any other kind of glob is taken to match every name.
fn ending(glob: &str) -> &str {
    let ending = glob.rsplit_once("*.").map(|(_, ending)| ending);
    ending.filter(|it| !it.contains(['\\', '/', '{', COMPUTED]) && !has_wildcard(it)).unwrap_or_default()
}

/// The text that these keystrokes type.
fn typed(first: &Field, rest: &[Field]) -> Field {
    let key = |field: &Field| match field.text.as_str() {
        "Enter" | "ENTER" | "KPEnter" | "C-m" | "C-j" | "C-c" => field.part("\n"),
        "Space" => field.part(" "),
        text => field.part(text.replace("\\n", "\n").replace("\\r", "\n").replace("^M", "\n").replace("\\015", "\n")),
    };
    Field::joined(&std::iter::once(first).chain(rest).map(key).collect::<Vec<_>>(), ' ')
}
