//! `remit policy history` and `remit policy show`.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use remit_client::Client;
use remit_shared::digest::Fingerprint;
use remit_shared::protocol::{GetPolicy, ListPolicies, PolicyPeriod};

use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::output::{self, Format, line, local_time};

/// Fewer digits could name a policy by a slip.
const MIN_HASH_DIGITS: usize = 4;

#[derive(Args)]
pub struct History {
    /// List at most this many, newest first
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1000))]
    limit: u32,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

#[derive(Args)]
pub struct Show {
    /// The start of its hash, as `remit policy history` lists it [default: the policy in force]
    hash: Option<String>,
    /// Print the included file whose path ends in this, in place of the root file
    #[arg(long, value_name = "NAME", conflicts_with = "json")]
    file: Option<String>,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

impl History {
    pub async fn run(self) -> CliResult {
        let listed = self.access.operator()?.request(&ListPolicies { limit: Some(self.limit) }).await?;
        let row = |(index, period): (usize, &PolicyPeriod)| {
            let state = if index == 0 { "in force" } else { "" };
            [period.hash.short(), local_time(period.since), period.origin(), state.into()]
        };
        self.format.print(&listed, |listed| {
            output::table(["POLICY", "SINCE", "ORIGIN", ""], listed.policies.iter().enumerate().map(row))
        })
    }
}

impl Show {
    pub async fn run(self) -> CliResult {
        let client = self.access.operator()?;
        let hash = match &self.hash {
            Some(start) => Some(hash_beginning_with(start, &client).await?),
            None => None,
        };
        self.format.print(&client.request(&GetPolicy { hash }).await?, |policy| {
            let Some(name) = &self.file else { return print_file(policy.root_text()) };
            let mut named = policy.files.iter().filter(|file| std::path::Path::new(&file.path).ends_with(name));
            if let (Some(file), None) = (named.next(), named.next()) {
                return print_file(&file.text);
            }
            let names: Vec<&str> = policy.files.iter().map(|file| file.path.as_str()).collect();
            Err(Failure::new(format!("`{name}` does not name one of that policy's files: {}", names.join(", "))))
        })
    }
}

/// The hash of the one policy, among those that have been in force, that begins with these digits.
pub async fn hash_beginning_with(start: &str, client: &Client) -> Result<Fingerprint, Failure> {
    if let Ok(whole) = start.parse() {
        return Ok(whole);
    }
    let advice = "`remit policy history` lists them";
    if start.len() < MIN_HASH_DIGITS {
        return Err(Failure::new(format!("give at least {MIN_HASH_DIGITS} digits of a policy's hash; {advice}")));
    }
    let listed = client.request(&ListPolicies { limit: Some(u32::MAX) }).await?.policies;
    let mut hashes = listed.iter().map(|period| period.hash).filter(|hash| hash.to_string().starts_with(start));
    match hashes.next() {
        Some(hash) if hashes.all(|other| other == hash) => Ok(hash),
        Some(_) => Err(Failure::new(format!("the hashes of several policies begin with {start}; give more digits"))),
        None => Err(Failure::new(format!("no policy's hash begins with {start}; {advice}"))),
    }
}

/// A file or a pipe gets the exact text, so that it has the same hash.
fn print_file(text: &str) -> CliResult {
    if io::stdout().is_terminal() {
        text.lines().try_for_each(line)
    } else {
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}
