//! A command that writes a file destroys nothing else.

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::Command;

use super::recorded;
use crate::harness::{Gate, run};

fn recording(gate: &Gate) -> String {
    gate.run(&["export"]).out
}

#[test]
fn an_export_replaces_no_record_key_or_policy_under_any_name() {
    let mut gate = recorded();
    let folder = gate.folder.path().to_owned();
    fs::rename(gate.policy(), folder.join("rules")).unwrap();
    symlink("rules", gate.policy()).unwrap();
    gate.restart();
    gate.json(&["backup", "backup"]);
    fs::rename(folder.join("backup/remit.db"), folder.join("monday")).unwrap();
    fs::copy(gate.state().join("agent.key"), folder.join("token")).unwrap();
    fs::write(folder.join("draft.yml"), "version: 1").unwrap();
    for (link, target) in [("db", "state/remit.db"), ("twice", "db"), ("alias", "state"), ("absent", "state/store")] {
        symlink(target, folder.join(link)).unwrap();
    }
    let own = ["remit.db", "remit.db-wal", "remit.db-journal", "secrets.key", "operator.key", "url", "lock", "store"];
    let others = ["twice", "alias/remit.db-shm", "absent", "monday", "token", "policy.yaml", "rules", "draft.yml"];
    for path in own.map(|name| format!("state/{name}")).into_iter().chain(others.map(String::from)) {
        let inode = || folder.join(&path).metadata().ok().map(|file| std::os::unix::fs::MetadataExt::ino(&file));
        let (before, ran) = (inode(), gate.run(&["export", "--output", &path]));
        assert!(ran.code == 1 && ran.err.contains("write to another file"), "{path}: {}", ran.err);
        assert_eq!(inode(), before, "{path}");
    }
    assert_eq!(gate.json(&["verify"])["sessions"], 1);
}

#[test]
fn an_export_follows_links_and_replaces_an_ordinary_file() {
    let gate = recorded();
    let folder = gate.folder.path();
    fs::write(folder.join("old.txt"), "old").unwrap();
    for (link, target) in [("to-old", "old.txt"), ("to-new", "state/new.jsonl")] {
        symlink(target, folder.join(link)).unwrap();
        assert_eq!(gate.run(&["export", "--output", link]).code, 0);
        assert!(folder.join(link).is_symlink());
        assert_eq!(fs::read_to_string(folder.join(target)).unwrap(), recording(&gate));
    }
    symlink("loop", folder.join("loop")).unwrap();
    assert!(gate.run(&["export", "--output", "loop"]).err.contains("form a loop"));
    assert!(gate.run(&["export", "--output", "state"]).err.contains("Is a directory"));
    assert_eq!(gate.run(&["export", "--output", "old.txt", "--session", "none"]).code, 1);
    assert_eq!(fs::read_to_string(folder.join("old.txt")).unwrap(), recording(&gate));
}

#[test]
fn an_export_goes_into_a_pipe_or_standard_output_and_nothing_else_does() {
    let gate = recorded();
    let (pipe, log, stdout) = ["pipe", "log", "stdout"].map(|name| gate.folder.path().join(name)).into();
    assert_eq!(run(Command::new("mkfifo").arg(&pipe)).code, 0);
    let reading = std::thread::spawn({
        let pipe = pipe.clone();
        || fs::read_to_string(pipe).unwrap()
    });
    assert_eq!(gate.run(&["export", "--output", "pipe"]).code, 0);
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
    assert_eq!(reading.join().unwrap(), recording(&gate));

    // What /dev/stdout is, in a place where a mistake would do no harm.
    symlink("/dev/fd/1", stdout).unwrap();
    assert_eq!(gate.run(&["export", "--output", "stdout"]).out, recording(&gate));
    fs::write(&log, "earlier\n").unwrap();
    run(gate.command(&["export", "--output", "stdout"]).stdout(File::options().append(true).open(&log).unwrap()));
    assert_eq!(fs::read_to_string(log).unwrap(), format!("earlier\n{}", recording(&gate)));
}

#[test]
fn the_other_commands_spare_the_record_too() {
    let gate = recorded();
    let (folder, before) = (gate.folder.path(), recording(&gate));
    fs::create_dir(folder.join("out")).unwrap();
    for name in ["narrowing.jsonl", "remit.db"] {
        symlink("../state/remit.db", folder.join("out").join(name)).unwrap();
    }
    for (command, cause) in [
        (&["demo", "--record", "out"][..], "one of a daemon's own files"),
        (&["backup", "out"], "already holds a record"),
        (&["backup", "state"], "already holds a record"),
    ] {
        let ran = gate.run(command);
        assert!(ran.code == 1 && ran.err.contains(cause), "{command:?}: {}", ran.err);
    }
    assert_eq!(recording(&gate), before);
}
