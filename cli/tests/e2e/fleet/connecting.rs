//! How a daemon reaches its database, and which databases it refuses.

use std::net::TcpListener;

use rcgen::{DnType, KeyPair};

use super::cluster::Cluster;
use crate::harness::{Gate, POLICY, new_database, psql, refund, run};
use crate::tls::{authority, named};

const SERVE: [&str; 3] = ["serve", "--policy=policy.yaml", "--listen=127.0.0.1:0"];
const PASSWORD: &str = "hush-7f3a";

fn refusal(store: &str) -> String {
    let ran = Gate::on(Some(store.into()), POLICY).run(&SERVE);
    assert!(ran.code != 0 && !ran.err.contains("hush"), "{}", ran.err);
    ran.err
}

#[test]
fn a_bad_address_is_refused_without_its_password() {
    assert!(refusal("postgres://ann:hush@hush@db/books").contains("%40"));
    assert!(refusal("postgres://ann:hush@127.0.0.1:port/books").contains("port"));
    assert!(refusal("mysql://ann:hush@127.0.0.1/books").contains("postgres://USER@HOST/DATABASE"));
    let closed = format!("127.0.0.1:{}/books", super::free_port());
    assert!(refusal(&format!("postgres://ann:hush@{closed}")).contains(&format!("connect to postgres://ann@{closed}")));
    let help = run(Gate::on(Some("postgres://ann:hush@db/books".into()), POLICY).command(&["serve"]).arg("--help"));
    assert!(help.out.contains("REMIT_STORE") && !help.out.contains("hush"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_server_is_verified_and_the_password_is_kept_nowhere() {
    let (cluster, ca, key) = (Cluster::start(), authority("ours"), KeyPair::generate().unwrap());
    for statement in [&format!("CREATE ROLE ann LOGIN PASSWORD '{PASSWORD}'"), "CREATE DATABASE books OWNER ann"] {
        psql(&format!("{}/postgres", cluster.url()), statement);
    }
    cluster.write("server.crt", &named("localhost").signed_by(&key, &ca).unwrap().pem());
    cluster.write("server.key", &key.serialize_pem());
    cluster.write("pg_hba.conf", "hostssl all all all scram-sha-256");
    cluster.configure("ssl = on");
    cluster.restart();

    let mut gate = Gate::on(None, POLICY);
    let (ours, theirs) = (gate.folder.path().join("ours.pem"), gate.folder.path().join("theirs.pem"));
    std::fs::write(&ours, ca.pem()).and_then(|()| std::fs::write(&theirs, authority("theirs").pem())).unwrap();
    let url = |password: &str, host: &str, ca: &std::path::Path| {
        format!("postgres://ann:{password}@{host}:{}/books?sslrootcert={}", cluster.port, ca.display())
    };
    assert!(refusal(&url(PASSWORD, "localhost", &theirs)).contains("UnknownIssuer"));
    assert!(refusal(&url(PASSWORD, "127.0.0.1", &ours)).contains("not valid for name"));
    assert!(refusal(&url("hush-wrong", "localhost", &ours)).contains("password authentication failed"));

    let log = std::fs::File::create(gate.folder.path().join("log")).unwrap();
    gate.launch(gate.command(&SERVE).args(["--store", &url(PASSWORD, "localhost", &ours)]).stderr(log));
    let mut agent = gate.open();
    assert_eq!(agent.authorize("refund", refund(1)), "allow");
    assert_eq!(run(gate.command(&["verify"]).env("PGPASSWORD", PASSWORD)).code, 0);
    cluster.crash();
    let denials = [(); 2].map(|()| agent.decide("refund", refund(1)).to_string()).concat();
    let written = [gate.read("../log"), gate.read("store"), denials];
    assert!(
        written.iter().all(|text| text.contains("postgres://ann@localhost") && !text.contains(PASSWORD)),
        "{written:?}"
    );
}

#[test]
fn connect_timeout_bounds_the_wait_for_a_silent_server() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for seconds in [1, 4] {
        let cause =
            refusal(&format!("postgres://ann@{}/books?connect_timeout={seconds}", silent.local_addr().unwrap()));
        assert!(cause.contains(&format!("did not answer within {seconds} seconds")), "{cause}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_silent_host_leaves_time_for_the_next() {
    let (cluster, silent) = (Cluster::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let store = new_database(&cluster.url()).replace('@', &format!("@{},", silent.local_addr().unwrap()));
    let mut gate = Gate::on(Some(format!("{store}?connect_timeout=1")), POLICY);
    gate.restart();
    assert_eq!(gate.open().authorize("refund", refund(1)), "allow");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_daemon_can_log_in_by_its_certificate() {
    let (cluster, ca) = (Cluster::start(), authority("ours"));
    let [server_key, key, other_key] = [(); 3].map(|()| KeyPair::generate().unwrap());
    let store = new_database(&cluster.url()).replace("127.0.0.1", "localhost");
    cluster.write("server.crt", &named("localhost").signed_by(&server_key, &ca).unwrap().pem());
    cluster.write("server.key", &server_key.serialize_pem());
    cluster.write("ca.crt", &ca.pem());
    cluster.write("pg_hba.conf", "hostssl all all all cert");
    cluster.configure("ssl = on\nssl_ca_file = 'ca.crt'");
    cluster.restart();

    let (mut gate, mut user) = (Gate::on(None, POLICY), named("remit"));
    user.distinguished_name.push(DnType::CommonName, "remit");
    let folder = gate.folder.path().to_owned();
    let file = |name: &str, text: String| {
        std::fs::write(folder.join(name), text).unwrap();
        folder.join(name).display().to_string()
    };
    let (store, cert) = (format!("{store}?sslrootcert={}", file("ca", ca.pem())), user.signed_by(&key, &ca).unwrap());
    let with_key = |key: String| format!("{store}&sslcert={}&sslkey={}", file("cert", cert.pem()), file("key", key));
    assert!(refusal(&store).contains("requires a valid client certificate"));
    assert!(refusal(&with_key(other_key.serialize_pem())).contains("the key is not that of the certificate"));
    assert!(refusal(&with_key("hush".into())).contains("it holds no private key"));

    gate.store = Some(with_key(key.serialize_pem()));
    gate.restart();
    assert_eq!(gate.open().authorize("refund", refund(1)), "allow");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_is_not_this_versions_is_refused() {
    let cluster = Cluster::start();
    let (foreign, newer) = (new_database(&cluster.url()), new_database(&cluster.url()));
    psql(&foreign, "CREATE SCHEMA remit; CREATE TABLE events (name text)");
    assert!(refusal(&foreign).contains("is not a Remit database"));

    let mut gate = Gate::on(Some(newer.clone()), POLICY);
    assert_eq!(gate.run(&["verify"]).code, 3);
    assert!(gate.run(&["serve", "--listen=127.0.0.1:0"]).err.contains("there is no policy"));
    gate.restart();
    assert!(gate.run(&["backup", "copy"]).err.contains("pg_dump"));
    gate.alter("UPDATE gate SET format = 99");
    assert!(refusal(&newer).contains("format version 99, from a newer Remit"));

    psql(&newer, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    assert!(refusal(&format!("{}/latin", cluster.url())).contains("has the encoding LATIN1"));
}
