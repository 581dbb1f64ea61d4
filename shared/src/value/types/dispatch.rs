//! Turns the list of argument types into enums, whose methods pass each call on to the type's own file.

/// Each line is `Variant(VALUE): DEFINITION;`, with `holding PART_DEFINITION` for a type that implements `Holds`.
///
/// The methods mean what those of the same name in `TypeDefinition` do.
macro_rules! arg_types {
    ($($name:ident($value:ty): $definition:ty $(, holding $part:ty)?;)*) => {
        /// What a policy gives as an argument's `type`. It displays as that word.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum ArgType {
            $(#[doc = concat!("Its arguments are read as [`Value::", stringify!($name), "`].")] $name,)*
        }

        /// An argument, or one item of a list, that has been read as its type.
        #[derive(Clone, Debug)]
        pub enum Value {
            $(#[doc = concat!("What `", stringify!($definition), "` has read.")] $name($value),)*
        }

        /// A list of patterns, compiled for one type.
        #[derive(Debug)]
        pub(crate) enum TypedPatterns {
            $($name(<$definition as TypeDefinition>::Patterns),)*
        }

        impl ArgType {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];

            pub(crate) fn properties(self) -> &'static Properties {
                match self { $(Self::$name => &<$definition>::PROPERTIES,)* }
            }

            pub(crate) fn may_do(self, kind: $crate::value::DeedKind, to_path: $crate::value::DeedKind) -> bool {
                match self { $(Self::$name => <$definition>::may_do(kind, to_path),)* }
            }

            pub(crate) fn ends_pattern(self, separator: &Separator) -> bool {
                match self { $(Self::$name => <$definition>::ends_pattern(separator),)* }
            }

            pub(crate) fn continues_in_comment(self, comment: &str) -> bool {
                match self { $(Self::$name => <$definition>::continues_in_comment(comment),)* }
            }
        }

        impl Value {
            /// The error completes "the argument …", and never quotes the value.
            pub fn read(arg_type: ArgType, json: &Json, place: &Place) -> Result<Self, &'static str> {
                match arg_type { $(ArgType::$name => <$definition>::read(json, place).map(Self::$name),)* }
            }

            /// Equal for two values of one type exactly when they are the same value, however each was spelt.
            pub fn identity(&self) -> Text {
                match self { $(Self::$name(value) => <$definition>::identity(value),)* }
            }

            /// The exact value of an integer, a number, money, or an `any` that is a number.
            pub fn number(&self) -> Option<Decimal> {
                match self { $(Self::$name(value) => <$definition>::number(value),)* }
            }

            /// Whether this names one of the gate's own files or, if `recursive`, a folder that holds one.
            pub fn reaches(&self, protected: &Protected, recursive: bool) -> bool {
                match self { $(Self::$name(value) => <$definition>::reaches(value, protected, recursive),)* }
            }

            pub(crate) fn arg_type(&self) -> ArgType {
                match self { $(Self::$name(_) => ArgType::$name,)* }
            }

            pub(crate) fn judged_bytes(&self) -> usize {
                match self { $(Self::$name(value) => <$definition>::judged_bytes(value),)* }
            }

            pub(crate) fn is_unresolved(&self) -> bool {
                match self { $(Self::$name(value) => <$definition>::is_unresolved(value),)* }
            }

            pub(crate) fn deeds(
                &self,
                to_path: $crate::value::DeedKind,
                programs: &$crate::value::Programs,
            ) -> Vec<$crate::value::Deed> {
                match self { $(Self::$name(value) => <$definition>::deeds(value, to_path, programs),)* }
            }

            pub(crate) fn readable_part(self) -> Self {
                match self { $(Self::$name(value) => Self::$name(<$definition>::readable_part(value)),)* }
            }

            pub(crate) fn needs_a_person(&self) -> bool {
                match self { $(Self::$name(value) => <$definition>::needs_a_person(value),)* }
            }

            pub(crate) fn advice(&self) -> Option<&'static str> {
                match self { $(Self::$name(value) => <$definition>::advice(value),)* }
            }

            /// `Unknown` for a value whose type holds no parts.
            pub(crate) fn judge_parts(&self, key: &str, judge: &impl PartJudge) -> Truth {
                match self {
                    $($(Self::$name(value) => {
                        <$definition>::judge_parts(value, key, |parts| judge.judge_each::<$part>(parts))
                    })?)*
                    _ => Truth::Unknown,
                }
            }
        }

        impl TypedPatterns {
            pub fn empty(arg_type: ArgType) -> Self {
                match arg_type { $(ArgType::$name => Self::$name(Default::default()),)* }
            }

            pub fn add(&mut self, pattern: &str) -> Result<(), BadPattern> {
                match self { $(Self::$name(patterns) => <$definition>::add_pattern(patterns, pattern),)* }
            }

            /// `Unknown` for a value of another type.
            pub fn judge(&self, value: &Value, usage: ValueUse) -> Truth {
                match (self, value) {
                    $((Self::$name(patterns), Value::$name(value)) => <$definition>::judge(patterns, value, usage),)*
                    _ => Truth::Unknown,
                }
            }

            pub fn judge_object(&self, value: &Value, place: &Place) -> Truth {
                match (self, value) {
                    $((Self::$name(all), Value::$name(value)) => <$definition>::judge_object(all, value, place),)*
                    _ => Truth::Unknown,
                }
            }

            pub fn holds(&self, value: &Value, place: &Place) -> Truth {
                match (self, value) {
                    $((Self::$name(patterns), Value::$name(value)) => <$definition>::holds(patterns, value, place),)*
                    _ => Truth::Unknown,
                }
            }
        }

        impl Parts {
            pub const ALL: &[Self] = &[$($(
                Self { holder: ArgType::$name, arg_type: <$part>::ARG_TYPE, keys: <$definition>::KEYS },
            )?)*];
        }

        $(impl Listed for $definition {
            const ARG_TYPE: ArgType = ArgType::$name;

            fn to_value(value: &Self::Value) -> Value {
                Value::$name(value.clone())
            }

            fn patterns(typed: &TypedPatterns) -> Option<&Self::Patterns> {
                if let TypedPatterns::$name(patterns) = typed { Some(patterns) } else { None }
            }
        })*
    };
}
pub(super) use arg_types;
