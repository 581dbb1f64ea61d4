//! Drafts a policy from an MCP server's list of tools, or adds those tools to a policy.

mod argument;
mod effect;
mod entry;
mod error;
mod listing;
mod request;
mod rules;
mod schema;
mod vocabulary;
mod vouches;

use remit_mcp::name_in_policy;
use remit_shared::json::Json;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::policy::edit::{Edit, literal_glob, scalar};
use remit_shared::policy::{MAX_POLICY_BYTES, Policy};
use remit_shared::protocol::Effect;

use self::entry::{Entry, MAX_AMOUNT};
use self::error::Unusable;
pub use self::error::{DraftError, Omission};
pub use self::listing::Listing;
use self::vouches::Targets;

/// The root role of a draft.
pub const ROLE: &str = "agent";

const HEAD: &str = "\
# A draft from `remit policy init`. Read each line marked \"guess\", and delete the tools that the agent does not need:
# whatever is not listed is denied. `remit policy suggest` later learns from your answers.
#
#   effect     read, write, send, delete or pay. All but a read must have been asked for by the user.
#   asked_by   the words with which a user asks for it, or `any` if it needs no asking
#   undoable   it needs no asking where the user's words are not known, as over MCP
#   target     the value must come from the user, or from a result that `vouches` for its kind
#   guarded    the rules under `compositions` apply to it
version: 1
";
const AUDIT: &str = "
# Findings are recorded and no call is stopped. Remove this once the verdicts look right.
mode: audit
";
const SETTINGS: &str = "
secrets: {verdict: ask}

roles:
  agent:
    root: true
    tools: [\"*\"]  # every tool below
";
const PINS: &str = "
# What the server said of each tool. One that differs is hidden and held until you accept that: `remit policy changes`.
pins:
";

/// What is guessed of one server's tools.
pub struct Draft<'a> {
    entries: Vec<Entry<'a>>,
    pub omissions: Vec<Omission>,
}

impl<'a> Draft<'a> {
    /// With the name of its `server`, each tool is called as the proxy's `--name` calls it.
    pub fn new(listing: &'a Listing, server: Option<&str>) -> Result<Self, DraftError> {
        let (mut entries, mut omissions, own) = (Vec::<Entry>::new(), Vec::new(), own_arguments(listing));
        let (mut bytes, mut names) = (0, std::collections::HashSet::new());
        for tool in &listing.tools {
            let entry = Entry::guess(name_in_policy(server, &tool.name).into(), tool, &own);
            match check(&entry).and_then(|size| names.insert(entry.name.clone()).then_some(size).ok_or(Unusable::Taken))
            {
                Ok(size) => {
                    bytes += size;
                    entries.push(entry);
                }
                Err(why) => omissions.push(Omission::Tool { name: tool.name.clone(), why }),
            }
            if bytes > MAX_POLICY_BYTES {
                return Err(DraftError::DraftTooLarge);
            }
        }
        if entries.is_empty() {
            return Err(omissions.into_iter().next().map_or(DraftError::NoTools, DraftError::NoUsableTool));
        }
        omissions.extend(listing.cursor.as_ref().map(|_| Omission::MorePages));
        Ok(Self { entries, omissions })
    }

    pub fn tool_count(&self) -> usize {
        self.entries.len()
    }

    /// A whole policy.
    pub fn text(&self, audit: bool) -> Result<String, DraftError> {
        Some(text_of(&self.entries, audit))
            .filter(|text| text.len() <= MAX_POLICY_BYTES)
            .ok_or(DraftError::DraftTooLarge)
    }

    /// `text` with the tools that its `policy` lacks, which `role` may then call. Those that it has stay as they are.
    pub fn add_to(&mut self, text: &str, policy: &Policy, role: &str) -> Result<String, DraftError> {
        let is_listed = |entry: &Entry| policy.tools.iter().any(|tool| tool.name == literal_glob(&entry.name));
        let (listed, new): (Vec<_>, Vec<_>) = std::mem::take(&mut self.entries).into_iter().partition(is_listed);
        let mut edits = Vec::new();
        for Entry { name, tool, .. } in &listed {
            match policy.pin(name) {
                Some(pinned) if tool.definition.departs_from(pinned) => {
                    self.omissions.push(Omission::Differs(name.clone()))
                }
                Some(_) => {}
                None => edits.push(Edit::set(&["pins", name], scalar(&tool.definition.0))),
            }
        }
        let block = |lines: &str| format!("\n{}", indented(lines, 2).trim_end());
        let targets = Targets::of(&new);
        for entry in &new {
            edits.push(Edit::set(&["tools", &literal_glob(&entry.name)], block(&keys_of(entry, &targets))));
        }
        let lacking =
            rules::for_entries(&new).into_iter().filter(|(name, _)| policy.rules().all(|rule| rule.name != *name));
        edits.extend(lacking.map(|(_, keys)| Edit::append(&["compositions"], block(&keys))));
        let found = policy.role(role);
        edits.extend(found.is_none().then(|| Edit::set(&["roles", role, "root"], "true")));
        for entry in listed.iter().chain(&new).filter(|it| found.is_none_or(|role| !role.tools.contains(&it.name))) {
            let is_wanted = found.is_none() || new.iter().any(|it| it.name == entry.name);
            edits
                .extend(is_wanted.then(|| Edit::append(&["roles", role, "tools"], scalar(&literal_glob(&entry.name)))));
        }
        if new.iter().any(|entry| entry.amount().is_some()) && !policy.has_meter("spend") {
            edits.push(Edit::set(&["roles", role, "budget", "spend"], budget()));
        }
        edits.extend(new.iter().map(|it| Edit::set(&["pins", &it.name], scalar(&it.tool.definition.0))));
        self.entries = new;
        Ok(Edit::apply_all(text, &edits)?)
    }
}

fn text_of(entries: &[Entry], audit: bool) -> String {
    let mut text = [HEAD, if audit { AUDIT } else { "" }, SETTINGS].concat();
    if entries.iter().any(|entry| entry.amount().is_some()) {
        text += &format!("    budget: {{spend: {}}}  # guess: set the most that may be paid\n", budget());
    }
    let targets = Targets::of(entries);
    for (index, entry) in entries.iter().enumerate() {
        let (heading, name) = (if index == 0 { "\ntools:" } else { "" }, scalar(&literal_glob(&entry.name)));
        text += &format!("{heading}\n  {name}:\n{}", indented(&keys_of(entry, &targets), 4));
    }
    for (index, (_, keys)) in rules::for_entries(entries).iter().enumerate() {
        text += &format!("{}\n  - {}", if index == 0 { "\ncompositions:" } else { "" }, indented(keys, 4).trim_start());
    }
    let pins = entries.iter().map(|it| format!("  {}: {}\n", scalar(&it.name), scalar(&it.tool.definition.0)));
    text + PINS + &pins.collect::<String>()
}

fn keys_of(entry: &Entry, targets: &Targets) -> String {
    [entry.lines(), targets.vouch_lines(entry)].concat().join("\n")
}

fn budget() -> String {
    format!("{{limit: {MAX_AMOUNT}, per: 24h}}")
}

fn indented(lines: &str, spaces: usize) -> String {
    lines.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect()
}

/// The entry is compiled alone, so that one odd tool cannot spoil the draft. It gives about the bytes that it takes.
fn check(entry: &Entry) -> Result<usize, Unusable> {
    if entry.name.len() > MAX_NAME_BYTES {
        return Err(Unusable::LongName);
    }
    let text = text_of(std::slice::from_ref(entry), false);
    match Policy::parse("draft", &text) {
        Ok(policy) if policy.tool(&entry.name).is_some() => Ok(entry.tool.definition.0.len()),
        Ok(_) => Err(Unusable::OddName),
        Err(error) => Err(Unusable::Rejected(error.cause().into())),
    }
}

/// An address that most tools take, reads among them, says whose account is used and not who gets anything.
fn own_arguments(listing: &Listing) -> Vec<&str> {
    let takes = |tool: &&listing::Listed, name: &str| tool.schema.values_at("required").contains(&&Json::from(name));
    let first = listing.tools.iter().find(|tool| effect::Action::guess(tool, &[]).effect == Effect::Read);
    let names = first.into_iter().flat_map(|tool| tool.schema.values_at("required")).filter_map(Json::scalar);
    let is_everywhere =
        |name: &str| listing.tools.iter().filter(|tool| takes(tool, name)).count() * 4 > listing.tools.len().max(4) * 3;
    names
        .map(|name| name.as_str())
        .filter(|name| name.to_lowercase().ends_with("email") && is_everywhere(name))
        .collect()
}
