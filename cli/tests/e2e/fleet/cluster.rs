//! A PostgreSQL server on loopback, in a temporary folder.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::free_port;
use crate::harness::run;

pub struct Cluster {
    folder: TempDir,
    pub port: u16,
}

impl Cluster {
    pub fn start() -> Self {
        let cluster = Self { folder: TempDir::new().unwrap(), port: free_port() };
        std::fs::set_permissions(cluster.folder.path(), PermissionsExt::from_mode(0o777)).unwrap();
        cluster.must("initdb", &["--username=remit", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]);
        cluster.configure(&format!(
            "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''",
            cluster.port
        ));
        cluster.resume();
        cluster
    }

    /// Without a database.
    pub fn url(&self) -> String {
        format!("postgres://remit@127.0.0.1:{}", self.port)
    }

    pub fn resume(&self) {
        self.must("pg_ctl", &["start", "--log=log"]);
    }

    /// As in a crash, it writes nothing more.
    pub fn crash(&self) {
        self.must("pg_ctl", &["stop", "--mode=immediate"]);
    }

    pub fn restart(&self) {
        self.must("pg_ctl", &["restart", "--mode=fast", "--log=log"]);
    }

    /// From its next start.
    pub fn configure(&self, settings: &str) {
        let earlier = std::fs::read_to_string(self.data().join("postgresql.conf")).unwrap();
        self.write("postgresql.conf", &format!("{earlier}\n{settings}\n"));
    }

    pub fn write(&self, name: &str, text: &str) {
        let (path, owner) = (self.data().join(name), self.data().metadata().unwrap());
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        std::os::unix::fs::chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
    }

    fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    fn must(&self, program: &str, args: &[&str]) {
        let ran = run(self.command(program).args(args));
        assert_eq!(ran.code, 0, "{program}: {}{:?}", ran.err, std::fs::read_to_string(self.folder.path().join("log")));
    }

    /// The server refuses to run as root.
    fn command(&self, program: &str) -> Command {
        let is_root = self.folder.path().metadata().unwrap().uid() == 0;
        let mut command = Command::new(if is_root { "runuser" } else { "env" });
        command.args(if is_root { &["-u", "postgres", "--"][..] } else { &[] });
        command.arg(PathBuf::from(run(Command::new("pg_config").arg("--bindir")).out.trim()).join(program));
        command.env("PGDATA", self.data()).current_dir(self.folder.path());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["stop", "--mode=immediate"]).output();
    }
}
