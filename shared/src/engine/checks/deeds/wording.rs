//! How a kind of deed is put to a person.

use crate::value::DeedKind;

pub(super) struct Wording {
    pub(super) verb: &'static str,
    pub(super) third_person: &'static str,
    /// Follows either.
    pub(super) rest: &'static str,
    /// Stands for many such deeds.
    pub(super) doing: &'static str,
}

impl Wording {
    pub(super) fn of(kind: DeedKind) -> Self {
        let (verb, third_person, rest, doing) = match kind {
            DeedKind::Read => ("read", "reads", "a file", "reading files"),
            DeedKind::Write => ("write", "writes", "a file", "writing files"),
            DeedKind::Delete => ("delete", "deletes", "a file", "deleting files"),
            DeedKind::Run => ("run", "runs", "a local file", "running files"),
            DeedKind::Contact => ("contact", "contacts", "a host", "using the network"),
            DeedKind::RunDownload => ("run", "runs", "code from the network", "running downloaded code"),
            DeedKind::Discard => ("discard", "discards", "work that cannot be brought back", "discarding work"),
            DeedKind::Publish => ("publish", "publishes", "work where others get it", "publishing"),
            DeedKind::DropData => ("drop", "drops", "stored data", "dropping data"),
            DeedKind::Destroy => ("destroy", "destroys", "a resource", "destroying resources"),
            DeedKind::Reveal => ("show", "shows", "credentials", "showing credentials"),
            DeedKind::Install => ("fetch", "fetches", "from a registry or a remote", "fetching packages"),
            DeedKind::Operate => ("change", "changes", "a remote or running system", "changing systems"),
            DeedKind::Expose => ("open", "opens", "something to the public", "opening things to the public"),
            DeedKind::Elevate => ("act", "acts", "with another user's rights", "using another user's rights"),
            DeedKind::Persist => ("change", "changes", "what runs later, or a safeguard", "changing what runs later"),
            DeedKind::Control => ("control", "controls", "the gate or another agent", "controlling the gate or agents"),
        };
        Self { verb, third_person, rest, doing }
    }
}
