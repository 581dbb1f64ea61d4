//! A webhook's receiver on loopback, which a test answers by hand.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::Value;

use crate::harness::until;

/// The part of the URL that makes it a credential.
pub const TOKEN: &str = "T0-B0-opensesame";

pub struct Receiver(TcpListener);

/// A request that has yet to be answered.
pub struct Post {
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub stream: TcpStream,
}

impl Receiver {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn url(&self) -> String {
        format!("http://{}/{TOKEN}", self.0.local_addr().unwrap())
    }

    pub fn flag(&self) -> &'static str {
        format!("--webhook={}", self.url()).leak()
    }

    pub fn has_no_caller(&self) -> bool {
        self.0.accept().is_err()
    }

    pub fn next(&self) -> Post {
        let (stream, _) = until(|| self.0.accept().ok());
        stream.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let target = lines.next().unwrap();
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.into(), value.into())).unwrap();
        let headers: HashMap<String, String> = lines.map(header).collect();
        let mut body = vec![0; headers["content-length"].parse().unwrap()];
        reader.read_exact(&mut body).unwrap();
        Post { target, headers, body: serde_json::from_slice(&body).unwrap(), stream: reader.into_inner() }
    }

    /// Takes the next post, and gives its approval.
    pub fn accept(&self) -> String {
        self.next().answer("204 No Content")["approval"].as_str().unwrap().into()
    }
}

impl Post {
    /// Headers may follow the status. Gives the post's body.
    pub fn answer(mut self, status: &str) -> Value {
        write!(self.stream, "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n").unwrap();
        self.body
    }
}
