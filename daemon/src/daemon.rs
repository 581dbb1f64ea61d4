//! Starts the parts of a daemon, and stops them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::thread::JoinHandle;

use remit_client::SOCKET;
use tokio::sync::oneshot;

use crate::gate::Gate;
use crate::keys::Keyring;
use crate::monitor::{Metered, Monitor};
use crate::reload::{SavedPolicy, Trigger, Watcher};
use crate::retention::Janitor;
use crate::roster::Roster;
use crate::runner::Runner;
use crate::server::{Certificate, Listeners, Server};
use crate::state_folder::{LastPolicy, StateFolder};
use crate::store::Readers;
use crate::system_time::Time;
use crate::{Config, StartError, opening, server};

/// A daemon that runs on a thread of its own. Dropping it shuts it down cleanly.
#[derive(Debug)]
pub struct Daemon {
    url: String,
    trigger: Option<Trigger>,
    running: Option<(oneshot::Sender<()>, JoinHandle<std::io::Result<()>>)>,
}

impl Daemon {
    /// Returns once the daemon is ready and its address is in the state folder.
    pub fn start(config: &Config) -> Result<Self, StartError> {
        let address = config.listen;
        if config.tls.is_none() && !address.ip().to_canonical().is_loopback() {
            return Err(StartError::NotLoopback(address));
        }
        let certificate = config.tls.as_ref().map(Certificate::load).transpose()?;
        let saved = config.policy.as_deref().map(SavedPolicy::read).transpose()?;
        let (policy, snapshot) = saved.map(|saved| (saved.policy, saved.snapshot)).unzip();
        let folder = StateFolder::claim(&config.state)?;
        let port = server::listen(address).map_err(|cause| StartError::Listen { address, cause })?;
        let address = port.local_addr()?;
        let url = url_of(address, certificate.as_ref());

        let (monitor, readers) = (Arc::new(Monitor::new()), Readers::of(&config.state, config.store.clone())?);
        let is_shared = readers.url().is_some();
        let store = Metered { store: opening::store(config, &folder, &readers)?, monitor: monitor.clone() };
        let (agent_key, operator_key) = (folder.key("agent")?, folder.key("operator")?);
        let saved_hash = policy.as_ref().map(|policy| policy.hash);
        let prepared = opening::policy(policy, config, &readers)?;
        let (time, possible) = Time::start(&config.state, &readers)?;
        let keyring = Keyring::new(&agent_key, &operator_key, folder.agent_key_replaced(&agent_key, time.now())?);
        let mut gate = Gate::start(store, prepared, keyring.clone(), opening::sync_mode(config, &readers), time.now())?;
        possible.into_iter().for_each(|possible| gate.may_have_started_at(possible));

        is_shared.then(|| folder.note_shared_record()).transpose()?;
        let last_policy = is_shared.then(|| LastPolicy::of(&config.state));
        last_policy.as_ref().zip(saved_hash).map(|(last_policy, hash)| last_policy.write(hash)).transpose()?;

        let (runner, handle) = Runner::new(&gate, time, readers.clone(), monitor);
        let watch = |snapshot| Watcher::start(snapshot, config, handle.clone(), readers.clone(), last_policy);
        let watcher = snapshot.map(watch).transpose()?;
        let trigger = watcher.as_ref().map(Watcher::trigger);
        let janitor = Janitor { retention: config.retention, gate: handle.clone(), readers: readers.clone() };
        let roster = is_shared.then(|| Roster::new(address, handle.clone(), readers.clone()));
        let own_policy = config.policy.clone().filter(|_| !is_shared);
        // Last, so that clients are not left waiting on a daemon that is still starting.
        let sockets = [config.state.join(SOCKET)].into_iter().chain(config.socket.clone());
        let sockets = sockets.map(|path| server::listen_at(&path));
        let (sockets, socket_files): (_, Vec<_>) = sockets.collect::<Result<_, _>>()?;
        let listeners = Listeners { port, certificate, sockets };
        folder.publish(&url)?;

        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("gate".into()).spawn(move || {
            let _held = (watcher, socket_files, folder);
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                let server = Server::start(listeners, handle, keyring, readers, own_policy)?;
                tokio::spawn(janitor.run());
                let signing = roster.clone().map(|roster| tokio::spawn(roster.run()));
                // Dropping the runner would refuse the calls that wait. Left unanswered, they are sent again.
                let runner = tokio::spawn(runner.run(gate, stopped)).await;
                server.close().await;
                if let Some((roster, signing)) = roster.zip(signing) {
                    signing.abort();
                    roster.leave().await;
                }
                Ok(runner.flatten().map(drop)?)
            })
        })?;
        Ok(Self { url, trigger, running: Some((stop, thread)) })
    }

    /// Completes only if the daemon stops of itself, which is a fault, and says why.
    pub async fn failure(&mut self) -> std::io::Error {
        if let Some((stop, _)) = &mut self.running {
            stop.closed().await;
        }
        let ending = self.running.take().and_then(|(_, thread)| thread.join().ok()?.err());
        ending.unwrap_or_else(|| std::io::Error::other("the gate stopped"))
    }

    /// Reads the policy's files now, and tries again a policy that did not load.
    pub fn reload(&self) {
        self.trigger.iter().for_each(Trigger::reload);
    }

    pub fn url(&self) -> &str {
        &self.url
    }
}

/// Where a client on this machine finds the daemon.
fn url_of(mut address: SocketAddr, certificate: Option<&Certificate>) -> String {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    certificate.map_or_else(|| format!("ws://{address}/v1"), |tls| format!("wss://{}/v1", tls.authority(address)))
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
