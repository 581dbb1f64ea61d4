//! Text as the crate holds it, and types that are stored as text.

/// Immutable text that is cheap to clone, and needs no allocation when it is as short as most names are.
pub type Text = smol_str::SmolStr;

const MAX_MISSPELT_BYTES: usize = 80;

/// The choice that a name may be a misspelling of.
pub(crate) fn nearest<'a>(name: &str, choices: &[&'a str]) -> Option<&'a str> {
    let name = Some(name.to_lowercase()).filter(|name| name.len() <= MAX_MISSPELT_BYTES)?;
    let scored = choices.iter().map(|choice| (strsim::osa_distance(&name, &choice.to_lowercase()), *choice));
    scored.min().filter(|(distance, _)| *distance <= name.chars().count().div_ceil(3)).map(|(_, choice)| choice)
}

/// Implements serde for a type through its `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::text::FromStrVisitor(std::marker::PhantomData))
            }
        }
    };
}
pub(crate) use serde_as_text;

/// Parses a string where it lies, without copying it.
pub(crate) struct FromStrVisitor<T>(pub std::marker::PhantomData<T>);

impl<T: std::str::FromStr<Err: std::fmt::Display>> serde::de::Visitor<'_> for FromStrVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}
