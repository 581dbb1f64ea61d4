//! `remit policy check`.

use std::path::Path;

use miette::Diagnostic;
use remit_daemon::{PolicyFileError, read_policy};
use remit_shared::policy::{Policy, Warning};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::{self, Format, count};

pub fn run(file: &Path, format: Format) -> Outcome {
    match read_policy(file) {
        Ok(policy) => {
            let warnings = policy.warnings();
            format.print(&json!({"ok": true, "hash": policy.hash, "warnings": warnings}), |_| {
                describe(file, &policy, &warnings)
            })
        }
        Err(error) => Err(refusal(error, format)),
    }
}

/// Says why a policy does not load.
pub fn refusal(error: PolicyFileError, format: Format) -> Failure {
    if !format.json {
        return error.into();
    }
    let advice = error.help().map(|advice| advice.to_string());
    let _ = output::json(&json!({"ok": false, "error": error.to_string(), "advice": advice}));
    Failure::silent()
}

fn describe(file: &Path, policy: &Policy, warnings: &[Warning]) -> Outcome {
    for Warning { file, line, column, cause, advice } in warnings {
        output::line(format!("{file}:{line}:{column}: warning: {cause}"))?;
        output::line(format!("  help: {advice}"))?;
    }
    let state = match warnings.len() {
        0 => "is good".into(),
        some => format!("loads, with {}", count(some, "warning")),
    };
    let (tools, roles) = (count(policy.tools.len(), "tool"), count(policy.roles().count(), "role"));
    let rules = count(policy.compositions.len() + policy.sequences.len(), "rule");
    output::line(format!("{} {state}: {tools}, {roles} and {rules} (hash {})", file.display(), policy.hash.short()))
}
