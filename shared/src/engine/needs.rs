//! The ledger rows that a request will read or change, for a caller that must lock them before the turn.

use super::call::Call;
use super::life::Life;
use super::rules::{LaneId, Stake};
use super::{ActivePolicy, Session, checks};
use crate::Text;
use crate::ledger::RowKey;
use crate::record::Payload;

impl Session {
    pub fn rows_to_decide(&self, active: &ActivePolicy, agent: u32, tool: &Text, input: &Payload) -> Vec<RowKey> {
        let Some(agent) = self.agent(agent) else { return Vec::new() };
        let call = Call::read(active, self, agent, tool, input);
        checks::rows(&call, &call.charges())
    }

    /// For a call that is held, should its grant be collected.
    pub fn rows_to_resume(&self, active: &ActivePolicy, agent: u32, call: &Text) -> Vec<RowKey> {
        let Some(Life::Held(number) | Life::Granted(number)) = self.life(agent, call) else { return Vec::new() };
        let held = self.approvals.open.get(number).map(|approval| &approval.latest);
        held.map(|held| self.rows_to_decide(active, agent, &held.tool, &held.input)).unwrap_or_default()
    }

    /// Most reports leave the charges as they are, and so need no budget.
    pub fn rows_to_report(&self, active: &ActivePolicy, agent: u32, call: &Text, changes_cost: bool) -> Vec<RowKey> {
        let Some(flight) = self.life(agent, call).and_then(Life::flight) else { return Vec::new() };
        let is_changed = |meter: &Text| changes_cost && flight.charges.iter().any(|charge| charge.meter == *meter);
        let lanes = flight.stakes.iter().filter_map(|stake| match stake {
            Stake::Counts(LaneId::Ledger(row), _)
            | Stake::Clears(LaneId::Ledger(row))
            | Stake::Earns(LaneId::Ledger(row), _) => Some(*row),
            _ => None,
        });
        self.lasting_budgets(active, is_changed).map(|(_, row)| row).chain(flight.key).chain(lanes).collect()
    }
}
