//! The records that tools have returned in a session.
//!
//! Where the gate cannot tell what the latest record for a key is, or whether there is one, that fact is *unknown*. An
//! expression whose value depends on it then fails, whichever way it asks.
//!
//! Here a *write* is a call of a tool that gives facts and whose effect is not `read`. A *listing* is a call of a `read`
//! tool whose records have their own keys.

mod kind;
mod reading;
mod store;

pub(crate) use self::kind::Fact;
pub(crate) use self::reading::AllowedCall;
pub(crate) use self::store::Facts;
