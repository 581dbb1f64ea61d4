//! `remit console`.

use clap::{Args, ValueEnum};
use remit_tui::{Announce, Options};

use super::Operator;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Console {
    /// Announce each call that is held
    #[arg(long, value_name = "HOW")]
    announce: Option<How>,
    #[command(flatten)]
    operator: Operator,
}

#[derive(Clone, Copy, ValueEnum)]
enum How {
    /// Ring the terminal's bell
    Bell,
    /// Also ask the terminal for a desktop notification
    Desktop,
}

impl Console {
    pub async fn run(self) -> Outcome {
        let announce = match self.announce {
            None => Announce::Off,
            Some(How::Bell) => Announce::Bell,
            Some(How::Desktop) => Announce::Desktop,
        };
        Ok(remit_tui::run(self.operator.client()?, Options { announce, banner: None }).await?)
    }
}
