//! Where a local server may look for a relative path.
//!
//! That is its working folder, but often also a folder on its command line, or one of the client's roots. The proxy
//! cannot know which, so the call's links name the path in each, and the gate judges them all.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use remit_client::{Found, Lookup};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::value::path_words;
use reqwest::Url;
use tokio::time::{Instant, sleep_until};

use crate::stdio::log;

/// A server does not say when it has taken up new roots. Until then it would read a path from the old ones.
const SETTLE_FOR: Duration = Duration::from_millis(500);
/// Linux's limit.
const MAX_PATH_BYTES: usize = 4096;

/// A local server's folders.
pub struct Folders {
    pub(crate) cwd: PathBuf,
    pub(crate) home: Option<PathBuf>,
    named: Vec<Base>,
    roots: Mutex<Roots>,
}

#[derive(Default)]
struct Roots {
    folders: Vec<PathBuf>,
    changed: Option<Instant>,
    /// How many times they have changed.
    version: usize,
}

/// A folder that relative paths may start from.
#[derive(Clone)]
struct Base {
    folder: PathBuf,
    /// Otherwise a server would only search it, so a path counts there only if it exists.
    is_default: bool,
}

impl Folders {
    /// `cwd` holds no links. `args` are those of the server's command line that may name its folders.
    pub fn new(cwd: PathBuf, home: Option<PathBuf>, args: &[OsString]) -> Self {
        let home = home.map(|home| home.canonicalize().unwrap_or(home));
        let mut folders = Self { cwd, home, named: Vec::new(), roots: Mutex::default() };
        for arg in args.iter().map(|arg| arg.to_string_lossy()) {
            let word = arg.split_once('=').filter(|_| arg.starts_with('-')).map_or(&*arg, |(_, value)| value);
            match folders.locate(word) {
                Some(folder) if folder == folders.cwd => break,
                Some(folder) => {
                    // A bare word, as in `npm run server`, may be a folder's name by chance.
                    let is_path = word.contains('/') || word.starts_with(['.', '~']);
                    let is_default = is_path && !folders.named.iter().any(|base| base.is_default);
                    folders.named.push(Base { folder, is_default });
                }
                None => {}
            }
        }
        folders
    }

    /// Takes the `roots` of a client's answer. A server that finds no folder among them keeps those that it had.
    pub(crate) fn set_roots(&self, roots: &Json) {
        let locate = |uri: &Text| match Url::parse(uri).ok().and_then(|uri| uri.to_file_path().ok()) {
            Some(path) => folder_at(&path),
            None => self.locate(uri),
        };
        let folders: Vec<_> = roots.values_at("uri").into_iter().filter_map(Json::scalar).filter_map(locate).collect();
        let mut roots = self.roots();
        let is_as_started = roots.folders.is_empty() && self.named.is_empty() && folders == [self.cwd.as_path()];
        if folders.is_empty() || folders == roots.folders || is_as_started {
            return;
        }
        log(format!("relative paths are now also judged from the client's roots: {folders:?}"));
        *roots = Roots { folders, changed: Some(Instant::now()), version: roots.version + 1 };
    }

    pub(crate) fn roots_version(&self) -> usize {
        self.roots().version
    }

    /// Waits until the server has had time to take up the roots, and gives their version.
    pub(crate) async fn settled(&self) -> usize {
        loop {
            let Roots { changed, version, .. } = *self.roots();
            match changed.filter(|changed| changed.elapsed() < SETTLE_FOR) {
                Some(changed) => sleep_until(changed + SETTLE_FOR).await,
                None => return version,
            }
        }
    }

    /// The scripts are those of the working folder.
    pub(crate) fn look(&self, tool: &str, args: &Json) -> Found {
        let from = |folder| Lookup::new(folder, self.home.as_deref()).find(tool, args);
        let (own, bases) = (from(&self.cwd), self.bases());
        if bases.is_empty() {
            return own;
        }
        let mut all: BTreeMap<Text, Vec<Json>> = BTreeMap::new();
        let paths = relative_paths(args);
        for links in bases.iter().filter_map(|base| from(&base.folder).links).chain(own.links) {
            for (written, names) in links.members() {
                all.entry(written.clone()).or_default().extend(names.values_at(".").into_iter().cloned());
            }
        }
        for (base, written) in bases.iter().flat_map(|base| paths.iter().map(move |written| (base, written))) {
            let path = base.folder.join(written.as_str());
            // A server passes over a folder that the path leads out of, and may then take any later one.
            if base.is_default || written.split('/').any(|segment| segment == "..") || path.symlink_metadata().is_ok() {
                all.entry(written.clone()).or_default().push(Json::from(&*path.to_string_lossy()));
            }
        }
        let links = (!all.is_empty())
            .then(|| Json::Object(all.into_iter().map(|(path, names)| (path, Json::List(names))).collect()));
        Found { links, scripts: own.scripts }
    }

    /// Those besides the working folder. Roots take the place of the command line's default.
    fn bases(&self) -> Vec<Base> {
        let roots = &self.roots().folders;
        let named =
            self.named.iter().map(|base| Base { is_default: base.is_default && roots.is_empty(), ..base.clone() });
        let roots = roots.iter().enumerate().map(|(place, root)| Base { folder: root.clone(), is_default: place == 0 });
        roots.chain(named).filter(|base| base.folder != self.cwd).collect()
    }

    fn locate(&self, word: &str) -> Option<PathBuf> {
        match (Path::new(word).strip_prefix("~"), &self.home) {
            _ if word.is_empty() => None,
            (Ok(rest), Some(home)) => folder_at(&home.join(rest)),
            _ => folder_at(&self.cwd.join(word)),
        }
    }

    fn roots(&self) -> MutexGuard<'_, Roots> {
        self.roots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn folder_at(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|path| path.is_dir())
}

/// Each text that could be one, whole or as a word of a command, since only the policy knows which are paths.
fn relative_paths(args: &Json) -> Vec<Text> {
    let (mut paths, mut values) = (Vec::new(), vec![args]);
    while let Some(value) = values.pop() {
        match value {
            Json::Text(text) => {
                paths.extend(path_words(text).into_iter().filter(|word| !word.is_glob).map(|word| word.text));
                paths.push(text.clone());
            }
            Json::List(items) => values.extend(items),
            _ => values.extend(value.members().iter().map(|(_, value)| value)),
        }
    }
    let is_anchored = |path: &Text| path.starts_with('/') || Path::new(path.as_str()).starts_with("~");
    paths.retain(|path| (1..=MAX_PATH_BYTES).contains(&path.len()) && !is_anchored(path));
    paths.sort_unstable();
    paths.dedup();
    paths
}
