//! The checks. Each is one file that implements `Checker`, and `protocol/check.rs` lists them in order.
//!
//! A new check takes its file, its line in that list and its `mod` line here. The crate does not compile without both.

mod checker;
mod deeds;
mod findings;
mod missing_payloads;
mod ordered;

mod approval;
mod arguments;
mod budget;
mod ceiling;
mod composition;
mod condition;
mod idempotency;
mod identity;
mod intent;
mod role;
mod scope;
mod sequence;
mod tool;

pub(crate) use approval::{no_approver, too_many_held};
pub(crate) use checker::{CheckEvent, CheckInput, FoldContext, ReportedCall};
pub(crate) use condition::explained;
pub(crate) use idempotency::REUSED_ID;
pub(crate) use identity::obstacle;
pub(crate) use missing_payloads::{MissingFromLedger, MissingHistory, MissingPayloads};
pub(crate) use ordered::{Checks, doubts};
