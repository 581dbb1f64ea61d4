//! Wraps the MCP servers in clients' settings, and drafts one policy for them all.

use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use remit_client::StateDir;
use remit_daemon::{read_draft, read_policy, read_policy_text};
use remit_hooks::{Files, HOSTS, HookCommand, SettingsError};
use remit_shared::policy::edit::scalar;
use remit_shared::protocol::ReadPolicy;
use remit_shared::time::Duration;

use super::daemon::{set_autostart, stop_if_unused};
use super::options::Options;
use crate::background::{Autostart, Running};
use crate::draft::{self, Draft, Listing};
use crate::failure::{CliResult, Failure};
use crate::flags::absolute;
use crate::hooks::installed_hook;
use crate::output::{count, line};
use crate::starter::Starter;
use crate::wrapping::{CLAUDE_CODE, McpClient, ServerEntry, launch};

/// The draft's file, beside the starter's.
pub const MCP_POLICY: &str = "mcp.yaml";
/// A server may have to be downloaded first.
const LISTING_DEADLINE: Duration = Duration::from_secs(120);

/// The command, for some clients.
pub struct Install {
    pub clients: Vec<&'static McpClient>,
    pub options: Options,
}

/// One server in one client's settings.
struct Server {
    client: &'static McpClient,
    settings: PathBuf,
    written: ServerEntry,
    /// What is to take its place.
    wanted: ServerEntry,
}

impl Install {
    pub async fn run(self) -> CliResult {
        let mut servers = self.find_servers()?;
        if self.options.undo {
            return self.uninstall(&servers);
        }
        let state = self.options.access.state.locate()?;
        let (policy, starts) = self.choose_policy(&state).await?;
        let mut unguarded = Vec::new();
        servers.retain(|server| {
            let obstacle = server.wanted.obstacle().filter(|_| !server.wanted.is_wrapped());
            unguarded.extend(obstacle.as_ref().map(|why| format!("{} is not behind Remit: {why}.", server.title())));
            obstacle.is_none() && !server.wanted.is_wrapped()
        });
        let (mut files, mut drafted) = (Files::default(), Vec::new());
        if !self.options.dry_run {
            drafted = self.draft(&mut servers, &policy, &state, &mut files, &mut unguarded).await?;
        }
        let program = absolute(&std::env::current_exe()?)?;
        for server in &mut servers {
            let flags = self.proxy_flags(server, starts)?;
            server.wanted.wrap(&program, &flags);
        }
        // The settings come last, since a client that is running may take them up at once.
        if !self.options.dry_run && !servers.is_empty() {
            files.write().map_err(Failure::new)?;
            remit_mcp::pins_marker(&state).write("")?;
            starts.then(|| set_autostart(&state, &policy)).transpose()?;
        }
        self.apply(&servers)?;
        drafted.iter().chain(&unguarded).try_for_each(line)?;
        match (self.options.dry_run, servers.is_empty()) {
            (true, _) => line(format!(
                "Nothing was written. Without --dry-run, the servers' tools go into {}.",
                policy.display()
            ))?,
            (_, true) => line("No server was wrapped.")?,
            _ => explain(&servers, &policy, starts)?,
        }
        if unguarded.is_empty() { Ok(()) } else { Err(Failure::silent()) }
    }

    /// Each with the proxy taken out, if `install` put it there.
    fn find_servers(&self) -> Result<Vec<Server>, Failure> {
        let (mut servers, mut searched) = (Vec::new(), Vec::new());
        for &client in &self.clients {
            let Some(settings) = self.options.settings.clone().or_else(client.settings) else { continue };
            let settings = std::path::absolute(settings)?;
            let note = |text: &str| {
                client.edit(text, |written| {
                    let mut wanted = written.clone();
                    written.is_wrapped_by_install().then(|| wanted.unwrap());
                    servers.push(Server { client, settings: settings.clone(), written: written.clone(), wanted });
                })
            };
            Files::default().edit(&settings, note).map_err(Failure::new)?;
            searched.push(settings.display().to_string());
        }
        match servers.is_empty() && !self.options.undo {
            true => Err(Failure::new(format!(
                "there is no MCP server in {}; --settings names another file",
                searched.join(" or ")
            ))),
            false => Ok(servers),
        }
    }

    fn uninstall(&self, servers: &[Server]) -> CliResult {
        let is_changed = |server: &&Server| server.wanted != server.written;
        self.apply(servers)?;
        for server in servers.iter().filter(|server| server.wanted.is_wrapped()) {
            line(format!("{} stays behind Remit, since its flags were written by hand.", server.title()))?;
        }
        match (servers.iter().find(is_changed), self.options.dry_run) {
            (None, _) => line("No server is wrapped by `remit install`."),
            (_, true) => line("Nothing was written."),
            (Some(server), _) => {
                let arguments = server.written.arguments();
                let state = arguments.array_windows().find(|[flag, _]| flag == "--state");
                state.map_or(Ok(()), |[_, state]| stop_if_unused(state))?;
                line("Remit is out of the settings. Restart the client. Your policy and the record stay.")
            }
        }
    }

    /// The daemon has one policy, so the tools join that. It also says whether the proxies are to start the daemon.
    async fn choose_policy(&self, state: &StateDir) -> Result<(PathBuf, bool), Failure> {
        let is_users = Running::find(state).is_some_and(|running| running.in_background().is_none());
        let starts =
            !self.options.no_start && !self.options.access.is_remote() && (self.options.policy.is_some() || !is_users);
        let policy = match (&self.options.policy, Autostart::read(state)) {
            (Some(policy), _) => std::path::absolute(policy)?,
            _ if self.options.access.is_remote() => {
                return Err(Failure::new("name with --policy the file to draft the tools in"));
            }
            _ if is_users => self.options.access.operator()?.request(&ReadPolicy {}).await?.path.as_str().into(),
            (None, Some(autostart)) => autostart.policy,
            (None, None) => {
                let starter = Starter::find().ok_or_else(|| Failure::new("there is no home folder; give --policy"))?;
                starter.path.with_file_name(MCP_POLICY)
            }
        };
        policy.exists().then(|| read_policy(&policy)).transpose()?;
        Ok((policy, starts))
    }

    /// Adds each server's tools to the policy, and drops the servers whose tools are not known. Gives what to tell.
    async fn draft(
        &self,
        servers: &mut Vec<Server>,
        policy: &Path,
        state: &StateDir,
        files: &mut Files,
        unguarded: &mut Vec<String>,
    ) -> Result<Vec<String>, Failure> {
        let workspace = self.workspace()?;
        let list = async |server: &Server| {
            let listing = Listing::ask(launch(&server.wanted, &workspace, state)?, LISTING_DEADLINE).await;
            listing.map_err(Failure::new)
        };
        line(format!("Listing the tools of {}…", count(servers.len(), "server")))?;
        let listings = join_all(servers.iter().map(list)).await;
        let (mut text, mut told) = (policy.exists().then(|| read_policy_text(policy)).transpose()?, Vec::new());
        for (server, listing) in std::mem::take(servers).into_iter().zip(listings) {
            match listing.and_then(|listing| self.add_tools(&server, &listing, policy, text.as_deref())) {
                Ok((longer, said)) => {
                    text = Some(longer);
                    told.extend(said);
                    servers.push(server);
                }
                Err(why) if server.written.is_wrapped() => {
                    unguarded.push(format!("{} is left as it was: {}.", server.title(), why.cause()))
                }
                Err(why) => unguarded.push(format!("{} is not behind Remit: {}.", server.title(), why.cause())),
            }
        }
        files.edit(policy, |_| Ok(text)).map_err(Failure::new)?;
        Ok(told)
    }

    fn add_tools(
        &self,
        server: &Server,
        listing: &Listing,
        path: &Path,
        text: Option<&str>,
    ) -> Result<(String, Vec<String>), Failure> {
        let (mut draft, role) =
            (Draft::new(listing, Some(&server.wanted.name)).map_err(Failure::new)?, self.role(server));
        let text = match text {
            Some(text) => draft.add_to(text, &read_draft(path, text)?, &role),
            None => draft
                .text(false)
                .map(|text| text.replacen(&format!("\n  {}:", draft::ROLE), &format!("\n  {}:", scalar(&role)), 1)),
        };
        let text = text.map_err(Failure::new)?;
        read_draft(path, &text)?;
        let added = (draft.tool_count() > 0)
            .then(|| format!("{}: drafted {}.", server.title(), count(draft.tool_count(), "tool")));
        Ok((
            text,
            added.into_iter().chain(draft.omissions.iter().map(|it| format!("{}: {it}.", server.title()))).collect(),
        ))
    }

    /// A project's settings lie in it, or in a folder of the client's in it.
    fn workspace(&self) -> Result<PathBuf, Failure> {
        let Some(settings) = &self.options.settings else { return Ok(std::env::current_dir()?) };
        let mut folders =
            std::path::absolute(settings)?.ancestors().skip(1).map(Path::to_owned).collect::<Vec<_>>().into_iter();
        Ok(folders.find(|it| !it.ends_with(".vscode") && !it.ends_with(".cursor")).unwrap_or_default())
    }

    /// Beside Claude Code's hooks, the proxy shares their session, which has the user's words.
    fn shared_hook(&self, server: &Server) -> Option<HookCommand> {
        let host =
            HOSTS.iter().find(|host| host.name() == CLAUDE_CODE.name && server.client.name == CLAUDE_CODE.name)?;
        let state = absolute(&self.options.access.state.locate().ok()?.0).ok()?;
        installed_hook(*host, &host.default_settings()?).filter(|hook| hook.value_of("--state") == Some(&state))
    }

    fn role(&self, server: &Server) -> String {
        let of_hook = self.shared_hook(server).and_then(|hook| hook.value_of("--role").map(String::from));
        of_hook.or(self.options.role.clone()).or_else(|| server.installed("--role")).unwrap_or(draft::ROLE.into())
    }

    /// The client may run the proxy with another `PATH` and environment than this shell's.
    fn proxy_flags(&self, server: &Server, starts: bool) -> Result<Vec<String>, Failure> {
        let name = server.wanted.name.to_string();
        let mut flags = match self.shared_hook(server) {
            Some(_) => vec!["--claude-code".into(), name],
            None => vec!["--name".into(), name, "--join".into(), server.client.name.into()],
        };
        flags.extend(["--role".into(), self.role(server)].into_iter().chain(self.options.access.flags()?));
        let hold = self.options.hold.clone().or_else(|| server.installed("--hold"));
        flags.extend(hold.into_iter().flat_map(|hold| ["--hold".into(), hold]).chain(starts.then(|| "--start".into())));
        Ok(flags)
    }

    /// Shows each change, and makes it. A client may have saved its settings while the servers were asked.
    fn apply(&self, servers: &[Server]) -> CliResult {
        let (mut files, changed) = (Files::default(), servers.iter().filter(|server| server.wanted != server.written));
        for Server { client, settings, written, wanted } in changed.clone() {
            let replace = |entry: &mut ServerEntry| _ = (entry == written).then(|| entry.clone_from(wanted));
            let gone = || SettingsError::Other(format!("its server {} was edited meanwhile", written.name));
            files
                .edit(settings, |text| client.edit(text, replace)?.map(Some).ok_or_else(gone))
                .map_err(Failure::new)?;
        }
        if !self.options.dry_run {
            files.write().map_err(Failure::new)?;
        }
        let mut last = None;
        for Server { settings, written, wanted, .. } in changed {
            (last.replace(settings) != Some(settings)).then(|| line(settings.display())).transpose()?;
            line(format!("- {}: {}", written.name, written.outline()))?;
            line(format!("+ {}: {}", wanted.name, wanted.outline()))?;
        }
        Ok(())
    }
}

impl Server {
    fn title(&self) -> String {
        format!("{} in {}", self.written.name, self.client.title)
    }

    /// The value of one of the proxy's flags, if it is wrapped already.
    fn installed(&self, flag: &str) -> Option<String> {
        let words = self.written.arguments();
        let mut own = words.iter().take_while(|word| *word != "--" && self.written.is_wrapped());
        own.find(|word| *word == flag).and(own.next()).map(ToString::to_string)
    }
}

fn explain(servers: &[Server], policy: &Path, starts: bool) -> CliResult {
    let mut titles: Vec<_> = servers.iter().map(|server| server.client.title).collect();
    titles.dedup();
    line(format!("Behind Remit: {}. Restart {}.", count(servers.len(), "server"), titles.join(" and ")))?;
    line(format!("The policy is {}. It enforces, so read the lines marked \"guess\".", policy.display()))?;
    if !starts {
        line("The servers need `remit serve` to be running with it.")?;
    }
    line("Answer held calls in `remit console`. To undo this, run the same command with --undo.")
}
