//! The count of steps, and the ways of reading lists and maps, each of which pays for its work.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use smol_str::ToSmolStr;

use super::error::{EvalError, Result};
use super::inputs::Inputs;
use super::number;
use super::value::{List, Map, Value};
use crate::Text;
use crate::json::Json;

/// How many steps an evaluation may take. A step is one operation, one item of a list, or 32 bytes of a string.
pub const MAX_STEPS: usize = 250_000;
const BYTES_PER_STEP: usize = 32;
/// What it costs to pass over one key of a map, apart from the key's own bytes.
const BYTES_PER_KEY: usize = 8;

/// The known facts of a kind, and an error if there may be others.
type Facts<'a> = (Rc<[(&'a Text, &'a Json)]>, Result<()>);
type Entries<'a> = Vec<(Value<'a>, Result<Value<'a>>)>;

pub(super) struct Context<'a> {
    pub inputs: &'a dyn Inputs,
    steps_left: Cell<usize>,
    /// Each kind is listed only once, since passing over its expired facts is work that no step counts.
    listed: RefCell<Vec<(usize, Facts<'a>)>>,
}

impl<'a> Context<'a> {
    pub fn new(inputs: &'a dyn Inputs, steps: usize) -> Self {
        Self { inputs, steps_left: Cell::new(steps), listed: RefCell::default() }
    }

    /// Once this has failed no step is left, so `||` cannot go on to hide the failure.
    pub fn spend(&self, steps: usize) -> Result<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop).ok_or(EvalError::OutOfSteps)
    }

    pub fn spend_on_bytes(&self, bytes: usize) -> Result<()> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Pays for comparing `key` with `count` others.
    pub fn spend_on_keys(&self, key: &Value, count: usize) -> Result<()> {
        self.spend_on_bytes(count.saturating_mul(BYTES_PER_KEY + key.text_bytes()))
    }

    pub fn items(&self, list: &Value<'a>) -> Result<Vec<Value<'a>>> {
        let list = list.as_list()?;
        self.spend(list.len())?;
        list.iter().collect()
    }

    pub fn has_item(&self, list: &List<'a>, wanted: &Value<'a>) -> Result<bool> {
        for item in list.iter() {
            if self.equal(&item?, wanted)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn size(&self, map: &Map<'a>) -> Result<usize> {
        match map {
            Map::Borrowed(members) => Ok(members.len()),
            Map::Built(entries) => Ok(entries.len()),
            Map::Arguments => Ok(self.inputs.args().members().len()),
            Map::Facts(kind) => self.facts(*kind).and_then(|(known, whole)| whole.map(|()| known.len())),
        }
    }

    pub fn entries(&self, map: &Map<'a>) -> Result<Entries<'a>> {
        self.spend(self.size(map)?)?;
        let entry = |key: &'a Text, json: &'a Json| (Value::borrowed(key), Value::from_json(json));
        Ok(match map {
            Map::Borrowed(members) => members.iter().map(|(key, json)| entry(key, json)).collect(),
            Map::Built(entries) => entries.iter().map(|(key, value)| (key.clone(), Ok(value.clone()))).collect(),
            Map::Arguments => {
                let members = self.inputs.args().members().iter();
                members.map(|(name, json)| (Value::borrowed(name), self.argument(name, json))).collect()
            }
            Map::Facts(kind) => self.facts(*kind)?.0.iter().map(|&(key, json)| entry(key, json)).collect(),
        })
    }

    /// The facts of a kind that are known, whether or not there may be others.
    pub fn known_facts(&self, kind: usize) -> Result<Entries<'a>> {
        let (known, _) = self.facts(kind)?;
        self.spend(known.len())?;
        Ok(known.iter().map(|&(key, json)| (Value::borrowed(key), Value::from_json(json))).collect())
    }

    /// The inner error is that of a value that is there, but cannot be read.
    pub fn find(&self, map: &Map<'a>, key: &Value<'a>) -> Result<Option<Result<Value<'a>>>> {
        let key = key.as_key()?;
        Ok(match map {
            Map::Borrowed(members) => self.member(members, key)?.map(|(_, json)| Value::from_json(json)),
            Map::Arguments => {
                self.member(self.inputs.args().members(), key)?.map(|(name, json)| self.argument(name, json))
            }
            Map::Built(entries) => {
                self.spend_on_keys(key, entries.len())?;
                entries.iter().find(|(known, _)| known.is_same_key(key)).map(|(_, value)| Ok(value.clone()))
            }
            Map::Facts(kind) => {
                self.spend_on_keys(key, 1)?;
                let fact = match key {
                    Value::Number(number) => self.fact(*kind, &number.to_smolstr())?,
                    _ => self.fact(*kind, key.as_str()?)?,
                };
                fact.map(Value::from_json)
            }
        })
    }

    /// Reads the strings of a `money` argument as the numbers that they stand for.
    pub fn typed(&self, argument: &str, value: Value<'a>) -> Result<Value<'a>> {
        match &value {
            Value::String(text) if self.inputs.is_numeric(argument) => {
                number::read(text).map(Value::Number).ok_or(EvalError::Unreadable)
            }
            Value::List(_) if self.inputs.is_numeric(argument) => {
                let items = self.items(&value)?.into_iter().map(|item| self.typed(argument, item));
                items.collect::<Result<_>>().map(Value::list)
            }
            Value::Optional(Some(inner)) => Ok(Value::optional(Some(self.typed(argument, Value::clone(inner))?))),
            _ => Ok(value),
        }
    }

    /// Values of different types are unequal.
    pub fn equal(&self, left: &Value<'a>, right: &Value<'a>) -> Result<bool> {
        self.spend(1 + left.text_bytes().min(right.text_bytes()) / BYTES_PER_STEP)?;
        match (left, right) {
            (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => Ok(true),
            (Value::Type(left), Value::Type(right)) => Ok(left == right),
            (Value::Optional(Some(left)), Value::Optional(Some(right))) => self.equal(left, right),
            (Value::List(left), Value::List(right)) => self.equal_lists(left, right),
            (Value::Map(left), Value::Map(right)) => self.equal_maps(left, right),
            _ => Ok(left.is_same_key(right)),
        }
    }

    fn equal_lists(&self, left: &List<'a>, right: &List<'a>) -> Result<bool> {
        if left.len() != right.len() {
            return Ok(false);
        }
        for (left, right) in left.iter().zip(right.iter()) {
            if !self.equal(&left?, &right?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn equal_maps(&self, left: &Map<'a>, right: &Map<'a>) -> Result<bool> {
        if self.size(left)? != self.size(right)? {
            return Ok(false);
        }
        for (key, value) in self.entries(left)? {
            let Some(other) = self.find(right, &key)? else { return Ok(false) };
            if !self.equal(&value?, &other?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn fact(&self, kind: usize, key: &str) -> Result<Option<&'a Json>> {
        match self.inputs.fact(kind, key) {
            None => self.check_known(kind, Some(key)).map(|()| None),
            found => Ok(found),
        }
    }

    fn check_known(&self, kind: usize, key: Option<&str>) -> Result<()> {
        self.inputs.unknown(kind, key).map_or(Ok(()), |why| Err(EvalError::UnknownFact { kind, why }))
    }

    /// In the order of their keys, so that a replay takes the same steps.
    fn facts(&self, kind: usize) -> Result<Facts<'a>> {
        if let Some((_, facts)) = self.listed.borrow().iter().find(|(listed, _)| *listed == kind) {
            return Ok(facts.clone());
        }
        let paid = |fact: (&'a Text, &'a Json)| self.spend(2 + fact.0.len() / BYTES_PER_STEP).map(|()| fact);
        let mut facts = self.inputs.facts(kind).map(paid).collect::<Result<Vec<_>>>()?;
        facts.sort_unstable_by_key(|(key, _)| *key);
        let facts: Facts = (facts.into(), self.check_known(kind, None));
        self.listed.borrow_mut().push((kind, facts.clone()));
        Ok(facts)
    }

    fn member(&self, members: &'a [(Text, Json)], key: &Value) -> Result<Option<&'a (Text, Json)>> {
        self.spend_on_keys(key, members.len())?;
        Ok(key.as_str().ok().and_then(|key| members.iter().find(|(name, _)| name == key)))
    }

    fn argument(&self, name: &str, json: &'a Json) -> Result<Value<'a>> {
        self.typed(name, Value::from_json(json)?)
    }
}
