//! What a method is, and the form of the table that declares them all.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The largest message, in either direction but for an operator's results.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// The parameters of a method, which tie its name to the type of its result.
pub trait Method: Serialize + DeserializeOwned {
    /// As it stands in a request's `method`.
    const NAME: &'static str;
    /// The `result` of a request that succeeds.
    type Reply: Serialize + DeserializeOwned;
}

/// What a server finds when it looks up the method `M` by its name.
pub trait Route<M: Method> {
    /// Typically a function that serves the method.
    const ROUTE: Self;
}

/// Declares the methods, each as `"name": Params { fields } => Reply,`. A reply that is followed by fields is declared
/// too. A field that ends in `= default` may be left out.
///
/// It also makes `route`, through which a server that lacks one of the methods fails to compile.
macro_rules! methods {
    ($(
        $(#[$about:meta])*
        $name:literal: $params:ident { $($fields:tt)* } => $reply:ident $({ $($reply_fields:tt)* })?,
    )*) => {
        $(
            $crate::protocol::method::message! {
                #[doc = concat!("The parameters of `", $name, "`.")]
                $(#[$about])*
                #[serde(deny_unknown_fields)]
                $params { $($fields)* }
            }
            $crate::protocol::method::message! {
                #[doc = concat!("The result of `", $name, "`.")]
                $reply $({ $($reply_fields)* })?
            }

            impl Method for $params {
                const NAME: &'static str = $name;
                type Reply = $reply;
            }
        )*

        /// Looks a method up by its name, for a server that has a [`Route`] for every method.
        pub fn route<R>(name: &str) -> Option<R>
        where
            $(R: Route<$params>,)*
        {
            match name {
                $($name => Some(<R as Route<$params>>::ROUTE),)*
                _ => None,
            }
        }
    };
}
pub(super) use methods;

/// Declares the struct of a method's parameters or result. A name without fields is declared elsewhere.
macro_rules! message {
    ($(#[$about:meta])* $name:ident) => {};
    (
        $(#[$about:meta])*
        $name:ident { $($(#[$meaning:meta])* $field:ident: $type:ty $(= $default:ident)?),* $(,)? }
    ) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $(#[$about])*
        pub struct $name {
            $(
                $(#[$meaning])*
                $(#[serde($default, skip_serializing_if = "is_default")])?
                pub $field: $type,
            )*
        }
    };
}
pub(super) use message;

/// For `skip_serializing_if`.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
