//! Several daemons on one PostgreSQL. Each test starts a server of its own, so they run only by `.ci/postgres`.

mod auditor;
mod chaos;
mod cluster;
mod connecting;
mod losses;
mod migrating;
mod operating;
mod posting;
mod quorums;
mod sharing;

use std::net::TcpListener;
use std::process::Stdio;

use self::cluster::Cluster;
use crate::harness::{Agent, Gate, new_database};

/// Only the first daemon has a policy file. They all have its keys.
struct Fleet<const N: usize> {
    gates: [Gate; N],
    ports: [u16; N],
    cluster: Cluster,
}

impl<const N: usize> Fleet<N> {
    fn start(policy: &str) -> Self {
        let cluster = Cluster::start();
        let store = new_database(&cluster.url());
        let gates = [(); N].map(|()| Gate::on(Some(store.clone()), policy));
        let mut fleet = Self { gates, ports: [(); N].map(|()| free_port()), cluster };
        for index in 0..N {
            if index > 0 {
                copy_keys(&fleet.gates[0], &fleet.gates[index]);
            }
            fleet.restart(index);
        }
        fleet
    }

    /// On the same port as before.
    fn restart(&mut self, index: usize) {
        let gate = &mut self.gates[index];
        gate.kill();
        let _ = std::fs::remove_file(gate.state().join("url"));
        let mut serve = gate.command(&["serve", "--listen", &format!("127.0.0.1:{}", self.ports[index])]);
        serve.args((index == 0).then_some("--policy=policy.yaml")).args(&gate.flags);
        gate.launch(serve.stderr(Stdio::null()));
    }

    /// The addresses of all the daemons, beginning with this one's.
    fn urls(&self, first: usize) -> String {
        let urls: Vec<_> = (0..N).map(|next| format!("ws://127.0.0.1:{}/v1", self.ports[(first + next) % N])).collect();
        urls.join(",")
    }
}

fn copy_keys(from: &Gate, to: &Gate) {
    std::fs::create_dir_all(to.state()).unwrap();
    std::fs::set_permissions(to.state(), from.state().metadata().unwrap().permissions()).unwrap();
    for name in ["agent.key", "operator.key", "secrets.key"] {
        std::fs::copy(from.state().join(name), to.state().join(name)).unwrap();
    }
}

/// The same agent, speaking to another daemon.
fn through(gate: &Gate, agent: &Agent) -> Agent {
    Agent { link: gate.agents(), id: agent.id.clone(), token: agent.token.clone(), call: agent.call.clone() }
}

/// Below those that the system gives to outgoing connections, so that it stays free while its server is down.
fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(20_000..32_000))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}
