//! A proposal, indexed as the user's own words are.

use super::orders::{self, Reading};
use super::rendering::rendered;
use super::yes::Yes;
use crate::intent::grammar::parse_message;
use crate::intent::lexicon::{self, Stem};
use crate::intent::requests::{Action, Requests};
use crate::intent::targets::{Passages, People};

/// The actions and targets of one proposal.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub requests: Requests,
    pub names: Passages<()>,
    pub people: People,
    verbs: Vec<Stem>,
    is_statement: bool,
}

impl Offer {
    /// None if a yes to this text would not say what the user agrees to.
    pub fn read(proposal: &str) -> Option<Self> {
        let Reading { orders, named, is_statement } = orders::read(&rendered(proposal)?)?;
        let mut offer = Self { is_statement, ..Self::default() };
        for order in &orders {
            offer.requests.begin_message();
            parse_message(order, &mut |words, stances| offer.requests.add(order, words, stances));
            Action::each_in(order, |action| {
                let is_empty = lexicon::is_light(&action.verb) || lexicon::is_wish(&action.verb);
                if !action.is_refusal && (!is_empty || lexicon::is_action(&action.verb) && action.verb != "make") {
                    offer.verbs.push(lexicon::inflect(&action.verb).0);
                }
            });
        }
        parse_message(&named, &mut |words, _| offer.people.add(words, 0));
        offer.names.add(&named.into(), ());
        Some(offer)
    }

    /// "Yes, refund it" accepts an offer to refund, and only a part of one to refund and to cancel.
    pub fn is_accepted_by(&self, yes: &Yes) -> bool {
        let is_all = |verb| !self.verbs.is_empty() && self.verbs.iter().all(|offered| *offered == verb);
        yes.verb.map_or(!(self.is_statement && yes.may_only_acknowledge), is_all)
    }

    pub fn weight(&self) -> usize {
        self.requests.weight() + self.names.weight() + self.people.weight()
    }
}
