//! The slowest of many shell lines that press on the limits, each decided under the starter for coding agents.

use std::time::Instant;

use anyhow::Result;
use remit_shared::engine::MemoryEngine;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::OpenSession;

use crate::report::{Report, figure, table};

const STARTER: &str = include_str!("../../policies/coding-agent.yaml");
const MAX_LINE_BYTES: usize = 128 << 10;
/// Each is just under a limit. A line is also tried with as many as fit.
const REPEATS: [usize; 7] = [4, 23, 47, 120, 500, 1000, 4000];
const SHOWN: usize = 8;

/// What stands before and after a line, to multiply its work.
const SETTINGS: [(&str, &str, &str); 4] = [
    ("alone", "", ""),
    ("in 16 possible folders", "a && cd a; a && cd b; a && cd c; a && cd d; ", ""),
    ("in a loop over 64 words", "for v in {1..64}; do ", "\ndone"),
    ("in five subshells", "( ( ( ( ( ", "\n) ) ) ) )"),
];

/// A start, a part that is repeated with `#` as its number, and an end.
const SHAPES: [(&str, &str, &str); 26] = [
    ("echo ", "a", ""),
    ("cat ", "a/", "b"),
    ("cat ", "*a", ""),
    ("cat ", "f# ", ""),
    ("rm -r ", "src/*/f#$v ", ""),
    ("cat ", "a/b/c/d/e/f/g/h/i/j/k/l/m/n/o/f# ", ""),
    ("cat ", "#{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b} ", ""),
    ("echo ", "{a,", ""),
    ("echo \"", "a $v ", "\""),
    ("echo ", "'a'\\b\"c\"", ""),
    ("echo ", "$(cat f#) ", ""),
    ("echo ", "`cat f#` ", ""),
    ("echo ", "${v:-#} ", ""),
    ("v=a; ", "v=$v$v; ", "cat $v"),
    ("", "a#=b ", "ls"),
    ("", "a[${b[#]}]=1 ", "ls"),
    ("", "cat f# | ", "sh"),
    ("", "git push r#; ", "ls"),
    ("", "cd d#; ", "cat a"),
    ("", "sudo env ", "cat a"),
    ("", "eval ", "cat a"),
    ("curl ", "https://h#.example/a ", ""),
    ("cat ", "<<E ", "\nE\n"),
    ("python - <<'E'\n", "open('f#', 'w')\n", "E\n"),
    ("sh <<'E'\n", "cat f#\n", "E\n"),
    ("sed '", "s/a/#/;", "' f"),
];

pub fn measure(report: &mut Report) -> Result<()> {
    let mut gate = MemoryEngine::new(Policy::parse("starter.yaml", STARTER)?);
    let mut rows = Vec::new();
    for ((setting, before, after), (start, part, end)) in
        SETTINGS.iter().flat_map(|it| SHAPES.map(|shape| (*it, shape)))
    {
        let most = (MAX_LINE_BYTES - 100) / part.replace('#', "12345").len();
        let mut slowest = (0.0, 0);
        for repeats in REPEATS.into_iter().filter(|repeats| *repeats < most).chain([most]) {
            let middle: String = (0..repeats).map(|number| part.replace('#', &number.to_string())).collect();
            let line = [before, start, &middle, end, after].concat();
            // The quicker of two, since the first may pay for what is set up once.
            let time = decide(&mut gate, &line)?.min(decide(&mut gate, &line)?);
            slowest = if time > slowest.0 { (time, repeats) } else { slowest };
        }
        rows.push((slowest.0, format!("{start:?}, {part:?} {} times, {setting}", slowest.1).replace('|', "\\|")));
    }
    rows.sort_by(|left, right| right.0.total_cmp(&left.0));
    table(["Shell line", "ms"], rows.iter().take(SHOWN).map(|(time, what)| [what.clone(), figure(*time)]));
    report.at_most("Shell: ms for the slowest line", rows[0].0, 20.0);
    Ok(())
}

/// In milliseconds, as the first call of a session.
fn decide(gate: &mut MemoryEngine, line: &str) -> Result<f64> {
    let (cwd, home) = (Some("/home/me/app".into()), Some("/home/me".into()));
    let agent = gate.open(OpenSession { role: "coder".into(), cwd, home, ..OpenSession::default() })?;
    let (args, started) = (Json::Object(vec![("command".into(), line.into())]), Instant::now());
    gate.authorize(&agent, "c1", "Bash", args)?;
    let time = started.elapsed();
    gate.take_events();
    Ok(time.as_secs_f64() * 1e3)
}
