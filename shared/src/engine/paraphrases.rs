//! When the sentence model is asked, and where its score comes from.

use super::{Regime, Session, Turn};
use crate::paraphrase::{Heard, Listening, Paraphrase, SentenceModel};
use crate::protocol::Mode;
use crate::record::Decided;

impl Session {
    /// The model has yet to read some of the user's words.
    pub fn has_unheard_words(&self, regime: &Regime) -> bool {
        model_of(regime).is_some_and(|model| self.heard.is_behind(model, &self.words))
    }

    /// A turn that decided a call of this tool would first run the model. A caller that must not wait for that runs
    /// [`Self::listening`] elsewhere.
    pub fn needs_listening_for(&self, regime: &Regime, tool: &str) -> bool {
        self.has_unheard_words(regime) && self.doubt(regime, tool).is_some()
    }

    pub fn listening(&self, regime: &Regime) -> Option<Listening> {
        self.heard.listening(model_of(regime)?, &self.words)
    }

    pub fn hear(&mut self, regime: &Regime, heard: Heard) {
        if let Some(model) = model_of(regime) {
            self.heard.update(model, heard);
        }
    }

    /// The tool's index, if the built-in scorer finds neither a request for it nor a refusal. Only then has the model a say.
    fn doubt(&self, regime: &Regime, tool: &str) -> Option<usize> {
        let tool = regime.policy.tool(tool)?;
        let phrases = regime.phrases(tool)?;
        let is_asked = self.words.score(phrases).score >= regime.policy.intent.allow_at;
        (!is_asked && !self.words.forbids(phrases)).then_some(tool.index)
    }
}

impl Turn<'_> {
    /// Has this turn use the model's score from a recorded decision, unless the model or the tools' wording has changed.
    pub fn recall(&mut self, was: &Decided) {
        let basis = model_of(self.regime).map(|model| model.basis);
        self.recalled = was.paraphrase.clone().filter(|recorded| Some(recorded.basis) == basis);
    }

    pub(super) fn paraphrase(&mut self, tool: &str) -> Option<Paraphrase> {
        let model = model_of(self.regime)?;
        let tool = self.session.doubt(self.regime, tool)?;
        if self.recalled.is_some() {
            return self.recalled.clone();
        }
        if let Some(listening) = self.session.listening(self.regime) {
            self.session.hear(self.regime, listening.run());
        }
        self.session.heard.paraphrase(model, tool)
    }
}

fn model_of(Regime { policy, .. }: &Regime) -> Option<&SentenceModel> {
    policy.model.as_ref().filter(|_| policy.intent.mode != Mode::Off)
}
