//! A relative path is judged from each folder that the server may read it from.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{POLICY, Proxy, call, held, next};
use crate::harness::Gate;

fn outside() -> TempDir {
    let folder = TempDir::with_prefix("out side").unwrap();
    fs::write(folder.path().join("notes"), "").unwrap();
    folder
}

fn roots(folders: &[&Path]) -> Value {
    let uri = |folder: &&Path| json!({"uri": format!("file://{}", folder.display()).replace(' ', "%20")});
    json!({"roots": folders.iter().map(uri).collect::<Vec<_>>()})
}

fn open(path: impl AsRef<Path>) -> Value {
    call(1, "open", json!({"path": path.as_ref()}))
}

impl Proxy {
    fn give_roots(&mut self, folders: &[&Path]) {
        self.send(json!({"id": 0, "result": roots(folders)}));
        next(&self.to_server);
    }
}

#[test]
fn paths_follow_the_clients_roots() {
    let (gate, outside) = (Gate::start(POLICY), outside());
    let (project, outside) = (&*gate.folder.path().canonicalize().unwrap(), outside.path());
    let mut proxy = Proxy::start(&gate, &[]);
    proxy.give_roots(&[project]);
    proxy.served(&open("notes"), json!({}));

    proxy.give_roots(&[&project.join("gone"), outside, project]);
    proxy.denied(&open("notes"));
    proxy.denied(&open("new"));
    proxy.served(&open(project.join("notes")), json!({}));
    std::os::unix::fs::symlink(".env", outside.join("link")).unwrap();
    proxy.denied(&call(1, "look", json!({"path": "link"})));
    proxy.give_roots(&[]);
    proxy.denied(&open("new"));

    proxy.give_roots(&[project, outside]);
    proxy.denied(&open("notes"));
    proxy.served(&open("new"), json!({}));
    proxy.give_roots(&[project]);
    proxy.served(&open("notes"), json!({}));
}

#[test]
fn roots_that_come_after_a_decision_undo_it() {
    let (gate, outside) = (Gate::start(&POLICY.replace("open: {", "open: {approval: always, ")), outside());
    let mut proxy = Proxy::start(&gate, &[]);
    proxy.send(open("notes"));
    let approval = held(&gate);
    proxy.give_roots(&[outside.path()]);
    gate.run(&["approve", &approval]);
    assert!(proxy.receive()["result"]["content"][0]["text"].as_str().unwrap().contains("name other files"));
    proxy.assert_server_saw_nothing();

    gate.save(POLICY);
    let (mut proxy, mut retry) = (Proxy::start(&gate, &[]), open("notes"));
    proxy.served(&retry, json!({"resultType": "input_required", "inputRequests": {"a": {"method": "roots/list"}}}));
    retry["params"]["inputResponses"] = json!({"a": roots(&[outside.path()])});
    assert!(proxy.denied(&retry).contains("`path`"));
}

#[test]
fn paths_follow_a_folder_on_the_servers_command_line() {
    let (gate, outside) = (Gate::start(POLICY), outside());
    let outside = outside.path().to_str().unwrap();
    for operands in [&[outside][..], &[&format!("--root={outside}"), "."]] {
        Proxy::start_with(&gate, &[], operands).denied(&open("new"));
    }
    Proxy::start_with(&gate, &[], &[".", outside]).served(&open("notes"), json!({}));
    Proxy::start_with(&gate, &["--cwd", "."], &[outside]).served(&open("notes"), json!({}));
}
