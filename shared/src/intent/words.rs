//! The user's messages in one session, and the indexes of them.

use super::proposals::{Offer, Proposal, Proposals};
use super::requests::{Phrases, Requests, Scored};
use super::targets::{self, Exclusions, Passages, People, Spelling};
use super::{grammar, lexicon};
use crate::Text;
use crate::limits::MAX_WORDS_BYTES;
use crate::protocol::Confirmation;

/// How many messages are kept, however short they are.
pub(super) const MAX_MESSAGES: usize = 16 << 10;

/// What the user has said in a session: their latest messages, and all that they have refused.
///
/// A message that is forgotten asks for nothing and names nothing, so forgetting never allows a call.
///
/// A proposal that they have just said yes to asks and names too, but never what they have forbidden.
#[derive(Clone, Debug, Default)]
pub struct Words {
    first: Option<Text>,
    said: Vec<Text>,
    /// Of `said`.
    bytes: usize,
    /// How many messages came before `said`.
    forgotten: usize,
    requests: Requests,
    /// Each with the number of its message.
    names: Passages<usize>,
    people: People,
    exclusions: Exclusions,
    /// Some were forgotten with their messages, so any target of a proposal may have been ruled out.
    has_lost_exclusions: bool,
    proposals: Proposals,
}

impl Words {
    pub(crate) fn prefetch(&self) {
        self.requests.prefetch();
    }

    /// Takes in the next message. Past the limits, that forgets the oldest.
    pub fn add(&mut self, text: &Text) {
        self.first.get_or_insert_with(|| text.clone());
        self.make_room(text.len());
        let message = self.forgotten + self.said.len();
        self.requests.begin_message();
        grammar::parse_message(text, &mut |words, stances| {
            self.requests.add(text, words, stances);
            self.people.add(words, message);
            self.exclusions.add(text, words, stances, message);
        });
        self.names.add(text, message);
        self.said.push(text.clone());
        self.bytes += text.len();
        self.proposals.reply(text);
    }

    /// Sets what a yes in the next message would agree to.
    pub fn propose(&mut self, proposal: Option<Proposal>) {
        self.proposals.propose(proposal);
    }

    /// The next message would answer a proposal.
    pub fn awaits_answer(&self) -> bool {
        self.proposals.is_pending()
    }

    /// The latest proposals that the user said yes to, oldest first.
    pub fn confirmations(&self) -> impl Iterator<Item = &Confirmation> {
        self.proposals.confirmed()
    }

    /// The latest message is a yes to a proposal that cannot all be read.
    pub fn lacks_proposal(&self) -> bool {
        self.proposals.is_incomplete()
    }

    fn agreed_actions(&self, phrases: &Phrases) -> Option<&Requests> {
        self.proposals.agreed().filter(|_| !self.requests.prohibits(phrases)).map(|offer| &offer.requests)
    }

    fn agreed_targets(&self) -> Option<&Offer> {
        self.proposals.agreed().filter(|_| !self.has_lost_exclusions)
    }

    fn is_agreed(&self, written: &str, spelling: Spelling) -> bool {
        self.agreed_targets().is_some_and(|offer| offer.names.names(written, spelling, |()| true))
    }

    /// Past a limit, forgets the oldest messages until a quarter of it is free, so that this work is seldom done.
    fn make_room(&mut self, incoming: usize) {
        if self.bytes + incoming <= MAX_WORDS_BYTES && self.said.len() < MAX_MESSAGES {
            return;
        }
        let mut count = 0;
        for oldest in &self.said {
            if self.bytes + incoming <= MAX_WORDS_BYTES / 4 * 3 && self.said.len() - count < MAX_MESSAGES / 4 * 3 {
                break;
            }
            (self.bytes, count) = (self.bytes - oldest.len(), count + 1);
        }
        self.said.drain(..count);
        self.forgotten += count;
        self.requests.forget(count);
        self.names.retain(|message| *message >= self.forgotten);
        self.people.forget_before(self.forgotten);
        self.has_lost_exclusions |= self.exclusions.forget_before(self.forgotten);
    }

    /// Whether the user has said anything. An adapter that has no words may send a blank.
    pub fn are_known(&self) -> bool {
        self.forgotten > 0 || self.said.iter().any(|text| !text.trim().is_empty())
    }

    /// The latest messages, oldest first. The last one that was added is always among them.
    pub fn said(&self) -> &[Text] {
        &self.said
    }

    /// How many messages came before those of [`Self::said`].
    pub fn forgotten(&self) -> usize {
        self.forgotten
    }

    /// The message that the session began with. It is kept to be shown, even when it no longer counts.
    pub fn first(&self) -> Option<&Text> {
        self.first.as_ref()
    }

    /// About how many bytes of memory it takes. Working that out takes constant time.
    pub fn weight(&self) -> usize {
        let first = self.first.as_ref().filter(|_| self.forgotten > 0).map_or(0, Text::len);
        let indexes = self.requests.weight() + self.names.weight() + self.people.weight() + self.exclusions.weight();
        first + self.said.capacity() * size_of::<Text>() + indexes + self.proposals.weight()
    }

    /// How plainly the user asked for any of these phrases, and has not taken it back since.
    pub fn score(&self, phrases: &Phrases) -> Scored {
        let own = self.requests.score(phrases);
        let agreed = self.agreed_actions(phrases).map_or(0.0, |requests| requests.score(phrases).score);
        // The clause is stored in the finding, which must hold nothing of a proposal: that may be erased.
        Scored { score: own.score.max(agreed), ..own }
    }

    /// The clauses of the standing requests for these phrases that score at least this.
    pub fn clauses_asking(&self, phrases: &Phrases, least_score: f32) -> Vec<Text> {
        let all = [&self.requests].into_iter().chain(self.agreed_actions(phrases));
        all.flat_map(|requests| requests.clauses_asking(phrases, least_score)).collect()
    }

    /// Whether the user has ever forbidden one of these phrases, or taken everything back.
    pub fn forbids(&self, phrases: &Phrases) -> bool {
        self.requests.forbids(phrases)
    }

    /// Whether a value stands whole in the user's words, and not as a piece of a longer name.
    pub fn names(&self, written: &str, spelling: Spelling) -> bool {
        self.wrote(written, spelling) || self.is_agreed(written, spelling)
    }

    /// As `names`, for the user's own messages alone.
    pub fn wrote(&self, written: &str, spelling: Spelling) -> bool {
        self.names.names(written, spelling, |_| true)
    }

    /// The number of the latest message that [names](Self::names) a value. A proposal counts as the first, so that
    /// it undoes no exclusion.
    pub fn named_in(&self, written: &str, spelling: Spelling) -> Option<usize> {
        let own = self.names.notes(written, spelling, |_| true).copied().max();
        own.or_else(|| self.is_agreed(written, spelling).then_some(0))
    }

    /// The number of the latest message that rules a value out for a tool with these phrases: "don't pay acct_9".
    pub fn excluded_in(&self, written: &str, spelling: Spelling, phrases: Option<&Phrases>) -> Option<usize> {
        self.exclusions.latest(written, spelling, phrases)
    }

    /// As `excluded_in`, whatever is not to be done with the value.
    pub fn ruled_out_in(&self, written: &str, spelling: Spelling) -> Option<usize> {
        self.exclusions.latest_of_all(written, spelling)
    }

    /// If this is false, no value is ruled out, and a caller need not ask about each.
    pub fn has_exclusions(&self) -> bool {
        !self.exclusions.is_empty()
    }

    /// Whether the user last wrote a value to rule it out.
    pub fn excludes(&self, written: &str, spelling: Spelling, phrases: Option<&Phrases>) -> bool {
        self.excluded_in(written, spelling, phrases)
            .is_some_and(|message| Some(message) >= self.named_in(written, spelling))
    }

    /// Whether the user spoke of something by this title, file name, address or link. A single word could be there by
    /// chance, so it must be written as a name, with its capital.
    pub fn names_label(&self, label: &str) -> bool {
        match targets::runs(label).nth(1) {
            None => label.starts_with(char::is_uppercase) && self.names_person(&label.to_lowercase()),
            Some(_) => self.names(label, Spelling::Email) || self.names(label, Spelling::Url),
        }
    }

    /// Whether the user spoke of someone by one of the names that [`names_in`](targets::names_in) gives.
    pub fn names_person(&self, name: &str) -> bool {
        self.people.has(name) || self.agreed_targets().is_some_and(|offer| offer.people.has(name))
    }

    /// Whether the user wrote this word, in any of its forms.
    pub fn uses(&self, word: &str) -> bool {
        self.requests.has_used(lexicon::inflect(&word.to_lowercase()).0) || self.names(word, Spelling::Word)
    }
}
