//! Starts the parts of a daemon, and stops them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use remit_shared::policy::Policy;
use remit_socket::SOCKET;
use tokio::sync::oneshot;

use crate::cluster::{Cluster, Membership};
use crate::gate::{Gate, Standalone, Topology};
use crate::keys::Keyring;
use crate::monitor::{Metered, Monitor};
use crate::net::{self, Certificate, Listeners, Server};
use crate::reload::{SavedPolicy, Trigger, Watcher};
use crate::retention::RetentionTask;
use crate::rpc::handler::Services;
use crate::runner::{Handle, Runner, step_runtime};
use crate::state_folder::{LastPolicy, StateFolder};
use crate::store::ReaderPool;
use crate::time::Time;
use crate::webhook::{HeldCalls, Webhook, watch_commits};
use crate::{Config, StartError, WebhookConfig, opening};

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
        let folder = StateFolder::lock(&config.state)?;
        let port = net::listen(address).map_err(|cause| StartError::Listen { address, cause })?;
        let address = port.local_addr()?;
        let url = url_of(address, certificate.as_ref());

        let readers = ReaderPool::of(&config.state, config.store.clone())?;
        let Deployment { topology, policy_file, last_policy, member_address } =
            Deployment::of(config, &readers, address);
        let saved_hash = policy.as_ref().map(|policy| policy.hash);
        let StartedGate { gate, runner, handle, keyring, held_calls } =
            start_gate(config, &folder, &readers, topology, policy)?;
        if let Some(last_policy) = &last_policy {
            folder.note_shared_record()?;
            saved_hash.map(|hash| last_policy.write(hash)).transpose()?;
        }

        let watch = |snapshot| Watcher::start(snapshot, config, handle.clone(), readers.clone(), last_policy);
        let watcher = snapshot.map(watch).transpose()?;
        let trigger = watcher.as_ref().map(Watcher::trigger);
        let retention = RetentionTask { retention: config.retention, gate: handle.clone(), readers: readers.clone() };
        let services = Services::new(handle.clone(), keyring, readers.clone(), policy_file);
        let post = |(to, held_calls): (&WebhookConfig, _)| {
            Webhook::start(to.url.clone(), &config.state, held_calls, handle.clone())
        };
        let webhook = config.webhook.as_ref().zip(held_calls).map(post).transpose()?;
        // Last, so that clients are not left waiting on a daemon that is still starting.
        let sockets = [config.state.join(SOCKET)].into_iter().chain(config.socket.clone());
        let sockets = sockets.map(|path| net::listen_at(&path));
        let (sockets, socket_files): (_, Vec<_>) = sockets.collect::<Result<_, _>>()?;
        let listeners = Listeners { port, certificate, sockets };
        folder.write_url(&url)?;

        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("gate".into()).spawn(move || {
            let _held = (webhook, watcher, socket_files, folder);
            let steps = step_runtime()?;
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                let server = Server::start(listeners, services, readers.clone())?;
                tokio::spawn(retention.run());
                let membership = member_address.map(|address| Membership::join(address, handle, readers));
                // Dropping the runner would refuse the calls that wait. Left unanswered, they are sent again.
                let runner = tokio::spawn(runner.run(gate, steps.handle().clone(), stopped)).await;
                server.close().await;
                if let Some(membership) = membership {
                    membership.leave().await;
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

    /// The address of its port, as a client on this machine reaches it.
    pub fn url(&self) -> &str {
        &self.url
    }
}

/// All that a daemon is started with differently when it is one of a cluster.
struct Deployment {
    topology: Box<dyn Topology>,
    /// The file that `policy.publish` replaces. A cluster publishes to its store.
    policy_file: Option<PathBuf>,
    /// Where a member notes the policy that it last loaded from its file.
    last_policy: Option<LastPolicy>,
    /// The address by which a member is listed.
    member_address: Option<SocketAddr>,
}

impl Deployment {
    fn of(config: &Config, readers: &ReaderPool, address: SocketAddr) -> Self {
        match readers.url() {
            None => Self {
                topology: Box::new(Standalone::default()),
                policy_file: config.policy.clone(),
                last_policy: None,
                member_address: None,
            },
            Some(_) => Self {
                topology: Box::new(Cluster::default()),
                policy_file: None,
                last_policy: Some(LastPolicy::of(&config.state)),
                member_address: Some(address),
            },
        }
    }
}

struct StartedGate {
    gate: Gate,
    runner: Runner,
    handle: Handle,
    keyring: Keyring,
    /// None without a webhook.
    held_calls: Option<HeldCalls>,
}

/// Opens the store, and records the policy in it. `saved` is the policy in the daemon's file, if it has one.
fn start_gate(
    config: &Config,
    folder: &StateFolder,
    readers: &ReaderPool,
    topology: Box<dyn Topology>,
    saved: Option<Policy>,
) -> Result<StartedGate, StartError> {
    let monitor = Arc::new(Monitor::new());
    let (mut store, mut held_calls) = (opening::store(config, folder, readers)?, None);
    if config.webhook.is_some() {
        let (watched, held) = watch_commits(store, monitor.clone());
        (store, held_calls) = (watched, Some(held));
    }
    let store = Box::new(Metered::new(store, monitor.clone()));
    let (agent_key, operator_key) = (folder.key("agent")?, folder.key("operator")?);
    let (policy, sync) = (opening::policy(saved, config, readers)?, opening::sync_mode(config, readers));
    let (time, possible_start) = Time::start(&config.state, readers)?;
    let keyring = Keyring::new(&agent_key, &operator_key, folder.agent_key_replaced(&agent_key, time.now())?);
    let mut gate = Gate::start(store, topology, policy, keyring.clone(), sync, time.now())?;
    if let Some(possible) = possible_start {
        gate.may_have_started_at(possible);
    }
    let (runner, handle) = Runner::new(&gate, time, readers.clone(), monitor);
    Ok(StartedGate { gate, runner, handle, keyring, held_calls })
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
