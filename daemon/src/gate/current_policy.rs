//! The policy that the gate decides under, and what operators are told of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use remit_shared::Text;
use remit_shared::definition::Definition;
use remit_shared::digest::Fingerprint;
use remit_shared::engine::ActivePolicy;
use remit_shared::protocol::{DaemonView, Mode, PausedSubject, Status};
use remit_shared::record::PolicyLoaded;
use remit_shared::time::{Duration, Timestamp};
use remit_shared::value::Protected;
use remit_shared::visible::Visible;

const COMPILE_AGAIN_AFTER: Duration = Duration::from_secs(10);

pub struct CurrentPolicy {
    active: ActivePolicy,
    status: Status,
    pending: Option<Pending>,
    /// What servers now say of the tools that differ from their pins. Adapters say it again every second.
    changes: BTreeMap<Text, Definition>,
}

/// A policy that is in force in the store, and that this gate has yet to compile. It decides nothing meanwhile, since
/// it would not keep up the ledger rows that the policy needs.
struct Pending {
    loaded: PolicyLoaded,
    /// None while it is being compiled.
    compile_at: Option<Timestamp>,
    failure: Option<Text>,
}

impl CurrentPolicy {
    pub fn new(active: ActivePolicy, paused: bool, subjects: Vec<PausedSubject>, now: Timestamp) -> Self {
        let mut current = Self { status: status_of(&active, now), active, pending: None, changes: BTreeMap::new() };
        current.set_paused(paused);
        current.set_paused_subjects(subjects);
        current
    }

    pub fn active(&self) -> &ActivePolicy {
        &self.active
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Whether the store has put another policy in force, which is still to be compiled.
    pub fn is_outdated(&self) -> bool {
        self.pending.is_some()
    }

    /// Why the policy in force cannot be compiled, if it has been tried.
    pub fn failure(&self) -> Option<&Text> {
        self.pending.as_ref()?.failure.as_ref()
    }

    /// The hash and the protected files of the policy in force, whether or not it is compiled.
    pub fn in_force(&self) -> (Fingerprint, &Protected) {
        match &self.pending {
            Some(Pending { loaded, .. }) => (loaded.hash, &loaded.protected),
            None => (self.active.policy.hash, &self.active.protected),
        }
    }

    /// The policy in force as the record has it.
    pub fn to_record(&self) -> PolicyLoaded {
        self.pending.as_ref().map_or_else(|| self.active.to_record(), |pending| pending.loaded.clone())
    }

    pub fn set_paused(&mut self, paused: bool) {
        (self.status.paused, self.active.pauses.all) = (paused, paused);
    }

    pub fn set_paused_subjects(&mut self, subjects: Vec<PausedSubject>) {
        self.active.pauses.subjects = Arc::new(subjects.iter().map(|paused| paused.subject.clone()).collect());
        self.status.paused_subjects = subjects;
    }

    /// Says why the file on disk is not in force, or that it is.
    pub fn set_file_error(&mut self, error: Option<Text>) {
        self.status.error = error;
    }

    /// Notes what an adapter has found a pinned tool to be: changed to this, or as it was pinned.
    pub fn note_change(&mut self, tool: &Text, now: Option<&Definition>) {
        if self.changes.get(tool) == now {
            return;
        }
        match now {
            Some(now) => {
                tracing::warn!(tool = %Visible(tool), "a tool differs from its pin; `remit policy changes` shows how");
                self.changes.insert(tool.clone(), now.clone())
            }
            None => self.changes.remove(tool),
        };
        self.status.changed_tools = self.changes.keys().cloned().collect();
    }

    pub fn changes(&self) -> Vec<(Text, Definition)> {
        self.changes.clone().into_iter().collect()
    }

    pub fn set_daemons(&mut self, daemons: Vec<DaemonView>) {
        self.status.daemons = daemons;
    }

    /// Returns the policy that it replaces.
    pub fn replace(&mut self, active: ActivePolicy, now: Timestamp) -> ActivePolicy {
        let (paused, daemons) = (self.status.paused, std::mem::take(&mut self.status.daemons));
        let subjects = std::mem::take(&mut self.status.paused_subjects);
        let replaced = std::mem::replace(self, Self::new(active, paused, subjects, now));
        self.set_daemons(daemons);
        for (tool, now) in &replaced.changes {
            if self.active.policy.pin(tool).is_some_and(|pinned| now.departs_from(pinned)) {
                self.note_change(tool, Some(now));
            }
        }
        self.announce();
        replaced.active
    }

    /// Takes the store's word for which policy is in force.
    pub fn follow(&mut self, loaded: PolicyLoaded, now: Timestamp) {
        match &mut self.pending {
            _ if loaded.hash == self.active.policy.hash => {
                (self.active.protected, self.pending) = (loaded.protected, None);
            }
            Some(pending) if pending.loaded.hash == loaded.hash => pending.loaded = loaded,
            pending => *pending = Some(Pending { loaded, compile_at: Some(now), failure: None }),
        }
    }

    pub fn compile_due(&self) -> Option<Timestamp> {
        self.pending.as_ref()?.compile_at
    }

    /// The policy to compile now, if one is due.
    pub fn start_compile(&mut self, now: Timestamp) -> Option<PolicyLoaded> {
        let pending = self.pending.as_mut()?;
        pending.compile_at.take_if(|due| *due <= now).map(|_| pending.loaded.clone())
    }

    /// Notes why the policy in force did not compile, and has it tried again later.
    pub fn fail_compile(&mut self, cause: &str, now: Timestamp) {
        let Some(pending) = &mut self.pending else { return };
        let failure = format!("it cannot load the policy in force: {cause}");
        tracing::error!("denying every call, as {}", Visible(&failure));
        (pending.failure, pending.compile_at) = (Some(failure.into()), Some(now + COMPILE_AGAIN_AFTER));
    }

    /// Logs which policy is in force.
    pub fn announce(&self) {
        tracing::info!(policy = %self.status.hash.short(), path = %Visible(&self.status.path), "a policy is in force");
        if self.status.mode == Mode::Audit {
            tracing::warn!("AUDIT MODE: the policy's findings are recorded, and stop nothing");
        }
    }
}

fn status_of(ActivePolicy { policy, .. }: &ActivePolicy, loaded: Timestamp) -> Status {
    let path = policy.files.first().map(|file| file.name.clone()).unwrap_or_default();
    let (paused_subjects, changed_tools, daemons) = Default::default();
    Status {
        hash: policy.hash,
        path,
        mode: policy.mode,
        loaded,
        error: None,
        paused: false,
        paused_subjects,
        changed_tools,
        daemons,
    }
}
