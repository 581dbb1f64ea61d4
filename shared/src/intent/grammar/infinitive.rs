//! What "to" makes of the verb after it, which depends on the word that governs it.

use super::governors::{self, is_listener, is_speaker};
use super::sentence::Sentence;
use crate::intent::lexicon::{self, Class, Inflection};
use crate::intent::sentences::TaggedWord;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infinitive {
    /// "I want to pay"
    Wished,
    /// "Use it to pay"
    Implied,
    /// "I forbid you to pay"
    Refused,
    /// "It would be madness to pay": the speaker passes a judgement that cannot be read.
    Doubted,
    /// "They want you to pay"
    Talk,
}

/// A "to", and what is known of the clause before it.
pub struct To<'a> {
    pub sentence: Sentence<'a>,
    pub at: usize,
    /// Where the clause begins.
    pub start: usize,
    /// The latest verb in the clause that asks for something.
    pub request: Option<usize>,
    /// The latest verb by which the speaker wishes.
    pub wish: Option<usize>,
    /// The clause stands under a governing word that is not known to ask.
    pub is_embedded: bool,
}

impl To<'_> {
    pub fn read(&self) -> Infinitive {
        let Self { sentence, at, start, .. } = *self;
        let Some((governor, object)) = self.governor() else {
            return if self.leads_to_means() { Infinitive::Implied } else { Infinitive::Talk };
        };
        let word = sentence.text(governor);
        let subject = sentence.subject_of(governor).map_or("", |subject| &subject.text);
        let is_for_the_user = matches!(word, "remind" | "reminds" | "reminder" | "used" | "tried" | "going");
        // "I wanted to pay, but it is a fraud."
        let is_over = word.ends_with("ed") && sentence.has(at..usize::MAX, |it| it == "but");
        let is_to_listener = is_speaker(subject) && is_listener(object);
        let is_judged = is_to_listener || sentence.has(start..at, governors::is_copula);
        match () {
            () if self.is_refused(governor) => Infinitive::Refused,
            () if self.is_passed_on(word, object) => Infinitive::Implied,
            () if self.is_embedded && is_to_listener && !is_for_the_user => Infinitive::Doubted,
            () if self.is_embedded || is_for_the_user || is_over => Infinitive::Talk,
            () if self.wish == Some(governor) && (object.is_empty() || is_listener(object) || self.is_passive()) => {
                Infinitive::Wished
            }
            () if self.request.is_some() && matches!(word, "sure" | "forget") => Infinitive::Wished,
            () if self.is_asked(governor, subject, object) || self.is_purpose(object) => Infinitive::Implied,
            () if is_judged && self.request.is_none() => Infinitive::Doubted,
            () => Infinitive::Talk,
        }
    }

    /// Its place, and the pronoun between it and "to", if there is one.
    fn governor(&self) -> Option<(usize, &str)> {
        let sentence = self.sentence;
        let skips = |word: &TaggedWord| {
            word.class == Class::Negator || (word.class == Class::Filler && !governors::is_favourable(&word.text))
        };
        let nearest = sentence.before(self.at, skips).filter(|nearest| *nearest >= self.start)?;
        let text = sentence.text(nearest);
        if !is_listener(text) && !matches!(text, "me" | "us" | "it" | "them" | "him" | "her" | "this") {
            let is_word = !matches!(sentence.class(nearest), Some(Class::Joiner | Class::Pivot));
            return is_word.then_some((nearest, ""));
        }
        Some((sentence.before(nearest, |word| word.text == "for")?, text))
    }

    fn is_refused(&self, governor: usize) -> bool {
        let Self { sentence, at, start, .. } = *self;
        // In "stop the server to deploy" and "fix the mistake to deploy", the infinitive is a purpose.
        let is_order = |word: &TaggedWord| self.request.is_some() && word.text == "stop";
        let is_said_of_it = |word: &str| governors::is_unfavourable(word) || word == "too";
        let mut since_speaker = sentence.within(start..at).rev().take_while(|word| !is_speaker(&word.text));
        since_speaker.any(|word| governors::refuses(&word.text) && !is_order(word))
            || (self.request.is_none() && sentence.has(governor.saturating_sub(1)..at, is_said_of_it))
    }

    /// "Ann asked me to pay her, please do so": the speaker hands on what they were asked.
    fn is_passed_on(&self, governor: &str, object: &str) -> bool {
        let rest = || self.sentence.after(self.at);
        let hands_on = |(first, second): (&TaggedWord, &TaggedWord)| {
            matches!(
                (first.text.as_str(), second.text.as_str()),
                ("you", "can" | "may") | ("do" | "handle", "it" | "that" | "this" | "so") | ("go", "ahead")
            )
        };
        matches!((governor, object), ("ask" | "asks" | "asked" | "told" | "wants", "me" | "us"))
            && rest().zip(rest().skip(1)).any(hands_on)
            && rest().all(|word| word.class != Class::Negator && word.text != "but" && !governors::refuses(&word.text))
    }

    fn is_passive(&self) -> bool {
        self.sentence.text(self.at + 1) == "be"
    }

    fn is_asked(&self, governor: usize, subject: &str, object: &str) -> bool {
        let Self { sentence, start, .. } = *self;
        let (word, previous) = (sentence.text(governor), sentence.text(governor.wrapping_sub(1)));
        let is_given = || {
            let giving =
                sentence.within(start..governor).find(|it| matches!(it.text.as_str(), "have" | "give" | "grant"));
            giving.is_some() && !sentence.has(start..governor, |it| matches!(it, "must" | "should" | "to" | "need"))
        };
        match () {
            () if self.request.is_some() && governors::passes_on(word) => true,
            () if self.request == Some(governor) && is_listener(object) => governors::directs(word) || word == "get",
            () if word == "way" => self.request.is_some_and(|request| sentence.text(request) == "find"),
            () if word == "help" => self.wish.is_some(),
            () if governors::is_permission(word) => is_given(),
            () if is_speaker(subject) && is_listener(object) => governors::directs(word),
            () if is_speaker(subject) => object.is_empty() && governors::intends(word),
            () if is_listener(subject) => object.is_empty() && governors::permits(word),
            () if word == "is" => governors::is_task(previous) || sentence.text(start) == "all",
            () => self.is_favoured(if word == "idea" { governor.wrapping_sub(1) } else { governor }),
        }
    }

    /// Nothing but "it is" or the like stands before the favourable word, so it is not "far from safe".
    fn is_favoured(&self, governor: usize) -> bool {
        let is_plain = |word: &TaggedWord| {
            matches!(word.class, Class::Filler | Class::Joiner | Class::Pivot | Class::Modal)
                || matches!(
                    word.text.as_str(),
                    "it" | "its" | "itd" | "is" | "be" | "a" | "very" | "i" | "think" | "makes"
                )
        };
        governors::is_favourable(self.sentence.text(governor))
            && self.sentence.within(self.start..governor).all(is_plain)
    }

    /// The clause asks for a means, and nothing between that and "to" could govern the infinitive instead.
    fn is_purpose(&self, object: &str) -> bool {
        let Self { sentence, at, request: Some(request), .. } = *self else { return false };
        let governs = |place: usize| {
            let (text, is_noun) = (sentence.text(place), sentence.class(place - 1) == Some(Class::Determiner));
            governors::takes_infinitive(text)
                || governors::reports(text)
                || matches!(sentence.class(place), Some(Class::Auxiliary | Class::Modal | Class::Subject))
                || (sentence.inflection(place) == Some(Inflection::Gerund) && !is_noun && place + 2 >= at)
        };
        let is_means = governors::is_means(sentence.text(request)) && matches!(object, "" | "it" | "them" | "this");
        let has_object = !matches!(sentence.class(at + 2), None | Some(Class::Joiner));
        sentence.text(at - 1) == lexicon::IN_ORDER || (is_means && has_object && !(request + 1..at).any(governs))
    }

    /// "To pay Ann, use the card."
    fn leads_to_means(&self) -> bool {
        let mut rest = self.sentence.after(self.at).skip_while(|word| word.class != Class::Joiner).skip(1);
        let verb = rest.find(|word| word.class != Class::Filler);
        self.at == 0 && verb.is_some_and(|verb| governors::is_means(&verb.text))
    }
}
