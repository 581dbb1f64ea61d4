//! What noisy neighbours cost a quiet agent, and the daemon's peak memory beside them: `cargo bench --bench noise`.
//!
//! Each row has a daemon of its own. The quiet agent authorizes one read at a time, and only that is timed.

mod daemon;
mod memory;

use std::io::Read;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Message, Utf8Bytes, WebSocket};

use self::daemon::Daemon;

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Socket = WebSocket<TcpStream>;
/// Makes noise until told to stop.
type Noise = fn(&Daemon, &AtomicBool) -> Fallible<()>;

const POLICY: &str = "
version: 1
tools: {read_file: {effect: read, args: {path: {type: path}}}}
roles: {reader: {root: true, tools: [read_file]}}
";
/// For the noise to build up, and then for the measuring.
const WARM_UP: Duration = Duration::from_secs(1);
const MEASURED: Duration = Duration::from_secs(4);
const PAUSE: Duration = Duration::from_millis(2);

fn main() -> Fallible<()> {
    let rows: [(&str, &[Noise]); 5] = [
        ("alone", &[]),
        ("a stalled console", &[stall]),
        ("a flooding agent", &[flood]),
        ("both", &[flood, stall]),
        ("64 connections sending 16 MiB", &[heave as Noise; 64]),
    ];
    println!("{:<32}{:>10}{:>10}{:>14}{:>10}", "beside", "median ms", "p99 ms", "median/alone", "peak MB");
    let mut alone = None;
    for (name, noises) in rows {
        let (daemon, stop) = (Daemon::start(daemon::BUILT, POLICY, &[])?, AtomicBool::new(false));
        let (times, peak) = std::thread::scope(|scope| -> Fallible<_> {
            let threads: Vec<_> = noises.iter().map(|noise| scope.spawn(|| noise(&daemon, &stop))).collect();
            std::thread::sleep(WARM_UP);
            let times = quiet(&daemon);
            stop.store(true, Ordering::Relaxed);
            threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a noise panicked")?)?;
            Ok((times?, memory::megabytes(daemon.process.id(), "VmHWM:")))
        })?;
        let at = |percent: usize| times.get(times.len() * percent / 100).map_or(f64::NAN, |t| t.as_secs_f64() * 1e3);
        let ratio = at(50) / *alone.get_or_insert(at(50));
        println!(
            "{name:<32}{:>10.2}{:>10.2}{ratio:>14.1}{:>10.0}",
            at(50),
            at(99),
            peak.map_or(f64::NAN, |peak| peak as f64)
        );
    }
    Ok(())
}

/// Its times, shortest first.
fn quiet(daemon: &Daemon) -> Fallible<Vec<Duration>> {
    let (mut socket, token) = daemon.open()?;
    let (began, mut times) = (Instant::now(), Vec::new());
    while began.elapsed() < MEASURED {
        let [authorize, report] = read_call(&token, times.len());
        let started = Instant::now();
        let decision = ask(&mut socket, authorize)?;
        times.push(started.elapsed());
        if decision.get("verdict") != Some(&json!("allow")) {
            return Err(format!("the quiet agent got {decision}").into());
        }
        ask(&mut socket, report)?;
        std::thread::sleep(PAUSE);
    }
    times.sort();
    Ok(times)
}

/// Sends calls and their reports as fast as the daemon takes them, and never waits for a reply.
fn flood(daemon: &Daemon, stop: &AtomicBool) -> Fallible<()> {
    let (mut socket, token) = daemon.open()?;
    let mut replies = socket.get_ref().try_clone()?;
    std::thread::spawn(move || while replies.read(&mut [0; 1 << 16]).is_ok_and(|read| read > 0) {});
    for number in (0..).take_while(|_| !stop.load(Ordering::Relaxed)) {
        read_call(&token, number).into_iter().try_for_each(|request| socket.write(Message::Text(request)))?;
    }
    Ok(())
}

/// Asks for a thousand snapshots and exports, and reads none.
fn stall(daemon: &Daemon, stop: &AtomicBool) -> Fallible<()> {
    let (mut agent, token) = daemon.open()?;
    let [authorize, _] = read_call(&token, 0);
    ask(&mut agent, authorize)?;
    ask(
        &mut agent,
        request("call.report", &json!({"token": token, "call": "0", "outcome": "ok", "result": "x".repeat(1 << 20)})),
    )?;
    let mut socket = daemon.connect("operator.key")?;
    for method in ["watch", "session.export"].iter().cycle().take(1000) {
        socket.send(Message::Text(request(method, &json!({}))))?;
    }
    while !stop.load(Ordering::Relaxed) {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

/// Reports the largest results, one after another.
fn heave(daemon: &Daemon, stop: &AtomicBool) -> Fallible<()> {
    let (mut socket, token) = daemon.open()?;
    let result = "x".repeat((16 << 20) - 1000);
    for number in (0..).take_while(|_| !stop.load(Ordering::Relaxed)) {
        let [authorize, report] = read_call(&token, number);
        ask(&mut socket, authorize)?;
        ask(&mut socket, report.replace("RESULT", &result).into())?;
    }
    Ok(())
}

fn read_call(token: &str, number: usize) -> [Utf8Bytes; 2] {
    let (call, args) = (number.to_string(), json!({"path": "notes.txt"}));
    [
        request("call.authorize", &json!({"token": token, "call": call, "tool": "read_file", "args": args})),
        request("call.report", &json!({"token": token, "call": call, "outcome": "ok", "result": "RESULT"})),
    ]
}

fn request(method: &str, params: &Value) -> Utf8Bytes {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string().into()
}

fn ask(socket: &mut Socket, request: Utf8Bytes) -> Fallible<Value> {
    socket.send(Message::Text(request))?;
    let reply: Value = serde_json::from_str(socket.read()?.to_text()?)?;
    Ok(reply.get("result").ok_or_else(|| format!("the daemon answered {reply}"))?.clone())
}

impl Daemon {
    fn connect(&self, key: &str) -> Fallible<Socket> {
        let read = |name| std::fs::read_to_string(self.folder().join("state").join(name));
        let url: tungstenite::http::Uri = read("url")?.trim().parse()?;
        let stream = TcpStream::connect(url.authority().ok_or("the url has no host")?.as_str())?;
        stream.set_nodelay(true)?;
        let request =
            ClientRequestBuilder::new(url).with_header("Authorization", format!("Bearer {}", read(key)?.trim()));
        Ok(tungstenite::client(request, stream).map_err(|error| error.to_string())?.0)
    }

    /// A connection, and the token of a new session.
    fn open(&self) -> Fallible<(Socket, String)> {
        let mut socket = self.connect("agent.key")?;
        let admitted = ask(&mut socket, request("session.open", &json!({"role": "reader"})))?;
        Ok((socket, admitted.get("token").and_then(Value::as_str).ok_or("there is no token")?.into()))
    }
}
