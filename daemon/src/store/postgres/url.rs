//! Where a PostgreSQL database is, and how to trust it.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use rand::seq::SliceRandom;
use remit_shared::visible::Visible;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, LoadBalanceHosts, SslMode};

use super::tls::Certificates;

/// `postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS`. It is shown without its password.
#[derive(Clone)]
pub struct PostgresUrl {
    shown: String,
    /// The hosts and their ports.
    place: Box<Config>,
    /// All else.
    pub(super) config: Box<Config>,
    pub(super) certificates: Certificates,
}

/// Why a text is not a [`PostgresUrl`]. It quotes no value, since a password with a stray character in it could be
/// anywhere.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a store's address: {0}")]
pub struct BadUrl(String);

const FORM: &str = "write postgres://USER@HOST/DATABASE, with a password in PGPASSWORD";
const STRAY: &str = "in a user, password or option, write `@` as %40, `/` as %2F and `?` as %3F";
/// The options that the library reads.
const OF_PLACE: [&str; 3] = ["host", "hostaddr", "port"];
const OTHERS: [&str; 15] = [
    "user",
    "password",
    "dbname",
    "options",
    "application_name",
    "sslnegotiation",
    "connect_timeout",
    "tcp_user_timeout",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "target_session_attrs",
    "channel_binding",
    "load_balance_hosts",
];

impl FromStr for PostgresUrl {
    type Err = BadUrl;

    fn from_str(text: &str) -> Result<Self, BadUrl> {
        let text = text.trim();
        let rest = text.strip_prefix("postgres://").or(text.strip_prefix("postgresql://")).ok_or_else(|| bad(FORM))?;
        let (login, rest) = rest.split_once('@').unwrap_or(("", rest));
        if login.contains(['/', '?']) || rest.contains('@') {
            return Err(bad(STRAY));
        }
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, database) = place.split_at(place.find('/').unwrap_or(place.len()));
        let Options { shown, of_place, others, mode, certificates } = Options::read(options)?;
        let url = |login: &str, place: &str, options: &[&str]| {
            let (at, mark) = (if login.is_empty() { "" } else { "@" }, if options.is_empty() { "" } else { "?" });
            format!("postgres://{login}{at}{place}{mark}{}", options.join("&"))
        };
        let parse = |url: String, cause| Config::from_str(&url).map(Box::new).map_err(|_| bad(cause));
        let mut config = parse(url(login, database, &others), "its user or database is not UTF-8")?;
        let at = parse(url("", hosts, &of_place), "its host or port is wrong")?;
        let (names, addresses, ports) = (at.get_hosts(), at.get_hostaddrs(), at.get_ports());
        let count = names.len().max(addresses.len());
        if count == 0 {
            return Err(bad("it names no host"));
        }
        if [names.len(), addresses.len()].iter().any(|it| ![0, count].contains(it))
            || ![0, 1, count].contains(&ports.len())
        {
            return Err(bad("its hosts, addresses and ports differ in number"));
        }
        let is_local = names.iter().all(is_local) && addresses.iter().all(IpAddr::is_loopback);
        let is_plain = is_local && certificates.files().next().is_none();
        config.ssl_mode(mode.unwrap_or(if is_plain { SslMode::Disable } else { SslMode::Require }));
        if config.get_application_name().is_none() {
            config.application_name("remit");
        }
        if let Some(password) = std::env::var("PGPASSWORD").ok().filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        let user = login.split_once(':').map_or(login, |(user, _)| user);
        Ok(Self { shown: url(user, place, &shown), place: at, config, certificates })
    }
}

impl PostgresUrl {
    /// The certificates and the key that it names.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.certificates.files()
    }

    /// The settings for each host by itself, in the order to try them.
    pub(super) fn hosts(&self) -> Vec<Config> {
        let (names, addresses, ports) = (self.place.get_hosts(), self.place.get_hostaddrs(), self.place.get_ports());
        let host = |index| {
            let mut config = Config::clone(&self.config);
            match names.get(index) {
                Some(Host::Tcp(name)) => _ = config.host(name),
                Some(Host::Unix(folder)) => _ = config.host_path(folder),
                None => {}
            }
            addresses.get(index).into_iter().for_each(|address| _ = config.hostaddr(*address));
            ports.get(index).or(ports.first()).into_iter().for_each(|port| _ = config.port(*port));
            config
        };
        let mut hosts: Vec<_> = (0..names.len().max(addresses.len())).map(host).collect();
        if self.config.get_load_balance_hosts() == LoadBalanceHosts::Random {
            hosts.shuffle(&mut rand::rng());
        }
        hosts
    }
}

/// What the options of an address say.
#[derive(Default)]
struct Options<'a> {
    shown: Vec<&'a str>,
    /// For the library to read: those that say where the server is, and the others.
    of_place: Vec<&'a str>,
    others: Vec<&'a str>,
    mode: Option<SslMode>,
    certificates: Certificates,
}

impl<'a> Options<'a> {
    fn read(text: &'a str) -> Result<Self, BadUrl> {
        let (mut options, mut cert, mut key, mut has_password) = (Self::default(), None, None, false);
        for option in text.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').ok_or_else(|| bad("an option is written NAME=VALUE"))?;
            let name = percent_decode_str(name).decode_utf8_lossy();
            let file = || Some(PathBuf::from(&*percent_decode_str(value).decode_utf8_lossy()));
            match (&*name, value) {
                ("sslmode", "disable") => options.mode = Some(SslMode::Disable),
                ("sslmode", "require" | "verify-ca" | "verify-full") => options.mode = Some(SslMode::Require),
                ("sslmode", _) => return Err(bad("`sslmode` is verify-full, or disable to do without TLS")),
                ("sslrootcert", "system") => options.mode = options.mode.or(Some(SslMode::Require)),
                ("sslrootcert", _) => options.certificates.roots = file(),
                ("sslcert", _) => cert = file(),
                ("sslkey", _) => key = file(),
                (name, _) if !OF_PLACE.contains(&name) && !OTHERS.contains(&name) => {
                    return Err(match has_password {
                        true => bad("an option after `password` is not supported; in a password, write `&` as %26"),
                        false => BadUrl(format!("the option `{}` is not supported", Visible(name))),
                    });
                }
                (name, _) if Config::from_str(&format!("postgres://?{option}")).is_err() => {
                    return Err(BadUrl(format!("the option `{name}` has a value that is not supported")));
                }
                (name, _) if OF_PLACE.contains(&name) => options.of_place.push(option),
                _ => options.others.push(option),
            }
            has_password |= name == "password";
            options.shown.extend((name != "password").then_some(option));
        }
        if cert.is_some() != key.is_some() {
            return Err(bad("`sslcert` and `sslkey` must be given together"));
        }
        options.certificates.client = cert.zip(key);
        Ok(options)
    }
}

fn bad(cause: &str) -> BadUrl {
    BadUrl(cause.into())
}

fn is_local(host: &Host) -> bool {
    let Host::Tcp(name) = host else { return true };
    name == "localhost" || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.shown, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_used_and_never_shown() {
        for text in ["postgres://ann:h%40sh@db:6432/books", " postgresql://ann@db:6432/books?pass%77ord=h%40sh\n"] {
            let url: PostgresUrl = text.parse().unwrap();
            assert_eq!(url.config.get_password(), Some(&b"h@sh"[..]));
            assert_eq!(format!("{url} {url:?}"), r#"postgres://ann@db:6432/books "postgres://ann@db:6432/books""#);
        }
    }

    #[test]
    fn a_password_that_could_be_taken_for_another_part_is_refused() {
        for rest in ["ann:h@sh@db/books", "ann:h/sh@db/books", "ann:h?sh@db/books", "db:5432/books?password=h@sh"] {
            assert_eq!(format!("postgres://{rest}").parse::<PostgresUrl>().unwrap_err(), bad(STRAY), "{rest}");
        }
        assert_eq!("host=db password=hush".parse::<PostgresUrl>().unwrap_err(), bad(FORM));
    }

    #[test]
    fn a_bad_option_is_named_unless_it_may_be_part_of_a_password() {
        for (options, cause) in [
            ("sslcrl=a.crl", "the option `sslcrl` is not supported"),
            ("sslpassword=hush", "the option `sslpassword` is not supported"),
            ("connect_timeout=hush", "the option `connect_timeout` has a value that is not supported"),
            ("target_session_attrs=standby", "the option `target_session_attrs` has a value that is not supported"),
            ("sslcert=a.pem", "`sslcert` and `sslkey` must be given together"),
            ("password=a&hush=b", "an option after `password` is not supported; in a password, write `&` as %26"),
        ] {
            assert_eq!(format!("postgres://db/books?{options}").parse::<PostgresUrl>().unwrap_err(), bad(cause));
        }
    }

    #[test]
    fn each_host_has_its_own_port_and_all_the_other_settings() {
        let url: PostgresUrl = "postgres://ann@a:1,b/books?application_name=east".parse().unwrap();
        assert_eq!(url.hosts().len(), 2);
        for (host, (name, port)) in url.hosts().iter().zip([("a", 1), ("b", 5432)]) {
            assert_eq!((host.get_hosts(), host.get_ports()), (&[Host::Tcp(name.into())][..], &[port][..]));
            let settings = [host.get_user(), host.get_dbname(), host.get_application_name()];
            assert_eq!(settings, ["ann", "books", "east"].map(Some));
        }
    }

    #[test]
    fn only_this_machine_is_reached_without_tls_unless_that_is_asked_for() {
        for (rest, mode) in [
            ("localhost/books", SslMode::Disable),
            ("[::1]/books", SslMode::Disable),
            ("%2Frun%2Fpostgresql/books", SslMode::Disable),
            ("db/books?sslmode=disable", SslMode::Disable),
            ("db/books", SslMode::Require),
            ("localhost,db/books", SslMode::Require),
            ("localhost/books?hostaddr=192.0.2.1", SslMode::Require),
            ("localhost/books?sslrootcert=ca.pem", SslMode::Require),
            ("localhost/books?sslcert=a.pem&sslkey=a.key", SslMode::Require),
            ("localhost/books?sslmode=verify-full", SslMode::Require),
        ] {
            assert_eq!(
                format!("postgres://{rest}").parse::<PostgresUrl>().unwrap().config.get_ssl_mode(),
                mode,
                "{rest}"
            );
        }
        assert!("postgres://db/books?sslmode=prefer".parse::<PostgresUrl>().is_err());
    }
}
