//! Earlier spellings of calls, until their callers have moved.

#![allow(dead_code)]

use std::path::Path;

use remit_shared::digest::Digest;
use remit_shared::ids::SessionId;
use remit_shared::protocol::*;
use remit_shared::recording::Selection;
use remit_shared::time::Timestamp;

use super::export::ExportError;
use super::{Depth, Reader, StoreError, retention, roster, search};
use crate::state_folder::{FileError, FolderError, StateFolder};

type Found<T> = Result<T, StoreError>;

impl StateFolder {
    pub fn claim(path: &Path) -> Result<Self, FolderError> {
        Self::lock(path)
    }
    pub fn publish(&self, url: &str) -> Result<(), FileError> {
        self.write_url(url)
    }
}

impl Reader {
    pub fn is_shared(&self) -> bool {
        self.database().is_shared()
    }
    pub fn identity(&self) -> Found<Digest> {
        search::record_id(self)
    }
    pub fn updates(&self, after: u64, through: u64) -> Found<Vec<Update>> {
        search::updates(self, after, through)
    }
    pub fn ended_sessions(&self, by: Timestamp, count: u32) -> Found<Vec<SessionView>> {
        search::ended_sessions(self, by, count)
    }
    pub fn decisions(&self, filter: &ListDecisions) -> Found<Decisions> {
        search::decisions(self, filter)
    }
    pub fn decision(&self, position: u64) -> Found<Option<DecisionDetail>> {
        search::decision(self, position)
    }
    pub fn trace(&self, session: &SessionId, at: Timestamp, findings: &mut [Explained]) -> Found<()> {
        search::find_origins(self, session, at, findings)
    }
    pub fn export(&self, selection: Selection) -> Found<Result<String, ExportError>> {
        match super::export(self, selection) {
            Err(ExportError::Store(error)) => Err(error),
            other => Ok(other),
        }
    }
    pub fn due(&self, kind: Depth, before: Timestamp) -> Found<Vec<SessionId>> {
        retention::due(self, kind, before)
    }
    pub fn unswept(&self) -> Found<Vec<(SessionId, Depth)>> {
        retention::unfinished(self)
    }
    pub fn sweepings(&self, session: &SessionId, seq: u64) -> Found<(Vec<u64>, u64)> {
        retention::positions_to_delete(self, session, seq)
    }
    pub fn expired(&self, row: u64, before: Timestamp, now: Timestamp) -> Found<Option<(Vec<u64>, u64)>> {
        retention::expired_rows(self, row, before, now)
    }
    pub fn sign_roster(&self, own: &DaemonView) -> Found<Vec<DaemonView>> {
        roster::update(self, own)
    }
    pub fn leave_roster(&self, name: &str) -> Found<()> {
        roster::leave(self, name)
    }
    pub fn time(&self) -> Found<Timestamp> {
        roster::server_time(self)
    }
}
