//! What the Rust adapters have in common. [`Lifecycle`] takes a call from its decision to its report, and [`Returned`]
//! takes a result out of its host's wrapper. `adapters/cases.json` holds both, and the Python package, to one behaviour.

mod lifecycle;
mod returned;
mod surrogates;

pub use lifecycle::{Lifecycle, Refusal};
pub use returned::Returned;
pub use surrogates::without_lone_surrogates;
