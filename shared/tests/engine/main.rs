//! The engine, tested as an adapter and an operator meet it.

#![cfg(test)]

mod absent;
mod approvals;
mod audit;
mod budgets;
mod bypass;
mod checks;
mod compositions;
mod conceal;
mod credentials;
mod delegation;
mod edges;
mod findings;
mod gate;
mod idempotency;
mod knowledge;
mod laws;
mod limits;
mod reload;
mod reopen;
mod room;
mod same;
mod sequences;
mod unread;
