//! `arguments`: each is listed, of its type and among the permitted values, and none names the gate's own files.

use super::{Case, Findings};
use crate::policy::{ArgSpec, Breach};
use crate::protocol::{Check, Finding, Verdict};

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
    let Some(typed) = &call.typed else { return };
    for fault in &typed.args.faults {
        let message = format!("{} {}", fault.name, fault.message);
        let reason = format!("The argument `{}` {}. Correct it, and call again.", fault.name, fault.message);
        let spec = typed.tool.args.iter().find(|spec| spec.name == fault.name);
        let finding = Finding::new(Check::Arguments, Verdict::Deny, message, reason);
        findings.add(finding.about(&fault.name, fault.item).at(spec.map_or(&typed.tool.line, |spec| &spec.line)));
    }
    for (spec, argument) in typed.arguments() {
        if let Some(item) =
            argument.values().iter().position(|value| value.reaches(&call.regime.protected, spec.recursive))
        {
            let message = format!("{} reaches the gate's own files", spec.name);
            let finding =
                Finding::advising(Check::Arguments, Verdict::Deny, message, "The gate's own files are out of reach.");
            findings.insist(finding.about(&spec.name, spec.list.then_some(item as u32)));
        }
        if let Some(breach) = spec.bounds.membership(argument, &call.context()) {
            findings.add(of_breach(Check::Arguments, spec, breach, "is not permitted"));
        }
    }
}

/// The operator is told which limit was broken. The model is not, or it could probe for what passes.
pub(super) fn of_breach(check: Check, spec: &ArgSpec, breach: Breach, fault: &str) -> Finding {
    let (message, cause) =
        (format!("{} {}", spec.name, breach.message), format!("This value of `{}` {fault}.", spec.name));
    let finding = Finding::advising(check, Verdict::Deny, message, &cause).about(&spec.name, breach.item);
    finding.at(breach.line.as_ref().unwrap_or(&spec.line))
}
