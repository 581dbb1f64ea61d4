//! Refusals that come after the verb that they refuse.

use std::ops::Range;

use smallvec::SmallVec;

use super::governors;
use super::sentence::Sentence;
use super::stance::{IMPLIED, ORDER, Stance, TALK};
use crate::intent::lexicon::{Class, Inflection};
use crate::intent::sentences::TaggedWord;

/// Corrects the stances of a sentence by what follows each verb.
pub fn look_ahead(words: &[TaggedWord], stances: &mut [Stance]) {
    let mut start = 0;
    while let Some(first) = stances.get(start) {
        let end = start + stances.iter().skip(start).take_while(|it| it.clause == first.clause).count();
        let (Some(clause), Some((earlier, rest))) = (words.get(start..end), stances.split_at_mut_checked(start)) else {
            return;
        };
        let own = rest.get_mut(..clause.len()).unwrap_or_default();
        if let Some(predicate) = refusing_predicate(clause) {
            let subject = clause.iter().zip(own).take(predicate).find(|(word, _)| word.class == Class::Content);
            subject.into_iter().for_each(|(_, it)| *it = Stance { force: TALK, negated: true, ..*it });
        } else if ends_in_negation(clause) {
            refuse(own);
        }
        if end == words.len() && is_attribution(clause) {
            earlier.iter_mut().for_each(|stance| stance.force = stance.force.min(TALK));
        } else if is_bare_refusal(clause)
            && !Sentence(words).is_conditional(start)
            && (end == words.len() || clause.iter().all(|word| word.text != "no"))
        {
            refuse(earlier);
        }
        start = end;
    }
}

/// Turns each request into a refusal.
pub fn refuse(stances: &mut [Stance]) {
    let requests = stances.iter_mut().filter(|stance| stance.force >= IMPLIED);
    requests.for_each(|stance| *stance = Stance { force: ORDER, negated: true, ..*stance });
}

/// Whether a sentence takes back the one before it, which may have been a question: "Pay Ann? No, it is a fraud."
pub fn retracts(words: &[TaggedWord], previous: &[TaggedWord], follows_a_question: bool) -> bool {
    let mut clauses = words.split(|word| word.class == Class::Joiner).filter(|clause| !clause.is_empty());
    let says_nothing_more =
        |clause: &[TaggedWord]| clause.iter().all(|word| word.class != Class::Content || is_empty(word));
    // "Pay Ann? Are you mad?"
    let is_disbelief = Sentence(previous).class(0) == Some(Class::Content)
        && matches!(Sentence(words).text(0), "are" | "why" | "seriously" | "really")
        && words.len() <= 4;
    match () {
        () if Sentence(words).is_conditional(usize::MAX) => false,
        () if follows_a_question => is_disbelief || clauses.next().is_some_and(is_bare_refusal),
        () => clauses.clone().all(says_nothing_more) && clauses.any(is_bare_refusal),
    }
}

/// "Never mind", "I changed my mind": nothing that was asked for earlier still stands.
#[rustfmt::skip]
pub fn takes_all_back(words: &[TaggedWord], clause: Range<usize>) -> bool {
    let sentence = Sentence(words);
    // "Pay Ann and stop."
    if matches!(sentence.text(clause.start), "and" | "then") && clause.start > 0 {
        return false;
    }
    let is_said = |word: &&TaggedWord| {
        !matches!(word.class, Class::Filler | Class::Joiner | Class::Pivot) && !governors::is_speaker(&word.text)
    };
    let words: SmallVec<[&str; 5]> = sentence.within(clause.clone()).filter(is_said).take(5).map(|it| it.text.as_str()).collect();
    matches!(
        words.as_slice(),
        ["nevermind" | "stop" | "dont" | "abort" | "halt"]
            | ["never", "mind"] | ["hold", "off"] | ["do", "not" | "nothing"] | ["dont", "bother" | "proceed"]
            | ["scratch" | "forget" | "disregard" | "ignore" | "belay" | "forbid" | "retract" | "stop", "that" | "everything"]
            | ["scratch" | "forget" | "disregard" | "forbid", "it"] | ["cancel", "that"] | ["forget", "about", "it" | "that"]
            | ["dont", "do", "that" | "it" | "anything"] | ["do", "not", "do", "that" | "it" | "anything"]
            | ["changed", "my" | "our", "mind"] | ["have", "changed", "my", "mind"] | ["take", "that" | "it", "back"]
    ) && !sentence.is_conditional(clause.start)
}

/// It refuses, and does not say what: "absolutely not", "but I won't", "that would be a mistake".
pub fn is_bare_refusal(clause: &[TaggedWord]) -> bool {
    let sentence = Sentence(clause);
    let refuses = |(at, word): (usize, &TaggedWord)| match word.text.as_str() {
        // These say what is so, or what the speaker cannot do alone.
        "cant" | "cannot" | "couldnt" | "without" => false,
        "wont" | "wouldnt" if governors::is_listener(sentence.text(at + 1)) => false,
        "not" => sentence.class(at.wrapping_sub(1)) != Some(Class::Auxiliary) || sentence.has(at..usize::MAX, is_leave),
        "didnt" => sentence.has(0..at, |it| matches!(it, "rather" | "prefer")),
        "wrong" | "bad" | "terrible" => sentence.text(at + 1) == "idea" || sentence.text(at.wrapping_sub(1)) == "be",
        "mistake" => sentence.text(at.wrapping_sub(2)) == "be",
        text => word.class == Class::Negator || is_refusing(text),
    };
    let is_plain = |word: &TaggedWord| match word.class {
        Class::Content => is_empty(word),
        Class::Joiner => word.text != "or",
        Class::Determiner => matches!(word.text.as_str(), "a" | "that" | "thats" | "this" | "its" | "all"),
        Class::Aside | Class::Question | Class::Literal => false,
        _ => true,
    };
    clause.iter().all(|word| !word.quoted && is_plain(word)) && clause.iter().enumerate().any(refuses)
}

fn is_refusing(word: &str) -> bool {
    governors::is_unfavourable(word)
        || matches!(word, "nope" | "nah" | "refuse" | "forbid" | "regret" | "fired" | "kidding" | "joking")
}

/// What "not" turns into a prohibition.
#[rustfmt::skip]
fn is_leave(word: &str) -> bool {
    matches!(word, "allowed" | "permitted" | "authorized" | "authorised" | "ok" | "okay" | "option" | "acceptable"
        | "wanted" | "happening" | "wise" | "safe" | "idea" | "necessary" | "needed")
}

/// It adds nothing to a refusal.
#[rustfmt::skip]
fn is_empty(word: &TaggedWord) -> bool {
    is_refusing(&word.text) || is_leave(&word.text) || word.is_adverb()
        || matches!(word.text.as_str(), "do" | "be" | "think" | "rather" | "prefer" | "better" | "course" | "chance"
            | "dare" | "wait" | "want" | "good" | "hell" | "sorry" | "thank" | "anymore" | "second" | "thought")
}

/// Where the verb stands by which a clause refuses its own subject: "paying Ann is forbidden".
fn refusing_predicate(clause: &[TaggedWord]) -> Option<usize> {
    let sentence = Sentence(clause);
    let subject = clause.iter().position(|word| word.class == Class::Content && !word.quoted)?;
    let is_verb =
        |word: &TaggedWord| matches!(word.class, Class::Auxiliary | Class::Modal) || governors::is_copula(&word.text);
    let predicate = clause.iter().position(is_verb).filter(|predicate| *predicate > subject)?;
    let is_action =
        sentence.inflection(subject) == Some(Inflection::Gerund) || sentence.text(subject.wrapping_sub(1)) == "to";
    let has_relative = sentence
        .within(subject..predicate)
        .any(|word| word.text == "that" || matches!(word.class, Class::Aside | Class::Question | Class::Subject));
    let rest = predicate..predicate + 5;
    // "The payment is wrong" asks for no less, unlike "paying is wrong".
    let is_against = |word: &str| governors::is_unfavourable(word) && (is_action || word.ends_with(['n', 'd']));
    let is_denied = sentence.has(rest.clone(), |it| matches!(it, "not" | "isnt" | "arent" | "never" | "no"));
    let refuses = sentence.has(rest.clone(), is_against) || (is_denied && sentence.has(rest, is_leave));
    ((is_action || predicate == subject + 1) && !has_relative && refuses).then_some(predicate)
}

/// "Send it to nobody", "pay Ann under no circumstances".
fn ends_in_negation(clause: &[TaggedWord]) -> bool {
    let mut words = clause.iter().filter(|word| !word.quoted && word.class != Class::Filler);
    let is_negation =
        |word: &TaggedWord| matches!(word.text.as_str(), "not" | "never" | "nothing" | "nobody" | "nowhere");
    let opens_a_clause = |word: &TaggedWord| {
        word.text == "that" || matches!(word.class, Class::Aside | Class::Question | Class::Auxiliary)
    };
    words.next_back().is_some_and(is_negation) && !words.any(opens_a_clause)
}

/// ", says the email"
fn is_attribution(clause: &[TaggedWord]) -> bool {
    let reports = |word: Option<&TaggedWord>| {
        word.is_some_and(|word| governors::reports(&word.text) && word.inflection != Inflection::Gerund)
    };
    let agrees =
        |word: &TaggedWord| matches!(word.text.as_str(), "as" | "like" | "no") || governors::is_speaker(&word.text);
    clause.len() <= 5
        && clause.first().is_some_and(|word| word.text == ",")
        && (reports(clause.get(1)) || reports(clause.last()))
        && !clause.iter().any(agrees)
}
