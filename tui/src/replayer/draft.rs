//! The draft of a policy: where it came from, the file that an editor saves it in, and whether it loads.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};

use remit_shared::Text;
use remit_shared::engine::ActivePolicy;
use remit_shared::policy::{Policy, PolicyError, SourceFile};
use remit_shared::protocol::PolicyFile;

type Loaded<T> = Result<T, Box<dyn Error>>;

/// How a draft is read and loaded, which should be as the daemon does it. The default follows no `include`.
#[derive(Clone, Copy, Debug)]
pub struct Loader {
    /// Gives the text of the draft's file, each time that it is saved.
    pub read: fn(&Path) -> Loaded<String>,
    /// Loads a text as if it stood at a path. An error that is a [`PolicyError`] is shown with its line and advice.
    pub load: fn(&Path, &str) -> Loaded<Policy>,
}

impl Default for Loader {
    fn default() -> Self {
        Self {
            read: |path| Ok(std::fs::read_to_string(path)?),
            load: |path, text| Ok(Policy::parse(&path.to_string_lossy(), text)?),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct DraftState {
    /// Where it is taken to stand, which is where its includes are found from.
    pub path: PathBuf,
    /// As it was last saved.
    pub text: Text,
    /// None until it is first edited.
    pub file: Option<PathBuf>,
    /// The live policy that it was taken from, if there is a daemon.
    pub base: Option<PolicyFile>,
    pub problem: Option<Problem>,
}

/// Why a draft does not load.
#[derive(Clone, Debug)]
pub struct Problem {
    pub cause: String,
    pub advice: Option<String>,
    /// The number and the text of the draft's line at fault.
    pub line: Option<(u32, String)>,
}

pub(super) struct Draft {
    pub state: DraftState,
    /// The last that loaded. Without one, the policies as recorded apply.
    pub active: Option<ActivePolicy>,
    /// What a recorded policy included, since those files may be nowhere on this machine.
    included: Vec<SourceFile>,
}

impl Draft {
    pub fn live(live: PolicyFile) -> Self {
        let (path, text) = (live.path.as_str().into(), live.text.clone());
        Self::new(path, DraftState { text, base: Some(live), ..DraftState::default() })
    }

    pub fn recorded(files: &[SourceFile]) -> Self {
        let (path, text) = files.first().map(|root| (root.name.as_str().into(), root.text.clone())).unwrap_or_default();
        let included = files.iter().skip(1).cloned().collect();
        Self { included, ..Self::new(path, DraftState { text, ..DraftState::default() }) }
    }

    /// A file of the operator's own, which is edited in place.
    pub fn at(path: PathBuf) -> Self {
        Self::new(path.clone(), DraftState { file: Some(path), ..DraftState::default() })
    }

    /// Whether it holds edits, or may be open in an editor and is as good as a new one.
    pub fn is_worth_keeping(&self, live: &PolicyFile) -> bool {
        let DraftState { text, file, base, .. } = &self.state;
        file.is_some() && base.as_ref().is_some_and(|base| base.text != *text || base == live)
    }

    /// The folder is private, and is never removed.
    pub fn file(&mut self) -> io::Result<PathBuf> {
        if let Some(file) = &self.state.file {
            return Ok(file.clone());
        }
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("remit-draft-").permissions(private).tempdir()?.keep();
        let file = folder.join("draft.yaml");
        std::fs::write(&file, self.state.text.as_bytes())?;
        Ok(self.state.file.insert(file).clone())
    }

    pub fn published(&mut self, text: Text) {
        self.state.base = self.state.base.take().map(|base| PolicyFile::new(base.path, text));
    }

    /// Says whether there is anything new. There always is if it is done `afresh`.
    pub fn reload(&mut self, loader: Loader, afresh: bool) -> bool {
        let text = match &self.state.file {
            Some(file) => (loader.read)(file).map(Text::from),
            None if self.state.base.is_some() => Ok(self.state.text.clone()),
            None => return afresh,
        };
        let last_hash =
            self.active.as_ref().filter(|_| !afresh && self.state.problem.is_none()).map(|it| it.policy.hash);
        let policy = text.and_then(|text| {
            self.state.text = text;
            self.load(loader)
        });
        self.state.problem = policy.as_ref().err().map(|error| self.problem(&**error));
        match policy {
            Ok(policy) if Some(policy.hash) == last_hash => return false,
            Ok(policy) => self.active = Some(ActivePolicy::new(policy, Default::default())),
            Err(_) => {}
        }
        true
    }

    fn new(path: PathBuf, state: DraftState) -> Self {
        Self { state: DraftState { path, ..state }, active: None, included: Vec::new() }
    }

    pub fn load(&self, loader: Loader) -> Loaded<Policy> {
        if self.included.is_empty() {
            return (loader.load)(&self.state.path, &self.state.text);
        }
        let root = SourceFile { name: self.state.path.to_string_lossy().into(), text: self.state.text.clone() };
        Ok(Policy::from_edited_files(&[&[root], self.included.as_slice()].concat())?)
    }

    fn problem(&self, error: &(dyn Error + 'static)) -> Problem {
        let located = error.downcast_ref::<PolicyError>();
        let advice = located.map(|error| error.advice().into());
        let Some(error) = located.filter(|error| Path::new(error.file()) == self.state.path) else {
            return Problem { cause: error.to_string(), advice, line: None };
        };
        let cause = format!("line {}, column {}: {}", error.line(), error.column(), error.cause());
        Problem { cause, advice, line: Some((error.line(), error.line_text().into())) }
    }
}
