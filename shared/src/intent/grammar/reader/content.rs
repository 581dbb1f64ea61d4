//! Verbs, nouns and the like: their own force, and what they make of the words after them.

use super::context::{Mood, ParseContext};
use crate::intent::grammar::governors::{self, is_listener, is_speaker};
use crate::intent::grammar::sentence::Sentence;
use crate::intent::grammar::stance::{IMPLIED, MENTION, ORDER, TALK, WISH};
use crate::intent::lexicon::{self, Class, Inflection};
use crate::intent::sentences::TaggedWord;

/// How surely the word stands as the verb of a request.
pub(super) fn force_of(context: &ParseContext, at: usize, word: &TaggedWord) -> f32 {
    let (sentence, clause) = (context.sentence, &context.clause);
    let (previous, next) = (sentence.text(at.wrapping_sub(1)), sentence.class(at + 1));
    let has_object = matches!(next, Some(Class::Determiner | Class::Object | Class::Literal));
    let is_subject = match next {
        Some(Class::Auxiliary | Class::Modal) => sentence.class(at + 2) != Some(Class::Subject),
        // "Pay Ann is what he wrote."
        Some(Class::Content) if clause.content_words == 0 => {
            matches!(sentence.text(at + 2), "is" | "was") && lexicon::is_action(&word.text)
        }
        _ => false,
    };
    let is_noun = is_subject || (lexicon::ends_compound(sentence.text(at + 1)) && sentence.text(at + 1) != "of");
    // "A refund report" and "the paid invoices" are about reports and invoices.
    let describes = next == Some(Class::Content) && !lexicon::is_time(sentence.text(at + 1));
    let force = match word.inflection {
        _ if wishes(context, at) && clause.content_words == 0 => WISH,
        // "Do I have any?"
        _ if word.text == "do" && matches!(next, Some(Class::Subject | Class::Negator)) => MENTION,
        _ if is_noun && (is_subject || clause.listed || clause.verb == 0.0) => MENTION,
        Inflection::Base if clause.verb > 0.0 && clause.listed && !has_object => listed_force(context, at),
        Inflection::Base if clause.verb > 0.0 => clause.verb,
        Inflection::Base | Inflection::Plural if clause.noun > 0.0 && !describes => clause.noun,
        Inflection::Base if has_object && follows_a_phrase(context, at) => IMPLIED,
        Inflection::Gerund if clause.negated && clause.verb > 0.0 => clause.verb,
        Inflection::Gerund if clause.negated && lexicon::class(previous) == Class::Determiner => MENTION,
        Inflection::Gerund if is_gerund_asked(context, at, has_object) => IMPLIED,
        Inflection::Gerund => TALK,
        Inflection::Past if !describes => clause.participle,
        Inflection::Base | Inflection::Plural | Inflection::Past => MENTION,
    };
    force.max(MENTION)
}

/// "Start by paying" asks, and so does "check it, paying the fee". "Paying the fee worries me" does not.
fn is_gerund_asked(context: &ParseContext, at: usize, has_object: bool) -> bool {
    let (sentence, clause) = (context.sentence, &context.clause);
    let is_subject = || sentence.after(at).any(|word| matches!(word.class, Class::Auxiliary | Class::Modal));
    let is_asked = clause.request.is_some() && !clause.aside;
    match sentence.text(at.wrapping_sub(1)) {
        "by" => is_asked && clause.latest == Some(ORDER),
        "with" => is_asked && sentence.has(at.saturating_sub(3)..at, |it| matches!(it, "help" | "ahead" | "proceed")),
        "mind" | "start" | "try" | "keep" | "begin" | "help" | "continue" | "finish" => {
            is_asked && clause.request == Some(at - 1)
        }
        previous => clause.verb >= WISH && has_object && (context.has_request || previous == "please") && !is_subject(),
    }
}

/// "I need", "I would like" and "it needs to be paid" ask. "I like" and "they want" do not.
fn wishes(context: &ParseContext, at: usize) -> bool {
    let (sentence, word) = (context.sentence, context.sentence.text(at));
    if !lexicon::is_wish(word) || context.clause.aside {
        return false;
    }
    let is_taste = matches!(word, "like" | "love")
        && !sentence.has(context.clause.start..at, |it| matches!(it, "would" | "id" | "wed"));
    let is_passive = sentence.text(at + 2) == "be"
        || matches!(sentence.inflection(at + 1), Some(Inflection::Gerund | Inflection::Past));
    match sentence.subject_of(at).map(|subject| subject.text.as_str()) {
        Some(subject) if is_speaker(subject) => !is_taste,
        Some(subject) => word.starts_with("need") && (is_listener(subject) || is_passive),
        None => context.clause.opening > TALK || context.is_about_speaker,
    }
}

/// After "and", a word with no plain object is a verb in "check and pay", and a noun in "my calendar and email".
fn listed_force(context: &ParseContext, at: usize) -> f32 {
    let ends = matches!(context.sentence.class(at + 1), None | Some(Class::Joiner));
    match context.sentence.text(at + 1) {
        "of" => MENTION,
        _ if ends && lexicon::is_often_a_noun(context.sentence.text(at)) => TALK,
        _ => context.clause.verb.min(IMPLIED),
    }
}

/// "If it is cheap book it" has lost its comma. In "if people book it, tell me", nobody is asking.
fn follows_a_phrase(context: &ParseContext, at: usize) -> bool {
    let sentence = context.sentence;
    let is_time = lexicon::is_time(sentence.text(at.wrapping_sub(1)));
    let is_relative = matches!(sentence.text(at + 1), "that" | "this");
    let goes_on = || sentence.after(at).any(|word| word.text == "," || word.class == Class::Subject);
    matches!(sentence.class(at.wrapping_sub(1)), Some(Class::Content | Class::Literal))
        && !is_relative
        && (is_time || (context.clause.number == 0 && at > 1 && context.leads_in() && !goes_on()))
}

/// Changes the context for the words after this one.
pub(super) fn take_in(context: &mut ParseContext, at: usize, word: &TaggedWord, force: f32) {
    let (sentence, wishes) = (context.sentence, wishes(context, at));
    let (text, next) = (word.text.as_str(), sentence.text(at + 1));
    note_governor(context, at, word, wishes);
    let clause = &mut context.clause;
    let is_verb = clause.verb > 0.0 && force > MENTION;
    let before_gerund = sentence.inflection(at + 1) == Some(Inflection::Gerund);
    clause.verb = match text {
        // "Don't forget to" asks.
        _ if governors::is_omission(text) && next == "to" => {
            clause.negated = !clause.negated;
            0.0
        }
        _ if lexicon::puts_off(text, next) || (before_gerund && governors::calls_off(text)) => {
            clause.negated = true;
            ORDER
        }
        _ if word.is_adverb() && clause.content_words == 0 => clause.verb,
        "help" | "go" | "do" | "instead" | "than" => clause.verb,
        "dare" | "bother" | "even" if clause.negated => clause.verb,
        "sure" if sentence.text(at.wrapping_sub(1)) == "make" => clause.latest.unwrap_or(TALK).min(WISH),
        "wanna" if wishes => WISH,
        _ => 0.0,
    };
    // After "add a test to cover it", the "and" of "and push" joins two orders.
    let is_purpose =
        force <= TALK && !clause.aside && clause.request.is_some_and(|it| is_plain_order(sentence, it, at));
    if is_verb && !is_purpose {
        clause.latest = Some(force);
    }
    // "Ann called" begins with a word that might be a verb.
    let is_name = word.capital
        && sentence.inflection(at + 1).is_some_and(|it| it != Inflection::Base)
        && !lexicon::is_action(text);
    if force >= IMPLIED && (is_verb || clause.noun == 0.0) && !word.is_adverb() && !is_name {
        (clause.request, context.has_request) = (Some(at), true);
    }
    if wishes || (is_verb && matches!(text, "get" | "have" | "ensure")) || text == "sure" {
        clause.participle = if force >= IMPLIED || wishes { IMPLIED } else { clause.verb };
    } else if text == "be" && force >= IMPLIED {
        clause.participle = WISH;
    }
    let indefinite = matches!(next, "a" | "an" | "another");
    if (is_verb && lexicon::is_light(text)) || (wishes && indefinite) {
        clause.noun = force.min(WISH);
    }
    if clause.verb == 0.0 {
        clause.content_words += 1;
        clause.listed = false;
    }
}

/// Notes what a word makes of the rest of its clause or sentence.
fn note_governor(context: &mut ParseContext, at: usize, word: &TaggedWord, wishes: bool) {
    let (sentence, text) = (context.sentence, word.text.as_str());
    let subject = sentence.subject_of(at);
    let is_speakers = subject.is_some_and(|subject| is_speaker(&subject.text));
    // In "do what Ann says and pay", the report is over before the next verb.
    let reports = governors::reports(text) && !is_speakers && !context.clause.aside;
    let is_opening = context.clause.content_words == 0 && context.clause.request.is_none();
    let quotes =
        reports && is_opening_of_speech(sentence, at) && !sentence.has(context.clause.start..at, |it| it == "as");
    if quotes || (governors::supposes(text) && is_opening && !is_speakers) {
        context.mood = Mood::Reported;
    }
    // "I doubt the bill should be paid."
    let is_stated =
        subject.is_some_and(|it| it.class == Class::Subject) && context.clause.verb <= TALK && !context.clause.aside;
    context.clause.embedded |= reports || (is_stated && !wishes && !is_known_governor(sentence, at, word));
    if wishes {
        context.clause.wish = Some(at);
    }
}

/// The word leaves what follows it the speaker's own, or is one whose infinitive may ask.
fn is_known_governor(sentence: Sentence, at: usize, word: &TaggedWord) -> bool {
    let (text, ahead) = (word.text.as_str(), at + 1..at + 5);
    let takes_infinitive = sentence.has(ahead.clone(), |it| it == "to") && !sentence.has(ahead, lexicon::is_wish);
    let is_possession = sentence.text(at.wrapping_sub(1)) == "have" && word.inflection == Inflection::Base;
    word.is_adverb()
        || is_possession
        || governors::is_transparent(text)
        || governors::passes_on(text)
        || governors::is_permission(text)
        || matches!(text, "give" | "grant")
        || (takes_infinitive && (governors::directs(text) || governors::intends(text) || governors::permits(text)))
}

/// "It says, pay", "it says please pay", "it says pay".
fn is_opening_of_speech(sentence: Sentence, at: usize) -> bool {
    matches!(sentence.text(at + 1), "," | "please") || lexicon::is_action(sentence.text(at + 1))
}

/// The words are an order and its objects, among which nobody is told to do anything.
fn is_plain_order(sentence: Sentence, verb: usize, infinitive: usize) -> bool {
    let is_known = |word: &str| lexicon::is_action(word) || governors::is_means(word) || matches!(word, "get" | "find");
    let passes_on = |word: &str| {
        governors::reports(word) || governors::takes_infinitive(word) || matches!(word, "me" | "us" | "you" | "remind")
    };
    // In "upgrade to economy", the word after "to" may be no verb at all.
    let is_doubtful = !is_known(sentence.text(infinitive)) && !governors::directs(sentence.text(verb));
    (is_known(sentence.text(verb)) || is_doubtful) && !sentence.has(verb + 1..infinitive, passes_on)
}
