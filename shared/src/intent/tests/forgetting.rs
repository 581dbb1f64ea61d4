use super::*;
use crate::intent::words::MAX_MESSAGES;
use crate::limits::MAX_WORDS_BYTES;

/// A message that asks for nothing and names nothing, and is quick to read.
fn padding(bytes: usize) -> Text {
    "0".repeat(bytes).into()
}

fn pay() -> Phrases {
    Phrases::asked_by(&["pay".into()])
}

#[test]
fn nothing_is_forgotten_up_to_the_limit() {
    let mut words = words(&["Pay Ann"]);
    words.add(&padding(MAX_WORDS_BYTES - 7));
    assert_eq!((words.said().len(), words.score(&pay()).score), (2, 1.0));
}

#[test]
fn a_forgotten_message_asks_for_nothing_and_names_nothing() {
    let mut words = words(&["Pay Ann at acct_1"]);
    for message in [padding(MAX_WORDS_BYTES / 2), "Refund Bo at acct_2".into(), padding(MAX_WORDS_BYTES / 2)] {
        words.add(&message);
    }
    assert_eq!((words.forgotten(), words.first().unwrap().as_str()), (2, "Pay Ann at acct_1"));
    assert_eq!(words.score(&pay()), Scored { score: 0.0, clause: Some("Refund Bo at acct_2".into()) });
    assert_eq!(words.score(&Phrases::asked_by(&["refund".into()])).score, 1.0);
    assert_eq!(["acct_1", "acct_2"].map(|it| words.names(it, Spelling::Exact)), [false, true]);
    assert_eq!(["ann", "bo"].map(|it| words.names_person(it)), [false, true]);
}

#[test]
fn a_refusal_outlives_its_message_until_the_user_asks() {
    let mut words = words(&["Pay Ann", "Don't pay"]);
    words.add(&padding(MAX_WORDS_BYTES));
    assert!(words.forbids(&pay()) && !words.forbids(&Phrases::asked_by(&["send".into()])));
    assert_eq!(words.score(&pay()), Scored { score: 0.05, clause: None });
    words.add(&"Pay Ann".into());
    assert_eq!(words.score(&pay()).score, 1.0);
}

#[test]
fn with_too_many_old_refusals_anything_may_have_been_refused() {
    let mut words = words(&[&(0..4200).map(|number| format!("Never {}. ", spelt(number))).collect::<String>()]);
    assert!(!words.forbids(&pay()));
    words.add(&padding(MAX_WORDS_BYTES));
    assert!(words.forbids(&pay()));
}

/// A different word for each number, which no stemming changes.
fn spelt(number: u32) -> String {
    number.to_string().bytes().map(|digit| char::from(b"bcfhjkmpqw"[usize::from(digit - b'0')])).collect()
}

#[test]
fn memory_stops_growing() {
    let mut words = Words::default();
    let weights: Vec<usize> = (0..40)
        .map(|message| {
            words.add(&(0..2000).map(|name| format!("acct_{message}_{name:058} ")).collect());
            words.weight()
        })
        .collect();
    assert!(weights[3] > 4 * 2000 * 64 && weights.iter().all(|weight| *weight < 3 * MAX_WORDS_BYTES), "{weights:?}");
    (0..2 * MAX_MESSAGES).for_each(|_| words.add(&"0".into()));
    assert!(words.said().len() <= MAX_MESSAGES);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn forgetting_never_raises_a_score_or_lifts_a_refusal(
        messages in prop::collection::vec("((|Don't |I want to |Use it to |How do I )(pay|wire|mind)(| it| rent| fees)[.,] |Never mind. ){1,3}", 1..8),
        forget_at in 0..8_usize,
        count in 0..8_usize,
    ) {
        let (mut all, mut some) = (requests::Requests::default(), requests::Requests::default());
        for (number, message) in messages.iter().enumerate() {
            if number == forget_at {
                some.forget(count.min(number));
            }
            for requests in [&mut all, &mut some] {
                requests.begin_message();
                grammar::parse_message(message, &mut |words, stances| requests.add(message, words, stances));
            }
        }
        for phrases in [&["pay"][..], &["pay rent"], &["pay fees", "wire"]] {
            let phrases = Phrases::asked_by(&phrases.iter().map(Text::new).collect::<Vec<_>>());
            prop_assert!(some.score(&phrases).score <= all.score(&phrases).score);
            prop_assert_eq!(some.forbids(&phrases), all.forbids(&phrases));
        }
    }
}
