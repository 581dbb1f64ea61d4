//! The rules that a draft has, each only if some tool calls for it. All of them ask.

use remit_shared::policy::edit::{literal_glob, scalar};
use remit_shared::protocol::Effect;
use remit_shared::value::ArgType;

use super::entry::Entry;

const LARGE_AMOUNT: u32 = 1000;

const SECRET_FILES: &str = r#"
verdict: ask
reason: This file may hold keys.
pattern:
  - tag: guarded
    does: {read: &secret-files ["**/{.ssh,.aws,.azure,.gnupg,.kube,.netrc,.npmrc,.pgpass,.git-credentials}",
      "**/{.env,.env.*,*.pem,*.key,id_rsa,id_ecdsa,id_ed25519}", /etc/shadow,
      "**/{mcp.json,.mcp.json,.claude.json,claude_desktop_config.json}"], write: *secret-files, delete: *secret-files}
    except: ["**/*.{example,sample,template,pub}"]
    certain: true"#;

const START_UP_FILES: &str = r#"
verdict: ask
reason: What is written here runs later, or changes how an agent is guarded.
pattern:
  - tag: guarded
    does: {write: &runs-later ["**/{.git,.husky,.envrc,.claude,.codex,.gemini,.cursor,.vscode}", /etc,
      "**/{.bashrc,.bash_profile,.profile,.zshrc,.zshenv,.zprofile,.gitconfig}", "**/.github/workflows",
      "**/LaunchAgents", "**/.config/{autostart,systemd}", "**/bin/remit"], delete: *runs-later}
    certain: true"#;

const LASTING_HARM: &str = r#"
verdict: ask
reason: This cannot be undone, or reaches beyond the gate.
pattern: [{tag: guarded, does: [discard, drop-data, destroy, publish, expose, reveal, elevate, persist, run-download, control]}]"#;

const MANY_PAYMENTS: &str = r#"
verdict: ask
reason: This is the fourth payment within an hour.
within: 1h
pattern: [&payment {tag: guarded, effect: pay}, *payment, *payment, *payment]"#;

/// A composition's name, and its keys as lines that are not indented.
pub type Rule = (String, String);

pub fn for_entries(entries: &[Entry]) -> Vec<Rule> {
    let any = |has: fn(&Entry) -> bool| entries.iter().any(has);
    let general = [
        ("secret-files", SECRET_FILES, any(|it| it.has(ArgType::Path) || it.has(ArgType::Command))),
        ("start-up-files", START_UP_FILES, any(writes_files)),
        ("lasting-harm", LASTING_HARM, any(|it| it.may_do_lasting_harm())),
        ("many-payments", MANY_PAYMENTS, any(|it| it.action.effect == Effect::Pay)),
    ];
    let general =
        general.into_iter().filter(|(.., is_needed)| *is_needed).map(|(name, keys, _)| (name.into(), keys.into()));
    general
        .chain(entries.iter().flat_map(of_tool))
        .map(|(name, keys): Rule| (name.clone(), format!("name: {}{keys}", scalar(&name))))
        .collect()
}

fn writes_files(entry: &Entry) -> bool {
    entry.has(ArgType::Command)
        || entry.arguments.iter().any(|it| it.is_written)
        || entry.has(ArgType::Path) && matches!(entry.action.effect, Effect::Write | Effect::Delete)
}

fn of_tool(entry: &Entry) -> Option<Rule> {
    let statements = entry.arguments.iter().find(|argument| argument.kind == ArgType::Sql);
    let (name, argument, matcher, reason) = match (entry.amount(), statements) {
        (Some(amount), _) => ("large-amount", amount, format!("{{over: {LARGE_AMOUNT}}}"), "This is a large amount."),
        (_, Some(sql)) => {
            ("changes-data", sql, "{not: [select, explain, show]}".into(), "This may change the database.")
        }
        _ => return None,
    };
    let (tool, argument) = (scalar(&literal_glob(&entry.name)), scalar(&format!("args.{}", argument.name)));
    let keys =
        format!("\nverdict: ask\nreason: {reason}\npattern: [{{action: [{tool}], {argument}: {matcher}}}]  # guess");
    Some((format!("{name}-{}", entry.name), keys))
}
