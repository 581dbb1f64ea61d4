//! Text that was meant for another window must never act on the gate.

use std::collections::HashSet;
use std::mem::discriminant;
use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use fastrand::Rng;

use super::replay::Bench;
use super::{Console, screens};
use crate::keys::{self, Command, TABLE};

/// What opens, steers or answers a question in this console or another, so that random text gets that far.
const LIKELY: [&str; 16] = ["y", "⏎", "⇥", "l", " ", "⌫", "Y", "yes⏎", "⇥⏎", "l⏎", "3a", "3d", "1jt", "1jx", "P", "L"];
const GAPS_MS: [u64; 6] = [0, 30, 150, 400, 1000, 1000];

#[test]
fn no_typing_or_pasting_acts_from_any_screen() {
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        for (name, mut bench) in screens::all() {
            let typed = type_anything(&mut bench, &mut random, 12);
            assert_eq!(bench.wait(Duration::from_secs(2)).actions, [], "seed {seed}, {name}: {typed:?}");
        }
    }
}

#[test]
fn the_same_screens_act_on_the_key_that_confirms() {
    let mut kinds = HashSet::new();
    for (name, mut bench) in screens::all().into_iter().filter(|(name, _)| name.starts_with("dialog_")) {
        bench.press("     ok⏎✔");
        assert_eq!(bench.actions.len(), usize::from(!name.contains("filter")), "{name}");
        kinds.extend(bench.actions.iter().map(discriminant));
    }
    assert_eq!(kinds.len(), 10, "every kind of action should have a screen");
}

#[test]
fn no_key_that_types_or_edits_text_confirms() {
    let editing = [KeyCode::Enter, KeyCode::Tab, KeyCode::BackTab, KeyCode::Backspace, KeyCode::Delete, KeyCode::Right];
    for code in ('\0'..'\u{250}').map(KeyCode::Char).chain(editing) {
        // Alt and AltGr type letters on many keyboards.
        for modifiers in
            [KeyModifiers::NONE, KeyModifiers::SHIFT, KeyModifiers::ALT, KeyModifiers::ALT | KeyModifiers::CONTROL]
        {
            let mut commands = TABLE.iter().map(|group| keys::command(group.context, KeyEvent::new(code, modifiers)));
            assert!(commands.all(|command| command != Some(Command::Confirm)), "{modifiers} {code}");
        }
    }
}

#[test]
fn sentences_typed_at_the_wrong_window_approve_nothing() {
    for sentence in ["3that looks okay⏎", "step 3 was fully wrong⏎", "3sorry, away today⏎", "just tell them to pay⏎"]
    {
        for gap in GAPS_MS.map(Duration::from_millis) {
            Console::new().keys(sentence, gap).sent_nothing();
        }
    }
}

fn type_anything(bench: &mut Bench, random: &mut Rng, pieces: usize) -> Vec<String> {
    let mut piece = |_| {
        let text = match random.choice(LIKELY).filter(|_| random.u8(..4) > 0) {
            Some(likely) => likely.to_owned(),
            None => random.char(' '..='~').to_string(),
        };
        match random.choice(GAPS_MS).filter(|_| random.u8(..8) > 0) {
            Some(gap) => _ = Console::keys(bench, &text, Duration::from_millis(gap)),
            None => _ = bench.paste(&text.replace('⏎', "\r").replace('⇥', "\t")),
        }
        bench.work();
        text
    };
    (0..pieces).map(&mut piece).collect()
}
