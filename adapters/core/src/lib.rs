//! What the Rust adapters have in common. [`Lifecycle`] takes a call from its decision to its report, and [`Returned`]
//! takes a result out of its host's wrapper. `adapters/cases.json` holds both, and the Python package, to one behaviour.

mod handover;
mod lifecycle;
mod private_file;
mod returned;
mod surrogates;

pub use handover::Handover;
pub use lifecycle::{Lifecycle, Refusal, is_transient};
pub use private_file::PrivateFile;
pub use returned::Returned;
pub use surrogates::without_lone_surrogates;
