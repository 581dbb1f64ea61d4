//! A call's arguments, once they have been read as its tool declares them.

use std::sync::OnceLock;

use crate::Text;
use crate::json::Json;
use crate::value::{Deed, Value};

const MAX_FAULTS: usize = 16;
const MAX_SHOWN_NAME_CHARS: usize = 80;

/// The arguments of one call. Reading never fails: what is wrong is among the `faults`.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// One for each of the tool's `args`, in their order.
    pub values: Vec<Argument>,
    /// The first few things that are wrong. There are none if the arguments are well formed.
    pub faults: Vec<ArgumentFault>,
    /// What tells two calls apart besides `values`: unlisted arguments, and how values lay in a list of objects.
    pub others: Vec<(Text, Json)>,
    /// The optional arguments that some objects of a list have and others lack.
    pub(super) partial: Vec<usize>,
    /// What the call does, once something has asked.
    pub(super) deeds: OnceLock<Vec<CallDeed>>,
}

/// What a call gave for one declared argument.
#[derive(Clone, Debug)]
pub enum Argument {
    /// It was left out or null, and has no default.
    Absent,
    /// It is not of its type, or has been erased.
    Invalid,
    /// The value, or else the default, of an argument that is no list.
    One(Value),
    /// In the order written. Defaults for objects that lack the field come last.
    Many(Vec<Value>),
}

/// One deed of a call, and where it comes from.
#[derive(Clone, Debug)]
pub(crate) struct CallDeed {
    /// Its `program` is empty unless a command does it.
    pub deed: Deed,
    /// The index of the argument, and of the value in it.
    pub source: Option<(usize, usize)>,
    /// The object as matchers take it. A path is each file that it names, or a glob that nobody resolved.
    pub objects: Vec<Value>,
    /// The tool touches everything beneath the object, and nobody has looked at what is there.
    pub goes_beneath: bool,
}

/// Something that is wrong with the form of an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentFault {
    /// Dotted, and cut short if it is long. It may be one that the tool does not declare.
    pub name: Text,
    /// Which item of a list, counting from 0.
    pub item: Option<u32>,
    /// Completes "the argument …". It is safe to show the model.
    pub message: Text,
    /// The policy leaves it to a person, and does not deny the call.
    pub asks: bool,
}

impl Argument {
    /// None, if it is absent or invalid.
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Absent | Self::Invalid => &[],
            Self::One(value) => std::slice::from_ref(value),
            Self::Many(values) => values,
        }
    }
}

impl Arguments {
    /// The argument, unless any of it is absent or invalid.
    pub fn whole(&self, index: usize) -> Option<&Argument> {
        let argument = self.values.get(index).filter(|_| !self.partial.contains(&index));
        argument.filter(|argument| matches!(argument, Argument::One(_) | Argument::Many(_)))
    }

    pub(super) fn fault(&mut self, name: &str, item: Option<u32>, message: impl Into<Text>) {
        self.add_fault(name, item, message.into(), false);
    }

    /// As `fault`, for one that is left to a person.
    pub(super) fn doubt(&mut self, name: &str, item: Option<u32>, message: impl Into<Text>) {
        self.add_fault(name, item, message.into(), true);
    }

    /// Those that ask must not crowd out one that denies.
    fn add_fault(&mut self, name: &str, item: Option<u32>, message: Text, asks: bool) {
        if self.faults.iter().filter(|fault| fault.asks == asks).count() < MAX_FAULTS {
            let name = name.chars().take(MAX_SHOWN_NAME_CHARS).collect();
            self.faults.push(ArgumentFault { name, item, message, asks });
        }
    }
}
