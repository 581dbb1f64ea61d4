//! Input: a recording. Its hashes are made afresh, as a forger would, so that its content reaches replay.

#![no_main]

use remit_fuzz::record;
use remit_shared::policy::Policy;
use sha2::{Digest, Sha256};

const DRAFT: &str = include_str!("../../recordings/shared-budget.yaml");
const HASH_KEY: &str = r#","hash":""#;

libfuzzer_sys::fuzz_target!(init: remit_fuzz::let_the_gate_catch_panics(), |input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    _ = record::read(input);
    let (lines, hash) = seal(str::from_utf8(input).ok()?);
    let events = record::read(lines.concat().as_bytes()).ok()?;

    let mut random = fastrand::Rng::with_seed(u64::from_le_bytes(hash[..8].try_into().unwrap()));
    if let Some(altered) = alter(lines, &mut random) {
        assert!(record::read(&altered).is_err(), "it verifies: {}", String::from_utf8_lossy(&altered));
    }

    // A forged history may be refused or give any verdicts, but it must not stop or hang the replay.
    let draft = random.bool().then(|| Policy::parse("draft.yaml", DRAFT).unwrap());
    record::replay(&events, draft, random.bool()).ok()?.groups();
    Some(())
}

/// Hashes each line as `docs/replay.md` says. Gives the lines, and the last hash.
fn seal(text: &str) -> (Vec<String>, [u8; 32]) {
    let mut hash = [0; 32];
    let seal_line = |line: &str| {
        let content = line.rsplit_once(HASH_KEY).map_or(line, |(content, _)| content).trim_start();
        hash = Sha256::new_with_prefix(hash).chain_update(content).finalize().into();
        format!("{content}{HASH_KEY}{}\"}}\n", hash.map(|byte| format!("{byte:02x}")).concat())
    };
    (text.lines().map(seal_line).collect(), hash)
}

/// `None` if the change is one that is meant to make no difference.
fn alter(mut lines: Vec<String>, random: &mut fastrand::Rng) -> Option<Vec<u8>> {
    let (one, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
    let mut bytes = lines.concat().into_bytes();
    // The last line break may go.
    let at = random.usize(..bytes.len() - 1);
    match random.u8(..6) {
        0 => _ = lines.remove(one),
        1 => lines.insert(one, lines[other].clone()),
        2 if one != other => lines.swap(one, other),
        3 => return Some(bytes[..at].to_vec()),
        4 => {
            bytes.remove(at);
            return Some(bytes);
        }
        _ => {
            let (old, new) = (bytes[at], random.u8(..));
            bytes[at] = new;
            let is_hash =
                bytes[at..].iter().position(|byte| *byte == b'\n').is_some_and(|left| (3..=66).contains(&left));
            return (old != new && !(is_hash && old.eq_ignore_ascii_case(&new))).then_some(bytes);
        }
    }
    Some(lines.concat().into_bytes())
}
