//! Takes in the calls of tools that give facts: when they are allowed, and when they end.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::kind::{ClosedBy, Fact, Gap, Report, Write};
use super::store::Facts;
use crate::Text;
use crate::digest::Hasher;
use crate::expression::{Unknown, fact_key};
use crate::json::Json;
use crate::policy::{FactKey, FactSource, Policy, Tool};
use crate::protocol::{CallRef, Effect, Outcome};
use crate::record::{Payload, Reported};
use crate::secrets::MASK;
use crate::time::Timestamp;

/// Any call that was allowed. It has its input if its tool gives facts.
#[derive(Clone, Copy)]
pub(crate) struct AllowedCall<'a> {
    pub(crate) call: &'a Arc<CallRef>,
    pub(crate) input: Option<&'a Payload>,
}

/// A call of a tool that gives facts.
struct Giving<'a> {
    tool: &'a Tool,
    call: &'a Arc<CallRef>,
    input: &'a Payload,
    /// None if they cannot be read in full.
    args: Option<Cow<'a, Json>>,
}

/// A call that has ended well.
struct Returned<'a> {
    call: &'a Arc<CallRef>,
    /// None if it cannot be read in full.
    result: Option<&'a Json>,
    /// The result as a person may see it, if the call or its result held a secret.
    masked: Option<&'a Json>,
}

/// The records of one result, in the order of their keys, so that the same ones fit within the limits every time.
type Found = BTreeMap<Text, Result<Fact, Unknown>>;

impl Facts {
    /// Until a write is reported, the records that it may change are unknown.
    pub(crate) fn note_allowed(&mut self, policy: &Policy, allowed: AllowedCall) {
        let Some(giving) = Giving::of(policy, allowed).filter(Giving::is_write) else { return };
        for source in &giving.tool.facts {
            let named = giving.named_keys(source);
            let may_add_any = named.is_none();
            let keys = named.unwrap_or_else(|| giving.keys_at("*")).into_iter().collect();
            self.begin_write(source.kind, giving.call.at, Write { keys, may_add_any });
            if giving.args.is_none() {
                self.doubt_all(source.kind, giving.call.at);
            }
        }
    }

    /// A write that is overdue counts as `unknown`, so that reading its records again can settle them.
    pub(crate) fn note_overdue(&mut self, policy: &Policy, allowed: AllowedCall, at: Timestamp) {
        let Some(giving) = Giving::of(policy, allowed) else { return };
        for source in &giving.tool.facts {
            if self.end_write(source.kind, giving.call.at) {
                self.doubt_write(source, &giving, giving.report(source, at));
            }
        }
    }

    pub(crate) fn note_report(&mut self, policy: &Policy, allowed: AllowedCall, reported: &Reported, at: Timestamp) {
        let Some(giving) = Giving::of(policy, allowed) else { return };
        let result = reported.result.as_ref();
        let result = result.filter(|result| !(reported.unread || result.is_incomplete() || result.is_faulty_json()));
        let masked = result.filter(|result| result.is_secret() || giving.input.is_secret());
        let masked = masked.map(|result| result.shown().result().unwrap_or(&Json::Null));
        let returned = Returned { call: giving.call, result: result.and_then(Payload::result), masked };
        for source in &giving.tool.facts {
            self.end_write(source.kind, giving.call.at);
            let report = giving.report(source, at);
            match reported.outcome {
                Outcome::Ok => self.learn(source, &giving, &returned, report),
                Outcome::Unknown if report.is_write => self.doubt_write(source, &giving, report),
                _ => {}
            }
        }
    }

    fn learn(&mut self, source: &FactSource, giving: &Giving, returned: &Returned, report: Report) {
        let Some(args) = &giving.args else { return self.doubt_all(source.kind, report.at) };
        match &source.key {
            FactKey::Argument(name) => match args.values_at(name).as_slice() {
                [] => {}
                [key] if let Some(key) = fact_key(key) => self.learn_one(source, key, giving, returned, report),
                _ => self.doubt_all(source.kind, report.at),
            },
            FactKey::Field(path) if report.is_write => self.learn_written(source, path, giving, returned, report),
            FactKey::Field(path) => {
                let listing = Hasher::default().part(giving.call.tool.as_bytes()).json(args).finish();
                self.learn_listed(source, path, returned, Report { listing: Some(listing), ..report });
            }
        }
    }

    /// The call asked about one key.
    fn learn_one(&mut self, source: &FactSource, key: Text, giving: &Giving, returned: &Returned, report: Report) {
        let Some(result) = returned.result else { return self.set(source.kind, key, Err(Unknown::Unread), report) };
        let can_say_none = matches!(giving.tool.effect, Effect::Read | Effect::Delete);
        let fact = match returned.facts(source).map(|(_, fact)| Ok(fact)).reduce(agreed) {
            Some(fact) => fact.map(Some),
            None if can_say_none && source.says_none(result) => Ok(None),
            None if report.is_write => Err(Unknown::Changed),
            // Such as the text of an error, which neither confirms an earlier record nor says that it is gone.
            None if self.may_have(source.kind, &key) => Err(Unknown::Unclear),
            None => Err(Unknown::NotReturned),
        };
        self.set(source.kind, key, fact, report);
    }

    /// Each record has its key at `path`.
    fn learn_listed(&mut self, source: &FactSource, path: &str, returned: &Returned, report: Report) {
        let Some(listing) = report.listing else { return };
        let gap = |closed_by, hides_earlier| Gap { closed_by, at: report.at, hides_earlier };
        if returned.result.is_none() {
            return self.add_gap(source.kind, gap(ClosedBy::Call(listing), true));
        }
        let (found, is_clear) = returned.by_key(source, path);
        let tool = Hasher::default().part(returned.call.tool.as_bytes()).finish();
        let has_worked = is_clear || !found.is_empty() || self.has_answered(source.kind, listing);
        if has_worked {
            self.answer_listing(source.kind, listing, report.at);
        }
        match (is_clear, has_worked) {
            (true, _) => self.close_gaps(source.kind, tool, report),
            (false, true) => self.add_gap(source.kind, gap(ClosedBy::Call(listing), false)),
            (false, false) => self.add_gap(source.kind, gap(ClosedBy::Tool(tool), false)),
        }
        // An error that repeats a key leaves that key's record in doubt, whichever call gave it.
        for key in returned.keys_without_records(source, path) {
            if self.may_have(source.kind, &key) {
                self.set(source.kind, key, Err(Unknown::Unclear), Report { listing: None, ..report });
            }
        }
        found.into_iter().for_each(|(key, fact)| self.set(source.kind, key, fact.map(Some), report));
    }

    /// Unlike a listing, the same write made again does something new, and so says nothing of earlier records.
    fn learn_written(&mut self, source: &FactSource, path: &str, giving: &Giving, returned: &Returned, report: Report) {
        let (found, is_clear) = returned.by_key(source, path);
        if returned.result.is_none() && giving.named_keys(source).is_none() {
            self.doubt_all(source.kind, report.at);
        } else if !is_clear || found.is_empty() {
            self.doubt_write(source, giving, report);
        }
        found.into_iter().for_each(|(key, fact)| self.set(source.kind, key, fact.map(Some), report));
    }

    /// Takes a write that may have happened, and did not say what its records now are.
    fn doubt_write(&mut self, source: &FactSource, giving: &Giving, report: Report) {
        let keys = giving.named_keys(source).unwrap_or_else(|| {
            // It may have made a record with a new key.
            self.add_gap(source.kind, Gap { closed_by: ClosedBy::Any, at: report.at, hides_earlier: false });
            giving.keys_at("*").into_iter().filter(|key| self.may_have(source.kind, key)).collect()
        });
        keys.into_iter().for_each(|key| self.set(source.kind, key, Err(Unknown::Changed), report));
    }
}

impl<'a> Giving<'a> {
    fn of(policy: &'a Policy, AllowedCall { call, input }: AllowedCall<'a>) -> Option<Self> {
        let input = input?;
        let tool = policy.tool(&call.tool).filter(|tool| !tool.facts.is_empty())?;
        let args = input.args().filter(|_| !input.is_incomplete()).map(|args| tool.expression_args(args));
        Some(Self { tool, call, input, args })
    }

    fn is_write(&self) -> bool {
        self.tool.effect != Effect::Read
    }

    fn report(&self, source: &FactSource, at: Timestamp) -> Report {
        let expires = source.within.map(|within| at + within);
        Report { began: self.call.at, at, expires, listing: None, is_write: self.is_write() }
    }

    /// The keys in the argument that `key` names, or that has the name of the key's field. Without one, any argument
    /// may hold a key.
    fn named_keys(&self, source: &FactSource) -> Option<Vec<Text>> {
        let (FactKey::Argument(name) | FactKey::Field(name)) = &source.key;
        Some(self.keys_at(name)).filter(|keys| !keys.is_empty())
    }

    fn keys_at(&self, path: &str) -> Vec<Text> {
        self.args.iter().flat_map(|args| args.values_at(path)).filter_map(fact_key).collect()
    }
}

impl<'a> Returned<'a> {
    /// Also says whether the result is clear: it has only records with keys, or says that there are none.
    fn by_key(&self, source: &FactSource, path: &str) -> (Found, bool) {
        let (mut found, mut count) = (Found::new(), 0);
        for (key, fact) in self.facts(source).filter_map(|(record, fact)| Some((key_of(record, path)?, fact))) {
            let fact = found.remove(&key).into_iter().fold(Ok(fact), agreed);
            found.insert(key, fact);
            count += 1;
        }
        let is_clear = |result: &Json| match count {
            0 => source.says_none(result),
            _ => count == result.values_at(&source.from).len(),
        };
        (found, self.result.is_some_and(is_clear))
    }

    fn keys_without_records(&self, source: &FactSource, path: &str) -> Vec<Text> {
        let values = self.result.into_iter().flat_map(|result| result.values_at(&source.from));
        values.filter(|value| !source.is_record(value)).filter_map(|value| key_of(value, path)).collect()
    }

    /// Each record, with what is kept of it.
    fn facts(&self, source: &FactSource) -> impl Iterator<Item = (&'a Json, Fact)> {
        let records = self.result.map(|result| source.records(result)).unwrap_or_default();
        // If masking took a record away, the others can no longer be paired with their copies.
        let copies = self.masked.map(|masked| Some(source.records(masked)).filter(|it| it.len() == records.len()));
        records.into_iter().enumerate().map(move |(index, record)| {
            let masked = copies.as_ref().map(|copies| match copies.as_ref().and_then(|copies| copies.get(index)) {
                Some(copy) => Box::new(source.kept(copy)),
                None => Box::new(MASK.into()),
            });
            (record, Fact { fields: source.kept(record), masked, source: self.call.clone() })
        })
    }
}

fn key_of(record: &Json, path: &str) -> Option<Text> {
    if let [key] = record.values_at(path).as_slice() { fact_key(key) } else { None }
}

/// Two records that one result has for one key.
fn agreed(left: Result<Fact, Unknown>, right: Result<Fact, Unknown>) -> Result<Fact, Unknown> {
    let (left, right) = (left?, right?);
    if left.fields == right.fields { Ok(left) } else { Err(Unknown::Ambiguous) }
}
