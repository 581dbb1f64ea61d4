//! Turns an `ok` result into facts.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::store::{Fact, Facts, Report, Unknown};
use crate::Text;
use crate::digest::Hasher;
use crate::expression::fact_key;
use crate::json::Json;
use crate::policy::{FactKey, FactSource, Tool};
use crate::protocol::{CallRef, Effect};
use crate::record::{Payload, Reported};
use crate::secrets::MASK;
use crate::time::Timestamp;

/// A call that has ended well.
struct Returned<'a> {
    call: &'a Arc<CallRef>,
    /// None if it cannot be read in full.
    result: Option<&'a Json>,
    /// The result as a person may see it, if the call or its result held a secret.
    masked: Option<&'a Json>,
}

impl Facts {
    /// Takes in the report of a call whose outcome is `ok`.
    pub(crate) fn learn_from(
        &mut self,
        tool: &Tool,
        call: &Arc<CallRef>,
        input: &Payload,
        reported: &Reported,
        at: Timestamp,
    ) {
        if tool.facts.is_empty() {
            return;
        }
        let result = reported.result.as_ref();
        let result = result.filter(|result| !(reported.unread || result.is_incomplete() || result.is_faulty_json()));
        let masked = result.filter(|result| result.is_secret() || input.is_secret());
        let masked = masked.map(|result| result.shown().result().unwrap_or(&Json::Null));
        let returned = Returned { call, result: result.and_then(Payload::result), masked };
        let args = input.args().filter(|_| !input.is_incomplete()).map(|args| tool.expression_args(args));
        for source in &tool.facts {
            let report = Report { at, expires: source.within.map(|within| at + within), listing: None };
            match (&source.key, &args) {
                (_, None) => self.add_gap(source.kind, report),
                (FactKey::Argument(name), Some(args)) => match args.values_at(name).as_slice() {
                    [] => {}
                    [key] if let Some(key) = fact_key(key) => self.learn_one(source, key, &returned, report),
                    _ => self.add_gap(source.kind, report),
                },
                (FactKey::Field(path), Some(args)) => {
                    // The same call of any other tool does something new, and so says nothing of earlier records.
                    let listing = (tool.effect == Effect::Read)
                        .then(|| Hasher::default().part(call.tool.as_bytes()).json(args).finish());
                    self.learn_each(source, path, &returned, Report { listing, ..report });
                }
            }
        }
    }

    /// The call asked about one key.
    fn learn_one(&mut self, source: &FactSource, key: Text, returned: &Returned, report: Report) {
        let Some(result) = returned.result else { return self.set(source.kind, key, Err(Unknown::Unread), report) };
        let fact = match returned.facts(source).map(|(_, fact)| Ok(fact)).reduce(agreed) {
            Some(fact) => fact.map(Some),
            None if source.says_none(result) => Ok(None),
            // Such as the text of an error, which neither confirms an earlier record nor says that it is gone.
            None if self.has_entry(source.kind, &key) => Err(Unknown::NotReturned),
            None => return,
        };
        self.set(source.kind, key, fact, report);
    }

    /// Each record has its key at `path`.
    fn learn_each(&mut self, source: &FactSource, path: &str, returned: &Returned, report: Report) {
        let Some(result) = returned.result else { return self.add_gap(source.kind, report) };
        // In the order of their keys, so that the same ones fit within the limits every time.
        let mut found = BTreeMap::new();
        for (record, fact) in returned.facts(source) {
            if let [key] = record.values_at(path).as_slice()
                && let Some(key) = fact_key(key)
            {
                let fact = found.remove(&key).into_iter().fold(Ok(fact), agreed);
                found.insert(key, fact);
            }
        }
        if let Some(listing) = report.listing {
            self.answer_listing(source.kind, listing, report.at, !found.is_empty() || source.says_none(result));
        }
        found.into_iter().for_each(|(key, fact)| self.set(source.kind, key, fact.map(Some), report));
    }
}

impl<'a> Returned<'a> {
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

/// Two records that one result has for one key.
fn agreed(left: Result<Fact, Unknown>, right: Result<Fact, Unknown>) -> Result<Fact, Unknown> {
    let (left, right) = (left?, right?);
    if left.fields == right.fields { Ok(left) } else { Err(Unknown::Ambiguous) }
}
