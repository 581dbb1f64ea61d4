//! `remit policy schema`.

use remit_shared::policy::Policy;

use crate::failure::{Failure, Outcome};
use crate::output;

pub fn run() -> Outcome {
    serde_json::to_string_pretty(&Policy::schema()).map_err(Failure::new)?.lines().try_for_each(output::line)
}
