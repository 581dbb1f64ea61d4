//! The checked tree that is evaluated.

use std::ops::Range;

use super::functions::Function;
use super::pattern::Pattern;
use super::value::Value;
use crate::Text;

/// An expression with its `let`s.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub root: Node,
    /// Each has the slot of its position.
    pub lets: Vec<Node>,
    /// How many values an evaluation keeps: one for each `let`, and for each variable of a macro.
    pub slots: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub operation: Operation,
    pub operands: Vec<Node>,
    /// The whole text in which it was written.
    pub source: Text,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Operation {
    Constant(Value<'static>),
    Now,
    Tool,
    Role,
    /// An error if there is none, so that it equals nothing, not even a field that is `null`.
    Subject,
    /// `subject`, where it is compared with a written `null`.
    SubjectOrNull,
    /// The value in a slot. That of a `let` is computed when it is first read.
    Slot(usize),
    /// Of a list or map, and an index or key.
    Member(Access),
    /// Gives its operand the type of the nested argument with this dotted name.
    NestedArgument(Text),
    In,
    /// `&&`, which any false operand decides.
    And,
    /// `||`, which any true operand decides.
    Or,
    Conditional,
    Call(&'static Function),
    Matches(Box<Pattern>),
    /// Says of each item whether it is marked `?`.
    List(Vec<bool>),
    /// Says of each entry whether it is marked `?`. The operands are keys and values in turn.
    Map(Vec<bool>),
    /// Over its first operand. The others are evaluated for each item.
    Loop(Loop),
    /// `cel.bind`: keeps its first operand in a slot, and gives its second.
    Bind(usize),
    /// `optMap`, or `optFlatMap` if the second operand is itself an optional.
    MapOptional {
        slot: usize,
        is_flat: bool,
    },
    /// `or`, or `orValue` if it unwraps.
    OrElse {
        unwraps: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// `a.b` and `a[b]`.
    Required,
    /// `a.?b` and `a[?b]`.
    Optional,
    /// `has(a.b)`.
    Presence,
}

#[derive(Clone, Debug)]
pub(super) struct Loop {
    pub gives: LoopResult,
    /// The name and slot of each variable. One holds an item or a key. Two hold an index or key, and its value.
    pub variables: Vec<(Text, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LoopResult {
    All,
    Exists,
    ExistsOne,
    Filter,
    List,
    Map,
}

impl Node {
    /// As it was written, but on one line.
    pub fn text(&self) -> Text {
        let written = self.source.get(self.span.clone()).unwrap_or_default();
        written.lines().map(str::trim).collect::<Vec<_>>().join(" ").into()
    }

    pub fn as_constant(&self) -> Option<&Value<'static>> {
        if let Operation::Constant(value) = &self.operation { Some(value) } else { None }
    }
}
