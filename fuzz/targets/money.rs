//! Input: a limit, and then a payment as JSON on each line.

#![no_main]

use bigdecimal::{BigDecimal, RoundingMode, Signed};
use remit_fuzz::{fields, numbers};
use remit_shared::engine::MemoryEngine;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Check, OpenSession};
use remit_shared::value::{ArgType, Place, Value};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let [limit, payments] = fields(input)?;
    numbers::compare(ArgType::Money, limit, payments.lines().next()?);

    let Ok(Json::Number(limit)) = Json::parse(limit) else { return None };
    let policy = format!(
        "version: 1
tools: {{pay: {{effect: pay, asked_by: any, args: {{sum: {{type: money, max: {limit}}}}}, cost: {{usd: sum}}}}}}
roles: {{payer: {{root: true, tools: [pay], budget: {{usd: {limit}}}}}}}"
    );
    let mut gate = MemoryEngine::new(Policy::parse("money.yaml", &policy).ok()?);
    let agent = gate.open(OpenSession { role: "payer".into(), ..OpenSession::default() }).unwrap();
    let (limit, mut spent) = (numbers::exact(&limit)?, BigDecimal::from(0));
    for (call, payment) in payments.lines().filter_map(|line| Json::parse(line).ok()).enumerate() {
        let is_money = Value::read(ArgType::Money, &payment, &Place::default()).is_ok();
        let expected = match numbers::read(ArgType::Money, &payment) {
            // Zero with a vast exponent, on which there is no second opinion.
            None if is_money => continue,
            None => Some(Check::Arguments),
            Some(sum) if sum.is_negative() || sum > limit => Some(Check::Ceiling),
            Some(sum) if &spent + &sum > limit => Some(Check::Budget),
            Some(sum) => {
                spent += sum.with_scale_round(18, RoundingMode::Up);
                None
            }
        };
        let args = Json::Object(vec![("sum".into(), payment)]);
        assert_eq!(gate.authorize(&agent, &call.to_string(), "pay", args).unwrap().check, expected);
    }
    Some(())
}
