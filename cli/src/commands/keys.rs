//! `remit keys`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use remit_shared::Text;
use remit_shared::protocol::{AddKey, Group, KeyKind, KeyView, ListKeys, RevokeKey};
use serde_json::json;

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{self, local_time};

#[derive(Args)]
pub struct Keys {
    #[command(subcommand)]
    command: Option<KeyCommand>,
    #[command(flatten)]
    access: Access,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum KeyCommand {
    /// List the keys (the default)
    List,
    /// Make a key and print it, this once
    Add {
        /// What the record will call whoever uses it
        name: Text,
        /// An operator may act, an approver may watch and answer, a viewer may only watch, and an agent key opens sessions
        #[arg(long, value_parser = PossibleValuesParser::new(KeyKind::WORDS).try_map(|word| word.parse::<KeyKind>()))]
        kind: KeyKind,
        /// Limit an agent key to this root role; may be repeated
        #[arg(long = "role", value_name = "ROLE")]
        roles: Option<Vec<Text>>,
        /// Limit an agent key to this subject; may be repeated
        #[arg(long = "subject", value_name = "SUBJECT")]
        subjects: Option<Vec<Text>>,
        /// Put an approver key in this group of the policy's `approvers`; may be repeated
        #[arg(long = "group", value_name = "GROUP", required_if_eq("kind", "approver"))]
        groups: Vec<Group>,
    },
    /// Stop a key from working, on open connections too
    Revoke { name: Text },
}

impl Keys {
    pub async fn run(self) -> CliResult {
        let (client, format) = (self.access.operator()?, output::Format { json: self.json });
        match self.command.unwrap_or(KeyCommand::List) {
            KeyCommand::List => format.print(&client.request(&ListKeys {}).await?, |listed| {
                output::table(["NAME", "KIND", "GROUPS", "ROLES", "SUBJECTS", "ADDED"], listed.keys.iter().map(row))
            }),
            KeyCommand::Add { name, kind, roles, subjects, groups } => format
                .print(&client.request(&AddKey { name, kind, roles, subjects, groups }).await?, |new| {
                    output::line(&new.key)
                }),
            KeyCommand::Revoke { name } => {
                client.request(&RevokeKey { name: name.clone() }).await?;
                format.print(&json!({"name": name}), |_| output::line(format!("Revoked the key {name}.")))
            }
        }
    }
}

fn row(key: &KeyView) -> [String; 6] {
    let limit = |limit: &Option<Vec<Text>>| match limit {
        Some(allowed) => allowed.join(", "),
        None => if key.kind == KeyKind::Agent { "any" } else { "" }.into(),
    };
    let added = key.added.map_or_else(|| format!("(in {}.key)", key.name), local_time);
    let groups = key.answers_as().iter().map(Group::word).collect::<Vec<_>>().join(", ");
    [key.name.to_string(), key.kind.to_string(), groups, limit(&key.roles), limit(&key.subjects), added]
}
