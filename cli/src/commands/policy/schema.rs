//! `remit policy schema`.

use clap::Args;
use remit_shared::policy::Policy;

use crate::failure::{CliResult, Failure};
use crate::output;

#[derive(Args)]
pub struct Schema;

impl Schema {
    pub async fn run(self) -> CliResult {
        serde_json::to_string_pretty(&Policy::schema()).map_err(Failure::new)?.lines().try_for_each(output::line)
    }
}
