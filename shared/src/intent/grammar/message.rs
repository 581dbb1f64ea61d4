//! What one sentence makes of its neighbours: a heading governs what follows it, and a "no" takes back what came before.

use super::reader::{self, Mood};
use super::sentence::Sentence;
use super::stance::Stance;
use super::{governors, retraction};
use crate::intent::lexicon::Class;
use crate::intent::sentences::{TaggedWord, each_sentence};

/// The sentences that a heading governs.
#[derive(Clone, Copy)]
struct HeadingScope {
    mood: Mood,
    /// They begin on the heading's own line, and so end with that line. Otherwise they end at an empty one.
    is_inline: bool,
}

/// Visits each sentence of a message, with a stance for each word.
pub fn parse_message(text: &str, visit: &mut impl FnMut(&[TaggedWord], &[Stance])) {
    let (mut previous, mut stances, mut scope) = (Vec::<TaggedWord>::new(), Vec::new(), None);
    each_sentence(text, &mut |words| {
        let Some(first) = words.first() else { return };
        let marks = previous.last().and_then(|last| text.get(last.span.end..first.span.start)).unwrap_or_default();
        scope = heading(&previous, marks).or(scope.filter(|scope: &HeadingScope| scope.goes_past(&previous, marks)));
        if retraction::retracts(words, &previous, marks.contains('?'))
            && !words.last().is_some_and(|last| last.ends_heading(text))
        {
            retraction::refuse(&mut stances);
        }
        let mood = scope.map_or(Mood::Own, |scope| scope.mood);
        visit(&previous, &std::mem::replace(&mut stances, reader::read(words, mood)));
        retraction::look_ahead(words, &mut stances);
        words.clone_into(&mut previous);
    });
    visit(&previous, &stances);
}

impl HeadingScope {
    /// `marks` stand between the sentence `words` and the next.
    fn goes_past(self, words: &[TaggedWord], marks: &str) -> bool {
        let is_numbered = words.last().is_some_and(|word| word.class == Class::Literal) && words.len() == 1;
        match (self.is_inline, self.mood) {
            (true, Mood::Forbidden) => !marks.contains(['\n', '.', '!', '?']) || is_numbered,
            (true, _) => !marks.contains('\n'),
            (false, _) => marks.matches('\n').nth(1).is_none() && !marks.contains(':'),
        }
    }
}

/// The scope that a sentence opens, if the marks after it leave it unfinished.
fn heading(words: &[TaggedWord], marks: &str) -> Option<HeadingScope> {
    let has_colon = marks.contains(':');
    let is_finished = !has_colon && marks.replace("...", "").contains(['.', '!', '?', ';', '。']);
    let mood = match () {
        () if is_finished || words.last().is_none_or(|word| word.quoted) => return None,
        () if forbids(Sentence(words), has_colon) => Mood::Forbidden,
        () if has_colon && reports(Sentence(words)) => Mood::Reported,
        () => return None,
    };
    Some(HeadingScope { mood, is_inline: !marks.contains('\n') })
}

/// "Never do the following:", "Forbidden:", or a "do not" that a dash or a line break cuts off from its verb.
fn forbids(sentence: Sentence, has_colon: bool) -> bool {
    let opens = |word: &TaggedWord| matches!(word.class, Class::Joiner | Class::Pivot);
    let clause = sentence.before(sentence.0.len(), |word| !opens(word)).unwrap_or(0)..usize::MAX;
    let mut words = sentence.within(clause.clone()).filter(|word| word.class != Class::Filler);
    let is_aside = words.clone().any(|word| word.class == Class::Aside || matches!(word.text.as_str(), "why" | "or"));
    let negates =
        |word: &TaggedWord| word.class == Class::Negator && !matches!(word.text.as_str(), "no" | "cant" | "cannot");
    let refuses = |word: &str| governors::refuses(word) && word != "stop";
    let is_negative = words.clone().any(|word| negates(word) || refuses(&word.text) || word.text == "donts");
    let is_omission = sentence.has(clause.clone(), governors::is_omission);
    let points_on = has_colon && sentence.has(clause, |it| matches!(it, "following" | "these" | "things" | "actions"));
    let lacks_verb = words.next_back().is_some_and(|last| match last.text.as_str() {
        "to" => true,
        "do" | "allowed" | "permitted" | "donts" => has_colon,
        text => negates(last) || (has_colon && refuses(text)),
    });
    let is_verdict = has_colon && sentence.0.len() > 1 && retraction::is_bare_refusal(sentence.0);
    is_verdict || (is_negative && !is_aside && !is_omission && (lacks_verb || points_on))
}

/// "Ann wrote:", "Here is the message:"
fn reports(sentence: Sentence) -> bool {
    let is_topic = sentence.class(0) == Some(Class::Preposition) || matches!(sentence.text(0), "regarding" | "re");
    let is_own = sentence.has(0..usize::MAX, |it| matches!(it, "do" | "want" | "need") || governors::is_task(it));
    let introduces = |(at, word): (usize, &TaggedWord)| {
        let is_speakers = || sentence.subject_of(at).is_some_and(|it| governors::is_speaker(&it.text));
        governors::supposes(&word.text)
            || (governors::reports(&word.text) && !is_speakers())
            || (governors::is_text(&word.text) && !is_topic && !is_own)
    };
    sentence.0.iter().enumerate().filter(|(_, word)| !word.quoted).any(introduces)
}
