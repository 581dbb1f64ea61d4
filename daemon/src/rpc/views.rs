//! What operators look at. The store is read on other threads, so no viewer holds up the gate.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use remit_shared::engine::Session;
use remit_shared::ids::{ApprovalId, SessionId};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{ApprovalView, Approvals, Explained, Group, KeyView, SessionView};
use remit_shared::time::Timestamp;
use tokio::sync::{OnceCell, Semaphore};

use crate::gate::{Halt, Operation, Scope, Task, Wait, execute};
use crate::runner::Handle;
use crate::store::{Reader, ReaderPool, StoreError, search};

const MAX_ENDED_SESSIONS: u32 = 10_000;
const MAX_APPROVERS_NAMED: usize = 16;
const MAX_PARALLEL_READS: usize = 4;

pub struct Views {
    gate: Handle,
    readers: ReaderPool,
    reads: Semaphore,
    record_id: OnceCell<String>,
    /// The findings of waiting approvals, with the origins that were found for them.
    traced: Arc<Mutex<HashMap<ApprovalId, Vec<Explained>>>>,
}

/// Sessions, as the event at this position and time left them.
pub struct SessionList {
    pub sessions: Vec<SessionView>,
    pub position: u64,
    at: Timestamp,
}

impl Views {
    pub fn new(gate: Handle, readers: ReaderPool) -> Self {
        let reads = Semaphore::new(MAX_PARALLEL_READS);
        Self { gate, readers, reads, record_id: OnceCell::new(), traced: Arc::default() }
    }

    /// Reads the store, taking turns with other viewers.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Reader) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, RpcError> {
        let _permit = self.reads.acquire().await;
        Ok(self.readers.read(read).await?)
    }

    /// Tells this record from any other.
    pub async fn record_id(&self) -> Result<&str, RpcError> {
        Ok(self.record_id.get_or_try_init(|| self.read(|reader| Ok(search::record_id(reader)?.short()))).await?)
    }

    /// The live sessions and the last to have ended, oldest first.
    pub async fn sessions(&self, ended: u32) -> Result<SessionList, RpcError> {
        let mut list = self.gate.submit(live_sessions()).await?;
        self.read(move |reader| {
            // Another daemon may have ended one since.
            let live: HashSet<_> = list.sessions.iter().map(|view| view.session.clone()).collect();
            let ended = search::ended_sessions(reader, list.at, ended.min(MAX_ENDED_SESSIONS))?;
            list.sessions.extend(ended.into_iter().filter(|view| !live.contains(&view.session)));
            list.sessions.sort_by_key(|session| session.agents.first().map(|root| root.started));
            Ok(list)
        })
        .await
    }

    /// The held calls of these sessions, or of all if none is given, with where their doubtful values came from.
    pub async fn approvals(&self, sessions: HashSet<SessionId>) -> Result<Approvals, RpcError> {
        let (mut approvals, traced) = (self.gate.submit(held_calls(sessions.clone())).await?, self.traced.clone());
        self.read(move |reader| {
            let mut traced = traced.lock().unwrap_or_else(PoisonError::into_inner);
            let is_listed = |id: &ApprovalId| sessions.is_empty() || sessions.contains(&id.session);
            let mut earlier: HashMap<_, _> = traced.extract_if(|id, _| is_listed(id)).collect();
            for approval in &mut approvals {
                match earlier.remove(&approval.approval) {
                    Some(findings) => keep_origins(findings, &mut approval.findings),
                    None => search::find_origins(reader, &approval.session, approval.asked, &mut approval.findings)?,
                }
                traced.insert(approval.approval.clone(), approval.findings.clone());
            }
            Ok(Approvals { approvals })
        })
        .await
    }
}

/// A policy edit may have dropped some of an approval's findings, or what they would lift.
fn keep_origins(earlier: Vec<Explained>, findings: &mut [Explained]) {
    for traced in earlier.into_iter().filter(|traced| traced.origin.is_some()) {
        let same = findings.iter_mut().filter(|it| it.finding.argument == traced.finding.argument);
        same.filter(|it| it.finding.check == traced.finding.check).for_each(|it| it.origin.clone_from(&traced.origin));
    }
}

/// Fills in who may still say yes. The keys are searched once for each list of groups, and not for each call.
fn name_approvers(approvals: &mut [ApprovalView], keys: &[KeyView]) {
    let mut members: HashMap<Vec<Group>, Vec<&KeyView>> = HashMap::new();
    for approval in approvals {
        let mut needs = std::mem::take(&mut approval.needs);
        for need in needs.iter_mut().filter(|need| !need.is_met()) {
            let search = || keys.iter().filter(|key| need.admits(key.answers_as())).collect();
            let members = members.entry(need.groups.clone()).or_insert_with(search).iter();
            let able = members.filter(|key| approval.may_approve(&key.name, key.answers_as()));
            need.may = able.take(MAX_APPROVERS_NAMED).map(|key| key.name.clone()).collect();
        }
        approval.needs = needs;
    }
}

/// It waits until every live session is loaded.
pub fn live_sessions() -> impl Operation<Reply = SessionList> {
    Task::new(Scope::Read, |state| {
        let sessions = state.sessions.all().ok_or(Halt::Wait(Wait::All))?.live_views();
        Ok(SessionList { sessions, position: state.store.position(), at: state.now() })
    })
}

/// Oldest first, and in every session if none is given. It waits only for the sessions in which a call may be held.
pub fn held_calls(sessions: HashSet<SessionId>) -> impl Operation<Reply = Vec<ApprovalView>> {
    Task::new(Scope::Read, move |state| {
        let held = state.sessions.held().ok_or(Halt::Wait(Wait::All))?;
        let is_wanted = |id: &&SessionId| sessions.is_empty() || sessions.contains(*id);
        let ids: Vec<SessionId> = held.into_iter().map(Session::id).filter(is_wanted).cloned().collect();
        let mut approvals = Vec::new();
        for id in &ids {
            approvals.extend(execute::inspect(state, id, |turn| Ok(turn.approvals()?))?);
        }
        approvals.sort_by_key(|approval| approval.asked);
        name_approvers(&mut approvals, &state.keyring.list());
        Ok(approvals)
    })
}
