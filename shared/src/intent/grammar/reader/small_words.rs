//! The small words that give a clause its shape.

use super::context::{Clause, Mood, ParseContext};
use crate::intent::grammar::governors::{self, is_listener, is_speaker};
use crate::intent::grammar::infinitive::{Infinitive, To};
use crate::intent::grammar::sentence::Sentence;
use crate::intent::grammar::stance::{IMPLIED, ORDER, TALK, WISH};
use crate::intent::lexicon::{self, Class, Inflection};
use crate::intent::sentences::TaggedWord;

/// Changes the context for the words after this one.
pub(super) fn take_in(context: &mut ParseContext, at: usize, word: &TaggedWord) {
    let sentence = context.sentence;
    let (previous, text, next) = (sentence.text(at.wrapping_sub(1)), word.text.as_str(), sentence.text(at + 1));
    let clause = &mut context.clause;
    match word.class {
        Class::Filler if matches!(text, "please" | "pls" | "plz" | "kindly") && previous != "to" => {
            (clause.verb, clause.listed, clause.aside) = (ORDER, false, false);
            clause.embedded &= sentence.has(clause.start..at, governors::reports);
            if previous == "," && !sentence.has(0..at, governors::reports) && context.mood == Mood::Reported {
                context.mood = context.given;
            }
        }
        Class::Filler if previous == "," && context.mood != Mood::Forbidden => {
            (clause.negated, clause.listed) = (false, false);
        }
        Class::Filler | Class::Content => {}
        Class::Joiner => join(context, at, word),
        Class::Pivot => pivot(context, at, text, previous),
        Class::Aside | Class::Question => {
            (clause.verb, clause.noun, clause.participle, clause.aside) = (0.0, 0.0, 0.0, true);
            (clause.negated, clause.request) = (false, None);
        }
        Class::Negator => negator(context, text, previous, next),
        Class::Modal => modal(context, at, text),
        Class::Subject => subject(context, at, text, previous),
        Class::Auxiliary => auxiliary(context, at, text),
        Class::Preposition => preposition(context, at, text, previous),
        Class::Object if previous == "help" => {}
        Class::Object if matches!(text, "nothing" | "nobody" | "none") && clause.verb > 0.0 => clause.negated = true,
        // The number of an item in a list.
        Class::Literal if at == 0 => {}
        Class::Determiner | Class::Object | Class::Literal => clause.verb = 0.0,
    }
}

/// What a clause hands on to the next, across "and", "or" or a comma.
fn join(context: &mut ParseContext, at: usize, word: &TaggedWord) {
    let (sentence, clause, is_comma) = (context.sentence, &context.clause, word.text == ",");
    let is_cut_off = sentence.before(at, |word| word.text == "ever").is_some_and(|last| {
        matches!(sentence.text(last), "not" | "never" | "dont") || (sentence.text(last) == "to" && clause.negated)
    });
    if clause.negated && is_cut_off && context.mood == Mood::Own {
        context.mood = Mood::Forbidden;
    }
    let goes_on = !is_comma || list_goes_on(context, at);
    let has_own_mood = lexicon::is_wish(sentence.text(at + 1))
        || is_speaker(sentence.text(at + 1))
        || (matches!(sentence.class(at + 1), Some(Class::Modal | Class::Subject)) && !clause.embedded);
    let negated = clause.negated && goes_on && !has_own_mood;
    let is_empty = clause.content_words == 0 && clause.latest.is_none();
    // With no verb before it that asks, the verb after "and" goes on with a statement: "they call and pay".
    let stated = (!context.has_request && !clause.negated && !is_comma && !is_empty).then_some(TALK);
    let shared = if is_empty { Some(clause.opening) } else { clause.latest.filter(|it| *it <= TALK).or(stated) };
    let shared = shared.filter(|_| goes_on && (!is_comma || clause.governed));
    let listed = clause.content_words > 0 && !(is_comma && clause.aside) || (clause.listed && is_empty);
    let is_reported = clause.embedded && !is_comma && sentence.has(clause.start..at, governors::reports);
    let embedded = is_reported && !context.has_request && !is_speaker(sentence.text(at + 1));
    let governed = clause.governed && (goes_on || sentence.text(at + 1) == "then") && !has_own_mood;
    context.begin_clause(at, shared.or(governed.then_some(TALK)).unwrap_or(ORDER));
    let clause = &mut context.clause;
    clause.negated |= negated;
    (clause.listed, clause.embedded, clause.governed) = (listed && !clause.negated, embedded, governed);
}

/// "Don't send it, post it or pay" forbids all three, but "don't send it, save it" asks to save.
fn list_goes_on(context: &ParseContext, at: usize) -> bool {
    let (sentence, clause) = (context.sentence, &context.clause);
    let is_short = clause.content_words == 1 && (1..3).any(|ahead| sentence.class(at + ahead) == Some(Class::Joiner));
    let is_item = |word: &&TaggedWord| {
        !matches!(word.class, Class::Pivot | Class::Subject | Class::Auxiliary | Class::Modal | Class::Filler)
    };
    let ends_list =
        |word: &TaggedWord| matches!(word.text.as_str(), "or" | "nor") || (clause.governed && word.text == "and");
    let has_verb = clause.latest.is_some() && !sentence.has(clause.start..at, |it| it == "no");
    is_short || (has_verb && sentence.after(at).take_while(is_item).any(ends_list))
}

/// What it hands on across "but" or "then".
fn pivot(context: &mut ParseContext, at: usize, text: &str, previous: &str) {
    let Clause { governed, negated, .. } = context.clause;
    // "They tell you to log in and then pay", "don't log in and then pay".
    if text == "then" && (governed || (negated && previous == "and")) {
        return;
    }
    if text != "then" || context.mood != Mood::Reported {
        context.mood = context.given;
    }
    context.begin_clause(at, ORDER);
    // "Do anything but pay."
    context.clause.negated |= text == "but" && !negated && matches!(previous, "anything" | "everything");
}

/// "I didn't ask you to" and "you aren't allowed to" refuse. "It didn't work" does not.
fn auxiliary(context: &mut ParseContext, at: usize, text: &str) {
    let (sentence, clause) = (context.sentence, &mut context.clause);
    let (is_negative, next) = (text.ends_with("nt"), sentence.text(at + 1));
    let is_wish = |word: &str| matches!(word, "rather" | "prefer" | "ask" | "say" | "tell");
    let denies = is_negative && sentence.has(clause.start..at + 2, is_wish);
    clause.aside |= clause.verb >= WISH && clause.content_words == 0;
    clause.negated |= denies || (is_negative && (governors::permits(next) || governors::is_favourable(next)));
    (clause.verb, clause.noun) = (if denies { ORDER } else { 0.0 }, 0.0);
}

fn negator(context: &mut ParseContext, text: &str, previous: &str, next: &str) {
    let clause = &mut context.clause;
    let is_offer = matches!(text, "wont" | "cant" | "couldnt" | "wouldnt" | "no") && is_listener(next);
    let is_order = matches!(text, "dont" | "never") || previous == "do";
    match () {
        () if previous == "why" || (is_offer && clause.content_words == 0) => {
            (clause.verb, clause.aside) = (WISH, false)
        }
        // "Due or not, pay it."
        () if previous == "or" && matches!(next, "," | "") => {}
        () if clause.aside && (!is_order || lexicon::class(previous) == Class::Subject) => clause.verb = 0.0,
        () if lexicon::class(previous) == Class::Auxiliary || governors::is_copula(previous) => {
            (clause.negated, clause.verb) = (true, 0.0);
        }
        () => {
            (clause.verb, clause.negated, clause.listed, clause.aside) = (ORDER, true, false, false);
            clause.noun = if text == "no" { ORDER } else { 0.0 };
        }
    }
}

fn modal(context: &mut ParseContext, at: usize, text: &str) {
    let (sentence, clause) = (context.sentence, &mut context.clause);
    let (previous, next) = (sentence.text(at.wrapping_sub(1)), sentence.text(at + 1));
    let obliges = matches!(text, "should" | "must");
    let is_question = sentence.has(clause.start..at, |it| matches!(it, "why" | "how" | "what" | "who" | "even"));
    let is_polite = matches!(text, "could" | "can" | "would") && !is_question;
    clause.listed = false;
    clause.verb = match () {
        () if clause.negated && is_listener(next) => ORDER,
        () if text == "might" => TALK,
        () if is_listener(previous) && !clause.aside && text != "would" => WISH,
        () if is_listener(previous) && is_polite && matches!(sentence.text(at.wrapping_sub(2)), "if" | "think") => WISH,
        () if is_listener(next) && (is_polite || (text == "will" && !is_question)) => {
            clause.aside = false;
            clause.embedded &= sentence.has(clause.start..at, governors::reports);
            ORDER
        }
        () if clause.aside => TALK,
        () if matches!(next, "we" | "i") && !obliges => IMPLIED,
        () if obliges && (previous == "we" || matches!(next, "be" | "not")) => WISH,
        () => TALK,
    };
}

fn subject(context: &mut ParseContext, at: usize, text: &str, previous: &str) {
    let (sentence, leads_in) = (context.sentence, context.leads_in());
    let clause = &mut context.clause;
    (clause.noun, clause.listed, context.is_about_speaker) = (0.0, false, is_speaker(text));
    let is_asked = matches!(lexicon::class(previous), Class::Modal | Class::Negator) || previous == "sure";
    match (previous, sentence.text(at + 1)) {
        ("do", "mind") => clause.verb = WISH,
        ("do" | "have", _) if at - clause.start <= 2 => {
            (clause.verb, clause.participle, clause.aside, clause.request) = (TALK, 0.0, true, None);
        }
        ("before" | "after", _) => (clause.verb, clause.aside) = (TALK, true),
        ("help", _) => {}
        _ if !is_asked => clause.verb = TALK,
        _ => {}
    }
    clause.embedded |= !leads_in && is_under_unknown_word(sentence, clause.start, at);
}

fn preposition(context: &mut ParseContext, at: usize, text: &str, previous: &str) {
    let (sentence, clause) = (context.sentence, &mut context.clause);
    let before_gerund = sentence.inflection(at + 1) == Some(Inflection::Gerund);
    let is_refused = text == "against" || sentence.has(clause.start..at, |it| governors::refuses(it) || it == "forget");
    match text {
        _ if before_gerund && is_refused && text != "by" => (clause.verb, clause.negated) = (ORDER, true),
        "to" => infinitive(context, at),
        "except" | "besides" => (clause.negated, clause.verb) = (!clause.negated, clause.opening),
        _ if clause.negated && clause.verb > 0.0 => {}
        "about" if previous == "how" => (clause.verb, clause.aside) = (WISH, false),
        _ => (clause.verb, clause.noun, clause.participle) = (0.0, 0.0, 0.0),
    }
}

fn infinitive(context: &mut ParseContext, at: usize) {
    let (sentence, clause) = (context.sentence, &mut context.clause);
    let Clause { start, request, wish, embedded: is_embedded, .. } = *clause;
    let is_offer = matches!(sentence.text(at.wrapping_sub(1)), "possible" | "able")
        && (sentence.class(0) == Some(Class::Auxiliary) || request.is_some());
    let is_name = sentence.0.get(at + 1).is_some_and(|next| next.capital && !lexicon::is_action(&next.text));
    let infinitive = match () {
        () if is_offer => Infinitive::Implied,
        () if clause.aside && request.is_none() => Infinitive::Talk,
        () => To { sentence, at, start, request, wish, is_embedded }.read(),
    };
    clause.verb = match infinitive {
        _ if is_name => 0.0,
        Infinitive::Refused => ORDER,
        Infinitive::Wished => WISH,
        Infinitive::Implied => IMPLIED,
        Infinitive::Talk | Infinitive::Doubted if clause.negated && !clause.aside => IMPLIED,
        Infinitive::Talk | Infinitive::Doubted => TALK,
    };
    // An infinitive is governed by the word before it alone.
    clause.embedded &= !matches!(infinitive, Infinitive::Refused | Infinitive::Implied);
    clause.negated |= !is_name && matches!(infinitive, Infinitive::Refused | Infinitive::Doubted);
    clause.governed |= !is_name
        && !clause.aside
        && (infinitive == Infinitive::Refused || (clause.verb == TALK && !context.has_request));
    clause.noun = 0.0;
}

/// Whether the subject at `at` begins a governed clause, as in "imagine I need to" and not "a bill that I need to pay".
fn is_under_unknown_word(sentence: Sentence, start: usize, at: usize) -> bool {
    let next = sentence.text(at + 1);
    let is_object = matches!(next, "to" | "not" | "never") || governors::is_permission(next);
    let is_greeted = sentence.has(start..at, |it| matches!(it, "hi" | "hello" | "hey" | "thanks"));
    let governor = sentence.before(at, |word| word.text == "that" || word.class == Class::Object);
    let Some((place, word)) = governor.and_then(|place| Some((place, sentence.0.get(place)?))) else { return false };
    let is_noun = sentence.within(place.saturating_sub(2)..place).any(|word| word.class == Class::Determiner);
    // "It is a lie that I need to pay."
    let is_judged = sentence.text(at - 1) == "that" && sentence.has(start..place, governors::is_copula);
    let is_known = word.is_adverb()
        || governors::is_transparent(&word.text)
        || lexicon::is_time(&word.text)
        || lexicon::is_wish(&word.text);
    word.class == Class::Content && !is_known && !is_object && !is_greeted && (!is_noun || is_judged)
}
