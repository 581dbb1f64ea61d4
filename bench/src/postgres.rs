//! A PostgreSQL server with its usual settings, and `pgbench` running the daemon's statements on it.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

const LOCK: &str = include_str!("../../daemon/src/store/postgres/lock.sql");
const READ_ROWS: &str = include_str!("../../daemon/src/store/postgres/read_rows.sql");
const WRITE_ROWS: &str = include_str!("../../daemon/src/store/postgres/write_rows.sql");
const APPEND: &str = include_str!("../../daemon/src/store/postgres/append.sql");
/// It finds nothing, where a daemon is sent all that the others have written.
const NEW_EVENTS: &str = "SELECT * FROM events WHERE position > 1e18::bigint ORDER BY position LIMIT 1024";
const SETTINGS: &str = "-c search_path=remit -c enable_seqscan=off -c jit=off -c enable_mergejoin=off -c enable_hashjoin=off \
                        -c enable_material=off -c plan_cache_mode=force_generic_plan";

pub struct Postgres {
    folder: TempDir,
    port: u16,
}

impl Postgres {
    pub fn start() -> Result<Self> {
        let folder = tempfile::tempdir_in("/var/tmp")?;
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o777))?;
        let server = Self { folder, port: TcpListener::bind("127.0.0.1:0")?.local_addr()?.port() };
        output(server.command("initdb")?.args(["--username=remit", "--auth=trust", "--encoding=UTF8", "--no-locale"]))?;
        let options = format!("--options=-p {} -h 127.0.0.1 -k ''", server.port);
        output(server.command("pg_ctl")?.args(["start", "--log=log", &options]))?;
        Ok(server)
    }

    /// Returns its address.
    pub fn new_database(&self, name: &str) -> Result<String> {
        let url = |name| format!("postgres://remit@127.0.0.1:{}/{name}", self.port);
        output(self.command("psql")?.args([&url("postgres"), "--command", &format!("CREATE DATABASE {name}")]))?;
        Ok(url(name))
    }

    /// Calls a second, when each connection's transactions hold that many. The database must have Remit's tables.
    pub fn pgbench(&self, url: &str, connections: usize, calls: usize, seconds: u64) -> Result<f64> {
        fs::write(self.folder.path().join("batch.sql"), script(calls))?;
        let run = format!("run={}", crate::workload::Payout::fresh().number);
        let mut pgbench = self.command("pgbench")?;
        pgbench.args(["--no-vacuum", "--protocol=prepared", "--file=batch.sql", "--define=seq=0", "--define", &run]);
        pgbench.args([format!("--client={connections}"), format!("--time={seconds}"), url.into()]);
        let report = output(pgbench.env("PGOPTIONS", SETTINGS))?;
        let rate = report.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next());
        Ok(rate.context("pgbench gave no rate")?.parse::<f64>()? * calls as f64)
    }

    /// The server refuses to run as root.
    fn command(&self, program: &str) -> Result<Command> {
        let is_root = self.folder.path().metadata()?.uid() == 0;
        let mut command = Command::new(if is_root { "runuser" } else { "env" });
        command.args(if is_root { &["-u", "postgres", "--"][..] } else { &[] });
        command.arg(PathBuf::from(output(Command::new("pg_config").arg("--bindir"))?.trim()).join(program));
        command.env("PGDATA", "data").current_dir(&self.folder);
        Ok(command)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").and_then(|mut stop| output(stop.args(["stop", "--mode=immediate"])));
    }
}

/// A batch of payouts on one budget, in the daemon's three round trips and with rows of the same sizes.
fn script(calls: usize) -> String {
    let each = |value: &str| format!("ARRAY(SELECT {value} FROM generate_series(1, {calls}) AS n)");
    let and_each = |first: &str, value: &str| format!("ARRAY[{first}] || {}", each(value));
    let session = "concat(:run::bigint, '-', :client_id::bigint, '-', n)";
    let key = format!("decode(md5(concat({session}, '-', :seq::bigint)), 'hex')");
    let (families, ids) = (and_each("'budget'::bytea", "'key'::bytea"), and_each("''::bytea", &key));
    let text = |bytes: usize| format!("repeat('x', {bytes})");
    let bytes = |bytes: usize| each(&format!("{}::bytea", text(bytes)));
    let trip = |statements: &[String]| format!("\\startpipeline\n{};\n\\endpipeline\n", statements.join(";\n"));
    let sessions = and_each("0::bigint", &format!("hashtextextended({session}, 0)"));
    let rows = and_each("1::bigint, 2, 3", &format!("hashtextextended({key}::text, 0)"));
    [
        "\\set seq :seq + 1\n".into(),
        trip(&["BEGIN".into(), with(LOCK, &[sessions, and_each("0", "1")]), NEW_EVENTS.into()]),
        trip(&[with(LOCK, &[rows, and_each("0, 0, 1", "1")]), with(READ_ROWS, &[families.clone(), ids.clone()])]),
        trip(&[
            with(
                WRITE_ROWS,
                &[families, ids, and_each("0", "1"), and_each("1", "1"), and_each(&text(150), &text(190))],
            ),
            with(LOCK, &["ARRAY[4]".into(), "ARRAY[1]".into()]),
            with(
                APPEND,
                &[each(session), each(":seq::bigint"), each("1"), each(&text(440)), bytes(32), bytes(16), bytes(80)],
            ),
            "COMMIT".into(),
        ]),
    ]
    .concat()
}

fn with(statement: &str, values: &[String]) -> String {
    let fill = |text: String, (value, number)| text.replace(&format!("?{number}"), &format!("({value})"));
    values.iter().zip(1..).fold(statement.trim_end().into(), fill)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}; is PostgreSQL installed?"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
