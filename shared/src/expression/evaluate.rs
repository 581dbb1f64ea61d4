//! Computes the value of a tree.

use smallvec::{SmallVec, smallvec};

use super::context::Context;
use super::error::{EvalError, Result};
use super::inputs::Inputs;
use super::node::{Access, Loop, LoopResult, Node, Operation, Tree};
use super::time::Timestamp;
use super::value::{List, Map, Value};

pub(super) struct Evaluator<'a> {
    pub context: Context<'a>,
    pub tree: &'a Tree,
    slots: SmallVec<[Option<Result<Value<'a>>>; 6]>,
    /// The first look-up of each kind that found no fact. They are noted only while this is `Some`.
    pub misses: Option<Vec<Miss<'a>>>,
}

pub(super) struct Miss<'a> {
    pub kind: usize,
    /// The key and where it was written. A macro over a kind that has no facts has neither.
    pub key: Option<(Value<'a>, &'a Node)>,
}

/// What a macro ranges over.
pub(super) enum Range<'a> {
    Items(List<'a>),
    Entries(Vec<(Value<'a>, Result<Value<'a>>)>),
}

impl<'a> Evaluator<'a> {
    pub fn new(tree: &'a Tree, inputs: &'a dyn Inputs, steps: usize) -> Self {
        Self { context: Context::new(inputs, steps), tree, slots: smallvec![None; tree.slots], misses: None }
    }

    pub fn value(&mut self, node: &'a Node) -> Result<Value<'a>> {
        self.context.spend(1)?;
        let inputs = self.context.inputs;
        match (&node.operation, node.operands.as_slice()) {
            (Operation::Constant(Value::String(text)), _) => Ok(Value::borrowed(text)),
            (Operation::Constant(value), _) => Ok(value.clone()),
            (Operation::Now, _) => now(inputs),
            (Operation::Tool, _) => Ok(Value::borrowed(inputs.tool())),
            (Operation::Role, _) => Ok(Value::borrowed(inputs.role())),
            (Operation::Subject, _) => inputs.subject().map(Value::borrowed).ok_or(EvalError::NoSubject),
            (Operation::SubjectOrNull, _) => Ok(inputs.subject().map_or(Value::Null, Value::borrowed)),
            (Operation::Slot(slot), _) => self.slot(*slot),
            (Operation::Member(access), [container, key]) => self.member(*access, container, key),
            (Operation::In, [item, container]) => self.is_in(item, container).map(Value::Boolean),
            (Operation::And, operands) => self.any_is(false, operands),
            (Operation::Or, operands) => self.any_is(true, operands),
            (Operation::Call(function), operands) => {
                let mut values = SmallVec::<[Value; 3]>::new();
                for operand in operands {
                    values.push(self.value(operand)?);
                }
                function.call(&values, &self.context)
            }
            (Operation::Loop(each), [range, bodies @ ..]) => self.run_loop(each, range, bodies),
            _ => self.rarer_value(node),
        }
    }

    /// Apart from `value`, to keep the stack frame of the common operations small.
    fn rarer_value(&mut self, node: &'a Node) -> Result<Value<'a>> {
        match (&node.operation, node.operands.as_slice()) {
            (Operation::Conditional, [condition, then, otherwise]) => {
                let branch = if self.truth(condition)? { then } else { otherwise };
                self.value(branch)
            }
            (Operation::NestedArgument(name), [operand]) => {
                let value = self.value(operand)?;
                self.context.typed(name, value)
            }
            (Operation::Matches(pattern), [text]) => {
                let text = self.value(text)?;
                pattern.is_found_in(text.as_str()?, &self.context).map(Value::Boolean)
            }
            (Operation::List(marks), items) => self.list(marks, items),
            (Operation::Map(marks), keys_and_values) => self.map(marks, keys_and_values),
            (Operation::Bind(slot), [bound, body]) => {
                let value = self.value(bound);
                self.keep(*slot, value);
                self.value(body)
            }
            (Operation::MapOptional { slot, is_flat }, [optional, body]) => {
                let Some(value) = self.marked(true, optional)? else { return Ok(Value::Optional(None)) };
                self.keep(*slot, Ok(value));
                self.marked(*is_flat, body).map(Value::optional)
            }
            (Operation::OrElse { unwraps }, [optional, otherwise]) => match (self.marked(true, optional)?, unwraps) {
                (Some(value), true) => Ok(value),
                (None, true) => self.value(otherwise),
                (Some(value), false) => Ok(Value::optional(Some(value))),
                (None, false) => self.marked(true, otherwise).map(Value::optional),
            },
            _ => Err(EvalError::WrongType),
        }
    }

    pub fn truth(&mut self, node: &'a Node) -> Result<bool> {
        self.value(node)?.as_boolean()
    }

    pub fn slot(&mut self, slot: usize) -> Result<Value<'a>> {
        if let Some(Some(known)) = self.slots.get(slot) {
            return known.clone();
        }
        let tree = self.tree;
        let value = self.value(tree.lets.get(slot).ok_or(EvalError::MissingKey)?);
        self.keep(slot, value.clone());
        value
    }

    /// So that the look-ups in each `let` are made again, and can be noted.
    pub fn forget_lets(&mut self) {
        self.slots.iter_mut().take(self.tree.lets.len()).for_each(|slot| *slot = None);
    }

    fn keep(&mut self, slot: usize, value: Result<Value<'a>>) {
        if let Some(slot) = self.slots.get_mut(slot) {
            *slot = Some(value);
        }
    }

    fn any_is(&mut self, decisive: bool, operands: &'a [Node]) -> Result<Value<'a>> {
        decide(decisive, operands.iter().map(|operand| self.truth(operand)))
    }

    fn member(&mut self, access: Access, container: &'a Node, key_node: &'a Node) -> Result<Value<'a>> {
        let (container, key) = (self.value(container)?, self.value(key_node)?);
        let (found, access) = match &container {
            // Whatever follows an optional is optional too.
            Value::Optional(inner) => {
                let found = inner.as_deref().map_or(Ok(None), |inner| self.find(inner, &key, key_node))?;
                (found, if access == Access::Presence { access } else { Access::Optional })
            }
            _ => (self.find(&container, &key, key_node)?, access),
        };
        match (access, found, container) {
            (Access::Presence, found, _) => Ok(Value::Boolean(found.is_some())),
            (Access::Optional, found, _) => found.transpose().map(Value::optional),
            (Access::Required, Some(value), _) => value,
            (Access::Required, None, Value::Map(Map::Facts(kind))) => Err(EvalError::MissingFact { kind }),
            (Access::Required, None, Value::List(_)) => Err(EvalError::OutOfRange),
            (Access::Required, None, _) => Err(EvalError::MissingKey),
        }
    }

    fn find(&mut self, container: &Value<'a>, key: &Value<'a>, written: &'a Node) -> Result<Option<Result<Value<'a>>>> {
        let Value::Map(map) = container else {
            let list = container.as_list()?;
            return Ok(usize::try_from(key.as_integer()?).ok().and_then(|index| list.get(index)));
        };
        let found = self.context.find(map, key)?;
        if let (None, Map::Facts(kind)) = (&found, map) {
            self.note(Miss { kind: *kind, key: Some((key.clone(), written)) });
        }
        Ok(found)
    }

    fn note(&mut self, miss: Miss<'a>) {
        if let Some(misses) = self.misses.as_mut().filter(|misses| misses.iter().all(|known| known.kind != miss.kind)) {
            misses.push(miss);
        }
    }

    fn is_in(&mut self, item_node: &'a Node, container: &'a Node) -> Result<bool> {
        let (item, container) = (self.value(item_node)?, self.value(container)?);
        match &container {
            Value::List(list) => self.context.has_item(list, &item),
            _ => Ok(self.find(&container, &item, item_node)?.is_some()),
        }
    }

    /// The value of a node, or what it holds if it is marked as an optional.
    fn marked(&mut self, is_optional: bool, node: &'a Node) -> Result<Option<Value<'a>>> {
        let value = self.value(node)?;
        if is_optional { Ok(value.as_optional()?.cloned()) } else { Ok(Some(value)) }
    }

    fn list(&mut self, marks: &[bool], items: &'a [Node]) -> Result<Value<'a>> {
        let items = marks.iter().zip(items).filter_map(|(mark, item)| self.marked(*mark, item).transpose());
        items.collect::<Result<_>>().map(Value::list)
    }

    fn map(&mut self, marks: &[bool], keys_and_values: &'a [Node]) -> Result<Value<'a>> {
        let mut entries = Vec::new();
        for (mark, [key, value]) in marks.iter().zip(keys_and_values.as_chunks().0) {
            let key = self.value(key)?;
            self.context.spend_on_keys(&key, entries.len())?;
            entries.extend(self.marked(*mark, value)?.map(|value| (key, value)));
        }
        Value::map(entries)
    }

    pub fn range(&mut self, node: &'a Node) -> Result<Range<'a>> {
        let map = match self.value(node)? {
            Value::List(list) => return Ok(Range::Items(list)),
            Value::Map(map) => map,
            _ => return Err(EvalError::WrongType),
        };
        let entries = self.context.entries(&map)?;
        if let (Map::Facts(kind), true) = (map, entries.is_empty()) {
            self.note(Miss { kind, key: None });
        }
        Ok(Range::Entries(entries))
    }

    /// Sets a macro's variables to one item of its range, and gives the value of the first variable.
    pub fn enter(&mut self, each: &Loop, range: &Range<'a>, index: usize) -> Result<Value<'a>> {
        self.context.spend(1)?;
        let (first, second) = match range {
            Range::Items(list) => {
                let item = list.get(index).ok_or(EvalError::OutOfRange)?;
                if each.variables.len() == 1 { (item, None) } else { (Ok(Value::number(index)), Some(item)) }
            }
            Range::Entries(entries) => {
                let (key, value) = entries.get(index).ok_or(EvalError::OutOfRange)?;
                (Ok(key.clone()), Some(value.clone()))
            }
        };
        for ((_, slot), value) in each.variables.iter().zip([first.clone()].into_iter().chain(second)) {
            self.keep(*slot, value);
        }
        first
    }

    fn run_loop(&mut self, each: &Loop, range: &'a Node, bodies: &'a [Node]) -> Result<Value<'a>> {
        let (LoopResult::All | LoopResult::Exists, [test]) = (each.gives, bodies) else {
            let range = self.range(range)?;
            return self.collect(each, &range, bodies);
        };
        let (range, rest) = match self.range(range) {
            // One known item may decide it, whatever the others are.
            Err(error @ EvalError::UnknownFact { .. }) => (self.known_part(each, range)?, Some(Err(error))),
            range => (range?, None),
        };
        let truths = (0..range.len()).map(|index| self.enter(each, &range, index).and_then(|_| self.truth(test)));
        decide(each.gives == LoopResult::Exists, truths.chain(rest))
    }

    /// The items that a range is sure to have, if it is a kind of fact, or is made from one item by item.
    fn known_part(&mut self, outer: &Loop, node: &'a Node) -> Result<Range<'a>> {
        self.context.spend(1)?;
        let tree = self.tree;
        match (&node.operation, node.operands.as_slice()) {
            (Operation::Constant(Value::Map(Map::Facts(kind))), _) => {
                self.context.known_facts(*kind).map(Range::Entries)
            }
            (Operation::Slot(slot), _) if let Some(bound) = tree.lets.get(*slot) => self.known_part(outer, bound),
            // A second variable would hold an index, which the unknown items could move.
            (Operation::Loop(each), [range, bodies @ ..])
                if outer.variables.len() == 1 && matches!(each.gives, LoopResult::Filter | LoopResult::List) =>
            {
                let range = self.known_part(each, range)?;
                Ok(Range::Items(self.collect(each, &range, bodies)?.as_list()?.clone()))
            }
            _ => self.range(node),
        }
    }

    /// Runs a macro that needs every item.
    fn collect(&mut self, each: &Loop, range: &Range<'a>, bodies: &'a [Node]) -> Result<Value<'a>> {
        let (test, result) = match (each.gives, bodies) {
            (LoopResult::ExistsOne | LoopResult::Filter, [test]) => (Some(test), None),
            (_, [result]) => (None, Some(result)),
            _ => (bodies.first(), bodies.last()),
        };
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for index in 0..range.len() {
            let first = self.enter(each, range, index)?;
            if test.map_or(Ok(true), |test| self.truth(test))? {
                keys.extend((each.gives == LoopResult::Map).then(|| first.clone()));
                values.push(result.map_or(Ok(first), |result| self.value(result))?);
            }
        }
        Ok(match each.gives {
            LoopResult::ExistsOne => Value::Boolean(values.len() == 1),
            LoopResult::Map => Value::Map(Map::Built(keys.into_iter().zip(values).collect())),
            _ => Value::list(values),
        })
    }
}

impl Range<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Items(list) => list.len(),
            Self::Entries(entries) => entries.len(),
        }
    }
}

/// CEL's `&&`, `||`, `all` and `exists`: one decisive operand outweighs any error, whichever comes first.
fn decide<'a>(decisive: bool, truths: impl Iterator<Item = Result<bool>>) -> Result<Value<'a>> {
    let mut first_error = None;
    for truth in truths {
        match truth {
            Ok(truth) if truth == decisive => return Ok(Value::Boolean(decisive)),
            Ok(_) => {}
            Err(EvalError::OutOfSteps) => return Err(EvalError::OutOfSteps),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(Value::Boolean(!decisive)), Err)
}

fn now<'a>(inputs: &dyn Inputs) -> Result<Value<'a>> {
    let micros = inputs.now().0.try_into().map_err(|_| EvalError::OutOfRange)?;
    Timestamp::after_epoch(jiff::SignedDuration::from_micros(micros)).map(Value::Timestamp)
}
