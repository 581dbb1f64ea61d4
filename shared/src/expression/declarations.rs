//! What an expression may name, and what it turned out to read.

use crate::Text;

/// The arguments and facts that an expression may name.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// The listed arguments, or `None` if any name may be read. A dotted name declares its first part.
    pub arguments: Option<Vec<Text>>,
    /// The listed arguments, by their dotted names, that have one type in every call.
    pub types: Vec<(Text, ListedType)>,
    /// Everywhere else, a kind is given by its position here.
    pub kinds: Vec<FactKind>,
}

/// What an argument is to an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListedType {
    /// Its type, or that of each item.
    pub scalar: Scalar,
    /// It is a list.
    pub is_list: bool,
}

/// The types that a policy can give an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// `boolean`.
    Boolean,
    /// `integer`, `number` and `money`.
    Number,
    /// `text`, and all that is read from text.
    String,
}

/// A kind of fact.
#[derive(Clone, Debug)]
pub struct FactKind {
    /// The `KIND` of `facts.KIND`.
    pub name: Text,
    /// The dotted paths that any tool keeps for it.
    pub fields: Vec<Text>,
}

/// What an expression must give. One that can only give something else does not compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// A condition.
    Boolean,
    /// A cost or a limit.
    Number,
    /// Any value. As in CEL without its type checker, it may compare values that can never be equal.
    Any,
}

/// The inputs on which an expression's value may depend.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// The arguments that it names.
    pub arguments: Vec<Text>,
    /// It uses `args` as a whole, or with a computed name.
    pub all_arguments: bool,
    /// The kinds of fact that it names.
    pub kinds: Vec<usize>,
    /// It uses `now`.
    pub now: bool,
    /// It uses `subject`.
    pub subject: bool,
}

impl Reads {
    /// Whether it needs the call's arguments at all.
    pub fn any_argument(&self) -> bool {
        self.all_arguments || !self.arguments.is_empty()
    }
}
