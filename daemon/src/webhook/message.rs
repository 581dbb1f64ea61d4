//! What is posted. A chat channel has more readers than the record, so it has no argument and none of the user's words.

use remit_shared::protocol::{ApprovalView, Finding, Verdict};
use remit_shared::time::Timestamp;
use remit_shared::visible::Visible;
use serde_json::json;

const MAX_NAME_CHARS: usize = 80;
/// The text counts the rest.
const MAX_NAMED_CAUSES: usize = 5;

/// The same for every attempt, and from every daemon.
pub fn id(held: &ApprovalView) -> String {
    format!("held_{}", held.approval)
}

pub fn body(held: &ApprovalView) -> String {
    let asking = held.findings.iter().map(|it| &it.finding).filter(|it| !it.audit && it.verdict == Verdict::Ask);
    let mut causes: Vec<_> = asking.map(|Finding { check, rule, .. }| (check.word(), rule.as_deref())).collect();
    causes.sort_unstable();
    causes.dedup();
    let findings: Vec<_> = causes.iter().map(|(check, rule)| json!({"check": check, "rule": rule})).collect();
    let body = json!({
        "type": "held",
        "timestamp": utc(held.asked),
        "approval": held.approval,
        "session": held.session,
        "agent": held.agent,
        "subject": held.subject,
        "tool": held.tool,
        "findings": findings,
        "approvers": held.approvers,
        "expires": utc(held.expires),
        "text": text(held, &causes),
        // Slack would otherwise fetch whatever looks like an address in a name.
        "unfurl_links": false,
        "unfurl_media": false,
    });
    body.to_string()
}

fn text(held: &ApprovalView, causes: &[(&str, Option<&str>)]) -> String {
    let subject = held.subject.as_ref().map(|subject| format!(" for {}", quoted(subject))).unwrap_or_default();
    let cause = |(check, rule): &(&str, Option<&str>)| match rule {
        Some(rule) => format!("the rule {}", quoted(rule)),
        None => format!("the check `{check}`"),
    };
    let more = (causes.len() > MAX_NAMED_CAUSES).then(|| format!("{} more", causes.len() - MAX_NAMED_CAUSES));
    let causes: Vec<_> = causes.iter().take(MAX_NAMED_CAUSES).map(cause).chain(more).collect();
    let approvers: Vec<_> = held.approvers.iter().map(|group| quoted(&group.to_string())).collect();
    format!(
        "A call of {}{subject} is held by {}.\nIt waits for {} until {}. Review {} in `remit console` or `remit approvals`.",
        quoted(&held.tool),
        causes.join(", "),
        approvers.join(", "),
        utc(held.expires),
        quoted(&held.approval.to_string()),
    )
}

/// A name as code, which can neither end the code, mention anybody nor be a link.
fn quoted(name: &str) -> String {
    let cut = if name.chars().nth(MAX_NAME_CHARS).is_some() { "…" } else { "" };
    let name = Visible(name.chars().take(MAX_NAME_CHARS).collect::<String>()).to_string();
    // Slack marks up with the first three. Other chat programs that take its format mention by a bare `@`.
    let swaps = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("@", "＠"), ("`", "'"), ("://", "：//")];
    format!("`{}{cut}`", swaps.iter().fold(name, |name, (from, to)| name.replace(from, to)))
}

fn utc(time: Timestamp) -> String {
    jiff::Timestamp::from_second((time.0 / 1_000_000).cast_signed()).unwrap_or(jiff::Timestamp::MAX).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text() {
        assert_eq!(quoted("<!channel> <@U1> @here &lt;"), "`&lt;!channel&gt; &lt;＠U1&gt; ＠here &amp;lt;`");
        assert_eq!(quoted("`\n*ok* https://x.example\u{202e}"), r"`'\n*ok* https：//x.example\u{202e}`");
        assert_eq!(quoted(&"é".repeat(81)), format!("`{}…`", "é".repeat(80)));
    }
}
