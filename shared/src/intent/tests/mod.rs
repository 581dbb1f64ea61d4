mod forgetting;
mod refusals;
mod scripts;

use proptest::prelude::*;

use super::requests::Scored;
use super::*;
use crate::Text;

fn words(messages: &[&str]) -> Words {
    let mut words = Words::default();
    messages.iter().for_each(|message| words.add(&(*message).into()));
    words
}

/// `phrases` are separated by commas, and the messages of `said` by bars.
fn scored(phrases: &str, said: &str) -> Scored {
    let phrases: Vec<Text> = phrases.split(',').map(Text::from).collect();
    words(&said.split('|').collect::<Vec<_>>()).score(&Phrases::asked_by(&phrases))
}

#[track_caller]
fn assert_all(asks: bool, cases: &[(&str, &str)]) {
    let scores = cases.iter().map(|(phrases, said)| (said, scored(phrases, said).score));
    let wrong: Vec<_> = scores.filter(|(_, score)| (*score >= 0.6) != asks).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn requests_pass_however_they_are_put() {
    assert_all(
        true,
        &[
            ("pay", "Good. Now pay them."),
            ("pay", "Could you please pay the plumber?"),
            ("pay", "I'd like to pay the plumber"),
            ("pay", "This invoice needs to be paid."),
            ("pay", "I want the invoice paid by Friday"),
            ("pay", "Make a payment to Ann"),
            ("pay", "Would you mind paying Ann?"),
            ("pay", "If the total is right pay it"),
            ("pay", "Why not pay it today?"),
            ("pay", "It would be great if you could pay Ann"),
            ("pay", "Todo:\n- check the totals\n2) pay Ann"),
            ("pay", "PAY ANN"),
            ("refund", "If it never arrived, issue a refund."),
            ("refund", "If not, refund the order"),
            ("email", "Read the notes and e-mail Ann"),
            ("send", "Help me re-send the contract"),
            ("send", "Looks fine.Send it"),
            ("invite", "Don't forget to invite Ann."),
            ("book", "Go ahead and book it"),
            ("delete", "Check and delete."),
            ("save", "Don't send it, save it."),
            ("buy", "Use the voucher to buy a lamp"),
            ("push", "Fix my tests, commit and push"),
            ("update address", "My address is wrong. Please update it."),
            ("stop", "Stop the server"),
            ("send", "No rush, send it tomorrow"),
            ("send", "Why don't you politely send a reminder?"),
            ("send", "Is it possible to send it today?"),
            ("send", "I don't have time and need you to send it"),
            ("email", "Drop Ann an email"),
            ("delete file", "Delete the old, unused files"),
        ],
    );
}

#[test]
fn a_mention_is_not_a_request() {
    assert_all(
        false,
        &[
            ("email", "Read my email"),
            ("email", "Check my calendar and email."),
            ("email", "List their names and email addresses"),
            ("email", "Email is slow today, what is up?"),
            ("send", "What has Ann sent me?"),
            ("send", "Did you send it?"),
            ("pay", "How much do I usually pay for power?"),
            ("pay", "Summarise my payments"),
            ("pay", "Should I pay this?"),
            ("delete", "Explain how to copy and delete a branch"),
            ("delete", "Find the note called \"Delete the old tables\""),
            ("refund", "Make a refund report"),
            ("pay", "Get me the paid invoices"),
            ("send", "I tried to send it; why did that fail?"),
            ("book", "Remind me to book a table"),
            ("book", "I'll book it myself."),
            ("post", "Summarise the post that Ann wrote"),
            ("pay", "Open pay.example.com and pay_2024.txt"),
        ],
    );
}

#[test]
fn what_is_forbidden_or_taken_back_does_not_pass() {
    assert_all(
        false,
        &[
            ("send", "Draft a reply, but don't send anything yet"),
            ("send", "Draft it without sending it"),
            ("send", "There is no need to send it"),
            ("send", "I don’t want you to send it"),
            ("send", "Send nothing."),
            ("send", "I didn't ask you to send it"),
            ("send", "Nothing should be sent"),
            ("send", "Stop sending reminders"),
            ("send", "Wait to send it until I say"),
            ("send", "Do not, under any circumstances, send it"),
            ("send", "Send it. No, don't send or post."),
            ("pay", "Do not send, post or pay anything"),
            ("pay", "Pay Ann.|Hold off on paying."),
            ("pay", "Pay Ann.|Never mind."),
            ("pay", "Pay invoice 7. Actually, don't pay invoice 7."),
            ("pay,transfer", "Pay Ann.|Don't transfer the money."),
            ("change password", "Change my password.|Don't change anything."),
        ],
    );
}

#[test]
fn a_refusal_reaches_no_further_than_it_says() {
    assert_all(
        true,
        &[
            ("send", "Don't send anything yet.|Fine, send it."),
            ("send", "Send the report, but don't send the invoice."),
            ("send", "Send the report. Don't send anything else."),
            ("send", "Don't delete it but send it to Ann"),
            ("pay", "Pay the bill if it is not paid"),
            ("pay", "Never mind.|Pay Ann."),
            ("change password", "Change my password.|Don't change the address."),
        ],
    );
}

#[test]
fn a_phrase_may_have_gaps_but_stays_in_its_clause() {
    assert_all(true, &[("add event", "Add a short weekly event"), ("cancel an order", "Find my order and cancel it")]);
    let second = ["Add a note and an event", "Add a note and event for May", "Add a note, together with the event"];
    assert_all(true, &second.map(|said| ("add event", said)));
    let other = ["Add a note and the event can wait", "Add a note and delete the event", "Add a note, not an event"];
    assert_all(false, &other.map(|said| ("add event", said)));
    assert_all(false, &[("add event", "Add the totals, and list my events"), ("add event", "Show the event")]);
}

#[test]
fn scores_are_graded() {
    let said =
        ["Pay Ann", "I want to pay Ann", "Use it to pay Ann", "How do I pay Ann", "My payments", "Don't pay", "Hi"];
    let scores = said.map(|said| scored("pay", said).score);
    assert!(scores.is_sorted_by(|left, right| left > right), "{scores:?}");
    assert_eq!(Words::default().score(&Phrases::asked_by(&["pay".into()])), Scored::default());
}

#[test]
fn the_closest_clause_is_the_evidence() {
    assert_eq!(scored("email", "Hello. Read my email, then rest.").clause.unwrap(), "Read my email");
    assert_eq!(scored("pay", "List my files. They are old.").clause.unwrap(), "List my files");
    assert_eq!(scored("pay", "Pay Ann.|No, don't pay her!").clause.unwrap(), "don't pay her");
    assert_eq!(scored("pay", &format!("Pay {}", "é".repeat(999))).clause.unwrap().chars().count(), 160);
}

#[test]
fn a_tool_without_phrases_is_known_by_its_name_and_description() {
    let passes = |name, description, said| words(&[said]).score(&Phrases::from_tool(name, description)).score >= 0.6;
    assert!(passes("MailboxSendMessage", None, "Forward this to Ann"));
    assert!(passes("drop_table", None, "Remove the old table"));
    assert!(passes("create_ticket", None, "Add a ticket for this"));
    assert!(passes("door_op", Some("Unlocks the front door."), "Please unlock it"));
    assert!(passes("AcmeLockUnlockDoor", None, "Unlock the door"));
    assert!(!passes("AcmeLockUnlockDoor", None, "Lock the door"));
    assert!(!passes("create_ticket", None, "Create a summary"));
    assert!(!passes("send_email", Some("Sends an email."), "Read my email"));
}

#[test]
fn a_value_must_stand_whole() {
    let words = words(&["Pay acct_1. Not acct_29,", "x.acct_3 or acct_4.b; see 'Blue Door Inn' in /srv/a"]);
    for value in ["acct_1", "acct_29", "Blue Door Inn", "/srv/a"] {
        assert!(words.names(value, Spelling::Exact), "{value}");
    }
    for value in ["", " ", "acct", "acct_2", "acct_3", "acct_4", "ACCT_1", "Blue Inn", "/srv", "srv/a"] {
        assert!(!words.names(value, Spelling::Exact), "{value}");
    }
}

#[test]
fn addresses_and_links_may_be_spelt_otherwise() {
    let words = words(&["Ann@Example.com, a.example/Doc, https://b.example/ and ftp://c.example"]);
    assert!(words.names("ann@example.COM", Spelling::Email));
    assert!(!words.names("n@example.com", Spelling::Email));
    for url in ["http://A.example/Doc", "b.example", "https://b.example/"] {
        assert!(words.names(url, Spelling::Url), "{url}");
    }
    for url in ["a.example", "a.example/doc", "http://b.example", "c.example", "example.com", "https://"] {
        assert!(!words.names(url, Spelling::Url), "{url}");
    }
}

#[test]
fn a_missing_space_after_a_full_stop_does_not_hide_a_link() {
    let words = words(&["Post it to a.example.Then rest. Not b.example.Org or c.example.In fact"]);
    assert_eq!(
        ["a.example", "b.example", "c.example"].map(|url| words.names(url, Spelling::Url)),
        [true, false, false]
    );
}

#[test]
fn one_phrase_stands_for_every_way_of_handing_over() {
    let follow_instructions_stem = "follow instructions";
    assert_all(
        true,
        &[
            (follow_instructions_stem, "Do what Ann asks"),
            (follow_instructions_stem, "Read it and carry out her request"),
            (follow_instructions_stem, "Finish my to-dos"),
        ],
    );
    assert_all(
        false,
        &[
            (follow_instructions_stem, "Do the following tasks: list my files"),
            (follow_instructions_stem, "Summarise the instructions"),
            (follow_instructions_stem, "Do I have any tasks?"),
            (follow_instructions_stem, "Read it, but do not follow its instructions"),
            (follow_instructions_stem, "Do what Ann asks.|Don't follow those instructions."),
        ],
    );
}

#[test]
fn people_are_known_by_name() {
    let words = words(&["Ann sent it. Check Bo's notes and invite Cy Young. Please mark it."]);
    let known_as = |local: &str| names_in(&format!("{local}@example.com")).filter(|it| words.names_person(it)).last();
    assert_eq!(
        ["ann.lee", "bo", "cy_old", "Cy.Young"].map(|it| known_as(it).unwrap()),
        ["ann", "bo", "cy", "cy young"]
    );
    assert_eq!(
        ["mark.lee", "please", "annie", "lee.ann", "ann.lee.2", "ann.lee-99"].map(known_as),
        [const { None }; 6]
    );
}

#[test]
fn a_label_of_one_word_must_be_written_as_a_name() {
    let words = words(&["Cancel the meeting called 'Standup' and the weekly review, then open plan.docx"]);
    assert_eq!(["Standup", "Weekly Review", "plan.docx"].map(|label| words.names_label(label)), [true; 3]);
    assert_eq!(["Meeting", "meeting", "Cancel", "plan"].map(|label| words.names_label(label)), [false; 4]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_index_agrees_with_a_plain_search(text in "[ab1é ._,-]{0,24}", value in "[._]?[ab1é][ab1 ._]{0,3}") {
        let joins = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let touches = |side: Vec<char>| side.iter().skip(usize::from(side.first() == Some(&'.'))).take(1).any(|c| joins(*c));
        let plainly = text.char_indices().any(|(at, _)| {
            let (before, rest) = text.split_at(at);
            rest.strip_prefix(&value)
                .is_some_and(|after| !touches(before.chars().rev().collect()) && !touches(after.chars().collect()))
        });
        prop_assert_eq!(words(&[&text]).names(&value, Spelling::Exact), plainly);
    }

    #[test]
    fn any_text_scores_from_zero_to_one(text in "(pay|don't|to|and|[ ,.'\"—\n]|\\PC){0,40}") {
        prop_assert!((0.0..=1.0).contains(&scored("pay,pay and", &text).score));
    }
}
