//! The records that tools have returned in a session.
//!
//! Where the gate cannot tell what the latest record for a key is, or whether there is one, that fact is *unknown*. An
//! expression that reads it then fails, whichever way it asks.

mod reading;
mod store;

pub(crate) use self::store::{Fact, Facts, Unknown};
