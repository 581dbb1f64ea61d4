//! The screens. Each keeps its own selection, reads the model and says what else it needs; none knows the daemon.
//!
//! [`Tabs`] holds the four live views, and a [`ReplayView`] takes their place. A [`Dialog`] stands over either. What
//! more than one of them draws is in `parts`.

mod approvals;
mod decisions;
mod dialog;
mod filter;
pub mod footer;
pub mod header;
pub mod help;
mod parts;
mod policies;
mod replay;
mod review;
mod sessions;
mod suggestions;
mod tabs;
mod view;

pub use self::dialog::{Acceptance, Choice, Dialog, Question};
pub use self::policies::PoliciesView;
pub use self::replay::ReplayView;
pub use self::suggestions::SuggestionsView;
pub use self::tabs::Tabs;
pub use self::view::{Effect, View};
