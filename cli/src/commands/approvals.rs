//! `remit approvals`.

use clap::Args;
use remit_shared::protocol::{ApprovalView, Explained, Group, ListApprovals, Need, Origin};

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{Format, line, local_time};

#[derive(Args)]
pub struct Approvals {
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

impl Approvals {
    pub async fn run(self) -> CliResult {
        let listed = self.access.operator()?.request(&ListApprovals::default()).await?;
        self.format.print(&listed, |listed| {
            listed.approvals.iter().try_for_each(print_approval)?;
            line(match listed.approvals.is_empty() {
                true => "No call is waiting.",
                false => "Answer with `remit approve APPROVAL` or `remit deny APPROVAL`.",
            })
        })
    }
}

fn print_approval(approval: &ApprovalView) -> CliResult {
    line(format!("{}  lapses {}", approval.approval, local_time(approval.expires)))?;
    approval.words.iter().try_for_each(|words| line(format!("  user   {words}")))?;
    line(format!("  agent  {} ({})", approval.chain.join(" > "), approval.agent))?;
    approval.subject.iter().try_for_each(|subject| line(format!("  for    {subject}")))?;
    line(format!("  call   {} {}", approval.tool, approval.args))?;
    approval.links.iter().try_for_each(|links| line(format!("  links  {links}")))?;
    for Explained { finding, value, origin, operands, difference } in &approval.findings {
        let value =
            value.as_ref().filter(|_| operands.is_empty()).map(|value| format!(": {value}")).unwrap_or_default();
        line(format!("  why    {}: {}{value}", finding.check, finding.message))?;
        operands.iter().try_for_each(|operand| line(format!("         {operand}")))?;
        difference.iter().try_for_each(|changed| line(format!("         {changed}")))?;
        if let Some(Origin { call, before, value, after }) = origin {
            line(format!("         first seen in the result of {}: {before}{value}{after}", call.tool))?;
        }
    }
    approval.needs.iter().try_for_each(print_need)?;
    for yes in &approval.yeses {
        yes.note.iter().try_for_each(|note| line(format!("  note   {}: {note}", yes.by)))?;
    }
    line("")
}

fn print_need(need: &Need) -> CliResult {
    if need.count == 1 && need.groups == [Group::Operators] && !need.is_met() && !need.may.is_empty() {
        return Ok(());
    }
    line(format!("  yeses  {need}"))?;
    if !need.may.is_empty() {
        line(format!("         may approve: {}", need.may.join(", ")))?;
    }
    if need.lacks_keys() {
        line("         too few keys may approve; add one with `remit keys add`")?;
    }
    Ok(())
}
