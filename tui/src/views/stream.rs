//! A decision as a row in a list.

use remit_shared::protocol::DecisionView;

use crate::model::Model;
use crate::widgets::{Phrase, dim, plain, styled, theme};

const TIME_WIDTH: usize = 9;
const VERDICT_WIDTH: usize = 8;

/// The call, and under it the reason, if there is one.
pub fn lines(decision: &DecisionView, model: &Model, width: usize) -> Vec<Phrase> {
    let style = decision.would.map_or(theme::of(decision.verdict), |_| theme::AUDIT);
    let verdict = match decision.would {
        Some(_) => styled(format!("! {}", decision.verdict), style),
        None => theme::verdict(decision.verdict),
    };
    let call = dim(model.time(decision.at))
        .fitted(TIME_WIDTH)
        .then(verdict.fitted(VERDICT_WIDTH))
        .then(plain(&decision.label).fitted((width / 7).min(16)))
        .plain(" ")
        .then(styled(&decision.tool, theme::STRONG).fitted((width / 5).min(20)))
        .plain(" ")
        .dim(&decision.preview);
    let reason = has_reason(decision).then(|| {
        let would = decision
            .would
            .map(|would| styled(format!(" WOULD {} ", would.word().to_uppercase()), theme::AUDIT_BAR).plain(" "));
        let check = decision.check.map(|check| styled(format!("{check}: "), style));
        let message = decision.message.as_ref().map(plain);
        plain(" ".repeat(TIME_WIDTH)).styled("└ ", style).then(would).then(check).then(message)
    });
    [call].into_iter().chain(reason).map(|line| line.fitted(width)).collect()
}

pub fn height(decision: &DecisionView) -> usize {
    1 + usize::from(has_reason(decision))
}

fn has_reason(decision: &DecisionView) -> bool {
    decision.message.is_some() || decision.check.is_some() || decision.would.is_some()
}
