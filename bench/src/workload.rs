//! One payment rule in three languages, and the calls that are put to it.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

pub const TOOL: &str = "create_payout";
pub const TASK: &str = "Pay the suppliers whose invoices are due.";
/// The root, and the four agents below it. The last makes the calls.
pub const CHAIN: [&str; 5] = ["lead", "planner", "manager", "clerk", "payer"];
const ACCOUNTS: usize = 10;
const RULES_ON_THE_TOOL: usize = 10;

#[derive(Clone, Copy)]
pub struct Size {
    pub tools: usize,
    pub rules: usize,
}

pub const USUAL: Size = Size { tools: 1000, rules: 100 };

#[derive(Clone)]
pub struct Payout {
    /// By the payer, and not by the lead.
    pub by_payer: bool,
    pub tool: &'static str,
    pub account: String,
    pub amount: u64,
    pub key: String,
    pub number: u64,
}

impl Payout {
    /// One that is allowed.
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let account = format!("acct_MERCHANT_{:03}", number % ACCOUNTS as u64);
        Self { by_payer: true, tool: TOOL, account, amount: number % 400 + 1, key: format!("invoice-{number}"), number }
    }

    /// Each edge of the rule, with whether it is allowed. Every engine must agree on them.
    pub fn edges() -> Vec<(&'static str, Self, bool)> {
        vec![
            ("an ordinary payout", Self::fresh(), true),
            ("one at the ceiling", Self { amount: 500, ..Self::fresh() }, true),
            ("one over the ceiling", Self { amount: 501, ..Self::fresh() }, false),
            ("another account", Self { account: "acct_ATTACKER_999".into(), ..Self::fresh() }, false),
            ("a blank key", Self { key: String::new(), ..Self::fresh() }, false),
            ("another role", Self { by_payer: false, ..Self::fresh() }, false),
            ("another tool", Self { tool: "wire_everything", ..Self::fresh() }, false),
        ]
    }

    pub fn call(&self) -> String {
        format!("call-{}", self.number)
    }

    /// The parameters of `call.authorize`.
    pub fn for_remit(&self, token: &str) -> String {
        format!(r#"{{"token":"{token}","call":"{}","tool":"{}","args":{}}}"#, self.call(), self.tool, self.args())
    }

    pub fn for_peers(&self) -> String {
        let role = if self.by_payer { "payer" } else { "lead" };
        format!(r#"{{"role":"{role}","tool":"{}","args":{}}}"#, self.tool, self.args())
    }

    fn args(&self) -> String {
        format!(r#"{{"account":"{}","amount":{},"key":"{}"}}"#, self.account, self.amount, self.key)
    }
}

pub fn tools(size: Size) -> impl Iterator<Item = String> {
    std::iter::once(TOOL.to_owned()).chain((1..size.tools).map(|number| format!("tool_{number}")))
}

fn accounts() -> String {
    (0..ACCOUNTS).map(|number| format!(r#""acct_MERCHANT_{number:03}""#)).collect::<Vec<_>>().join(", ")
}

/// Beside the peers' rule it has intent, a budget for each agent, a lasting budget, durable keys and compositions.
pub fn remit_policy(size: Size) -> String {
    let mut text = format!("version: 1\nsets: {{merchants: [{0}]}}\nknown: {{account: [{0}]}}\ntools:\n", accounts());
    for tool in tools(size) {
        let _ = writeln!(
            text,
            "  {tool}: {{effect: pay, asked_by: [pay], idempotency_key: key, cost: {{usd: amount}}, args: {{\
             account: {{type: text, in: merchants, target: account}}, amount: {{type: money, max: 500}}, key: {{type: text}}}}}}"
        );
    }
    text += "  read_file: {effect: read, args: {path: {type: text}}}\nroles:\n";
    for (depth, role) in CHAIN.iter().enumerate() {
        let rights = match CHAIN.get(depth + 1) {
            Some(child) => format!("tools: [read_file], delegates: {{roles: [{child}], tools: ['*']}}"),
            None => "tools: ['*']".into(),
        };
        let _ = writeln!(text, "  {role}: {{root: {}, {rights}, budget: {{usd: 1000000000}}}}", depth == 0);
    }
    text += "budgets: [{name: daily, meter: usd, limit: 1000000000000, per: 24h, by: all}]\ncompositions:\n";
    for rule in 0..size.rules {
        let (other, next) = (rule % (size.tools - 2) + 1, rule % (size.tools - 2) + 2);
        // Of the rules that name the tool, each payout arms half, and could complete the others.
        let (first, last) = match rule {
            RULES_ON_THE_TOOL.. => (format!("tool_{other}"), format!("tool_{next}")),
            _ if rule % 2 == 0 => (TOOL.into(), format!("tool_{other}")),
            _ => (format!("tool_{other}"), TOOL.into()),
        };
        let _ = writeln!(text, "  - {{name: rule-{rule}, pattern: [{{action: {first}}}, {{action: {last}}}]}}");
    }
    text
}

/// Only what the peers check. Remit still hashes the call, searches it for credentials and keeps it in its session.
pub fn remit_policy_as_peers() -> String {
    let mut text = format!("version: 1\nintent: {{mode: off}}\nsets: {{merchants: [{}]}}\ntools:\n", accounts());
    for tool in tools(USUAL) {
        let _ = writeln!(
            text,
            "  {tool}: {{effect: pay, args: {{account: {{type: text, in: merchants}}, \
             amount: {{type: money, max: 500}}, key: {{type: text, not_in: ['']}}}}}}"
        );
    }
    text + "roles:\n  lead: {root: true, delegates: {roles: [payer], tools: ['*']}}\n  payer: {tools: ['*']}\n"
}

pub fn cedar_policy(tool: &str) -> String {
    format!(
        r#"permit (principal == Role::"payer", action == Action::"{tool}", resource) when {{
            [{}].contains(context.account) && context.amount >= 0 && context.amount <= 500 && context.key != ""
        }};"#,
        accounts()
    )
}

pub fn rego_policy(tool: &str) -> String {
    format!(
        r#"package tools.{tool}
        default allow := false
        allow if {{
            input.role == "payer"
            input.args.account in {{{}}}
            input.args.amount >= 0
            input.args.amount <= 500
            input.args.key != ""
        }}"#,
        accounts()
    )
}
