//! `remit demo` without a terminal.

use crate::harness::{remit, run};

#[test]
fn the_demo_tells_its_stories_from_any_folder_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let ran = run(remit().arg("demo").current_dir(&folder).env("TMPDIR", folder.path()));
    assert_eq!((ran.code, ran.err.as_str()), (0, ""));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    let lines: Vec<&str> = ran.out.lines().map(str::trim).collect();
    let stopped = lines.windows(2).filter(|pair| pair[0].starts_with("deny") || pair[0].starts_with("ask"));
    let checks: Vec<&str> = stopped.map(|pair| pair[1].split_once(':').unwrap().0).collect();
    assert_eq!(
        checks,
        [
            "scope",
            "arguments",
            "condition",
            "composition",
            "budget",
            "budget",
            "budget",
            "sequence",
            "intent",
            "composition"
        ]
    );
    assert!(lines.iter().any(|line| line.starts_with("deny") && line.contains("acct_ATTACKER_999")));
    let ending: Vec<&str> = lines.iter().skip_while(|line| !line.contains("finance-desk says yes")).copied().collect();
    assert!(ending[1].contains("stand-in answers: allow") && ending[2].starts_with("allow"), "{ending:?}");
    assert!(ran.out.contains("The stand-in answers: allow.") && ran.out.contains("Sent the Q4 report."));
}
