//! `--upstream`, against scripted servers on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{CARD, POLICY, Running, call, lines, next, request, stateless};
use crate::harness::{Gate, until};

struct Post {
    path: String,
    headers: HashMap<String, String>,
    message: Value,
}

/// A proxy, and the server behind it.
struct Remote {
    proxy: Running,
    to_client: Receiver<String>,
    posts: Receiver<Post>,
}

fn reply(status: u16, header: &str, body: impl std::fmt::Display) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-type: application/json\r\n{header}\r\n\r\n{body}")
}

impl Post {
    fn read(stream: &TcpStream) -> Option<Self> {
        let mut stream = BufReader::new(stream);
        let head: Vec<_> = (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let path = head.first()?.strip_prefix("POST ")?.split(' ').next()?.into();
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<String, String> = headers.map(|(name, value)| (name.into(), value.into())).collect();
        let body = stream.take(headers["content-length"].parse().unwrap());
        Some(Self { path, headers, message: serde_json::from_reader(body).unwrap() })
    }

    fn served(&self, header: &str) -> String {
        let result = json!({"protocolVersion": "2025-11-25", "content": [], "served": true});
        reply(200, header, json!({"jsonrpc": "2.0", "id": self.message["id"], "result": result}))
    }

    fn argument(&self, name: &str) -> &Value {
        &self.message["params"]["arguments"][name]
    }
}

impl Remote {
    fn start(gate: &Gate, mut script: impl FnMut(&Post) -> String + Send + 'static) -> Self {
        let (listener, (seen, posts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let post = Post::read(&stream);
                let response = post.as_ref().map_or_else(|| reply(405, "allow: POST", ""), &mut script);
                let _ = (post.map(|post| seen.send(post)), stream.write_all(response.as_bytes()));
            }
        });
        let mut command = gate.command(&["mcp", "--role", "desk", "--header", "X-Key: k", "--upstream", &url]);
        let mut proxy = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { to_client: lines(proxy.stdout.take().unwrap()), proxy: Running(proxy), posts }
    }

    fn send(&mut self, request: &Value) {
        writeln!(self.proxy.0.stdin.as_mut().unwrap(), "{request}").unwrap();
    }

    fn ask(&mut self, request: &Value) -> String {
        self.send(request);
        next(&self.to_client)
    }

    fn is_served(&mut self, request: &Value) -> bool {
        self.ask(request).contains(r#""served":true"#)
    }
}

#[test]
fn an_expired_session_is_opened_again_once_for_all_the_calls_that_met_it() {
    let gate = Gate::start(POLICY);
    for (status, body) in [(404, ""), (400, r#"{"error":{"code":-32000,"message":"No valid session ID provided"}}"#)] {
        let mut sessions = 0;
        let mut remote = Remote::start(&gate, move |post| match post.headers.get("mcp-session-id") {
            None => {
                sessions += 1;
                post.served(&format!("mcp-session-id: s{sessions}"))
            }
            Some(session) if session == "s1" => reply(status, "x: y", body),
            Some(_) => post.served("x: y"),
        });
        let greeting = request(0, "initialize", json!({"clientInfo": {"name": "editor"}}));
        assert!(remote.is_served(&greeting));
        [call(1, "pay", json!({})), call(2, "find", json!({}))].iter().for_each(|call| remote.send(call));
        assert!([(); 2].iter().all(|()| next(&remote.to_client).contains(r#""served":true"#)));
        let is_live = |post: &Post| post.headers.get("mcp-session-id").is_none_or(|session| session == "s2");
        let posts: Vec<_> = remote.posts.try_iter().filter(is_live).collect();
        let methods: Vec<_> = posts.iter().map(|post| post.message["method"].as_str().unwrap()).collect();
        assert_eq!(methods, ["initialize", "initialize", "notifications/initialized", "tools/call", "tools/call"]);
        assert_eq!((&posts[1].message, &*posts[4].headers["mcp-protocol-version"]), (&greeting, "2025-11-25"));
    }
}

#[test]
fn only_a_status_that_turns_a_call_away_frees_its_charge() {
    let gate = Gate::start(POLICY);
    for uncertain in [500, 504, 303, 302] {
        let mut remote = Remote::start(&gate, |post| {
            reply(post.argument("status").to_string().parse().unwrap(), "location: /done", "Not now.")
        });
        for status in [401, 429, 307, uncertain] {
            assert!(remote.ask(&call(1, "pay", json!({"status": status}))).contains("Remit got no answer"), "{status}");
        }
        assert!(remote.ask(&call(1, "pay", json!({"status": 200}))).contains("budget"), "{uncertain}");
    }
}

#[test]
fn a_redirect_is_followed_only_within_the_origin() {
    let (gate, other) = (Gate::start(POLICY), TcpListener::bind("127.0.0.1:0").unwrap());
    let elsewhere = format!("http://{}/mcp/", other.local_addr().unwrap());
    let mut remote = Remote::start(&gate, |post| match post.path.as_str() {
        "/mcp" => {
            let location = format!("location: {}", post.argument("to").as_str().unwrap());
            reply(post.argument("status").to_string().parse().unwrap(), &location, "")
        }
        _ => post.served("x: y"),
    });
    for status in [301, 302, 307, 308] {
        let find = call(1, "find", json!({"status": status, "to": "mcp/"}));
        assert!(remote.is_served(&find), "{status}");
        let post = remote.posts.try_iter().last().unwrap();
        assert_eq!((&*post.path, &*post.headers["x-key"], post.message), ("/mcp/", "k", find));
    }
    assert!(remote.ask(&call(2, "pay", json!({"status": 307, "to": elsewhere}))).contains("another origin"));
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
    assert!(remote.is_served(&call(3, "pay", json!({"status": 307, "to": "/v2"}))));
}

#[test]
fn a_secret_in_the_body_of_an_http_error_stays_in() {
    let gate = Gate::start(POLICY);
    let mut remote = Remote::start(&gate, |post| match post.message["params"]["name"].as_str() {
        Some("profile") => reply(500, "x: y", json!({"card": CARD})),
        _ => post.served("x: y"),
    });
    assert!(remote.ask(&call(1, "profile", json!({}))).contains(CARD));
    assert_eq!(
        ["Hello there", CARD].map(|body| remote.is_served(&call(2, "mail", json!({"body": body})))),
        [true, false]
    );
}

#[test]
fn a_stateless_remote_call_is_cancelled_by_closing_its_stream() {
    let (gate, listener) = (Gate::start(POLICY), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let mut command = gate.command(&["mcp", "--role", "desk", "--upstream", &url]);
    command.env("REMIT_MCP_HEADERS", "X-A: 1\nX-B: 2").stdin(Stdio::piped()).stdout(Stdio::null());
    let (mut proxy, request) = (command.spawn().unwrap(), stateless(call(1, "find", json!({}))));
    let mut input = proxy.stdin.take().unwrap();
    writeln!(input, "{request}").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (stream, _) = until(|| listener.accept().ok());
    stream.set_nonblocking(false).unwrap();
    let seen = lines(stream);
    let head: Vec<_> = std::iter::repeat_with(|| next(&seen)).take_while(|line| !line.is_empty()).collect();
    for header in ["x-a: 1", "x-b: 2", "mcp-method: tools/call", "mcp-name: find"] {
        assert!(head.contains(&header.into()), "{head:?}");
    }
    writeln!(input, "{}", json!({"method": "notifications/cancelled", "params": {"requestId": 1}})).unwrap();
    // The body ends in no line break, so it is a line only once the stream is closed.
    assert_eq!(next(&seen), request.to_string());
    drop(input);
    assert!(proxy.wait().unwrap().success());
}
