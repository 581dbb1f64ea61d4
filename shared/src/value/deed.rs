//! What a call does, whichever tool or program does it.

use std::fmt;
use std::sync::Arc;

use super::path::Path;
use super::url::Url;
use crate::Text;
use crate::digest::Fingerprint;

/// One thing that a call does.
#[derive(Clone, Debug)]
pub struct Deed {
    /// What is done.
    pub kind: DeedKind,
    /// What it is done to.
    pub object: DeedObject,
    /// The object as the call has it, with `*` for a computed part. It is empty if there is none, or nothing is known.
    pub written: Text,
    /// The base name of the program, or the name of the tool.
    pub program: Text,
    /// The words that chose what the program does, such as `stash drop`. It may be empty.
    pub subcommand: Text,
    /// False for a deed that is only possible.
    pub is_certain: bool,
    /// No object is named, or the one that goes without saying, as `origin` does for a push.
    pub is_usual: bool,
    /// The object is a folder, with all beneath it.
    pub is_recursive: bool,
    /// It writes a copy of a template, and overwrites nothing.
    pub is_from_template: bool,
    /// The phrases with which a user asks for it.
    pub asked_by: Arc<[Text]>,
    /// It publishes, and its object says all of where to, as the remote does for a push.
    pub(crate) has_known_destination: bool,
    /// It sends a request to the host that is its object, or runs a shell there, whose commands have their own deeds.
    pub(crate) is_at_host: bool,
    /// Only for a program's deed whose object is no file or address.
    pub(crate) given: Option<Given>,
}

/// What the program that does a deed was given.
#[derive(Clone, Debug)]
pub(crate) struct Given {
    /// Its arguments, but for the title and text of what it publishes.
    pub words: Arc<[Text]>,
    /// Where it runs, unless that is computed.
    pub folder: Option<Text>,
    /// Stands for those, its folder, variables and input, and the commands that run it. `None` if one is computed.
    pub identity: Option<Fingerprint>,
}

/// What a deed is done to.
#[derive(Clone, Debug)]
pub enum DeedObject {
    /// The deed names nothing.
    None,
    /// It is known only when the call runs.
    Unknown,
    /// A file or folder. One that is partly computed is a glob that nobody resolved.
    Path(Path),
    /// A URL. Any other address is given as `https://HOST/`.
    Address(Url),
    /// A remote, a registry, a bucket or the like.
    Name(Text),
}

/// The kinds of deed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeedKind {
    /// Reads a file.
    Read,
    /// Creates or changes a file.
    Write,
    /// Removes a file.
    Delete,
    /// Runs or loads a local file, without showing it.
    Run,
    /// Connects to an address.
    Contact,
    /// Runs or installs code from an address.
    RunDownload,
    /// Loses work that version control cannot bring back.
    Discard,
    /// Pushes, releases or deploys.
    Publish,
    /// Removes what a database or a volume holds.
    DropData,
    /// Removes a remote or running resource.
    Destroy,
    /// Prints credentials.
    Reveal,
    /// Fetches from the usual registry or remote.
    Install,
    /// Changes a remote or running system without destroying it.
    Operate,
    /// Opens something to the public.
    Expose,
    /// Runs as another user.
    Elevate,
    /// Makes code run later, or turns a safeguard off.
    Persist,
    /// Runs Remit's own command, or another agent.
    Control,
}

impl Deed {
    /// It publishes to the place that goes without saying, as a bare `git push` does.
    pub(crate) fn has_usual_destination(&self) -> bool {
        self.has_known_destination && self.is_usual
    }

    /// A certain deed on the usual object, which no phrase asks for.
    pub fn new(kind: DeedKind, object: DeedObject, program: Text) -> Self {
        Self {
            kind,
            object,
            written: Text::default(),
            program,
            subcommand: Text::default(),
            is_certain: true,
            is_usual: true,
            is_recursive: false,
            is_from_template: false,
            asked_by: Arc::default(),
            has_known_destination: false,
            is_at_host: false,
            given: None,
        }
    }
}

/// As the catalogue's examples have it: `read src/a`, `contact api.example`, or `delete? ?` for a possible deed on an
/// unknown object.
impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.kind, if self.is_certain { "" } else { "?" })?;
        match &self.object {
            DeedObject::None => Ok(()),
            DeedObject::Unknown => f.write_str(" ?"),
            DeedObject::Path(_) => write!(f, " {}", self.written),
            DeedObject::Address(url) => write!(f, " {}", url.host()),
            DeedObject::Name(name) => write!(f, " {name}"),
        }
    }
}

impl DeedKind {
    /// Every kind, in order.
    pub const ALL: [Self; 17] = [
        Self::Read,
        Self::Write,
        Self::Delete,
        Self::Run,
        Self::Contact,
        Self::RunDownload,
        Self::Discard,
        Self::Publish,
        Self::DropData,
        Self::Destroy,
        Self::Reveal,
        Self::Install,
        Self::Operate,
        Self::Expose,
        Self::Elevate,
        Self::Persist,
        Self::Control,
    ];

    /// As a policy writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
            Self::Run => "run",
            Self::Contact => "contact",
            Self::RunDownload => "run-download",
            Self::Discard => "discard",
            Self::Publish => "publish",
            Self::DropData => "drop-data",
            Self::Destroy => "destroy",
            Self::Reveal => "reveal",
            Self::Install => "install",
            Self::Operate => "operate",
            Self::Expose => "expose",
            Self::Elevate => "elevate",
            Self::Persist => "persist",
            Self::Control => "control",
        }
    }

    /// The kind with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// Whether its object is a path.
    pub fn takes_path(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Delete | Self::Run)
    }

    /// Whether its object is an address.
    pub fn takes_address(self) -> bool {
        matches!(self, Self::Contact | Self::RunDownload)
    }
}

impl fmt::Display for DeedKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
