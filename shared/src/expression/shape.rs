//! What is known of a value before it is computed: enough to check the names of arguments and fields.

use super::value::Type;
use crate::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Unknown,
    /// Only the type is known.
    Of(Type),
    /// `args`.
    Arguments,
    /// What a dotted name reaches in the arguments. Such a name passes through lists.
    Argument(Text),
    /// `facts.KIND`.
    Facts(usize),
    /// One fact of a kind.
    Fact(usize),
    /// A field of which only these dotted paths are kept. They pass through lists.
    Kept(Vec<Text>),
    List(Box<Shape>),
    Optional(Box<Shape>),
}

impl Shape {
    pub fn list_of(self) -> Self {
        if matches!(self, Self::Argument(_)) { self } else { Self::List(Box::new(self)) }
    }

    pub fn optional(self) -> Self {
        Self::Optional(Box::new(self))
    }

    pub fn type_of(&self) -> Option<Type> {
        match self {
            Self::Unknown | Self::Argument(_) | Self::Kept(_) => None,
            Self::Of(known) => Some(*known),
            Self::Arguments | Self::Facts(_) | Self::Fact(_) => Some(Type::Map),
            Self::List(_) => Some(Type::List),
            Self::Optional(_) => Some(Type::Optional),
        }
    }

    /// What an optional holds. Any other shape is its own.
    pub fn unwrapped(&self) -> &Self {
        if let Self::Optional(inner) = self { inner } else { self }
    }

    /// An item of a list, or a value of a map under a computed key.
    pub fn element(&self) -> Self {
        match self {
            Self::List(item) => Self::clone(item),
            Self::Facts(kind) => Self::Fact(*kind),
            Self::Argument(_) => self.clone(),
            Self::Kept(paths) if paths.iter().any(|path| path == "*") => Self::Unknown,
            // It may be a list, whose items have the same paths, or a map, whose values have the rest of each.
            Self::Kept(paths) => {
                let rests = paths.iter().filter_map(|path| Some(Text::from(path.split_once('.')?.1)));
                let mut paths: Vec<Text> = paths.iter().cloned().chain(rests).collect();
                paths.sort_unstable();
                paths.dedup();
                Self::Kept(paths)
            }
            _ => Self::Unknown,
        }
    }

    /// As `element`, under a key of this shape. A string is never the index of a list.
    pub fn element_under(&self, key: &Self) -> Self {
        match self {
            Self::Kept(paths) if key.type_of() == Some(Type::String) => {
                let rests = paths.iter().map(|path| Some(Text::from(path.split_once('.')?.1)));
                rests.collect::<Option<_>>().map_or(Self::Unknown, Self::Kept)
            }
            _ => self.element(),
        }
    }

    /// What a macro's only variable ranges over: the items of a list, or the keys of a map.
    pub fn item_or_key(&self) -> Self {
        if self.type_of() == Some(Type::Map) { Self::Unknown } else { self.element() }
    }

    /// A value that may be either. A fact beside `null` or a map is taken for a fact with a stand-in.
    pub fn either(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::List(left), Self::List(right)) => Self::List(Box::new(left.either(right))),
            (Self::Optional(left), Self::Optional(right)) => left.either(right).optional(),
            (known @ (Self::Fact(_) | Self::Argument(_)), Self::Of(Type::Null | Type::Map))
            | (Self::Of(Type::Null | Type::Map), known @ (Self::Fact(_) | Self::Argument(_)))
            | (known @ (Self::List(_) | Self::Argument(_)), Self::Of(Type::List))
            | (Self::Of(Type::List), known @ (Self::List(_) | Self::Argument(_))) => known.clone(),
            (known @ Self::Kept(_), Self::Of(Type::Null | Type::Map | Type::List))
            | (Self::Of(Type::Null | Type::Map | Type::List), known @ Self::Kept(_)) => known.clone(),
            _ => Self::Unknown,
        }
    }

    /// The types of two values that can never be equal. Anything may be compared with `null`.
    pub fn mismatch(&self, other: &Self) -> Option<(Type, Type)> {
        let types = self.type_of().zip(other.type_of());
        types.filter(|(left, right)| left != right && *left != Type::Null && *right != Type::Null)
    }
}
