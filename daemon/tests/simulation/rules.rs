//! The policies of a run: as numbers for the auditor, and as text for the gate.

use fastrand::Rng;

use super::transcript::{DAY, MINUTE};

/// A payment of more than this needs a person.
pub const LARGE: u64 = 80;
pub const SUBJECT_WINDOW: u64 = 5 * MINUTE;
pub const OVERALL_WINDOW: u64 = 2 * MINUTE;
pub const KEYS_LAST: u64 = 30 * DAY;
pub const IDLE: u64 = 10 * MINUTE;
/// The approver keys, with their groups. The last is named after one of the subjects.
pub const APPROVERS: [(&str, &[&str]); 5] = [
    ("fin-1", &["finance"]),
    ("fin-2", &["finance"]),
    ("both", &["finance", "customs"]),
    ("border", &["customs"]),
    ("a", &["finance"]),
];

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub lead: u64,
    pub worker: u64,
    /// Lasting budgets come and go, so that their ledger rows are dropped and filled again from the record.
    pub per_subject: Option<u64>,
    pub overall: Option<u64>,
    /// One more argument does the same to the rows of idempotency keys.
    pub has_memo: bool,
    /// How many yeses a shipment needs from each group. With none, the group's rule is left out.
    pub from_finance: usize,
    pub from_customs: usize,
}

impl Rules {
    pub fn random(rng: &mut Rng) -> Self {
        let mut lasting = || (rng.u8(..4) > 0).then(|| 100 * rng.u64(4..=10));
        let (per_subject, overall) = (lasting(), lasting());
        let (from_finance, from_customs) = (rng.choice([0, 1, 2, 2, 2, 3]).unwrap(), rng.choice([0, 0, 1]).unwrap());
        Self {
            lead: 100 * rng.u64(2..=5),
            worker: 50 * rng.u64(2..=4),
            per_subject,
            overall,
            has_memo: rng.bool(),
            from_finance,
            from_customs,
        }
    }

    pub fn text(&self) -> String {
        let Self { lead, worker, .. } = self;
        let memo = if self.has_memo { ", memo: {type: text, optional: true}" } else { "" };
        let lasting = [(self.per_subject, SUBJECT_WINDOW, "subject"), (self.overall, OVERALL_WINDOW, "all")];
        let budget = |(limit, window, by): (Option<u64>, u64, &str)| {
            Some(format!("{{name: by-{by}, meter: usd, limit: {}, per: {window}ms, by: {by}}}", limit?))
        };
        let budgets = lasting.into_iter().filter_map(budget).collect::<Vec<_>>().join(", ");
        let quorum = |(group, count): (&str, usize)| {
            let approvers = format!("{{groups: [{group}], count: {count}, timeout: 2m}}");
            (count > 0).then(|| {
                format!("  - {{name: {group}, pattern: [{{action: ship}}], verdict: ask, approvers: {approvers}}}\n")
            })
        };
        let quorums = [("finance", self.from_finance), ("customs", self.from_customs)];
        let quorums: String = quorums.into_iter().filter_map(quorum).collect();
        format!(
            "version: 1
tools:
  read: {{effect: read}}
  pay:
    effect: pay
    asked_by: any
    args: {{amount: {{type: money, max: 100}}, key: {{type: text}}{memo}}}
    idempotency_key: key
    cost: {{usd: amount}}
  erase: {{effect: delete, asked_by: any, approval: always, args: {{table: {{type: integer}}}}}}
  ship: {{effect: write, asked_by: any, args: {{parcel: {{type: text}}}}}}
roles:
  lead: {{root: true, tools: [read, pay, erase, ship], delegates: {{roles: [worker]}}, budget: {{usd: {lead}}}}}
  worker: {{tools: [read, pay, erase, ship], delegates: {{roles: [worker]}}, budget: {{usd: {worker}}}}}
budgets: [{budgets}]
compositions:
  - {{name: large, pattern: [{{action: pay, amount: {{over: {LARGE}}}}}], verdict: ask}}
{quorums}approvals: {{timeout: 1m, approvers: {{groups: [user, operators]}}}}
limits: {{in_flight: 30s, idle: {IDLE}ms, keys: {KEYS_LAST}ms}}
"
        )
    }
}
