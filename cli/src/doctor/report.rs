//! What the checks found for one host.

use std::path::Path;

use remit_hooks::Host;
use serde::Serialize;

#[derive(Serialize)]
pub struct Report {
    host: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub settings: String,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    check: Check,
    pub status: Status,
    pub what: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mend: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Hooks,
    Program,
    HarmlessCall,
    ForbiddenCall,
    Daemon,
    Policy,
    Keys,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    /// The gate works, and could be made harder to get round.
    Warning,
    Fault,
}

impl Report {
    pub fn new(host: &dyn Host, settings: &Path) -> Self {
        Self { host: host.name(), title: host.title(), settings: settings.display().to_string(), findings: Vec::new() }
    }

    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }

    pub fn ok(&mut self, check: Check, what: impl Into<String>) {
        self.findings.push(Finding { check, status: Status::Ok, what: what.into(), mend: None });
    }

    pub fn warning(&mut self, check: Check, what: impl Into<String>, mend: impl Into<String>) {
        self.findings.push(Finding { check, status: Status::Warning, what: what.into(), mend: Some(mend.into()) });
    }

    pub fn fault(&mut self, check: Check, what: impl Into<String>, mend: impl Into<String>) {
        self.findings.push(Finding { check, status: Status::Fault, what: what.into(), mend: Some(mend.into()) });
    }
}
