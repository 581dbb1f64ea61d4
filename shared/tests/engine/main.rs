//! The engine, tested as an adapter and an operator meet it.

#![cfg(test)]

mod absent;
mod approvals;
mod approvers;
mod audit;
mod budgets;
mod bypass;
mod capacity;
mod checks;
mod compositions;
mod computed;
mod conditions;
mod confirmations;
mod credentials;
mod deeds;
mod delegation;
mod disk;
mod edges;
mod exceptions;
mod facts;
mod findings;
mod gate;
mod idempotency;
mod knowledge;
mod laws;
mod learning;
mod likes;
mod limits;
mod masking;
mod pins;
mod pools;
mod quorums;
mod reload;
mod reopen;
mod results;
mod review;
mod same;
mod sequences;
mod unread;
mod wordless;
