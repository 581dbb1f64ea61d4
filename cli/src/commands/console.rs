//! `remit console`.

use clap::Args;
use remit_tui::Options;

use super::Operator;
use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub struct Console {
    #[command(flatten)]
    operator: Operator,
}

impl Console {
    pub async fn run(self) -> Outcome {
        remit_tui::run(self.operator.client()?, Options::default()).await.map_err(Failure::new)
    }
}
