//! Replay, with the real replayer and engine worked in step with the keys.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use jiff::tz::TimeZone;
use remit_shared::engine::MemoryEngine;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{
    Delegate, OpenSession, Outcome, PolicyFile, PublishPolicy, Selection, StoredPolicy, Verdict,
};
use remit_shared::record::Event as Recorded;
use remit_shared::recording::Writer;
use remit_shared::time;

use super::{App, Console, story};
use crate::messages::{Action, Changes, Event, Request};
use crate::model::Model;
use crate::replayer::{Job, Loader, Recording, Replayer};
use crate::views::ReplayView;

const POLICY: &str = "\
version: 1
tools:
  read_file: {effect: read}
  pay:
    effect: pay
    asked_by: any
    args: {amount: {type: money, max: 500}}
    cost: {usd: amount}
roles:
  lead: {root: true, tools: [read_file, pay], delegates: {roles: [payer]}, budget: {usd: 1000}}
  payer: {tools: [pay]}
";

/// The payment of 450 is denied, which leaves room for the last; and reading needs a person.
fn stricter() -> String {
    POLICY.replace("max: 500", "max: 400").replace("effect: read", "effect: read, approval: always")
}

#[test]
fn the_tree_and_the_gauges_are_as_they_stood_in_either_direction() {
    let mut bench = Bench::live();
    bench.keys("r").shows("REPLAY").shows("No verdict changed in 5 calls").shows(" 0 of 1000").lacks("└ payer");
    bench.keys("jj").shows("750 of 1000").shows("└ payer");
    bench.keys("G").shows("950 of 1000");
    bench.keys("kkk").shows(" 450 of 1000").shows("after call 2");
}

#[test]
fn a_call_whose_arguments_are_absent_is_undetermined_and_no_change() {
    let mut events = events();
    let largest = events.iter_mut().filter_map(|event| event.change.payload_mut()).nth(1);
    largest.unwrap().erase();
    let mut bench = Bench::file_of(events);
    bench.keys("gj").shows("1 of 5 calls changed: 1 held, 1 undetermined").shows("(erased or left");
    bench.keys("").shows("turns on an absent").shows(" 450 of 1000").lacks("change 2 of");
}

#[test]
fn a_save_keeps_the_position_and_a_bad_one_keeps_the_last_replay() {
    let mut bench = Bench::live();
    bench.keys("rjj");
    bench
        .save(&stricter())
        .shows("3 of 5 calls changed")
        .shows("prompts 0 → 1")
        .shows(" 300 of 1000")
        .shows("after call 3");
    bench.save(&stricter().replace("[pay]", "[pai]")).shows("DRAFT NOT LOADED · line 11").shows("[pai]");
    bench.keys("L").shows("3 of 5 calls changed").shows("◆ 3 of 5").shows("does not load").lacks("Cancel");
    bench.save(POLICY).lacks("NOT LOADED").shows("under the live policy").shows("750 of 1000");
}

#[test]
fn jumps_go_round_the_changes_and_say_what_is_not_known() {
    let mut bench = Bench::edited();
    bench.shows("Assumed approved");
    bench.keys("n").shows("change 2 of 3").shows("ceiling").lacks("Follows from");
    bench.keys("n").shows("change 3 of 3").shows("Follows from an earlier change").shows("It never ran");
    bench.keys("n").shows("change 1 of 3");
    bench.keys("N").shows("change 3 of 3");
}

#[test]
fn playing_stops_at_the_end_and_leaves_no_timer() {
    let mut bench = Bench::file();
    bench.keys(" ").shows("▶").wait(Duration::from_secs(5));
    assert_eq!(bench.work().shows("after call 5").lacks("▶").app.next_wake(), None);
}

#[test]
fn no_key_of_a_live_view_acts_in_a_replay() {
    let mut bench = Bench::live();
    bench.keys("jr").shows("2 waiting");
    bench.keys("3a✔3s✔3d✔1x✔p✔P✔tx✔u✔L✔").sent_nothing().shows("REPLAY");
    bench.hear(vec![], Some(vec![])).shows("0 waiting");
}

#[test]
fn the_marked_sessions_are_the_ones_asked_for() {
    let asked = |keys| {
        let mut console = Console::new();
        let Some(Request::Export(mut sessions)) = console.press(keys).requests.pop() else { panic!("{keys}") };
        sessions.sort();
        sessions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(["r", "Gr", "jmGmr", "jmmGr", "R"].map(asked), ["pay", "old", "old pay", "old", "old pay report"]);
}

#[test]
fn publishing_sends_the_text_shown_once_it_is_confirmed() {
    let mut bench = Bench::edited();
    bench.keys("Ly⏎⎋").sent_nothing().lacks("Cancel");
    bench.console.keys("L", Duration::ZERO);
    bench.work().keys("✔", Duration::ZERO).sent_nothing().press("✔");
    let publish = Action::Publish(PublishPolicy { text: stricter().into(), base: live().fingerprint });
    assert_eq!(bench.actions, std::slice::from_ref(&publish));
    bench.receive(Event::Acted(publish, Ok(())));
    bench.work().shows("under the live policy").lacks("make live");
}

#[test]
fn a_save_under_the_dialog_publishes_nothing() {
    let mut bench = Bench::edited();
    bench.keys("L");
    bench.save(&POLICY.replace("500", "9000")).shows("saved again").press("✔").sent_nothing();
}

#[test]
fn the_difference_before_publishing_leaves_out_edits_that_are_already_live() {
    let mut bench = Bench::live();
    bench.in_force = POLICY.replace("max: 500", "max: 400");
    bench.keys("r");
    bench.save(&stricter()).shows("3 of 5 calls changed");
    bench.keys("L").shows("Verdicts   1 of 5 calls changed: 1 held").shows("0 before, 1 after").lacks("max: 400");
    bench.keys("⎋");
    bench.save(POLICY).shows("No verdict changed");
    bench.keys("L").shows("Verdicts   2 of 5 calls changed: 1 denied, 1 allowed").shows("once stopped by ceiling");
}

#[test]
fn nothing_is_published_once_another_policy_has_come_into_force() {
    let (mut bench, mut watched) = (Bench::edited(), story::watched());
    watched.status.hash = live().fingerprint;
    bench.keys("L").receive(Event::Changed(Box::new(Changes { watched, approvals: None })));
    bench.shows("Another policy").press("✔").sent_nothing();
}

#[test]
fn a_key_pressed_before_the_difference_is_ready_opens_no_dialog() {
    let mut bench = Bench::edited();
    bench.press("Lj");
    bench.work().lacks("Cancel");
}

#[test]
fn the_editor_opens_at_the_line_that_stops_the_call_or_the_draft() {
    let line = |bench: &mut Bench, keys| bench.keys(keys).app.take_edit().unwrap().line;
    let mut bench = Bench::live();
    assert_eq!([line(&mut bench, "re"), line(&mut bench, "Ge")], [None, Some(10)]);
    bench.save(&format!("# one line more\n{POLICY}"));
    assert_eq!(line(&mut bench, "e"), Some(11));
    bench.save(&POLICY.replace("max:", "mox:"));
    assert_eq!(line(&mut bench, "e"), Some(7));
}

#[test]
fn mending_a_call_goes_to_it_and_to_its_line() {
    for keys in ["2je", "3e"] {
        assert!(matches!(Console::new().press(keys).shows("REPLAY").requests.last(), Some(Request::Export(_))));
    }
    let mut bench = Bench::live();
    let model = Model::empty(TimeZone::UTC);
    bench.app.body.replay = Some(ReplayView::mending("s1.1".parse().unwrap(), "pay-100".into(), model));
    bench.turn();
    assert_eq!(bench.work().shows("5 of 5").app.take_edit().unwrap().line, Some(10));
}

#[test]
fn a_draft_outlasts_its_replay_until_it_is_set_aside() {
    let mut bench = Bench::edited();
    bench.keys("⎋").shows("● live").shows("The draft is kept in");
    bench.keys("r").shows("3 of 5 calls changed");
    bench.keys("D").shows("No verdict changed");
    assert_eq!(std::fs::read_to_string(&bench.app.drafts()[0]).unwrap(), stricter());
}

pub(super) fn screens() -> Vec<(&'static str, Bench)> {
    let reached = |mut bench: Bench, keys| {
        bench.keys(keys);
        bench
    };
    let (mut broken, mut refused) = (Bench::edited(), Bench::live());
    let mut failing = Bench::edited();
    failing.save(&(stricter() + "tests:\n  - {name: reading is free, steps: [{call: read_file, expect: allow}]}\n"));
    broken.save(&stricter().replace("[pay]", "[pai]"));
    refused.press("r").receive(Event::Exported(vec!["pay".into()], Err("these sessions hold too much".into())));
    vec![
        ("sessions_marked", reached(Bench::live(), "jm")),
        ("replay", reached(Bench::edited(), "n")),
        ("replay_of_a_file", reached(Bench::file(), "G")),
        ("replay_call", reached(Bench::file(), "n⏎")),
        ("replay_summary", reached(Bench::file(), "⇥")),
        ("replay_help", reached(Bench::file(), "?")),
        ("replay_load_error", broken),
        ("replay_refused", refused),
        ("dialog_publish", reached(Bench::edited(), "L")),
        ("dialog_publish_failing", reached(failing, "L")),
    ]
}

/// A console with its replayer.
pub(super) struct Bench {
    console: Console,
    replayer: Replayer,
    /// The text of the policy that the daemon has in force, and in its file.
    in_force: String,
}

impl Bench {
    pub fn of(console: Console) -> Self {
        Self { console, replayer: Replayer::new(Loader::default()), in_force: POLICY.into() }
    }

    fn live() -> Self {
        Self::of(Console::new())
    }

    fn edited() -> Self {
        let mut bench = Self::live();
        bench.keys("r");
        bench.save(&stricter());
        bench
    }

    fn file() -> Self {
        Self::file_of(events())
    }

    fn file_of(events: Vec<Recorded>) -> Self {
        let replayer = Replayer::new(Loader { read: |_| Ok(stricter()), ..Loader::default() });
        let mut bench = Self { console: Console::new(), replayer, in_force: POLICY.into() };
        bench.app = App::without_daemon(TimeZone::UTC, bench.now);
        let (name, draft) = ("monday.jsonl".into(), Some("/srv/draft.yaml".into()));
        for progress in bench.replayer.open_file(Recording { name, events, complete: true, draft }) {
            bench.receive(Event::Progress(progress));
        }
        bench
    }

    fn keys(&mut self, keys: &str) -> &mut Console {
        for key in keys.chars() {
            self.press(&key.to_string());
            self.work();
        }
        self
    }

    fn save(&mut self, text: &str) -> &mut Console {
        self.requests.push(Request::Work(Job::Edit(None)));
        std::fs::write(self.work().app.take_edit().unwrap().file, text).unwrap();
        self.receive(Event::Edited(Ok(())));
        self.work()
    }

    /// Stands in for the daemon and for the replayer's thread.
    pub fn work(&mut self) -> &mut Console {
        while !self.requests.is_empty() {
            let live = PolicyFile::new(live().path, self.in_force.as_str().into());
            let in_force = StoredPolicy { hash: self.app.daemon.model().status.hash, files: vec![live.clone()] };
            let events = match self.requests.remove(0) {
                Request::Export(sessions) => vec![Event::Exported(sessions, Ok((recording(), live)))],
                Request::LivePolicy => vec![Event::LivePolicy(Ok(live))],
                Request::PolicyInForce => vec![Event::PolicyInForce(Ok(in_force))],
                Request::Work(job) => self.replayer.work(job).into_iter().map(Event::Progress).collect(),
                _ => vec![],
            };
            events.into_iter().for_each(|event| _ = self.receive(event));
        }
        self
    }
}

impl Deref for Bench {
    type Target = Console;

    fn deref(&self) -> &Console {
        &self.console
    }
}

impl DerefMut for Bench {
    fn deref_mut(&mut self) -> &mut Console {
        &mut self.console
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        for file in self.app.drafts().iter().filter(|file| file.starts_with(std::env::temp_dir())) {
            let _ = std::fs::remove_file(file).and_then(|()| std::fs::remove_dir(file.parent().unwrap()));
        }
    }
}

fn live() -> PolicyFile {
    PolicyFile::new("/etc/remit/policy.yaml".into(), POLICY.into())
}

fn recording() -> String {
    let mut writer = Writer::new(Vec::new(), Selection::default()).unwrap();
    events().iter().for_each(|event| writer.add(event).unwrap());
    String::from_utf8(writer.finish().unwrap()).unwrap()
}

fn events() -> Vec<Recorded> {
    let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", POLICY).unwrap());
    let task = Some("Settle this week's invoices.".into());
    let lead = gate.open(OpenSession { role: "lead".into(), task, ..Default::default() }).unwrap();
    gate.authorize(&lead, "read", "read_file", Json::parse(r#"{"path":"invoices.csv"}"#).unwrap()).unwrap();
    let payer = gate.delegate(&lead, Delegate { role: "payer".into(), ..Default::default() }).unwrap();
    for amount in [450, 300, 200, 100] {
        gate.wait(time::Duration::from_secs(2)).unwrap();
        let (call, args) = (format!("pay-{amount}"), Json::parse(&format!(r#"{{"amount":{amount}}}"#)).unwrap());
        if gate.authorize(&payer, &call, "pay", args).unwrap().verdict == Verdict::Allow {
            gate.report(&payer, &call, Outcome::Ok, None).unwrap();
        }
    }
    gate.take_events()
}
