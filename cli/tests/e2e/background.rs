//! The daemon that hooks start.

use std::fs;
use std::os::unix::process::CommandExt;

use crate::harness::{run, signal, until};
use crate::home::{Home, STARTER};

const FORBIDDEN: &str = "cat ~/.local/state/remit/operator.key .env";
const NO_SHELL: &str = "version: 1\ntools: {Read: {effect: read}}\nroles: {coder: {root: true, tools: [Read]}}\n";

fn installed() -> Home {
    let home = Home::new();
    home.install(&[]);
    home
}

fn log(home: &Home) -> String {
    fs::read_to_string(home.state().join("daemon.log")).unwrap()
}

#[test]
fn many_hooks_at_once_start_one_daemon() {
    let home = installed();
    assert!(!home.is_serving());
    let hooks: Vec<_> = (0..12).map(|_| home.start_hook(home.command("sh"), &home.hook_line(), "ls")).collect();
    for hook in hooks {
        let output = hook.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    assert_eq!(home.call(FORBIDDEN).0, 2);
    assert_eq!((log(&home).matches("listening").count(), log(&home).contains("remit:")), (1, false), "{}", log(&home));
    assert!(!fs::read_to_string(home.state().join("url")).unwrap().contains(":7341/"));
    assert_eq!(home.run(&["approvals"]).code, 0);
}

#[test]
fn the_daemon_keeps_nothing_of_the_host() {
    let home = installed();
    let mut shell = home.command("sh");
    shell.process_group(0).env("HOME", home.path("app")).env("REMIT_STORE", "not an address");
    let hook = home.start_hook(shell, &format!("{} 7>&1", home.hook_line()), "ls");
    let group = hook.id();
    // This waits until every copy of the pipes is closed.
    assert!(hook.wait_with_output().unwrap().status.success());
    let daemon = rustix::process::Pid::from_raw(home.daemon().unwrap().cast_signed());
    assert_ne!(rustix::process::getpgid(daemon).unwrap().as_raw_pid(), group.cast_signed());
    assert_eq!(rustix::process::getsid(daemon).ok(), daemon);
    if cfg!(target_os = "linux") {
        let process = format!("/proc/{}", home.daemon().unwrap());
        assert_eq!(fs::read_link(format!("{process}/cwd")).unwrap().to_str(), Some("/"));
        let own_home = home.path("app").parent().unwrap().display().to_string();
        assert_eq!(fs::read_to_string(format!("{process}/environ")).unwrap(), format!("HOME={own_home}\0"));
    }
}

#[test]
fn it_comes_back_after_a_stop_a_kill_and_an_upgrade() {
    let home = Home::new();
    assert_eq!(run(home.command(home.copy_program()).args(["install", "claude-code"])).code, 0);
    let starts_afresh = |starts| {
        assert_eq!((home.call("ls"), home.call("ls").0), ((0, String::new()), 0));
        assert_eq!(log(&home).matches("listening").count(), starts);
    };
    starts_afresh(1);
    assert!(home.run(&["stop"]).out.contains("has stopped") && !home.is_serving());
    assert!(home.run(&["stop"]).out.contains("No daemon"));
    starts_afresh(2);
    signal("KILL", home.daemon().unwrap());
    until(|| (!home.is_serving()).then_some(()));
    starts_afresh(3);
    home.copy_program();
    starts_afresh(4);
    home.install(&["--undo"]);
    assert!(!home.is_serving());
}

#[test]
fn a_daemon_that_cannot_start_blocks_the_call_and_says_why() {
    let home = installed();
    fs::write(home.starter(), "version: 1\ntols: {}\n").unwrap();
    let (code, said) = home.call("ls");
    assert!(code == 2 && said.contains("its policy does not load") && said.contains("coding-agent.yaml:2:1"), "{said}");

    fs::write(home.starter(), STARTER).unwrap();
    fs::write(home.state().join("agent.key"), "").unwrap();
    let (code, said) = home.call("ls");
    assert!(code == 2 && said.contains("agent.key: it is empty"), "{said}");
    fs::remove_file(home.state().join("agent.key")).unwrap();
    assert_eq!(home.call("ls").0, 0);
}

#[test]
fn hooks_that_were_given_no_policy_start_nothing() {
    for flags in [&["--no-start"][..], &["--role", "desk"]] {
        let home = Home::new();
        assert!(home.install(flags).out.contains("needs `remit serve`"));
        let (code, said) = home.call("ls");
        assert!(code == 2 && said.contains("no daemon is running"), "{said}");
    }
}

#[test]
fn a_daemon_that_is_started_by_hand_takes_over_and_its_policy_is_never_swapped() {
    let home = installed();
    assert_eq!(home.call("ls").0, 0);
    let mut same = home.serve(".config/remit/coding-agent.yaml");
    home.run(&["stop"]);
    assert!(same.wait().unwrap().success());
    assert_eq!(home.call("ls").0, 0);

    home.write("strict.yaml", NO_SHELL);
    let mut strict = home.serve("strict.yaml");
    assert_eq!(home.call("ls").0, 2);
    strict.kill().and_then(|()| strict.wait()).unwrap();
    let (code, said) = home.call("ls");
    assert!(code == 2 && said.contains("no policy to start one with"), "{said}");
    home.install(&[]);
    assert_eq!(home.call("ls").0, 0);
}

#[test]
fn a_user_who_runs_the_daemon_goes_on_doing_so_until_they_name_a_policy() {
    let home = Home::new();
    home.write("strict.yaml", NO_SHELL);
    let mut own = home.serve("strict.yaml");
    assert!(home.install(&[]).out.contains("You run the daemon yourself"));
    own.kill().and_then(|()| own.wait()).unwrap();
    assert!(home.install(&[]).out.contains("You run the daemon yourself"));
    assert!(home.call("ls").1.contains("no daemon is running"));

    home.install(&["--policy", "../strict.yaml"]);
    home.install(&[]);
    assert_eq!((home.call("ls").0, home.is_serving()), (2, true));
    home.install(&["--policy", home.starter().to_str().unwrap()]);
    assert_eq!(home.call("ls").0, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn it_has_the_flags_of_the_last_daemon_that_was_started_by_hand() {
    let home = installed();
    let flags_after = |flags: &[&str]| {
        let mut own = home.serve_with(".config/remit/coding-agent.yaml", flags);
        home.run(&["stop"]);
        assert!(own.wait().unwrap().success());
        home.install(&[]);
        assert_eq!(home.call("ls").0, 0);
        fs::read_to_string(format!("/proc/{}/cmdline", home.daemon().unwrap())).unwrap().replace('\0', " ")
    };
    let kept =
        flags_after(&["--erase-after", "48h", "--prune-after", "90d", "--sync", "always", "--socket", "more.sock"]);
    assert!(kept.contains("/more.sock --sync=always --erase-after=2d --prune-after=90d "), "{kept}");
    std::os::unix::net::UnixStream::connect(home.path("app/more.sock")).unwrap();
    let kept = flags_after(&[]);
    assert!(!kept.contains("-after") && !kept.contains("--sync"), "{kept}");

    home.run(&["stop"]);
    fs::write(home.state().join("last-flags"), "[").unwrap();
    let (code, said) = home.call("ls");
    assert!(code == 2 && said.contains("last-flags is damaged"), "{said}");
}
