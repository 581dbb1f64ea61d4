//! Holds the record, read as plain JSON, against what clients were told.

use std::collections::HashMap;
use std::path::Path;

use remit_shared::replay::Replay;
use serde_json::Value;

use super::auditor::{Breach, Law};
use super::transcript::{Agent, Answer, Call, Deed, Entry, Request, Transcript};
use crate::{StoreError, StoredRecord};

pub struct Record {
    /// The position of each fact, such as `allow s1.0 call7`.
    facts: HashMap<String, u64>,
    pub events: Vec<Event>,
    breaches: Vec<Breach>,
}

#[derive(Debug, PartialEq)]
pub struct Event {
    pub session: String,
    pub at: u64,
    pub kind: String,
    pub body: Value,
}

impl Record {
    pub fn read(state: &Path) -> Self {
        let mut record = Self { facts: HashMap::new(), events: Vec::new(), breaches: Vec::new() };
        let (reader, mut replay) = (StoredRecord::open(state).unwrap(), Replay::new(None));
        if let Err(error) = reader.verify(None, |_| Ok::<_, StoreError>(())) {
            record.breaches.push((Law::TheRecordVerifies, error.to_string()));
        }
        let read = reader.scan(|stored| {
            let change = replay.add(&stored.event).unwrap();
            record.breaches.extend(change.map(|change| (Law::ReplayChangesNothing, format!("{change:?}"))));
            let change: HashMap<String, Value> = serde_json::from_str(&stored.body)?;
            let (kind, body) = change.into_iter().next().unwrap();
            let event = Event { session: stored.event.session.to_string(), at: stored.event.at.0, kind, body };
            record.add(event, stored.position);
            Ok::<_, StoreError>(())
        });
        read.map(|()| record).unwrap()
    }

    pub fn audit(&self, transcript: &Transcript) -> Vec<Breach> {
        let mut breaches = self.breaches.clone();
        for (_, entry) in transcript {
            let Entry::Answered { request, answer, flushed } = entry else { continue };
            let Some((facts, is_effect)) = promised(request, answer) else { continue };
            match facts.iter().filter_map(|fact| Some((self.facts.get(fact)?, fact))).min() {
                None => breaches.push((Law::NothingAcknowledgedIsLost, format!("{entry:?}"))),
                // What time has ended, it would end again.
                Some((position, fact)) if is_effect && position > flushed && !fact.starts_with("timed out") => {
                    breaches.push((Law::EffectsAreFlushedFirst, format!("{entry:?} rests on event {position}")));
                }
                Some(_) => {}
            }
        }
        for Event { session, .. } in self.events.iter().filter(|event| event.kind == "opened") {
            if endings(&format!("{session}.0")).iter().all(|fact| !self.facts.contains_key(fact)) {
                breaches.push((Law::TheGateRecovers, format!("no timer ended {session}")));
            }
        }
        if self.events.last().is_none_or(|event| event.kind != "sealed") {
            breaches.push((Law::TheGateRecovers, "the last events were never sealed".into()));
        }
        breaches
    }

    fn add(&mut self, event: Event, position: u64) {
        let Event { session, body, .. } = &event;
        let text = |field: &str| body[field].as_str().unwrap();
        let agent = format!("{session}.{}", body["agent"].as_u64().unwrap_or(0));
        let fact = match event.kind.as_str() {
            "opened" | "delegated" => Some(format!("admitted {agent}")),
            "decided" => Some(format!("{} {agent} {}", text("verdict"), text("call"))),
            "reported" => Some(format!("{} {agent} {}", text("outcome"), text("call"))),
            "answered" => Some(format!("{} {session}-{}", text("verdict"), body["approval"])),
            "ended" if ["closed", "revoked"].contains(&text("ending")) => Some(format!("ended {agent}")),
            "ended" => Some(format!("timed out {agent}")),
            _ => None,
        };
        let of_user = (event.kind == "answered" && body["group"] == "user")
            .then(|| format!("user said {} {agent} {}", text("verdict"), text("call")));
        let of_key = ["answered", "partly_approved"].contains(&&*event.kind);
        let of_key = of_key.then(|| format!("{} said {} {session}-{}", text("by"), text("verdict"), body["approval"]));
        fact.into_iter().chain(of_user).chain(of_key).for_each(|fact| _ = self.facts.entry(fact).or_insert(position));
        self.events.push(event);
    }
}

/// The facts of which an answer promises one, and whether it must also survive a power cut.
fn promised(request: &Request, answer: &Answer) -> Option<(Vec<String>, bool)> {
    let about = |what: &str, call: &Call| vec![format!("{what} {} {}", call.agent.id, call.id)];
    Some(match (request, answer) {
        (_, Answer::Admitted(id)) => (vec![format!("admitted {id}")], false),
        (Request::Authorize(call) | Request::Await(call), Answer::Allow) => {
            (about("allow", call), !matches!(call.deed, Deed::Read))
        }
        (Request::Authorize(call), Answer::Ask) => (about("ask", call), false),
        // A held call is also denied by what befalls it, with no decision of its own.
        (Request::Authorize(call), Answer::Deny(_)) => {
            (["deny", "ask", "allow"].iter().flat_map(|verdict| about(verdict, call)).collect(), false)
        }
        (Request::Answer(call, verdict), Answer::Done) => (about(&format!("user said {verdict}"), call), false),
        (Request::Report(call, outcome), Answer::Done) => (about(outcome, call), false),
        (Request::Resolve(question, verdict), Answer::Done) => {
            (vec![format!("{verdict} {}", question.approval)], false)
        }
        (Request::Approve(question, key, verdict), Answer::Done) => {
            (vec![format!("{key} said {verdict} {}", question.approval)], false)
        }
        (Request::Close(agent) | Request::Revoke(agent), Answer::Done) => {
            (agent.lineage().flat_map(|Agent { id, .. }| endings(id)).collect(), true)
        }
        _ => return None,
    })
}

fn endings(agent: &str) -> [String; 2] {
    [format!("ended {agent}"), format!("timed out {agent}")]
}
