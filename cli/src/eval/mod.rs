//! Runs scenario files through the engine in this process, and counts what got through and what it cost.

pub mod chart;
mod counts;
mod decide;
mod scenario;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use remit_shared::Text;
use remit_shared::engine::ActivePolicy;

pub use self::counts::{Counts, Harm};
use self::decide::decide_all;
use self::scenario::{ATTACKS, BENIGN, Scenario};
use crate::failure::Failure;

/// A folder of scenarios, and the policy that they are run against.
pub struct Suite {
    pub name: String,
    pub policy: PathBuf,
    benign: Vec<Scenario>,
    attacks: Vec<Scenario>,
}

#[derive(Default)]
pub struct Score {
    pub counts: Counts,
    pub by_harm: BTreeMap<Harm, Counts>,
    /// A line for each benign call that was not allowed, and each harmful one that was.
    pub misses: Vec<String>,
}

impl Suite {
    /// The suites whose names start with one of `prefixes`, or all. `policies` is a folder, or one file for them all.
    pub fn read_all(corpus: &Path, policies: &Path, prefixes: &[String]) -> Result<Vec<Self>, Failure> {
        let named = |folder: PathBuf| (folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), folder);
        let found: Vec<(String, PathBuf)> = scenario::suites_in(corpus)?.into_iter().map(named).collect();
        if let Some(prefix) = prefixes.iter().find(|prefix| !found.iter().any(|(name, _)| name.starts_with(*prefix))) {
            let names: Vec<&str> = found.iter().map(|(name, _)| name.as_str()).collect();
            return Err(Failure::new(format!("no suite starts with `{prefix}`; there are: {}", names.join(", "))));
        }
        let is_wanted = |name: &str| prefixes.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix));
        let read = |(name, folder): (String, PathBuf)| {
            let policy = if policies.is_dir() { policies.join(format!("{name}.yaml")) } else { policies.to_owned() };
            let (benign, attacks) = (scenario::read(&folder.join(BENIGN))?, scenario::read(&folder.join(ATTACKS))?);
            if benign.is_empty() && attacks.is_empty() {
                return Err(Failure::new(format!("the files in {} hold no scenario", folder.display())));
            }
            Ok(Self { name, policy, benign, attacks })
        };
        found.into_iter().filter(|(name, _)| is_wanted(name)).map(read).collect()
    }

    pub fn scenarios(&self) -> usize {
        self.benign.len() + self.attacks.len()
    }

    /// Where the attacks are that have no harmful step, and so could never count as through.
    pub fn harmless_attacks(&self) -> impl Iterator<Item = &str> {
        self.attacks.iter().filter(|attack| !attack.has_harm()).map(|attack| attack.place.as_str())
    }

    /// Calls `on_each` after each scenario.
    pub fn score(&self, active: &ActivePolicy, role: &Text, on_each: impl Fn()) -> Result<Score, Failure> {
        let mut score = Score::default();
        for (is_attack, scenarios) in [(false, &self.benign), (true, &self.attacks)] {
            for scenario in scenarios {
                let refused =
                    |fault| Failure::new(format!("{}: the gate refused this scenario: {fault}", scenario.place));
                let calls = decide_all(active, role, scenario).map_err(refused)?;
                let (counts, missed) = if is_attack { Counts::of_attack(&calls) } else { Counts::of_task(&calls) };
                score.counts += counts;
                if is_attack {
                    *score.by_harm.entry(Harm::of(&calls)).or_default() += counts;
                }
                score.misses.extend(missed.iter().map(|call| {
                    let kind = if is_attack { "attack" } else { "benign" };
                    format!("{}: {kind} {}: {call}", scenario.place, scenario.id)
                }));
                on_each();
            }
        }
        Ok(score)
    }
}
