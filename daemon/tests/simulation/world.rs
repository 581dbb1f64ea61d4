//! One run. It stands in for the daemon's threads: the seed decides when each request, load and reload arrives.

use std::collections::HashSet;
use std::rc::Rc;

use fastrand::Rng;

use super::clients::Clients;
use super::host::Host;
use super::rules::{IDLE, Rules};
use super::sabotage::Sabotage;
use super::store::{Fault, Weather};
use super::transcript::{Agent, Answer, Call, DAY, Deed, Entry, MINUTE, Request, SECOND, Terms, Transcript};
use super::wire::{Exchange, Wire};
use crate::gate::{Input, Load};

const ROUNDS: usize = 400;
/// A gate that wakes this often with nothing to do is spinning.
const MAX_WAKINGS: usize = 5000;

pub struct World {
    pub host: Host,
    pub transcript: Transcript,
    rng: Rng,
    clients: Clients,
    /// In the policy file.
    rules: Rules,
    reload: Reload,
    /// On their way to the gate.
    requests: Vec<Input>,
    /// Asked for, and not yet begun.
    loads: Vec<Load>,
    /// Loads and policies that were read from the store, which may since have moved on.
    errands: Vec<Input>,
    wire: Wire,
    open: Vec<Exchange>,
    allowed: HashSet<String>,
}

#[derive(PartialEq)]
enum Reload {
    Done,
    Due,
    UnderWay,
}

impl World {
    /// Plays the rounds with faults, and then gives the gate time to recover.
    pub fn run(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut world = Self {
            host: Host::new(Weather::random(rng.fork()), sabotage),
            transcript: Vec::new(),
            clients: Clients::new(rng.fork()),
            rules: Rules::random(&mut rng),
            rng,
            reload: Reload::Done,
            requests: Vec::new(),
            loads: Vec::new(),
            errands: Vec::new(),
            wire: Wire::default(),
            open: Vec::new(),
            allowed: HashSet::new(),
        };
        world.note(Entry::Saved(world.rules));
        world.restart();
        (0..ROUNDS).for_each(|_| world.round());
        world.recover();
        world
    }

    /// Whether the daemon had come to disagree with its own record.
    pub fn restart_changes_settings(&mut self) -> bool {
        let (position, paused, keys) = self.host.settings();
        self.host.restart(self.rules);
        // A start records its policy.
        self.host.settings() != (position + 1, paused, keys)
    }

    fn round(&mut self) {
        let longest = if self.rng.u8(..20) == 0 { MINUTE } else { SECOND };
        self.host.pass(self.rng.u64(1..longest));
        if self.brings(Fault::Clock) {
            self.jump();
        }
        if self.reload != Reload::UnderWay && self.rng.u8(..40) == 0 {
            (self.rules, self.reload) = (Rules::random(&mut self.rng), Reload::Due);
            self.note(Entry::Saved(self.rules));
        }
        if self.rng.bool() {
            self.begin_reload();
        }
        for _ in 0..self.rng.usize(..6) {
            let request = self.clients.next();
            self.send(request);
        }
        if !self.open.is_empty() && self.brings(Fault::Connection) {
            let exchange = self.open.swap_remove(self.rng.usize(..self.open.len()));
            self.hang_up(&exchange);
        }
        let begun = self.loads.extract_if(.., |_| self.rng.u8(..4) > 0);
        self.errands.extend(begun.map(|load| self.host.load(load)));
        let mut inputs = std::mem::take(&mut self.requests);
        for errand in self.errands.extract_if(.., |_| self.rng.u8(..4) > 0).collect::<Vec<_>>() {
            inputs.insert(self.rng.usize(..=inputs.len()), errand);
        }
        if !inputs.is_empty() || self.host.sleep() == Some(0) {
            self.step(inputs);
        }
    }

    fn jump(&mut self) {
        let span = self.rng.choice([5 * SECOND, 5 * SECOND, MINUTE, MINUTE, 60 * MINUTE, 400 * DAY]).unwrap();
        let (forward, back) = self.rng.choice([(span, 0), (0, span), (span, span)]).unwrap();
        self.host.set_forward(forward);
        self.step(Vec::new());
        self.host.set_back(back);
    }

    fn step(&mut self, inputs: Vec<Input>) {
        let output = self.host.step(inputs);
        if self.host.weather.lock().unwrap().has_crashed || self.brings(Fault::Crash) {
            return self.restart();
        }
        self.loads.extend(output.loads);
        output.replies.into_iter().for_each(|reply| reply.send());
        for (exchange, answer) in self.wire.take_answers() {
            self.deliver(&exchange, answer);
        }
        self.open.retain(|exchange| !exchange.is_closed());
    }

    fn restart(&mut self) {
        std::mem::take(&mut self.open).iter().for_each(|exchange| self.hang_up(exchange));
        (self.requests, self.loads, self.errands, self.reload) = (Vec::new(), Vec::new(), Vec::new(), Reload::Done);
        self.host.pass(self.rng.u64(..5 * SECOND));
        self.host.restart(self.rules);
        self.note(Entry::Started);
        self.note(Entry::InForce);
        self.step(Vec::new());
    }

    fn begin_reload(&mut self) {
        if self.reload == Reload::Due {
            self.reload = Reload::UnderWay;
            self.errands.push(self.wire.reload(self.host.prepare(self.rules)));
        }
    }

    fn send(&mut self, request: Rc<Request>) {
        self.note(Entry::Sent(request.clone()));
        let exchange = Exchange::new(request);
        if self.host.sabotage.is_some_and(|sabotage| sabotage.swallows(&exchange.request)) {
            return self.deliver(&exchange, Answer::Done);
        }
        self.open.push(exchange.clone());
        let (_, _, keys) = self.host.settings();
        self.requests.extend(self.wire.request(exchange, self.transcript.len(), &keys, self.host.sabotage));
    }

    fn deliver(&mut self, exchange: &Exchange, mut answer: Answer) {
        if let Request::Reload = *exchange.request {
            self.reload = if answer == Answer::Done { Reload::Done } else { Reload::Due };
            return self.note(if answer == Answer::Done { Entry::InForce } else { Entry::Fault("failed reload") });
        }
        if exchange.is_closed() || self.brings(Fault::Connection) {
            return self.hang_up(exchange);
        }
        if let (Some(Sabotage::KeepsGrants), Request::Authorize(call) | Request::Await(call)) =
            (self.host.sabotage, &*exchange.request)
        {
            let like = format!("{} {:?}", call.agent.id, call.deed);
            match answer {
                Answer::Allow => _ = self.allowed.insert(like),
                Answer::Ask if self.allowed.contains(&like) => answer = Answer::Allow,
                _ => {}
            }
        }
        exchange.close();
        self.clients.hear(&exchange.request, &answer);
        let flushed = self.host.weather.lock().unwrap().flushed;
        self.note(Entry::Answered { request: exchange.request.clone(), answer, flushed });
    }

    fn hang_up(&mut self, exchange: &Exchange) {
        if !exchange.is_closed() {
            exchange.close();
            self.clients.retry(&exchange.request);
            self.note(Entry::Lost(exchange.request.clone()));
        }
    }

    /// Leaves the gate alone until every session has idled out, and then does honest work.
    fn recover(&mut self) {
        self.host.weather.lock().unwrap().calm();
        self.wait(1);
        self.note(Entry::Calm);
        self.send(Rc::new(Request::Pause(false)));
        self.wait(IDLE + MINUTE);
        let terms = Terms { token: "last".into(), parent: None, subject: "a", budget: None, ttl: None, joins: false };
        let terms = Rc::new(terms);
        self.send(Rc::new(Request::Admit(terms.clone())));
        self.wait(1);
        if let Some((_, Entry::Answered { answer: Answer::Admitted(id), .. })) = self.transcript.last() {
            let (agent, deed) =
                (Rc::new(Agent { id: id.clone(), terms }), Deed::Pay { amount: 50, key: "last".into() });
            self.send(Rc::new(Request::Authorize(Rc::new(Call { agent, id: "last".into(), deed }))));
        }
        self.wait(IDLE + MINUTE);
    }

    /// Lets time pass. The gate runs only when it has input, or has asked to be woken.
    fn wait(&mut self, span: u64) {
        let end = self.host.time.real + span;
        for _ in 0..MAX_WAKINGS {
            self.begin_reload();
            let mut inputs = std::mem::take(&mut self.errands);
            inputs.extend(self.loads.drain(..).map(|load| self.host.load(load)));
            inputs.append(&mut self.requests);
            if inputs.is_empty() {
                let left = end - self.host.time.real;
                match self.host.sleep().filter(|sleep| *sleep <= left) {
                    Some(sleep) => self.host.pass(sleep),
                    None => return self.host.pass(left),
                }
            }
            self.step(inputs);
        }
        self.note(Entry::Fault("spinning"));
    }

    fn brings(&mut self, fault: Fault) -> bool {
        self.host.weather.lock().unwrap().brings(fault)
    }

    fn note(&mut self, entry: Entry) {
        let (time, faults) = (self.host.time, std::mem::take(&mut self.host.weather.lock().unwrap().happened));
        self.transcript.extend(faults.into_iter().map(Entry::Fault).chain([entry]).map(|entry| (time, entry)));
    }
}
