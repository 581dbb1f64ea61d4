//! Whether a message is a plain yes. Every word of it must be a known one, so a gap in these lists costs a prompt.

use crate::intent::lexicon::{self, Stem};
use crate::value::folding::compose;

/// A longer message says more than yes.
const MAX_BYTES: usize = 160;
/// A question mark, a quotation mark or an ellipsis would hedge.
const MARKS: &str = ".,!;-–—¡。，、！।،";

#[rustfmt::skip]
const AGREEMENTS: &[&str] = &[
    "yes", "y", "yeah", "yep", "yup", "sure", "sure thing", "sounds great", "looks great", "absolutely",
    "certainly", "definitely", "of course", "correct", "thats correct", "that is correct", "thats right",
    "that is right", "agreed", "i agree", "approved", "i approve", "confirm", "confirmed", "i confirm", "go ahead",
    "go for it", "do it", "do that", "do so", "please do", "lets do it", "lets do that", "proceed", "sounds good",
    "that sounds good", "looks good", "that works", "thats fine", "that is fine", "✅",
    "ja", "jawohl", "gerne", "einverstanden", "in ordnung", "mach das", "machen sie das",
    "sí", "si", "claro", "vale", "adelante", "de acuerdo", "confirmo", "hazlo", "por supuesto",
    "oui", "daccord", "bien sûr", "allez y", "vas y", "je confirme",
    "sì", "certo", "va bene", "procedi", "confermo", "sim", "pode ser", "akkoord", "graag", "tak", "evet", "tamam",
    "да", "так", "подтверждаю", "はい", "お願いします", "是", "是的", "好", "好的", "可以", "确认", "確認", "네", "예", "نعم", "כן", "हाँ", "हां",
];

/// These answer a question, but after a statement they may mean only that it was read.
const ACKNOWLEDGEMENTS: &[&str] = &["ok", "okay", "alright", "all right", "👍"];

/// These may go with a yes, and are none by themselves.
#[rustfmt::skip]
const COURTESIES: &[&str] = &[
    "please", "pls", "thanks", "thank you", "thanks a lot", "thank you very much", "thank you so much", "great",
    "perfect", "good", "fine", "and", "now", "you can", "you may", "i do", "i would", "with that", "with it",
    "that would be great", "for me", "with", "🙏", "🙂", "😊", ":)",
    "bitte", "danke", "vielen dank", "por favor", "gracias", "muchas gracias", "merci", "sil vous plaît", "sil te plaît",
    "per favore", "grazie", "obrigado", "obrigada", "alstublieft", "bedankt", "proszę", "lütfen", "пожалуйста",
    "спасибо", "谢谢", "謝謝", "ありがとう", "감사합니다",
];

/// A message that agrees, and adds nothing.
pub struct Yes {
    /// The verb that it repeats, as in "yes, refund it" or "proceed with the refund".
    pub verb: Option<Stem>,
    /// It is no more than "ok, thanks".
    pub may_only_acknowledge: bool,
}

impl Yes {
    pub fn read(message: &str) -> Option<Self> {
        if message.len() > MAX_BYTES || message.contains("..") {
            return None;
        }
        // An emoji may have a skin tone, or a mark that gives it colour.
        let is_silent = |it: char| matches!(it, '\'' | '’' | '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
        let lower = compose(message).to_lowercase().replace(is_silent, "");
        let words: Vec<&str> =
            lower.split(|it: char| it.is_whitespace() || MARKS.contains(it)).filter(|it| !it.is_empty()).collect();
        let (mut rest, mut agrees, mut is_firm, mut verb) = (words.as_slice(), false, false, None);
        while !rest.is_empty() {
            let (firm, courtesy) = (longest(AGREEMENTS, rest), longest(COURTESIES, rest));
            let agreement = firm.max(longest(ACKNOWLEDGEMENTS, rest));
            agrees |= agreement > courtesy;
            is_firm |= firm > courtesy;
            rest = match (agreement.max(courtesy), rest) {
                (0, [word, "it" | "them", after @ ..] | ["the", word, after @ ..]) if verb.is_none() && agrees => {
                    verb = Some(lexicon::inflect(word).0);
                    after
                }
                (0, _) => return None,
                (length, _) => rest.get(length..)?,
            };
        }
        agrees.then_some(Self { verb, may_only_acknowledge: !is_firm })
    }
}

/// How many words the longest of these phrases has that `words` begin with.
fn longest(phrases: &[&str], words: &[&str]) -> usize {
    let length = |phrase: &&str| {
        let count = phrase.split(' ').count();
        phrase.split(' ').eq(words.iter().copied().take(count)).then_some(count)
    };
    phrases.iter().filter_map(length).max().unwrap_or(0)
}
