//! A session's proposals: the one that awaits the user's next words, and those that the user said yes to.

use std::collections::VecDeque;

use super::offer::Offer;
use super::yes::Yes;
use crate::Text;
use crate::protocol::Confirmation;

/// How many confirmations are kept for operators to read.
const MAX_SHOWN: usize = 16;

/// What the agent has just shown the user.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// Empty if it was erased.
    pub text: Text,
    /// With any secret masked.
    pub shown: Text,
    /// It was erased, or `text` has its secrets masked.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Proposals {
    /// It is read only on a yes, as most proposals get none.
    pending: Option<Proposal>,
    /// What the user's latest message agreed to.
    agreed: Option<Box<Offer>>,
    /// The user's latest message may have agreed to more than `agreed` holds.
    is_incomplete: bool,
    confirmed: VecDeque<Confirmation>,
}

impl Proposals {
    /// `None` leaves nothing to confirm. What the user has agreed to stands either way.
    pub fn propose(&mut self, proposal: Option<Proposal>) {
        self.pending = proposal;
    }

    /// Takes the user's next message, which ends what they agreed to before.
    pub fn reply(&mut self, message: &Text) {
        (self.agreed, self.is_incomplete) = (None, false);
        self.confirmed.back_mut().into_iter().for_each(|latest| latest.stands = false);
        let Some((proposal, yes)) = self.pending.take().and_then(|it| Some((it, Yes::read(message)?))) else { return };
        self.is_incomplete = proposal.is_incomplete;
        let Some(offer) = Offer::read(&proposal.text).filter(|offer| offer.is_accepted_by(&yes)) else { return };
        self.agreed = Some(Box::new(offer));
        if self.confirmed.len() == MAX_SHOWN {
            self.confirmed.pop_front();
        }
        self.confirmed.push_back(Confirmation { proposal: proposal.shown, reply: message.clone(), stands: true });
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    pub fn agreed(&self) -> Option<&Offer> {
        self.agreed.as_deref()
    }

    pub fn is_incomplete(&self) -> bool {
        self.is_incomplete
    }

    /// Oldest first.
    pub fn confirmed(&self) -> impl Iterator<Item = &Confirmation> {
        self.confirmed.iter()
    }

    pub fn weight(&self) -> usize {
        let texts =
            self.confirmed.iter().map(|it| it.proposal.len()).chain(self.pending.iter().map(|it| it.text.len()));
        texts.sum::<usize>() + self.agreed().map_or(0, Offer::weight)
    }
}
