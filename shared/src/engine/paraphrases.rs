//! When the sentence model is asked, and where its score comes from.

use super::{ActivePolicy, Session, Turn};
use crate::paraphrase::{Embeddings, Listening, Paraphrase, SentenceModel};
use crate::protocol::Mode;
use crate::record::Decided;

impl Session {
    /// The model has yet to read some of the user's words.
    pub fn has_unheard_words(&self, active: &ActivePolicy) -> bool {
        model_of(active).is_some_and(|model| self.embeddings.is_behind(model, &self.words))
    }

    /// A turn that decided a call of this tool would first run the model. A caller that must not wait for that runs
    /// [`Self::listening`] elsewhere.
    pub fn needs_listening_for(&self, active: &ActivePolicy, tool: &str) -> bool {
        self.has_unheard_words(active) && self.doubt(active, tool).is_some()
    }

    pub fn listening(&self, active: &ActivePolicy) -> Option<Listening> {
        self.embeddings.listening(model_of(active)?, &self.words)
    }

    pub fn hear(&mut self, active: &ActivePolicy, embeddings: Embeddings) {
        if let Some(model) = model_of(active) {
            self.embeddings.update(model, embeddings);
        }
    }

    /// The tool's index, if the built-in scorer finds neither a request for it nor a refusal. Only then has the model a say.
    fn doubt(&self, active: &ActivePolicy, tool: &str) -> Option<usize> {
        let tool = active.policy.tool(tool)?;
        let phrases = active.phrases(tool)?;
        let is_asked = self.words.score(phrases).score >= active.policy.intent.allow_at;
        (!is_asked && !self.words.forbids(phrases)).then_some(tool.index)
    }
}

impl Turn<'_> {
    /// Has this turn use the model's score from a recorded decision, unless the model or the tools' wording has changed.
    pub fn recall(&mut self, was: &Decided) {
        let basis = model_of(self.active).map(|model| model.basis);
        self.recalled = was.paraphrase.clone().filter(|recorded| Some(recorded.basis) == basis);
    }

    pub(super) fn paraphrase(&mut self, tool: &str) -> Option<Paraphrase> {
        let model = model_of(self.active)?;
        let tool = self.session.doubt(self.active, tool)?;
        if self.recalled.is_some() {
            return self.recalled.clone();
        }
        if let Some(listening) = self.session.listening(self.active) {
            self.session.hear(self.active, listening.run());
        }
        self.session.embeddings.paraphrase(model, tool)
    }
}

fn model_of(ActivePolicy { policy, .. }: &ActivePolicy) -> Option<&SentenceModel> {
    policy.model.as_ref().filter(|_| policy.intent.mode != Mode::Off)
}
