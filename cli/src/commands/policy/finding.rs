//! A finding, as `policy test` and `policy explain` print it.

use remit_shared::protocol::Explained;
use remit_shared::record::excerpt;

use crate::failure::CliResult;
use crate::output::line;

/// Prints a finding after `lead`, and its evidence beneath.
pub fn print_finding(lead: &str, Explained { finding, value, operands, .. }: &Explained) -> CliResult {
    let audit = if finding.audit { " (audit only)" } else { "" };
    let verdict = format!("{lead}{:<6}", finding.verdict);
    line(format!("{verdict}{}{audit}", finding.message))?;
    let argument = finding.argument.as_ref().zip(value.as_ref()).filter(|_| operands.is_empty());
    let score = finding.score.as_ref().map(|score| {
        let clause = score.clause.as_ref().map(|clause| format!(" for \"{clause}\"")).unwrap_or_default();
        format!("score {:.2}{clause}, and {} passes", score.score, score.allow_at)
    });
    let causes: Vec<&str> = finding.causes.iter().map(|cause| cause.tool.as_str()).collect();
    let evidence = [
        argument.map(|(argument, value)| format!("{}: {}", argument.name, excerpt(value))),
        score,
        (!causes.is_empty()).then(|| format!("after {}", causes.join(", "))),
        finding.line.as_ref().map(|at| match &finding.rule {
            Some(rule) => format!("{at} ({rule})"),
            None => at.to_string(),
        }),
    ];
    let evidence = operands.iter().map(ToString::to_string).chain(evidence.into_iter().flatten());
    evidence.into_iter().try_for_each(|text| line(format!("{:1$}{text}", "", verdict.len())))
}
