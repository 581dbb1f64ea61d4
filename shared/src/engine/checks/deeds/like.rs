//! A deed's like: the other deeds that an approval of it for the session also covers.

use smol_str::format_smolstr;

use super::places::{Folders, pages};
use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::call::Call;
use crate::policy::SelectedDeed;
use crate::value::{Deed, DeedKind, Url, Value};

const SAME: &str = " with these same arguments";

/// The deeds of one kind that are alike.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Like {
    pub(super) kind: DeedKind,
    pub(super) doer: Doer,
    /// Names the objects.
    pub(super) objects: Text,
    /// The same, for a person.
    pub(super) about: &'static str,
    /// `objects` is a fingerprint of arguments, among which may be a secret.
    pub(super) is_of_arguments: bool,
}

/// What does the deeds of a like.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Doer {
    /// To edit a file and to write it anew are alike.
    AnyTool,
    Tool(Text),
    /// With its subcommand, which is empty where the object already tells deeds apart.
    Program(Text, Text),
}

impl Like {
    /// `content` gives that of the call.
    pub(super) fn of(selected: &SelectedDeed, call: &Call, content: impl FnOnce() -> Fingerprint) -> Self {
        let deed = &selected.of_call.deed;
        let is_of_tool = deed.program.is_empty();
        let doer = match selected.object {
            Some(Value::Path(_)) if is_of_tool => Doer::AnyTool,
            Some(Value::Path(_) | Value::Url(_)) if !is_of_tool => Doer::Program(deed.program.clone(), Text::default()),
            _ => Doer::of(deed, call),
        };
        let of_objects = of_objects(selected, call);
        let is_of_arguments = of_objects.is_none();
        // Any argument may say where the deed is done, as `--prod` does, so all of them must be the same.
        let (objects, about) = of_objects.unwrap_or_else(|| match deed.given.as_ref().and_then(|it| it.identity) {
            Some(given) if !selected.of_call.is_computed() => {
                let is_publishing = deed.kind == DeedKind::Publish;
                let about = if is_publishing { " with these same arguments, titles and messages aside" } else { SAME };
                (format_smolstr!("given {given}"), about)
            }
            _ => (format_smolstr!("call {}", content()), " in this very call"),
        });
        Self { kind: deed.kind, doer, objects, about, is_of_arguments }
    }

    /// The `objects` of the other likes that take this deed in.
    pub(super) fn wider(selected: &SelectedDeed, call: &Call) -> Vec<Text> {
        let deed = &selected.of_call.deed;
        match selected.object {
            Some(Value::Url(url)) if deed.program.is_empty() => {
                pages(url).iter().map(|page| page_name(url, page)).collect()
            }
            Some(path) if let Some(file) = absolute(path) => {
                let folders = Folders::of(&call.context().place);
                let mut wider = vec![format_smolstr!("whole {file}")];
                for folder in Folders::above(&file) {
                    wider.extend([format_smolstr!("whole {folder}"), format_smolstr!("beneath {folder}")]);
                    if !deed.is_recursive && !folders.is_broad(folder) {
                        wider.push(format_smolstr!("files {folder}"));
                    }
                }
                wider
            }
            _ => Vec::new(),
        }
    }
}

impl Doer {
    pub(super) fn of(deed: &Deed, call: &Call) -> Self {
        match deed.program.is_empty() {
            true => Self::Tool(call.name.clone()),
            false => Self::Program(deed.program.clone(), deed.subcommand.clone()),
        }
    }
}

/// `None` where the object does not say enough about the deed.
fn of_objects(selected: &SelectedDeed, call: &Call) -> Option<(Text, &'static str)> {
    let deed = &selected.of_call.deed;
    let is_of_tool = deed.program.is_empty() && deed.given.is_none();
    Some(match selected.object {
        _ if selected.of_call.is_computed() && deed.kind == DeedKind::Read => {
            ("computed".into(), " with computed names")
        }
        _ if selected.of_call.is_computed() => return None,
        Some(path @ Value::Path(_)) => of_path(selected, path, call),
        Some(Value::Url(url)) if is_of_tool => (of_section(url), " in this section of the site"),
        Some(Value::Url(url)) => (format_smolstr!("host {}", url.host()), " at this host"),
        Some(host) if deed.is_at_host => (format_smolstr!("host {}", host.identity()), " at this host"),
        _ if deed.kind == DeedKind::Install => (Text::default(), ""),
        _ if deed.has_usual_destination() => (Text::default(), " to its usual destination"),
        Some(name) if is_of_tool || deed.has_known_destination => {
            let about = if deed.kind == DeedKind::Publish { " to this destination" } else { " with this same object" };
            (format_smolstr!("name {} {}", name.identity(), deed.written), about)
        }
        _ => return None,
    })
}

/// A yes to one file of a broad folder, such as the home folder, does not reach into the folders beside it.
fn of_path(selected: &SelectedDeed, path: &Value, call: &Call) -> (Text, &'static str) {
    let Some(file) = absolute(path) else { return (format_smolstr!("path {}", path.identity()), " at this path") };
    let folder = Folders::above(&file).next().unwrap_or("/");
    match (selected.of_call.deed.is_recursive, Folders::of(&call.context().place).is_broad(folder)) {
        (true, true) => (format_smolstr!("whole {file}"), " at this path and beneath it"),
        (true, false) => (format_smolstr!("beneath {folder}"), " and whole folders in the same folder and beneath it"),
        (false, true) => (format_smolstr!("files {folder}"), " in the same folder"),
        (false, false) => (format_smolstr!("files {folder}"), " in the same folder and beneath it"),
    }
}

/// A section is a path's first segment, which on a shared host is usually the owner.
fn of_section(url: &Url) -> Text {
    let path = url.path();
    let end = path.match_indices('/').nth(1).map_or(path.len(), |(at, _)| at);
    page_name(url, path.get(..end).unwrap_or(path))
}

fn page_name(url: &Url, page: &str) -> Text {
    format_smolstr!("page {}:{}{}", url.host(), url.port().unwrap_or_default(), page.trim_end_matches('/'))
}

/// None for anything but one file with an absolute name.
pub(super) fn absolute(object: &Value) -> Option<Text> {
    let Value::Path(path) = object else { return None };
    Some(path.locations()?.next()?.text()).filter(|name| name.starts_with('/'))
}
