//! What sequences and compositions find when a step has `does`, and which of those questions need not be asked.

mod like;
mod objection;
mod places;
mod request;
mod unless;
mod wording;

pub(super) use objection::{Grounds, Objection};
pub(super) use places::{page_spellings, pages};
