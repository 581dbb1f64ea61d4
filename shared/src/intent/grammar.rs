//! Decides, from the words around it, whether a word asks for something, forbids it or only mentions it.

use super::lexicon::{self, Class, Form};
use super::sentences::Word;

/// "Pay the bill", "could you pay".
pub const ORDER: f32 = 1.0;
/// "I want to pay", "it needs to be paid", "make a payment".
const WISH: f32 = 0.85;
/// "Use it to pay", or a verb that may be the last item of a list.
pub const IMPLIED: f32 = 0.7;
/// "How do I pay", "remind me to pay", "I will pay".
const TALK: f32 = 0.4;
/// "My payments", "Bob paid", or anything in quotation marks.
pub const MENTION: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// How surely the word stands as the verb of a request.
    pub force: f32,
    /// The request is not to do it.
    pub negated: bool,
    /// Which clause of the sentence it is in.
    pub clause: usize,
}

/// One reading for each word of a sentence.
pub fn read(words: &[Word]) -> Vec<Reading> {
    let mut reader = Reader { words, verb: ORDER, ..Reader::default() };
    words.iter().enumerate().map(|(at, word)| reader.read(at, word)).collect()
}

#[derive(Default)]
struct Reader<'a> {
    words: &'a [Word],
    clause: usize,
    /// The force that a plain verb would have if it came next.
    verb: f32,
    /// The force of a noun here, as the object of a verb such as "make".
    noun: f32,
    /// The force of a participle here, as in "I want it paid".
    participle: f32,
    negated: bool,
    /// "Do not, whatever happens, send it": commas do not end this negation.
    interrupted: bool,
    /// The clause asks a question or describes something.
    aside: bool,
    /// The clause follows a joiner, so it may be only the next item of a list.
    listed: bool,
    /// The force of the latest verb, which a joined verb shares: "how do I copy and delete".
    latest: Option<f32>,
    content_words: usize,
}

impl Reader<'_> {
    fn read(&mut self, at: usize, word: &Word) -> Reading {
        let force = match word.class {
            _ if word.quoted => {
                self.verb = 0.0;
                MENTION
            }
            Class::Content => self.content(at, word),
            _ => {
                let force = self.verb.max(MENTION);
                self.small_word(at, word);
                force
            }
        };
        let reading = Reading { force, negated: self.negated, clause: self.clause };
        if word.class == Class::Content && !word.quoted {
            self.after_content(at, word, force);
        }
        let refuses = matches!(self.text(at + 1), "nothing" | "nobody" | "no" | "none");
        Reading { negated: reading.negated || refuses, ..reading }
    }

    fn content(&self, at: usize, word: &Word) -> f32 {
        let (previous, next) = (self.text(at.wrapping_sub(1)), self.class(at + 1));
        let has_object = matches!(next, Some(Class::Determiner | Class::Object | Class::Literal));
        let is_subject =
            matches!(next, Some(Class::Auxiliary | Class::Modal)) && self.class(at + 2) != Some(Class::Subject);
        let is_noun = is_subject || (lexicon::ends_compound(self.text(at + 1)) && self.text(at + 1) != "of");
        // "A refund report" and "the paid invoices" are about reports and invoices.
        let describes = next == Some(Class::Content) && !lexicon::is_time(self.text(at + 1));
        let force = match word.form {
            _ if self.wishes(at) && self.content_words == 0 => WISH,
            // "Do I have any?"
            _ if word.text == "do" && matches!(next, Some(Class::Subject | Class::Negator)) => MENTION,
            _ if is_noun && (is_subject || self.listed || self.verb == 0.0) => MENTION,
            Form::Base if self.verb > 0.0 && self.listed && !has_object => self.listed_force(at),
            Form::Base if self.verb > 0.0 => self.verb,
            Form::Base | Form::Plural if self.noun > 0.0 && !describes => self.noun,
            Form::Base if has_object && self.follows_a_phrase(at) => IMPLIED,
            Form::Gerund if self.negated && self.verb > 0.0 => self.verb,
            Form::Gerund if matches!(previous, "mind" | "start" | "try" | "keep" | "by" | "begin" | "help") => {
                if self.aside { TALK } else { IMPLIED }
            }
            Form::Gerund if self.verb >= WISH && has_object => IMPLIED,
            Form::Gerund => TALK,
            Form::Past if !describes => self.participle,
            Form::Base | Form::Plural | Form::Past => MENTION,
        };
        force.max(MENTION)
    }

    /// "I need" and "I would like" ask. "I like" does not.
    fn wishes(&self, at: usize) -> bool {
        let is_taste =
            matches!(self.text(at), "like" | "love") && matches!(self.text(at.wrapping_sub(1)), "i" | "we" | "really");
        lexicon::is_wish(self.text(at)) && !self.aside && !is_taste
    }

    /// After "and", a word with no plain object is a verb in "check and pay", and a noun in "my calendar and email".
    fn listed_force(&self, at: usize) -> f32 {
        let ends = matches!(self.class(at + 1), None | Some(Class::Joiner));
        match self.text(at + 1) {
            "of" => MENTION,
            _ if ends && lexicon::is_often_a_noun(self.text(at)) => TALK,
            _ => self.verb.min(IMPLIED),
        }
    }

    /// "If it is cheap book it" has lost its comma. In "people book it" and "Ann just book it", nobody is asking.
    fn follows_a_phrase(&self, at: usize) -> bool {
        let opens_with = |class| self.class(0) == Some(class);
        let previous = self.class(at.wrapping_sub(1));
        let is_time = lexicon::is_time(self.text(at.wrapping_sub(1)));
        let is_relative = matches!(self.text(at + 1), "that" | "this");
        let leads_in = self.clause == 0 && at > 1 && (opens_with(Class::Aside) || opens_with(Class::Preposition));
        matches!(previous, Some(Class::Content | Class::Literal)) && !is_relative && (is_time || leads_in)
    }

    fn after_content(&mut self, at: usize, word: &Word, force: f32) {
        let is_verb = self.verb > 0.0 && force > MENTION;
        let wishes = self.wishes(at);
        let before_gerund = self.words.get(at + 1).is_some_and(|next| next.form == Form::Gerund);
        self.verb = match word.text.as_str() {
            // "Don't forget to" asks.
            "forget" | "fail" | "hesitate" if self.text(at + 1) == "to" => {
                self.negated = !self.negated;
                0.0
            }
            verb if lexicon::puts_off(verb, self.text(at + 1), before_gerund) => {
                self.negated = true;
                ORDER
            }
            adverb if adverb.ends_with("ly") && !adverb.ends_with("ply") && self.content_words == 0 => self.verb,
            "help" | "go" | "do" | "instead" | "than" => self.verb,
            "sure" if self.text(at.wrapping_sub(1)) == "make" => WISH,
            "wanna" => WISH,
            _ => 0.0,
        };
        if is_verb {
            self.latest = Some(force);
        }
        if wishes || (is_verb && matches!(word.text.as_str(), "get" | "have" | "ensure")) || word.text == "sure" {
            self.participle = if force >= IMPLIED || wishes { IMPLIED } else { self.verb };
        } else if word.text == "be" && force >= IMPLIED {
            self.participle = WISH;
        }
        let indefinite = matches!(self.text(at + 1), "a" | "an" | "another");
        if (is_verb && lexicon::is_light(&word.text)) || (wishes && indefinite) {
            self.noun = force.min(WISH);
        }
        if self.verb == 0.0 {
            self.content_words += 1;
            self.listed = false;
        }
    }

    fn small_word(&mut self, at: usize, word: &Word) {
        let previous = self.text(at.wrapping_sub(1)).to_owned();
        let previous = previous.as_str();
        match word.class {
            Class::Filler if matches!(word.text.as_str(), "please" | "pls" | "plz" | "kindly") => {
                (self.verb, self.listed, self.aside) = (ORDER, false, false);
            }
            Class::Filler if previous == "," && !self.interrupted => (self.negated, self.listed) = (false, false),
            Class::Filler | Class::Content => {}
            Class::Joiner => self.join(at, word, previous),
            Class::Turn => self.begin(ORDER),
            Class::Aside | Class::Question => {
                (self.verb, self.noun, self.participle, self.aside, self.negated) = (0.0, 0.0, 0.0, true, false);
            }
            Class::Negator if previous == "why" || (word.text != "dont" && self.text(at + 1) == "you") => {
                (self.verb, self.aside) = (WISH, false);
            }
            Class::Negator if self.aside => self.verb = 0.0,
            Class::Negator if lexicon::class(previous) == Class::Auxiliary => self.negated = true,
            Class::Negator => {
                (self.verb, self.negated, self.listed) = (ORDER, true, false);
                self.noun = if word.text == "no" { ORDER } else { 0.0 };
            }
            Class::Modal => self.modal(at, word, previous),
            Class::Subject => self.subject(previous),
            Class::Auxiliary => {
                self.negated |= word.text == "didnt" && previous == "i" && self.text(at + 1) == "ask";
                self.aside |= self.verb >= WISH && self.content_words == 0;
                (self.verb, self.noun) = (0.0, 0.0);
            }
            Class::Preposition if word.text == "to" => self.infinitive(at),
            Class::Preposition if self.negated && self.verb > 0.0 => {}
            Class::Preposition if word.text == "about" && previous == "how" => (self.verb, self.aside) = (WISH, false),
            Class::Preposition => (self.verb, self.noun, self.participle) = (0.0, 0.0, 0.0),
            Class::Object if previous == "help" => {}
            Class::Object if word.text == "nothing" && self.verb > 0.0 => self.negated = true,
            // The number of an item in a list.
            Class::Literal if at == 0 => {}
            Class::Determiner | Class::Object | Class::Literal => self.verb = 0.0,
        }
    }

    fn begin(&mut self, verb: f32) {
        *self = Self { words: self.words, clause: self.clause + 1, verb, ..Self::default() };
    }

    fn join(&mut self, at: usize, word: &Word, previous: &str) {
        let is_comma = word.text == ",";
        let interrupted = self.interrupted || (self.negated && matches!(previous, "not" | "never" | "dont"));
        // "Don't send, post or pay" forbids all three, but "don't send it, save it" asks to save.
        let in_list =
            self.content_words == 1 && [1, 2].iter().any(|ahead| self.class(at + ahead) == Some(Class::Joiner));
        let turns_to_wish = lexicon::is_wish(self.text(at + 1)) || self.class(at + 1) == Some(Class::Modal);
        let negated = interrupted || (self.negated && !turns_to_wish && (!is_comma || in_list));
        let shared = self.latest.filter(|force| !is_comma && *force <= TALK);
        let listed = self.content_words > 0 && !(is_comma && self.aside) || (self.listed && previous == ",");
        self.begin(shared.unwrap_or(ORDER));
        (self.negated, self.interrupted, self.listed) = (negated, interrupted, listed && !negated);
    }

    fn modal(&mut self, at: usize, word: &Word, previous: &str) {
        let obliges = matches!(word.text.as_str(), "should" | "must");
        self.listed = false;
        self.verb = match (previous, self.text(at + 1)) {
            ("you" | "u", _) if !self.aside || self.text(at.wrapping_sub(2)) == "if" => WISH,
            (_, "you" | "u") if self.class(at.wrapping_sub(1)) != Some(Class::Question) => {
                self.aside = false;
                ORDER
            }
            _ if self.aside => TALK,
            (_, "we" | "i") if !obliges => IMPLIED,
            ("we", _) | (_, "be" | "not") if obliges => WISH,
            _ => TALK,
        };
    }

    fn subject(&mut self, previous: &str) {
        (self.noun, self.listed) = (0.0, false);
        let is_asked = matches!(lexicon::class(previous), Class::Modal | Class::Negator) || previous == "sure";
        if !is_asked {
            self.verb = TALK;
        }
    }

    fn infinitive(&mut self, at: usize) {
        let before = |back| self.text(at.wrapping_sub(back));
        let is_for_the_user = matches!(before(2), "remind" | "reminds")
            || matches!(before(1), "reminder" | "used" | "how" | "tried" | "going" | "wants");
        let is_wished =
            lexicon::is_wish(before(1)) || lexicon::is_wish(before(2)) || matches!(before(1), "sure" | "forget");
        let has_no_object = matches!(self.class(at + 2), None | Some(Class::Joiner));
        let is_name = self.words.get(at + 1).is_some_and(|next| next.capital);
        self.verb = match () {
            () if matches!(before(1), "possible" | "able") && self.class(0) == Some(Class::Auxiliary) => IMPLIED,
            () if is_for_the_user || self.aside => TALK,
            () if is_wished => WISH,
            () if is_name => 0.0,
            () if has_no_object && !self.negated => TALK,
            () => IMPLIED,
        };
        self.noun = 0.0;
    }

    fn text(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| &word.text)
    }

    fn class(&self, at: usize) -> Option<Class> {
        self.words.get(at).map(|word| word.class)
    }
}
