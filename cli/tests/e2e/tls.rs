//! A daemon with TLS, and what its clients accept of it.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd};
use rustls::pki_types::ServerName;
use serde_json::{Value, json};

use crate::harness::{Gate, POLICY, Ran, remit, run};
use crate::monitoring::{fetch, port};

const TLS: [&str; 4] = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"];

struct Site {
    gate: Gate,
    ca: CertifiedIssuer<'static, KeyPair>,
}

pub fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

pub fn named(name: &str) -> CertificateParams {
    CertificateParams::new([name.into()]).unwrap()
}

fn expired() -> CertificateParams {
    let mut params = named("localhost");
    params.not_after = date_time_ymd(2020, 1, 1);
    params
}

#[track_caller]
fn assert_fails(ran: &Ran, code: i32, cause: &str) {
    assert!(ran.code == code && ran.err.contains(cause), "exit {}: {}", ran.code, ran.err);
}

impl Site {
    fn new(certificate: &CertificateParams) -> Self {
        let site = Self { gate: Gate::stopped(POLICY), ca: authority("ours") };
        site.write("ca.pem", &site.ca.pem());
        site.issue(certificate);
        site
    }

    fn start(certificate: &CertificateParams, address: &str) -> Self {
        let mut site = Self::new(certificate);
        let mut serve = site.gate.command(&["serve", "--policy", "policy.yaml", "--listen", address]);
        let log = File::create(site.gate.folder.path().join("log")).unwrap();
        site.gate.launch(serve.args(TLS).stderr(log));
        site
    }

    fn issue(&self, certificate: &CertificateParams) {
        let key = KeyPair::generate().unwrap();
        self.write("cert.pem", &certificate.signed_by(&key, &self.ca).unwrap().pem());
        self.write("key.pem", &key.serialize_pem());
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.gate.folder.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.gate.folder.path().join(name)).unwrap()
    }

    fn sessions(&self) -> Ran {
        run(&mut self.over_tls(&["sessions", "--ca-file", "ca.pem"]))
    }

    /// A command that goes by the port, and not by the state folder's socket.
    fn over_tls(&self, args: &[&str]) -> Command {
        let mut command = self.gate.command(args);
        command.env("REMIT_URL", self.gate.read("url")).env("REMIT_KEY_FILE", "state/operator.key");
        command
    }

    /// Makes a named key, and a command that has only that, the address and the CA.
    fn remote(&self, kind: &str, args: &[&str]) -> Command {
        self.write("my.key", &self.gate.run(&["keys", "add", "mine", "--kind", kind]).out);
        let mut command = remit();
        command.args(args).current_dir(self.gate.folder.path()).env("REMIT_STATE", "elsewhere");
        command.env("REMIT_URL", self.gate.read("url")).env("REMIT_KEY_FILE", "my.key").env("REMIT_CA_FILE", "ca.pem");
        command
    }

    fn input(&self, message: &Value) -> File {
        self.write("input", &format!("{message}\n"));
        File::open(self.gate.folder.path().join("input")).unwrap()
    }

    fn https(&self, path: &str, key: &str) -> (u16, String) {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(self.ca.der().clone()).unwrap();
        #[allow(deprecated)]
        let config = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let name = ServerName::try_from("localhost").unwrap();
        let tls = rustls::ClientConnection::new(config.with_no_client_auth().into(), name).unwrap();
        let socket = TcpStream::connect(("127.0.0.1", port(&self.gate))).unwrap();
        fetch(rustls::StreamOwned::new(tls, socket), &format!("GET {path}"), &format!("Authorization: Bearer {key}"))
    }
}

#[test]
fn a_certificate_is_trusted_by_the_named_ca_alone_or_else_by_the_systems() {
    let site = Site::start(&named("localhost"), "127.0.0.1:0");
    site.write("other.pem", &authority("other").pem());
    site.write("namesake.pem", &authority("ours").pem());
    let sessions = |system: &str, flags: &[&str]| {
        run(site.over_tls(&["sessions"]).args(flags).env("SSL_CERT_FILE", system).env_remove("SSL_CERT_DIR"))
    };
    assert_eq!(sessions("other.pem", &["--ca-file", "ca.pem"]).code, 0);
    assert_eq!(sessions("ca.pem", &[]).code, 0);
    for flags in [["--ca-file", "other.pem"], ["--ca-file", "namesake.pem"]] {
        assert_fails(&sessions("ca.pem", &flags), 3, "no trusted CA signed its certificate");
    }
    for system in ["other.pem", "missing.pem"] {
        assert_fails(&sessions(system, &[]), 3, "no trusted CA signed its certificate");
    }
    assert_fails(&sessions("ca.pem", &["--ca-file", "missing.pem"]), 3, "cannot read missing.pem");
    assert_fails(&sessions("ca.pem", &["--ca-file", "key.pem"]), 3, "key.pem: it holds no certificate");
}

#[test]
fn a_certificate_for_another_name_an_expired_one_and_a_cas_are_refused() {
    let site = Site::start(&named("localhost"), "127.0.0.1:0");
    site.issue(&named("gate.test"));
    assert_fails(&site.sessions(), 3, r#"not valid for name "localhost""#);
    site.issue(&expired());
    assert_fails(&site.sessions(), 3, "certificate expired");
    assert!(site.read("log").contains("it has expired"));

    let mut ca = named("localhost");
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    site.issue(&ca);
    assert_fails(&site.sessions(), 3, "CaUsedAsEndEntity");
    assert!(site.read("log").contains("CA:FALSE"));
}

#[test]
fn a_renewed_certificate_is_taken_up_and_a_bad_one_is_not() {
    let site = Site::start(&expired(), "127.0.0.1:0");
    assert_eq!(site.sessions().code, 3);
    site.issue(&named("localhost"));
    assert_eq!(site.sessions().code, 0);

    site.write("key.pem", &KeyPair::generate().unwrap().serialize_pem());
    assert_eq!([site.sessions().code, site.sessions().code], [0, 0]);
    fs::remove_file(site.gate.folder.path().join("cert.pem")).unwrap();
    assert_eq!([site.sessions().code, site.sessions().code], [0, 0]);
    assert_eq!(site.read("log").matches("keeping the last good certificate").count(), 2);
}

#[test]
fn the_published_address_is_one_that_the_certificate_is_valid_for() {
    for (name, address, host) in [
        ("127.0.0.1", "0.0.0.0:0", "127.0.0.1"),
        ("localhost", "127.0.0.1:0", "localhost"),
        ("gate.test", "127.0.0.1:0", "gate.test"),
        ("*.gate.test", "127.0.0.1:0", "127.0.0.1"),
    ] {
        let site = Site::start(&named(name), address);
        assert_eq!(site.gate.read("url"), format!("wss://{host}:{}/v1", port(&site.gate)));
    }
}

#[test]
fn bad_files_stop_the_daemon_before_it_makes_anything() {
    let site = Site::new(&named("localhost"));
    let certificate = site.read("cert.pem");
    let pem = |label: &str| format!("-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n");
    site.write("empty.pem", "");
    site.write("cut.pem", &certificate.chars().take(200).collect::<String>());
    site.write("junk.pem", &(pem("CERTIFICATE") + &pem("PRIVATE KEY")));
    site.write("locked.pem", &pem("ENCRYPTED PRIVATE KEY"));
    site.write("other.pem", &KeyPair::generate().unwrap().serialize_pem());
    site.write("huge.pem", &"\n".repeat(2 << 20));
    let serve = |flags: &[&str]| site.gate.run(&[&["serve", "--policy", "policy.yaml"], flags].concat());
    for (cert, key, cause) in [
        ("missing.pem", "key.pem", "missing.pem: No such file"),
        ("cert.pem", "missing.pem", "missing.pem: No such file"),
        (".", "key.pem", "it is not a file"),
        ("huge.pem", "key.pem", "huge.pem: it is over 1 MiB"),
        ("empty.pem", "key.pem", "empty.pem: it holds no certificate"),
        ("key.pem", "cert.pem", "key.pem: it holds no certificate"),
        ("cut.pem", "key.pem", "cut.pem: its PEM is damaged or cut short"),
        ("junk.pem", "key.pem", "junk.pem: its first certificate is not valid X.509"),
        ("cert.pem", "junk.pem", "junk.pem: it is not an RSA"),
        ("cert.pem", "locked.pem", "locked.pem: it holds no private key in PEM form without a passphrase"),
        ("cert.pem", "other.pem", "other.pem: it is not the key of the first certificate in cert.pem"),
    ] {
        assert_fails(&serve(&["--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key]), 1, cause);
    }
    assert_fails(&serve(&["--listen", "127.0.0.1:0", "--tls-cert", "cert.pem"]), 2, "--tls-key");
    assert_fails(&serve(&["--listen", "0.0.0.0:0"]), 1, "add --tls-cert and --tls-key");
    assert!(!site.gate.state().exists());
}

#[test]
fn no_key_goes_in_the_clear_to_anything_but_loopback() {
    let gate = Gate::stopped(POLICY);
    fs::write(gate.folder.path().join("my.key"), "secret").unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    // It is not a loopback address, yet dialling it would reach this listener.
    let url = format!("ws://0.0.0.0:{}/v1", listener.local_addr().unwrap().port());
    assert_fails(&gate.run(&["sessions", "--key-file", "my.key", "--url", &url]), 3, "use wss://");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn the_wrong_scheme_is_named() {
    let (site, plain) = (Site::start(&named("localhost"), "127.0.0.1:0"), Gate::start(POLICY));
    let sessions = |url: String| site.gate.run(&["sessions", "--key-file", "state/operator.key", "--url", &url]);
    assert_fails(&sessions(site.gate.read("url").replace("wss:", "ws:")), 3, "this daemon speaks TLS");
    assert_fails(&sessions(plain.read("url").replace("ws:", "wss:")), 3, "it does not speak TLS");
}

#[test]
fn an_installed_hook_reaches_a_daemon_by_its_address_key_and_ca() {
    let site = Site::start(&named("localhost"), "127.0.0.1:0");
    let install = ["install", "claude-code", "--settings", "settings.json", "--role", "desk"];
    assert_eq!(run(&mut site.remote("agent", &install)).code, 0);
    let settings: Value = serde_json::from_str(&site.read("settings.json")).unwrap();
    let hook = |path: &str| {
        let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": site.gate.folder.path(),
            "tool_use_id": path, "tool_name": "open_file", "tool_input": {"path": path}});
        let mut shell = Command::new("sh");
        shell.args(["-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()]);
        run(shell.stdin(site.input(&event)))
    };
    assert_eq!([hook("a").code, hook("key.pem").code], [0, 2]);
    site.issue(&expired());
    assert_fails(&hook("b"), 2, "certificate expired");
}

#[test]
fn the_environment_does_not_choose_a_hooks_daemon() {
    let site = Site::start(&named("localhost"), "127.0.0.1:0");
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": "/", "prompt": "Hello."});
    let mut hook = site.remote("agent", &["hook", "claude-code", "--role", "desk"]);
    assert_fails(&run(hook.stdin(site.input(&event))), 2, "no daemon is running at elsewhere");
}

#[test]
fn the_proxy_reaches_a_daemon_by_its_address_key_and_ca() {
    let site = Site::start(&named("localhost"), "127.0.0.1:0");
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "unlisted"}});
    let mut command = site.remote("agent", &["mcp", "--role", "desk", "--", "cat"]);
    let mut proxy = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(proxy.stdin.as_mut().unwrap(), "{call}").unwrap();
    proxy.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    proxy.wait().unwrap();
    let metrics = site.https("/metrics", &site.gate.read("operator.key")).1;
    assert!(metrics.contains(r#"remit_decisions_total{verdict="deny",check="tool"} 1"#), "{metrics}");
}

#[test]
fn under_tls_metrics_need_a_viewers_key_and_health_needs_none() {
    let site = Site::start(&named("localhost"), "127.0.0.1:0");
    assert_eq!(run(&mut site.remote("viewer", &["sessions"])).code, 0);
    let keys = [site.read("my.key").trim().into(), site.gate.read("agent.key"), "guess".into()];
    assert_eq!(keys.map(|key| site.https("/metrics", &key).0), [200, 403, 401]);
    assert_eq!(site.https("/healthz", "guess"), (200, "ok\n".into()));
    assert_eq!(crate::monitoring::get(&site.gate, "/metrics").0, 400);
}
