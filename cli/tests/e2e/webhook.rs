//! `serve --webhook`. `daemon/tests/test_webhook.py` has a Standard Webhooks library verify the signatures.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Gate, POLICY, refund, until};
use crate::home::Home;
use crate::receiver::{Receiver, TOKEN};

fn posting_to(receiver: &Receiver) -> Gate {
    let mut gate = Gate::stopped(POLICY);
    let log = File::create(gate.folder.path().join("log")).unwrap();
    let mut serve = gate.command(&["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"]);
    gate.launch(serve.args(["--webhook", &receiver.url()]).stderr(log));
    gate.flags.push(receiver.flag());
    gate
}

fn logged(gate: &Gate, text: &str) -> String {
    until(|| fs::read_to_string(gate.folder.path().join("log")).ok().filter(|log| log.contains(text)))
}

#[test]
fn a_held_call_is_posted_once_without_its_arguments_or_the_users_words() {
    let receiver = Receiver::start();
    let gate = posting_to(&receiver);
    let mut agent = gate.admit("session.open", json!({"role": "desk", "subject": "<!here>", "task": "my diary"}));
    let approval = agent.hold("the ledger");
    let post = receiver.next();
    assert_eq!(
        (&post.target, &post.headers["webhook-id"]),
        (&format!("POST /{TOKEN} HTTP/1.1"), &format!("held_{approval}"))
    );
    let body = post.answer("200 OK");
    assert_eq!([&body["type"], &body["approval"], &body["tool"]], ["held", &approval, "erase"]);
    assert!(body["text"].as_str().unwrap().contains("`erase` for `&lt;!here&gt;`"), "{body}");
    assert!(!body.to_string().contains("ledger") && !body.to_string().contains("diary"), "{body}");

    assert_eq!(agent.hold("the ledger"), approval);
    agent.authorize("open_file", json!({"path": "/srv/notes"}));
    assert_eq!(agent.hold("the index"), receiver.accept());
}

#[test]
fn calls_are_decided_while_the_receiver_is_silent_and_an_answered_one_is_not_posted() {
    let receiver = Receiver::start();
    let gate = posting_to(&receiver);
    let mut agent = gate.open();
    agent.hold("first");
    let unanswered = receiver.next();
    let (answered, waiting) = (agent.hold("second"), agent.hold("third"));
    assert_eq!(agent.authorize("refund", refund(101)), "deny:ceiling");
    gate.operator().ask("approval.resolve", json!({"approval": answered, "verdict": "deny"}));
    unanswered.answer("200 OK");
    assert_eq!(receiver.accept(), waiting);
}

#[test]
fn a_failed_post_is_sent_again_and_no_redirect_is_followed() {
    let (receiver, elsewhere) = (Receiver::start(), Receiver::start());
    let gate = posting_to(&receiver);
    gate.open().hold("x");
    let first = receiver.next();
    let id = first.headers["webhook-id"].clone();
    let body = first.answer(&format!("307 Temporary Redirect\r\nlocation: {}", elsewhere.url()));
    drop(receiver.next());
    let last = receiver.next();
    assert_eq!(last.headers["webhook-id"], id);
    assert_eq!(last.answer("200 OK"), body);
    assert!(elsewhere.has_no_caller());
    let log = logged(&gate, "delivers again");
    assert!(log.contains("307") && !log.contains(TOKEN) && !log.contains("whsec_"), "{log}");
}

#[test]
fn an_endless_reply_is_not_read() {
    let receiver = Receiver::start();
    let gate = posting_to(&receiver);
    gate.open().hold("first");
    let mut stream = receiver.next().stream;
    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
    // Far more than the sockets' buffers hold.
    assert!((0..4096).any(|_| stream.write_all(&[b'x'; 64 << 10]).is_err()));
    assert_eq!(gate.open().hold("second"), receiver.accept());
}

#[test]
fn a_receiver_that_is_gone_gets_nothing_until_a_restart_which_sends_what_is_left() {
    let receiver = Receiver::start();
    let mut gate = posting_to(&receiver);
    let approval = gate.open().hold("x");
    receiver.next().answer("410 Gone");
    logged(&gate, "410 Gone");
    let later = gate.open().hold("z");
    assert_eq!((gate.terminate(), receiver.has_no_caller()), (Some(0), true));
    gate.restart();
    let posted = [receiver.accept(), receiver.accept()];
    assert!(posted.contains(&approval) && posted.contains(&later));
    until(|| (!gate.state().join("webhook-unsent").exists()).then_some(()));
    gate.restart();
    assert_eq!(gate.open().hold("y"), receiver.accept());
}

#[test]
fn the_url_and_the_secret_are_out_of_an_agents_reach() {
    let receiver = Receiver::start();
    let mut gate = posting_to(&receiver);
    logged(&gate, "listening");
    for part in ["cmdline", "environ"].into_iter().filter(|_| cfg!(target_os = "linux")) {
        assert!(!fs::read_to_string(format!("/proc/{}/{part}", gate.pid())).unwrap().contains(TOKEN), "{part}");
    }
    let read = |gate: &Gate, path| gate.open().authorize("open_file", json!({"path": path}));
    for path in ["webhook.key", "webhook-url"].map(|name| gate.state().join(name)) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(read(&gate, path).starts_with("deny"));
    }
    assert!(!gate.run(&["export"]).out.contains(TOKEN));

    let file = gate.folder.path().join("url.txt");
    fs::write(&file, receiver.url()).unwrap();
    assert_eq!(read(&gate, file.clone()), "allow");
    gate.flags = vec!["--webhook-file=url.txt"];
    gate.restart();
    assert!(read(&gate, file).starts_with("deny"));
}

#[test]
fn a_bad_url_or_secret_stops_the_start_and_is_not_printed() {
    let mut gate = Gate::stopped(POLICY);
    let cases = [
        ("--webhook=chat.example/opensesame", "must be a URL"),
        ("--webhook=http://chat.example/opensesame", "in the clear"),
        ("--webhook-file=https://chat.example/opensesame", "cannot use --webhook-file"),
    ];
    for (flag, cause) in cases {
        gate.flags = vec![flag];
        let said = gate.refusal();
        assert!(said.contains(cause) && !said.contains("opensesame"), "{said}");
    }
    gate.flags = vec![Receiver::start().flag()];
    gate.restart();
    gate.kill();
    fs::write(gate.state().join("webhook.key"), "opensesame").unwrap();
    let said = gate.refusal();
    assert!(said.contains("webhook.key: each line must be whsec_") && !said.contains("opensesame"), "{said}");
}

#[test]
fn a_daemon_that_hooks_start_keeps_the_webhook_until_one_is_started_without_it() {
    let (home, receiver) = (Home::new(), Receiver::start());
    let policy = "version: 1\ntools: {Bash: {effect: write, asked_by: any, approval: always}}\nroles: {coder: {root: true, tools: [Bash]}}\n";
    fs::write(home.path("ask.yaml"), policy).unwrap();
    home.install(&["--policy", home.path("ask.yaml").to_str().unwrap(), "--hold", "1s"]);
    let serve_once = |flags: &[&str]| {
        let mut daemon = home.serve_with("ask.yaml", flags);
        home.run(&["stop"]);
        daemon.wait().unwrap();
    };
    serve_once(&[receiver.flag()]);
    assert_eq!(home.call("ls").0, 2);
    assert_eq!(receiver.next().answer("200 OK")["tool"], "Bash");
    for name in ["last-flags", "daemon.log"] {
        assert!(!fs::read_to_string(home.state().join(name)).unwrap().contains(TOKEN), "{name}");
    }
    serve_once(&[]);
    assert!(!home.state().join("webhook-url").exists());
    assert!(!fs::read_to_string(home.state().join("last-flags")).unwrap().contains("webhook"));
}
