//! Taking an allowed call's outcome.

use super::life::Life;
use super::{Fault, Turn, invalid, refused};
use crate::Text;
use crate::amount::{Amount, exact_decimal};
use crate::json::Json;
use crate::protocol::{Charge, Outcome};
use crate::record::{Change, Payload, Reported};

impl Turn<'_> {
    /// An agent that has ended may still report, since a late `failed` frees a key and a lasting budget.
    pub fn report(
        &mut self,
        agent: u32,
        call: Text,
        outcome: Outcome,
        result: Option<Payload>,
        cost: Option<&Json>,
    ) -> Result<(), Fault> {
        let cost = cost.map_or(Ok(Vec::new()), |cost| self.read_cost(cost))?;
        match self.session.life(agent, &call) {
            Some(Life::Running(_) | Life::Overdue(_)) => {
                let unread = result.as_ref().is_some_and(Payload::is_partial);
                Ok(self.record(Change::Reported(Box::new(Reported { agent, call, outcome, result, unread, cost })))?)
            }
            Some(Life::Reported) => Ok(()),
            _ => refused("only a call that was allowed can be reported"),
        }
    }

    fn read_cost(&self, cost: &Json) -> Result<Vec<Charge>, Fault> {
        let Json::Object(meters) = cost else { return invalid("`cost` must map meters to numbers") };
        let read = |(meter, amount): &(Text, Json)| {
            if !self.active.policy.has_meter(meter) {
                return invalid(format!("bad `cost`: the policy declares no meter {meter:?}"));
            }
            match amount.scalar().and_then(|digits| Amount::cost_of(exact_decimal(digits)?)) {
                Some(amount) => Ok(Charge { meter: meter.clone(), amount, estimate: false }),
                None => invalid(format!("bad `cost`: {meter:?} must be a number that is not negative")),
            }
        };
        meters.iter().map(read).collect()
    }
}
