//! The client against a scripted daemon.
#![cfg(test)]

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use remit_client::{Client, Error, StateDir};
use remit_shared::json::Json;
use remit_shared::protocol::{
    Authorize, Await, Decision, Done, ListApprovals, MAX_MESSAGE_BYTES, PauseGate, Verdict, rpc::RpcError,
};
use remit_socket::SOCKET;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::{join, time};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::{WebSocketStream, accept_hdr_async};

const PAUSE: PauseGate = PauseGate { paused: true };

#[tokio::test]
async fn replies_find_their_requests_in_any_order() {
    let (daemon, client) = Daemon::start().await;
    let (first, second) = (call("first"), call("second"));
    let answer_backwards = async {
        let mut peer = daemon.accept().await;
        for request in [peer.request().await, peer.request().await].iter().rev() {
            peer.reply(request, json!({"verdict": "deny", "reason": request["params"]["call"], "novel": 1})).await;
        }
    };
    let (first, second, ()) = join!(client.authorize(&first), client.authorize(&second), answer_backwards);
    assert_eq!([first.reason.unwrap(), second.reason.unwrap()], ["first", "second"]);
}

#[tokio::test]
async fn a_reply_keeps_every_digit_and_may_be_of_any_size() {
    let (daemon, client) = Daemon::start().await;
    let args = format!(r#"{{"amount":500.00000000000000001,"memo":"{}"}}"#, "x".repeat(MAX_MESSAGE_BYTES));
    let approval = format!(
        r#"{{"approval":"s-1","session":"s","agent":"s.0","call":"c","tool":"pay","args":{args},"findings":[],
            "asked":1,"expires":2,"words":[],"chain":[],"budgets":[]}}"#
    );
    let answer = async {
        let mut peer = daemon.accept().await;
        let request = peer.request().await;
        peer.send(format!(r#"{{"id":{},"result":{{"approvals":[{approval}]}}}}"#, request["id"])).await;
    };
    let list = ListApprovals::default();
    let (reply, ()) = join!(client.request(&list), answer);
    let args = &reply.unwrap().approvals[0].args;
    assert_eq!(args.get("amount"), Some(&Json::Number("500.00000000000000001".into())));
}

#[tokio::test]
async fn a_lost_request_is_not_sent_again_and_the_next_one_reconnects() {
    let (daemon, client) = Daemon::start().await;
    let (lost, _) = join!(client.request(&PAUSE), async { daemon.accept().await.request().await });
    assert_eq!(lost, Err(Error::Lost));

    let answer = async {
        let mut peer = daemon.accept().await;
        let request = peer.request().await;
        assert_eq!(request["params"], json!({"paused": false}));
        peer.reply(&request, json!({})).await;
    };
    assert_eq!(join!(client.request(&PauseGate { paused: false }), answer).0, Ok(Done {}));
}

#[tokio::test]
async fn a_lost_call_is_sent_again_to_a_daemon_that_restarted() {
    let (daemon, client) = Daemon::start().await;
    let restart = async {
        let first = daemon.accept().await.request().await;
        let daemon = Daemon::listen(daemon.folder).await;
        let mut peer = daemon.accept().await;
        let again = peer.request().await;
        assert_eq!(first["params"], again["params"]);
        peer.reply(&again, json!({"verdict": "allow"})).await;
    };
    let call = call("c");
    assert_eq!(join!(client.authorize(&call), restart).0, Decision::ALLOW);
}

#[tokio::test]
async fn nonsense_is_a_denial() {
    let error = r#"{"code":-32603,"message":"broken"}"#;
    for reply in [
        "allow".to_owned(),
        r#"{"id":1}"#.into(),
        r#"{"id":1,"result":null}"#.into(),
        r#"{"id":1,"result":{"verdict":"ALLOW"}}"#.into(),
        r#"{"id":1,"result":{"verdict":"ask"}}"#.into(),
        r#"{"id":1,"result":{"verdict":"deny","verdict":"allow"}}"#.into(),
        format!(r#"{{"id":1,"result":{{"verdict":"allow"}},"error":{error}}}"#),
        format!(r#"{{"id":null,"error":{error}}}"#),
    ] {
        let (daemon, client) = Daemon::start().await;
        let answer = async {
            let mut peer = daemon.accept().await;
            peer.request().await;
            peer.send(reply.clone()).await;
        };
        let call = held();
        let (decision, ()) = join!(client.wait(&call), answer);
        assert_eq!((decision.verdict, decision.check), (Verdict::Deny, None), "{reply}");
    }
}

#[tokio::test]
async fn a_silent_daemon_is_given_up_on() {
    let (daemon, client) = Daemon::start().await;
    let fall_silent = async {
        let mut peer = daemon.accept().await;
        peer.request().await;
        peer.request().await;
        time::pause();
        peer
    };
    let call = held();
    let (bounded, unbounded, _peer) = join!(client.request(&PAUSE), client.request(&call), fall_silent);
    assert!(matches!(bounded, Err(Error::TimedOut(_))));
    assert_eq!(unbounded, Err(Error::Lost));
}

#[tokio::test(start_paused = true)]
async fn with_no_daemon_a_call_is_denied_with_advice() {
    let folder = TempDir::new().unwrap();
    let client = Client::agent(&StateDir(folder.path().into()));
    let start = time::Instant::now();
    let at_once = client.authorize(&call("c")).await;
    assert_eq!(start.elapsed(), Duration::ZERO);
    assert_eq!(at_once.verdict, Verdict::Deny);
    assert!(at_once.reason.as_ref().unwrap().contains("`remit serve --policy FILE`"));
    assert_eq!(client.wait(&held()).await, at_once);
    assert!(start.elapsed() >= Duration::from_secs(10), "a held call outlasts a restart");
}

#[tokio::test]
async fn a_wrong_key_address_or_size_is_named() {
    let (daemon, client) = Daemon::start().await;
    let stranger = client.clone().with_key("another");
    let refuse = async { accept_hdr_async(daemon.listener.accept().await.unwrap().0, Doorman).await.is_err() };
    assert!(matches!(join!(stranger.request(&PAUSE), refuse), (Err(Error::BadKey { .. }), true)));

    let url = "http://127.0.0.1/v1".to_owned();
    assert_eq!(Client::new(&url, "key").request(&PAUSE).await, Err(Error::BadUrl(url)));

    let huge = Authorize { args: "x".repeat(MAX_MESSAGE_BYTES).as_str().into(), ..call("c") };
    assert!(matches!(client.request(&huge).await, Err(Error::TooLarge(_))));
}

#[test]
fn an_error_from_the_daemon_cannot_drive_the_terminal() {
    assert_eq!(Error::Rpc(RpcError::refused("no \u{1b}[2J")).to_string(), r"no \u{1b}[2J");
}

#[tokio::test]
async fn a_call_goes_on_to_the_next_daemon_under_the_same_id_and_stays_there() {
    let (dead, [dying, cut_off, sound]) = (Daemon::start().await.0.url(), fleet().await);
    let client = Client::new(&format!("{dead}, {},{} ,{}", dying.url(), cut_off.url(), sound.url()), "secret");
    let answer = async {
        let first = dying.accept().await.request().await;
        let mut undecided = cut_off.accept().await;
        assert_eq!(undecided.request().await, first);
        undecided.reply(&first, json!({"verdict": "deny", "reason": "no store"})).await;
        let mut peer = sound.accept().await;
        assert_eq!(peer.request().await, first);
        peer.reply(&first, json!({"verdict": "allow"})).await;
        let second = peer.request().await;
        peer.reply(&second, json!({"verdict": "deny", "check": "budget"})).await;
    };
    let ask = async { [client.authorize(&call("a")).await.verdict, client.authorize(&call("b")).await.verdict] };
    assert_eq!(join!(ask, answer).0, [Verdict::Allow, Verdict::Deny]);
}

#[tokio::test]
async fn an_order_that_may_have_been_obeyed_goes_to_no_other_daemon() {
    let [dying, sound, _] = fleet().await;
    let client = Client::new(&format!("{},{}", dying.url(), sound.url()), "secret");
    let (lost, _) = join!(client.request(&PAUSE), async { dying.accept().await.request().await });
    assert_eq!(lost, Err(Error::Lost));

    let answer = async {
        let mut peer = sound.accept().await;
        let request = peer.request().await;
        peer.reply(&request, json!({})).await;
        request["params"]["paused"].clone()
    };
    assert_eq!(join!(client.request(&PauseGate { paused: false }), answer), (Ok(Done {}), json!(false)));
}

async fn fleet() -> [Daemon; 3] {
    [Daemon::start().await.0, Daemon::start().await.0, Daemon::start().await.0]
}

fn call(id: &str) -> Authorize {
    Authorize { call: id.into(), tool: "pay".into(), args: Json::empty_object(), ..Authorize::default() }
}

fn held() -> Await {
    Await { token: "token".into(), call: "c".into() }
}

struct Daemon {
    folder: TempDir,
    listener: UnixListener,
}

struct Peer(WebSocketStream<UnixStream>);

struct Doorman;

impl Daemon {
    async fn start() -> (Self, Client) {
        let daemon = Self::listen(TempDir::new().unwrap()).await;
        let client = Client::agent(&StateDir(daemon.folder.path().into()));
        (daemon, client)
    }

    async fn listen(folder: TempDir) -> Self {
        let _ = std::fs::remove_file(folder.path().join(SOCKET));
        let listener = UnixListener::bind(folder.path().join(SOCKET)).unwrap();
        std::fs::write(folder.path().join("agent.key"), "secret\r\n").unwrap();
        Self { folder, listener }
    }

    fn url(&self) -> String {
        format!("unix:{}", self.folder.path().join(SOCKET).display())
    }

    async fn accept(&self) -> Peer {
        Peer(accept_hdr_async(self.listener.accept().await.unwrap().0, Doorman).await.unwrap())
    }
}

impl Callback for Doorman {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let refusal = Response::builder().status(401).body(None).unwrap();
        if request.headers()["authorization"] == "Bearer secret" { Ok(response) } else { Err(refusal) }
    }
}

impl Peer {
    async fn request(&mut self) -> Value {
        serde_json::from_str(self.0.next().await.unwrap().unwrap().to_text().unwrap()).unwrap()
    }

    async fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string()).await;
    }

    async fn send(&mut self, text: String) {
        self.0.send(Message::text(text)).await.unwrap();
    }
}
