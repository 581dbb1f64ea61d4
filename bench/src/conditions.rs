//! What a condition of four clauses adds to a decision, with few facts and with many.

use std::time::Instant;

use anyhow::{Result, ensure};
use remit_shared::engine::{MemoryEngine, Request};
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Authorize, OpenSession, Outcome, Verdict};
use remit_shared::record::Salt;

use crate::report::{Report, Times};

/// The gates take turns of this many calls, so that they meet the same noise.
const TURN: usize = 500;
const TURNS: usize = 100;
const FEW: usize = 10;
const MANY: usize = 10_000;
/// A prime, so that calls in a row ask for facts that lie far apart.
const STRIDE: usize = 7919;

const POLICY: &str = "
version: 1
tools:
  get_invoice:
    effect: read
    args: {id: {type: text}}
    facts: {invoice: {key: args.id, fields: [vendor, iban, currency, total]}}
  pay:
    effect: pay
    asked_by: any
    args:
      invoice: {type: text}
      vendor: {type: text}
      iban: {type: text}
      currency: {type: text}
      amount: {type: money, max: 1000}
roles: {clerk: {root: true, tools: [get_invoice, pay]}}
";
const CONDITION: &str = "
conditions:
  - name: as-invoiced
    call: {action: pay}
    let: {bill: 'facts.invoice[args.invoice]'}
    require: >-
      args.vendor == bill.vendor && args.iban == bill.iban && args.currency == bill.currency
      && args.amount <= bill.total
";

/// One session that has read some invoices.
struct Desk {
    gate: MemoryEngine,
    agent: AgentId,
    invoices: usize,
    calls: usize,
}

pub fn measure(report: &mut Report) -> Result<()> {
    let guarded = format!("{POLICY}{CONDITION}");
    let mut desks = [Desk::new(POLICY, FEW)?, Desk::new(&guarded, FEW)?, Desk::new(&guarded, MANY)?];
    for (desk, expected) in desks.iter_mut().zip([Verdict::Allow, Verdict::Deny, Verdict::Deny]) {
        ensure!(desk.pay("120.51", &mut Times::default())? == expected, "the condition does not decide");
    }
    let mut times: [Times; 3] = Default::default();
    for _ in 0..TURNS {
        for (desk, times) in desks.iter_mut().zip(&mut times) {
            for _ in 0..TURN {
                ensure!(desk.pay("120.50", times)? == Verdict::Allow, "a payment was not allowed");
            }
        }
    }
    let names = ["No condition", "Four clauses, 10 facts", "Four clauses, 10,000 facts"];
    report.latencies("Conditions", names.into_iter().zip(&times));
    let [plain, few, many] = times.each_ref().map(Times::p50);
    report.at_most("Conditions: µs that four clauses add", few - plain, 2.0);
    report.at_most("Conditions: cost with four clauses against none", few / plain, 2.0);
    report.at_most("Conditions: cost with 10,000 facts against 10", many / few, 1.3);
    Ok(())
}

impl Desk {
    fn new(policy: &str, invoices: usize) -> Result<Self> {
        let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", policy)?);
        let agent = gate.open(OpenSession { role: "clerk".into(), ..Default::default() })?;
        for number in 0..invoices {
            let id = format!("inv-{number:05}");
            let invoice = Json::parse(&format!(r#"{{{}, "total": 120.50}}"#, payee(number)))?;
            gate.authorize(&agent, &id, "get_invoice", Json::parse(&format!(r#"{{"id": "{id}"}}"#))?)?;
            gate.report(&agent, &id, Outcome::Ok, Some(invoice))?;
        }
        Ok(Self { gate, agent, invoices, calls: 0 })
    }

    /// Times a payment of the next invoice, from JSON text to its verdict.
    fn pay(&mut self, amount: &str, times: &mut Times) -> Result<Verdict> {
        self.calls += 1;
        let (call, number) = (format!("pay-{}", self.calls), self.calls * STRIDE % self.invoices);
        let args = format!(r#"{{"invoice": "inv-{number:05}", {}, "amount": {amount}}}"#, payee(number));
        let text = format!(r#"{{"token": "t", "call": "{call}", "tool": "pay", "args": {args}}}"#);

        let started = Instant::now();
        let request = Request::new(serde_json::from_str::<Authorize>(&text)?, Salt::default())?;
        let verdict = self.gate.turn(&self.agent.session, |turn| turn.authorize(0, request))?.verdict;
        times.add(started.elapsed());

        if verdict == Verdict::Allow {
            self.gate.report(&self.agent, &call, Outcome::Ok, None)?;
        }
        self.gate.take_events();
        Ok(verdict)
    }
}

/// The members that an invoice and its payment share.
fn payee(number: usize) -> String {
    format!(r#""vendor": "vendor-{number:05}", "iban": "DE{number:020}", "currency": "EUR""#)
}
