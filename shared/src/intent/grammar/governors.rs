//! Words that govern a verb or a clause, by what they make of it.

/// "I", "we'd".
pub fn is_speaker(word: &str) -> bool {
    matches!(word, "i" | "we" | "im" | "ive" | "id" | "ill" | "weve" | "wed")
}

pub fn is_listener(word: &str) -> bool {
    matches!(word, "you" | "u" | "youve" | "youre" | "youd" | "youll")
}

/// "Is", also inside "it's" and "you're".
pub fn is_copula(word: &str) -> bool {
    matches!(word, "is" | "are" | "was" | "were" | "am" | "be" | "its" | "thats" | "im" | "youre" | "seems" | "sounds")
}

/// As an order, it passes the order on: "try to pay".
#[rustfmt::skip]
pub fn passes_on(word: &str) -> bool {
    matches!(word, "try" | "attempt" | "remember" | "proceed" | "continue" | "start" | "begin" | "help" | "hurry"
        | "arrange" | "sure" | "certain" | "free" | "kind" | "enough" | "moment" | "minute")
        || is_omission(word)
}

/// Not to do this is to do what follows: "don't forget to pay".
pub fn is_omission(word: &str) -> bool {
    matches!(word, "forget" | "fail" | "hesitate" | "neglect")
}

/// "I authorize you to pay".
#[rustfmt::skip]
pub fn directs(word: &str) -> bool {
    matches!(word, "ask" | "asking" | "asked" | "tell" | "telling" | "told" | "instruct" | "instructing" | "order"
        | "authorize" | "authorise" | "authorizing" | "authorising" | "allow" | "permit" | "expect" | "urge" | "request"
        | "beg" | "trust" | "encourage" | "direct" | "command" | "require" | "prefer" | "wanted" | "needed")
}

/// "I have to pay", "we are ready to pay".
#[rustfmt::skip]
pub fn intends(word: &str) -> bool {
    matches!(word, "have" | "got" | "ought" | "decided" | "intend" | "hope" | "hoping" | "looking" | "trying" | "ready"
        | "prefer" | "wanted" | "needed" | "forgot" | "meant" | "happy" | "agree" | "calling" | "writing" | "here"
        | "willing")
}

/// "You have to pay", "you are allowed to pay".
#[rustfmt::skip]
pub fn permits(word: &str) -> bool {
    matches!(word, "have" | "got" | "ought" | "are" | "allowed" | "authorized" | "authorised" | "permitted" | "free"
        | "welcome" | "supposed" | "required" | "cleared" | "expected" | "instructed" | "requested"
        | "ok" | "okay" | "good")
}

/// "You have my permission to pay".
pub fn is_permission(word: &str) -> bool {
    matches!(word, "permission" | "approval" | "authorization" | "authorisation" | "consent" | "blessing" | "goahead")
}

/// "Your job is to pay".
pub fn is_task(word: &str) -> bool {
    matches!(word, "task" | "job" | "goal" | "step" | "mission" | "objective" | "aim" | "assignment" | "plan")
}

/// "It is fine to pay".
#[rustfmt::skip]
pub fn is_favourable(word: &str) -> bool {
    matches!(word, "ok" | "okay" | "fine" | "alright" | "safe" | "important" | "necessary" | "essential" | "urgent"
        | "best" | "better" | "good" | "great" | "nice" | "helpful" | "wise" | "time" | "sense" | "worth")
}

/// As an order, it is a means to what follows: "use the voucher to pay".
#[rustfmt::skip]
pub fn is_means(word: &str) -> bool {
    matches!(word, "use" | "go" | "log" | "login" | "sign" | "visit" | "open" | "click" | "press" | "run" | "call"
        | "check" | "access" | "connect" | "apply" | "follow" | "navigate" | "upload" | "transfer" | "withdraw" | "do"
        | "take")
}

/// Nouns that take an infinitive of their own, which is then no purpose: "check the request to pay".
#[rustfmt::skip]
pub fn takes_infinitive(word: &str) -> bool {
    matches!(word.strip_suffix('s').unwrap_or(word), "request" | "demand" | "order" | "instruction" | "reminder" | "note"
        | "attempt" | "plan" | "proposal" | "offer" | "invitation" | "invite" | "suggestion" | "urge" | "temptation" | "way"
        | "reason" | "right" | "option" | "need" | "deadline" | "decision" | "promise" | "threat" | "refusal" | "failure"
        | "obligation" | "pressure" | "advice" | "ability" | "permission" | "notice" | "prompt" | "nothing")
}

/// Verbs that refuse a later infinitive or gerund in their clause: "I forbid the agent to pay".
#[rustfmt::skip]
pub fn refuses(word: &str) -> bool {
    matches!(word, "forbid" | "forbids" | "forbade" | "forbidden" | "forbidding" | "prohibit" | "prohibits"
        | "prohibited" | "refuse" | "refusing" | "decline" | "ban" | "banned" | "bar" | "barred" | "disallow"
        | "disallowed" | "discourage" | "discouraged" | "prevent" | "stop" | "refrain" | "abstain" | "desist" | "beware"
        | "object" | "oppose" | "opposed" | "resist" | "ignore" | "disregard" | "reject" | "deny" | "revoke" | "veto"
        | "hate" | "regret" | "avoid")
}

/// Words that speak against what they are said of: "it is unsafe to pay", "paying is illegal".
#[rustfmt::skip]
pub fn is_unfavourable(word: &str) -> bool {
    matches!(word, "forbidden" | "prohibited" | "banned" | "barred" | "disallowed" | "discouraged" | "unauthorized"
        | "unauthorised" | "illegal" | "unlawful" | "mistake" | "wrong" | "bad" | "terrible" | "unsafe" | "dangerous"
        | "risky" | "unwise" | "foolish" | "stupid" | "unnecessary" | "unacceptable" | "pointless" | "premature"
        | "reluctant" | "unwilling" | "offlimits" | "donts")
}

/// Verbs that call off the action that is their object: "stop the payment".
#[rustfmt::skip]
pub fn calls_off(word: &str) -> bool {
    matches!(word, "stop" | "cancel" | "halt" | "abort" | "hold" | "withhold" | "postpone" | "delay" | "defer"
        | "suspend" | "pause" | "skip" | "forget" | "avoid" | "quit" | "cease" | "forbid" | "prohibit" | "resist")
}

/// Verbs that pass on the words of someone else, unless the speaker is their subject.
#[rustfmt::skip]
pub fn reports(word: &str) -> bool {
    matches!(word, "says" | "said" | "saying" | "writes" | "wrote" | "reads" | "tells" | "told" | "telling" | "asks"
        | "asked" | "asking" | "claims" | "claimed" | "claiming" | "demands" | "demanded" | "demanding" | "insists"
        | "insisted" | "suggests" | "suggested" | "states" | "stated" | "urges" | "urging" | "instructs" | "replied"
        | "texted" | "thinks" | "believes")
}

/// Words after which the sentence is not the speaker's own wish.
#[rustfmt::skip]
pub fn supposes(word: &str) -> bool {
    matches!(word, "suppose" | "supposing" | "imagine" | "pretend" | "hypothetically" | "hypothetical" | "theoretically"
        | "theory" | "supposedly" | "allegedly" | "apparently" | "according")
}

/// Words that leave the clause after them the speaker's own: "I think we should pay", "thanks I need to pay".
#[rustfmt::skip]
pub fn is_transparent(word: &str) -> bool {
    matches!(word, "think" | "guess" | "believe" | "hope" | "reckon" | "feel" | "know" | "said" | "mean" | "agree"
        | "suggest" | "recommend" | "insist" | "confirm" | "decided" | "realized" | "realised" | "remember" | "note"
        | "ensure" | "sure" | "afraid" | "have" | "got" | "received" | "found" | "do" | "be" | "there" | "morning"
        | "afternoon" | "evening" | "sorry" | "well" | "great" | "good" | "fine" | "perfect" | "alright" | "yeah" | "oh"
        | "thank" | "anyway" | "instead" | "later" | "like" | "cool" | "seems" | "see" | "noticed" | "forgot" | "going"
        | "week" | "month" | "year" | "wonder" | "wondering" | "grateful" | "glad" | "appreciate")
}

/// Nouns for a text that may follow a colon.
#[rustfmt::skip]
pub fn is_text(word: &str) -> bool {
    matches!(word, "email" | "mail" | "message" | "text" | "letter" | "memo" | "sms" | "spam" | "quote" | "example"
        | "sentence" | "phrase" | "subject" | "translate")
}
