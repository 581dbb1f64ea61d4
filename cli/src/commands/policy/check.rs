//! `remit policy check`.

use std::path::Path;

use miette::Diagnostic;
use remit_daemon::read_policy;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::{self, Format, count};

pub fn run(file: &Path, format: Format) -> Outcome {
    match read_policy(file) {
        Ok(policy) => format.print(&json!({"ok": true, "hash": policy.hash}), |_| {
            let (tools, roles) = (count(policy.tools.len(), "tool"), count(policy.roles().count(), "role"));
            let rules = count(policy.compositions.len() + policy.sequences.len(), "rule");
            output::line(format!(
                "{} is good: {tools}, {roles} and {rules} (hash {})",
                file.display(),
                policy.hash.short()
            ))
        }),
        Err(error) if format.json => {
            let advice = error.help().map(|advice| advice.to_string());
            output::json(&json!({"ok": false, "error": error.to_string(), "advice": advice}))?;
            Err(Failure::silent())
        }
        Err(error) => Err(error.into()),
    }
}
