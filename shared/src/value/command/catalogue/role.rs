//! What an option's value or an operand is to its program.

/// `docs/catalogue.md` says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Text,
    Flag,
    Name,
    Read,
    Scan,
    Write,
    Delete,
    Edit,
    Move,
    WriteInto,
    WriteNew,
    Link,
    Use,
    ReadAt,
    ReadRev,
    ReadOrHost,
    WriteOrHost,
    Chdir,
    SourceFolder,
    Include,
    Url,
    Host,
    Address,
    Package,
    Sql,
    SqlFile,
    Code,
    CodeFile,
    Sed,
    Awk,
    AwkVariable,
    Shell,
    Script,
    Keys,
    Command,
    AfterDashes,
    RemoteCommand,
    RemoteShell,
    RemoteAfterDashes,
    PackageScript,
    PackageScriptOrCommand,
    MakeTarget,
    Makefile,
}

const NAMES: &[(&str, Role)] = &[
    ("text", Role::Text),
    ("flag", Role::Flag),
    ("name", Role::Name),
    ("read", Role::Read),
    ("scan", Role::Scan),
    ("write", Role::Write),
    ("delete", Role::Delete),
    ("edit", Role::Edit),
    ("move", Role::Move),
    ("write-into", Role::WriteInto),
    ("write-new", Role::WriteNew),
    ("link", Role::Link),
    ("use", Role::Use),
    ("read-at", Role::ReadAt),
    ("read-rev", Role::ReadRev),
    ("read-or-host", Role::ReadOrHost),
    ("write-or-host", Role::WriteOrHost),
    ("chdir", Role::Chdir),
    ("source-folder", Role::SourceFolder),
    ("include", Role::Include),
    ("url", Role::Url),
    ("host", Role::Host),
    ("address", Role::Address),
    ("package", Role::Package),
    ("sql", Role::Sql),
    ("sql-file", Role::SqlFile),
    ("code", Role::Code),
    ("code-file", Role::CodeFile),
    ("sed", Role::Sed),
    ("awk", Role::Awk),
    ("awk-variable", Role::AwkVariable),
    ("shell", Role::Shell),
    ("script", Role::Script),
    ("keys", Role::Keys),
    ("command", Role::Command),
    ("after-dashes", Role::AfterDashes),
    ("remote-command", Role::RemoteCommand),
    ("remote-shell", Role::RemoteShell),
    ("remote-after-dashes", Role::RemoteAfterDashes),
    ("package-script", Role::PackageScript),
    ("package-script-or-command", Role::PackageScriptOrCommand),
    ("make-target", Role::MakeTarget),
    ("makefile", Role::Makefile),
];

impl Role {
    pub(super) fn named(name: &str) -> Result<Self, String> {
        NAMES.iter().find(|(known, _)| *known == name).map(|(_, role)| *role).ok_or_else(|| {
            let names: Vec<&str> = NAMES.iter().map(|(name, _)| *name).collect();
            format!("`{name}` is no role; the roles are {}", names.join(", "))
        })
    }

    /// Whether the words after such an operand belong to it, and are no options of the program.
    pub fn takes_the_rest(self) -> bool {
        matches!(
            self,
            Self::Command
                | Self::RemoteCommand
                | Self::RemoteShell
                | Self::Script
                | Self::CodeFile
                | Self::PackageScriptOrCommand
        )
    }

    /// Whether it gives an interpreter its program, which then does not come from the standard input.
    pub fn is_program(self) -> bool {
        self.takes_the_rest() || matches!(self, Self::Code | Self::Shell)
    }
}
