//! Where a PostgreSQL database is, and how to trust it.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

/// `postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS`. It is shown without its password.
#[derive(Clone)]
pub struct PostgresUrl {
    shown: String,
    pub(super) config: Box<Config>,
    /// The certificates that may vouch for the server, in place of the system's.
    roots: Option<PathBuf>,
}

/// It quotes no value, since a password with a stray character in it could be anywhere.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a store's address: {0}")]
pub struct BadUrl(&'static str);

const FORM: &str = "write postgres://USER@HOST/DATABASE, with a password in PGPASSWORD";
const STRAY: &str = "in a user, password or option, write `@` as %40, `/` as %2F and `?` as %3F";

impl FromStr for PostgresUrl {
    type Err = BadUrl;

    fn from_str(text: &str) -> Result<Self, BadUrl> {
        let text = text.trim();
        let rest = text.strip_prefix("postgres://").or(text.strip_prefix("postgresql://")).ok_or(BadUrl(FORM))?;
        let (login, rest) = rest.split_once('@').unwrap_or(("", rest));
        if login.contains(['/', '?']) || rest.contains('@') {
            return Err(BadUrl(STRAY));
        }
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut shown, mut passed, mut mode, mut roots) = (Vec::new(), Vec::new(), None, None);
        for option in options.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').ok_or(BadUrl("an option is written NAME=VALUE"))?;
            let name = percent_decode_str(name).decode_utf8_lossy();
            match (&*name, value) {
                ("sslmode", "disable") => mode = Some(SslMode::Disable),
                ("sslmode", "require" | "verify-ca" | "verify-full") => mode = Some(SslMode::Require),
                ("sslmode", _) => return Err(BadUrl("`sslmode` is verify-full, or disable to do without TLS")),
                ("sslrootcert", "system") => mode = mode.or(Some(SslMode::Require)),
                ("sslrootcert", _) => roots = Some(PathBuf::from(&*percent_decode_str(value).decode_utf8_lossy())),
                _ => passed.push(option),
            }
            shown.extend((name != "password").then_some(option));
        }
        let url = |login: &str, options: &[&str]| {
            let (at, mark) = (if login.is_empty() { "" } else { "@" }, if options.is_empty() { "" } else { "?" });
            format!("postgres://{login}{at}{place}{mark}{}", options.join("&"))
        };
        let mut config =
            Config::from_str(&url(login, &passed)).map_err(|_| BadUrl("its port or an option is wrong"))?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(BadUrl("it names no host"));
        }
        let is_local =
            config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(mode.unwrap_or(if is_local && roots.is_none() { SslMode::Disable } else { SslMode::Require }));
        if let Some(password) = std::env::var("PGPASSWORD").ok().filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        let user = login.split_once(':').map_or(login, |(user, _)| user);
        Ok(Self { shown: url(user, &shown), config: Box::new(config), roots })
    }
}

impl PostgresUrl {
    /// The server's certificate and name are always verified.
    pub(super) fn tls(&self) -> Result<MakeRustlsConnect, String> {
        let mut roots = RootCertStore::empty();
        if let Some(path) = &self.roots {
            let named: Result<Vec<_>, _> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
            let unreadable = |cause: &dyn fmt::Display| format!("cannot read {}: {cause}", path.display());
            if roots.add_parsable_certificates(named.map_err(|cause| unreadable(&cause))?).0 == 0 {
                return Err(unreadable(&"it holds no certificate in PEM form"));
            }
        } else if self.config.get_ssl_mode() != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
        let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().map_err(|cause| cause.to_string())?;
        Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
    }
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
            assert_eq!(format!("postgres://{rest}").parse::<PostgresUrl>().unwrap_err(), BadUrl(STRAY), "{rest}");
        }
        assert_eq!("host=db password=hush".parse::<PostgresUrl>().unwrap_err(), BadUrl(FORM));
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
