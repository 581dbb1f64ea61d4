//! `remit policy check`.

use std::path::{Path, PathBuf};

use clap::Args;
use remit_shared::policy::{Policy, Warning};
use serde_json::json;

use crate::failure::CliResult;
use crate::output::{self, Format, count};
use crate::policies;

#[derive(Args)]
pub struct Check {
    file: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Check {
    pub async fn run(self) -> CliResult {
        let policy = policies::load(&self.file, self.format)?;
        let warnings = policy.warnings();
        let summary = json!({"ok": true, "hash": policy.hash, "warnings": warnings});
        self.format.print(&summary, |_| describe(&self.file, &policy, &warnings))
    }
}

fn describe(file: &Path, policy: &Policy, warnings: &[Warning]) -> CliResult {
    for Warning { file, line, column, cause, advice } in warnings {
        output::line(format!("{file}:{line}:{column}: warning: {cause}"))?;
        output::line(format!("  help: {advice}"))?;
    }
    let state = match warnings.len() {
        0 => "is good".into(),
        some => format!("loads, with {}", count(some, "warning")),
    };
    let (tools, roles) = (count(policy.tools.len(), "tool"), count(policy.roles().count(), "role"));
    let rules = count(policy.rules().count(), "rule");
    output::line(format!("{} {state}: {tools}, {roles} and {rules} (hash {})", file.display(), policy.hash.short()))
}
