//! Starts daemons, and speaks to them as any program could.

use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_tungstenite::tungstenite::stream::MaybeTlsStream;
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Message, WebSocket};

pub const POLICY: &str = include_str!("policy.yaml");
/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Gate {
    pub folder: TempDir,
    /// For `serve`, from its next start.
    pub flags: Vec<&'static str>,
    /// The address of its database, if that is in PostgreSQL.
    pub store: Option<String>,
    process: Option<Child>,
}

pub struct Link(pub WebSocket<MaybeTlsStream<TcpStream>>);

pub struct Agent {
    pub link: Link,
    pub id: String,
    pub token: String,
    /// The id of its last call.
    pub call: String,
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// `REMIT_TEST_BINARY` names another build, such as a release that is to write a fixture.
pub fn remit() -> Command {
    let mut command = Command::new(std::env::var_os("REMIT_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_remit").into()));
    command.env_remove("REMIT_STATE").env_remove("REMIT_KEY_FILE").env_remove("REMIT_URL").env_remove("REMIT_CA_FILE");
    command.env_remove("REMIT_STORE").env_remove("PGPASSWORD").stdin(Stdio::null());
    command
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn psql(store: &str, statements: &str) -> Vec<String> {
    let mut psql = Command::new("psql");
    psql.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", store, "--command", statements]);
    let ran = run(psql.env("PGOPTIONS", "-c search_path=remit"));
    assert_eq!(ran.code, 0, "{statements}: {}", ran.err);
    ran.out.lines().map(String::from).collect()
}

/// `server` is an address without a database.
pub fn new_database(server: &str) -> String {
    let name = format!("test_{}_{}", std::process::id(), fresh());
    psql(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
    format!("{server}/{name}")
}

pub fn signal(name: &str, process: u32) {
    assert_eq!(run(Command::new("sh").args(["-c", &format!("kill -{name} {process}")])).code, 0);
}

pub fn until<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn fresh() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("n{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A refund that the usual task asks for, with a new key.
pub fn refund(amount: u32) -> Value {
    json!({"card": "card_1", "amount": amount, "key": fresh()})
}

/// `allow`, or `verdict:check`.
pub fn brief(decision: &Value) -> String {
    [&decision["verdict"], &decision["check"]].iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(":")
}

impl Gate {
    pub fn start(policy: &str) -> Self {
        let mut gate = Self::stopped(policy);
        gate.restart();
        gate
    }

    /// For a test of what only SQLite, or only a daemon that runs alone, does.
    pub fn alone(policy: &str) -> Self {
        let mut gate = Self::on(None, policy);
        gate.restart();
        gate
    }

    /// If `REMIT_TEST_POSTGRES` has the address of a server, the gate gets a new database there in place of SQLite.
    pub fn stopped(policy: &str) -> Self {
        Self::on(std::env::var("REMIT_TEST_POSTGRES").ok().map(|server| new_database(&server)), policy)
    }

    pub fn on(store: Option<String>, policy: &str) -> Self {
        let gate = Self { folder: TempDir::new().unwrap(), flags: Vec::new(), store, process: None };
        std::fs::write(gate.policy(), policy).unwrap();
        gate
    }

    pub fn policy(&self) -> PathBuf {
        self.folder.path().join("policy.yaml")
    }

    pub fn state(&self) -> PathBuf {
        self.folder.path().join("state")
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = remit();
        command.args(args).env("REMIT_STATE", self.state()).current_dir(self.folder.path());
        command.envs(self.store.iter().map(|store| ("REMIT_STORE", store)));
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(&mut self.command(args))
    }

    /// Runs a command with `--json`, which must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        let ran = run(self.command(args).arg("--json"));
        assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
        serde_json::from_str(&ran.out).unwrap()
    }

    /// Kills the daemon if it runs, and starts it.
    pub fn restart(&mut self) {
        self.kill();
        let _ = std::fs::remove_file(self.state().join("url"));
        let mut serve = self.command(&["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"]);
        self.launch(serve.args(&self.flags).stderr(Stdio::null()));
    }

    /// Starts a daemon with this command.
    pub fn launch(&mut self, serve: &mut Command) {
        let (url, process) = (self.state().join("url"), self.process.insert(serve.spawn().unwrap()));
        until(|| {
            assert_eq!(process.try_wait().unwrap(), None, "the daemon exited");
            url.exists().then_some(())
        });
    }

    /// Starts a daemon that must refuse to run, and returns what it said.
    pub fn refusal(&self) -> String {
        let _ = std::fs::remove_file(self.state().join("url"));
        let mut serve = self.command(&["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"]);
        let mut daemon = serve.args(&self.flags).stderr(Stdio::piped()).spawn().unwrap();
        until(|| (daemon.try_wait().unwrap().is_some() || self.state().join("url").exists()).then_some(()));
        daemon.kill().unwrap();
        let output = daemon.wait_with_output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        message
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    /// Asks the daemon to stop, and returns its exit code.
    pub fn terminate(&mut self) -> Option<i32> {
        let mut process = self.process.take().unwrap();
        signal("TERM", process.id());
        process.wait().unwrap().code()
    }

    /// A line of a file in the state folder.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.state().join(name)).unwrap().trim().into()
    }

    /// Runs statements in either kind of database.
    pub fn alter(&self, statements: &str) {
        match &self.store {
            Some(store) => drop(psql(store, statements)),
            None => self.database().execute_batch(statements).unwrap(),
        }
    }

    /// The one column of a query, as text.
    pub fn select(&self, query: &str) -> Vec<String> {
        if let Some(store) = &self.store {
            return psql(store, query);
        }
        let database = self.database();
        let mut query = database.prepare(&format!("WITH found (it) AS ({query}) SELECT '' || it FROM found")).unwrap();
        query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.state().join("remit.db")).unwrap()
    }

    pub fn connect(&self, key: &str) -> Result<Link, tungstenite::Error> {
        let request = ClientRequestBuilder::new(self.read("url").parse().unwrap());
        let (socket, _) = tungstenite::connect(request.with_header("Authorization", format!("Bearer {key}")))?;
        if let MaybeTlsStream::Plain(stream) = socket.get_ref() {
            stream.set_read_timeout(Some(PATIENCE)).unwrap();
        }
        Ok(Link(socket))
    }

    pub fn agents(&self) -> Link {
        self.connect(&self.read("agent.key")).unwrap()
    }

    pub fn operator(&self) -> Link {
        self.connect(&self.read("operator.key")).unwrap()
    }

    pub fn open(&self) -> Agent {
        self.admit("session.open", json!({"role": "desk", "task": "Refund card_1."}))
    }

    pub fn admit(&self, method: &str, params: Value) -> Agent {
        let mut link = self.agents();
        let admitted = link.ask(method, params);
        let text = |field: &str| admitted[field].as_str().unwrap().to_owned();
        Agent { link, id: text("agent"), token: text("token"), call: String::new() }
    }

    pub fn status(&self) -> Value {
        self.operator().ask("policy.status", json!({}))
    }

    /// Makes a change to the policy, and waits until it is in force.
    pub fn reload(&self, change: impl FnOnce()) {
        let before = self.status()["hash"].clone();
        change();
        until(|| (self.status()["hash"] != before).then_some(()));
    }

    pub fn save(&self, policy: &str) {
        self.reload(|| std::fs::write(self.policy(), policy).unwrap());
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Link {
    pub fn send(&mut self, id: u32, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.0.send(Message::text(request.to_string())).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        serde_json::from_str(self.0.read().unwrap().to_text().unwrap()).unwrap()
    }

    /// The result of a request that must succeed.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(1, method, params);
        let reply = self.receive();
        reply.get("result").unwrap_or_else(|| panic!("{method} failed: {reply}")).clone()
    }

    /// The code of the error that a request must get.
    pub fn error(&mut self, method: &str, params: Value) -> i64 {
        self.send(1, method, params);
        let reply = self.receive();
        reply["error"]["code"].as_i64().unwrap_or_else(|| panic!("{method} did not fail: {reply}"))
    }
}

impl Agent {
    pub fn decide(&mut self, tool: &str, args: Value) -> Value {
        self.call = fresh();
        self.link.ask("call.authorize", json!({"token": self.token, "call": self.call, "tool": tool, "args": args}))
    }

    pub fn authorize(&mut self, tool: &str, args: Value) -> String {
        brief(&self.decide(tool, args))
    }

    /// Makes a call that is always held, and returns its approval.
    pub fn hold(&mut self, what: &str) -> String {
        self.decide("erase", json!({"what": what}))["approval"].as_str().unwrap().into()
    }

    pub fn last_call(&self) -> Value {
        json!({"token": self.token, "call": self.call})
    }

    pub fn wait(&mut self) -> Value {
        self.link.ask("call.await", self.last_call())
    }

    pub fn report(&mut self, outcome: &str, result: Value) {
        self.link
            .ask("call.report", json!({"token": self.token, "call": self.call, "outcome": outcome, "result": result}));
    }

    pub fn session(&self) -> &str {
        self.id.split_once('.').unwrap().0
    }
}
