//! A call that passes both a hook and the MCP proxy is decided once.
//!
//! The proxy learns the call's id from its host, but neither the sub-agent that made it nor, once the host has moved
//! to another conversation, its session. So the hook leaves the token that it used, and the gate repeats its decision.

use std::io;

use remit_client::StateDir;
use remit_shared::Text;
use remit_shared::digest::Fingerprint;

use crate::PrivateFile;

/// The file in which a hook leaves the token of one call.
pub struct Handover(PrivateFile);

impl Handover {
    /// A proxy with another role than the hook's finds nothing, and decides for itself.
    pub fn of(state: &StateDir, role: &str, call: &str) -> Self {
        let name = Fingerprint::of(&[role.as_bytes(), call.as_bytes()]).to_string();
        Self(PrivateFile(state.0.join("handovers").join(name)))
    }

    /// The hook does this once the call is allowed, and before it runs.
    pub fn leave(&self, token: &str) -> io::Result<()> {
        self.0.write(token)
    }

    /// The token under which the hook was allowed this call, while the call runs.
    pub fn token(&self) -> io::Result<Option<Text>> {
        Ok(self.0.read()?.map(Text::from))
    }

    /// The hook does this once the call is reported. It is no error if nothing was left.
    pub fn remove(&self) -> io::Result<()> {
        self.0.remove()
    }
}
