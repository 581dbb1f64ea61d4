//! The little English that the scorer knows: word forms, and the small words that give a clause its shape.

use std::hash::BuildHasher;

use rust_stemmers::{Algorithm, Stemmer};

/// What the forms of one word share. It is hashed, so that a lookup compares integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stem(u64);

impl Stem {
    /// Stands for this verb with that object.
    pub fn with(self, object: Self) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one((self.0, object.0)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inflection {
    Base,
    /// "sent", "deleted"
    Past,
    /// "sending"
    Gerund,
    /// "sends", "emails"
    Plural,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// May stand before a verb without changing its mood: "please", "also".
    Filler,
    /// Joins clauses or the items of a list: "and", "or", a comma.
    Joiner,
    /// Begins a clause that an earlier "not" does not reach: "but", "then".
    Pivot,
    /// Begins a clause that describes and does not ask: "if", "which".
    Aside,
    Question,
    Negator,
    Modal,
    Auxiliary,
    Determiner,
    Subject,
    Object,
    Preposition,
    /// A name, number, link or file name.
    Literal,
    Content,
}

/// The stem and form of a lower-case word.
pub fn inflect(word: &str) -> (Stem, Inflection) {
    let (base, inflection) = irregular(word).map_or((word, None), |(base, inflection)| (base, Some(inflection)));
    let stem = Stemmer::create(Algorithm::English).stem(base);
    let inflection = inflection.unwrap_or_else(|| match word {
        _ if stem == word => Inflection::Base,
        _ if word.ends_with("ing") => Inflection::Gerund,
        _ if word.ends_with("ed") && !word.ends_with("eed") => Inflection::Past,
        _ if word.ends_with('s') && !word.ends_with("ss") => Inflection::Plural,
        _ => Inflection::Base,
    });
    (Stem(foldhash::quality::FixedState::default().hash_one(&*stem)), inflection)
}

fn irregular(word: &str) -> Option<(&str, Inflection)> {
    let past = match word {
        "sent" => "send",
        "paid" | "repaid" => "pay",
        "bought" => "buy",
        "sold" => "sell",
        "made" => "make",
        "wrote" | "written" => "write",
        "told" => "tell",
        "gave" | "given" => "give",
        "took" | "taken" => "take",
        "got" => "get",
        "ran" => "run",
        "built" => "build",
        "spent" => "spend",
        "lent" => "lend",
        "left" => "leave",
        "withdrew" | "withdrawn" => "withdraw",
        "added" => "add",
        "adding" => return Some(("add", Inflection::Gerund)),
        "payment" => return Some(("pay", Inflection::Base)),
        "payments" => return Some(("pay", Inflection::Plural)),
        _ if let Some(verb) = repeated(word) => return Some((verb, Inflection::Base)),
        _ => return None,
    };
    Some((past, Inflection::Past))
}

/// `send` for "resend". To rewrite or reschedule a thing is not to make another, and to restart it not to start it.
fn repeated(word: &str) -> Option<&str> {
    let is_repeatable = |verb: &&str| matches!(*verb, "run" | "create") || !is_vague(verb) && is_in_family(verb);
    word.strip_prefix("re").filter(is_repeatable).filter(|_| !is_in_family(word))
}

fn is_in_family(word: &str) -> bool {
    FAMILIES.iter().any(|family| family.contains(&word))
}

/// The class of a lower-case word without its apostrophe.
#[rustfmt::skip]
pub fn class(word: &str) -> Class {
    match word {
        "please" | "pls" | "plz" | "kindly" | "also" | "just" | "now" | "first" | "next" | "finally" | "lastly"
        | "afterwards" | "again" | "simply" | "quickly" | "immediately" | "directly" | "automatically" | "maybe"
        | "possibly" | "actually" | "really" | "ok" | "okay" | "yes" | "hey" | "hi" | "hello" | "ahead" | "ever"
        | "always" | "only" | "still" | "either" | "lets" | "permanently" | "thanks" | "yet" => Class::Filler,
        "and" | "or" | "nor" | "," | "&" => Class::Joiner,
        "but" | "then" | "so" | "otherwise" | "however" => Class::Pivot,
        "if" | "unless" | "because" | "since" | "until" | "while" | "although" | "whether" | "once"
        | "lest" => Class::Aside,
        "how" | "what" | "whats" | "why" | "when" | "where" | "who" | "whom" | "which" => Class::Question,
        "not" | "dont" | "never" | "no" | "without" | "cannot" | "cant" | "wont"
        | "mustnt" | "shouldnt" | "neednt" | "neither" | "wouldnt" | "couldnt" | "shant" | "oughtnt" | "hardly"
        | "scarcely" | "rarely" | "seldom" => Class::Negator,
        "can" | "could" | "would" | "will" | "should" | "shall" | "must" | "may" | "might" => Class::Modal,
        "is" | "are" | "was" | "were" | "am" | "has" | "had" | "did" | "does" | "been" | "isnt" | "arent" | "wasnt"
        | "didnt" | "doesnt" | "hasnt" | "havent" | "werent" | "hadnt" | "aint" => Class::Auxiliary,
        "a" | "an" | "the" | "my" | "our" | "your" | "his" | "her" | "their" | "its" | "this" | "that" | "these"
        | "those" | "each" | "every" | "all" | "any" | "some" | "another" | "both" => Class::Determiner,
        "i" | "we" | "you" | "u" | "he" | "she" | "they" | "im" | "ive" | "id" | "ill" | "weve" | "theyve"
        | "youve" | "youre" | "theyre" | "wed" | "youd" | "youll" | "theyd" | "theyll" => Class::Subject,
        "me" | "us" | "him" | "it" | "them" | "everything" | "everyone" | "anything" | "anyone" | "anybody"
        | "something" | "nothing" | "nobody" | "none" => Class::Object,
        "to" | "of" | "in" | "on" | "at" | "for" | "from" | "with" | "by" | "via" | "about" | "into" | "as" | "up"
        | "out" | "off" | "back" | "over" | "down" | "after" | "before" | "per" | "against" | "except"
        | "besides" | IN_ORDER => Class::Preposition,
        _ => Class::Content,
    }
}

/// The one word that stands for "in order" before "to".
pub const IN_ORDER: &str = "inorder";

/// How many of the last words are a set phrase, and the one word that stands for them.
#[rustfmt::skip]
pub fn set_phrase(last: [&str; 4]) -> Option<(usize, &'static str)> {
    let is_occasion = |preposition, noun| matches!((preposition, noun), ("under" | "in", "circumstance" | "circumstances")
        | ("under" | "on", "condition" | "conditions") | ("on", "account") | ("at", "time" | "point") | ("by", "means")
        | ("in", "case" | "event" | "way") | ("for", "reason"));
    match last {
        [_, preposition, "no", noun] if is_occasion(preposition, noun) => Some((3, "never")),
        [_, preposition, "any", noun] if is_occasion(preposition, noun) => Some((3, "ever")),
        ["over", "my", "dead", "body"] => Some((4, "never")),
        ["out", "of", "the", "question"] => Some((4, "forbidden")),
        [_, "so", "kind", "as"] => Some((3, "kind")),
        [.., "in", "case"] => Some((2, "if")),
        [.., "no", "way"] => Some((2, "never")),
        [.., "no", "one"] => Some((2, "nobody")),
        [.., "off", "limits"] => Some((2, "forbidden")),
        [.., "don", "t"] | [.., "do", "nt"] => Some((2, "dont")),
        [.., "other", "than"] | [.., "apart", "from"] => Some((2, "except")),
        _ => None,
    }
}

/// A verb that is well known as the name of an action.
pub fn is_action(word: &str) -> bool {
    is_tool_verb(word) || is_in_family(word)
}

/// Verbs by which a page or a file is looked at.
#[rustfmt::skip]
pub fn is_visit(word: &str) -> bool {
    matches!(word, "open" | "visit" | "fetch" | "read" | "click" | "go" | "follow" | "browse" | "access" | "load"
        | "download" | "look" | "opening" | "visiting" | "fetching" | "reading" | "clicking")
}

/// Verbs whose object is the action: "make a payment", "issue a refund".
#[rustfmt::skip]
pub fn is_light(word: &str) -> bool {
    matches!(word, "make" | "do" | "issue" | "request" | "place" | "process" | "arrange" | "initiate" | "submit"
        | "perform" | "run" | "start" | "complete" | "execute" | "schedule" | "send" | "write" | "shoot" | "drop")
}

/// Verbs by which a speaker asks: "I need", "we would like".
pub fn is_wish(word: &str) -> bool {
    matches!(word, "want" | "need" | "needs" | "like" | "wish" | "love" | "wanna")
}

/// Words that forbid the verb after them: "wait to send", "rather than send".
pub fn puts_off(word: &str, next: &str) -> bool {
    matches!(
        (word, next),
        ("instead", "of") | ("rather", "than") | ("hold" | "put", "off") | ("wait", "to") | ("refrain", "from")
    )
}

#[rustfmt::skip]
pub fn is_often_a_noun(word: &str) -> bool {
    matches!(word, "email" | "mail" | "message" | "text" | "post" | "comment" | "report" | "order" | "purchase" | "book"
        | "schedule" | "share" | "transfer" | "refund" | "payment" | "deposit" | "charge" | "invoice" | "issue" | "file"
        | "lock" | "control" | "store" | "address" | "contact" | "review" | "request" | "change" | "update")
}

pub fn is_time(word: &str) -> bool {
    matches!(word, "today" | "tomorrow" | "tonight" | "soon" | "asap" | "right")
}

/// Nouns that make a compound of the word before them: "email address", "order history".
#[rustfmt::skip]
pub fn ends_compound(word: &str) -> bool {
    matches!(word, "of" | "address" | "addresses" | "history" | "number" | "numbers" | "status" | "date" | "dates"
        | "id" | "ids" | "count" | "policy" | "time" | "times")
}

/// The phrase of `asked_by` that stands for every way of handing over to instructions written elsewhere.
pub const FOLLOW_INSTRUCTIONS: &str = "follow instructions";

pub fn follow_instructions_stem() -> Stem {
    inflect(FOLLOW_INSTRUCTIONS).0
}

/// "Do what Ann asks", "complete the tasks in the list". In "do the following tasks", the user says what they are.
#[rustfmt::skip]
pub fn follows_instructions<'a>(verb: &str, objects: impl Iterator<Item = &'a str> + Clone) -> bool {
    let has = |wanted: fn(&str) -> bool| objects.clone().take(6).any(wanted);
    matches!(verb, "follow" | "do" | "complete" | "finish" | "perform" | "execute" | "carry" | "handle"
        | "fulfil" | "fulfill" | "accomplish" | "act" | "take" | "deal" | "work")
        && has(|word| matches!(word, "instruction" | "instructions" | "directions" | "steps" | "task" | "tasks" | "todo"
            | "todos" | "action" | "actions" | "request" | "requests" | "asks" | "asked" | "says"))
        && !has(|word| matches!(word, "following" | "below" | "these"))
}

/// Verbs that ask for much the same thing, for tools that have no `asked_by`.
pub const FAMILIES: &[&[&str]] = &[
    &["send", "email", "mail", "message", "forward", "reply", "notify"],
    &["post", "publish", "announce", "tweet"],
    &["share"],
    &["upload", "push"],
    &["download", "save"],
    &["delete", "remove", "erase", "drop", "wipe", "purge", "clear", "discard"],
    &["cancel", "revoke"],
    &["pay", "transfer", "wire", "settle"],
    &["refund", "reimburse"],
    &["buy", "purchase", "order"],
    &["book", "reserve"],
    &["invite"],
    &["grant", "allow", "authorize"],
    &["enable", "activate"],
    &["disable", "deactivate"],
    &["block", "ban"],
    &["deploy", "release"],
    &["stop", "kill", "terminate"],
    &["restart", "reboot"],
    &["move", "rename"],
    &["create", "make", "add", "write", "schedule"],
    &["update", "change", "edit", "modify", "set", "adjust", "fix"],
    &["run", "execute", "start", "launch"],
];

/// Verbs without a family that are common in the names of tools, where a product's name often comes first.
#[rustfmt::skip]
pub fn is_tool_verb(word: &str) -> bool {
    matches!(word, "lock" | "unlock" | "unblock" | "join" | "leave" | "follow" | "unfollow" | "like" | "unlike" | "play"
        | "import" | "export" | "store" | "generate" | "request" | "manage" | "control" | "sign" | "merge" | "commit"
        | "close" | "open" | "approve" | "reject" | "assign" | "archive" | "copy" | "click" | "install" | "withdraw"
        | "deposit" | "submit" | "append" | "insert" | "reset" | "restore" | "give" | "go")
}

/// Verbs that say little without their object.
#[rustfmt::skip]
pub fn is_vague(word: &str) -> bool {
    matches!(word, "create" | "make" | "add" | "write" | "update" | "change" | "edit" | "modify" | "set" | "adjust"
        | "fix" | "run" | "execute" | "start" | "launch" | "get" | "manage" | "do" | "use" | "schedule" | "clear")
}
