//! Reads the JSON object that a host writes to its hook.

use std::path::PathBuf;

use remit_adapter_core::without_lone_surrogates;
use remit_shared::Text;
use remit_shared::json::{Json, JsonError, lenient};

/// An object's members as they were written, so that a flaw in one, such as a result, does not hide the others.
pub struct Fields<'a>(Vec<(Text, &'a str)>);

/// What is wrong with a payload.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("it is not JSON: {0}")]
    Syntax(JsonError),
    #[error("it has {0:.80?} twice")]
    Repeated(Text),
    #[error("it has no `{0}`")]
    Missing(&'static str),
    #[error("in its arguments, {0}")]
    Arguments(JsonError),
    #[error("{host} has no event {name:.80?}")]
    UnknownEvent { host: &'static str, name: Text },
    /// Some hosts run the hooks in another's settings.
    #[error("it comes from {0}")]
    OtherHost(&'static str),
}

impl<'a> Fields<'a> {
    pub fn of(object: &'a str) -> Result<Self, Flaw> {
        let mut members = lenient::members(object).map_err(Flaw::Syntax)?;
        members.sort_unstable();
        match members.array_windows().find(|[(left, _), (right, _)]| left == right) {
            Some([(key, _), _]) => Err(Flaw::Repeated(key.clone())),
            None => Ok(Self(members)),
        }
    }

    /// A hook's whole input, which may start with a byte order mark.
    pub fn of_payload(text: &'a str) -> Result<Self, Flaw> {
        Self::of(text.trim_start_matches('\u{feff}'))
    }

    /// The JSON text of a member that is not null.
    pub fn source(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, source)| key == name && *source != "null").map(|(_, source)| *source)
    }

    /// A string, or the digits of a number.
    pub fn text(&self, name: &str) -> Option<Text> {
        lenient::parse(self.source(name)?).ok()?.scalar().cloned()
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.text(name).is_some_and(|text| text == value)
    }

    pub fn required(&self, name: &'static str) -> Result<Text, Flaw> {
        self.text(name).ok_or(Flaw::Missing(name))
    }

    pub fn path(&self, name: &'static str) -> Result<PathBuf, Flaw> {
        self.required(name).map(|text| text.as_str().into())
    }

    pub fn object(&self, name: &str) -> Option<Self> {
        Self::of(self.source(name)?).ok()
    }

    /// A call's arguments. They are read strictly, since the tool must read them as the gate did.
    pub fn arguments(&self, name: &'static str) -> Result<Json, Flaw> {
        let source = self.source(name).ok_or(Flaw::Missing(name))?;
        Json::parse(&without_lone_surrogates(source)).map_err(Flaw::Arguments)
    }

    /// The objects in a list.
    pub fn each(&self, name: &str) -> impl Iterator<Item = Self> {
        let items = self.source(name).and_then(|list| lenient::items(list).ok());
        items.into_iter().flatten().filter_map(|item| Self::of(item).ok())
    }
}

/// A JSON object with its members in this order.
pub fn object<const N: usize>(members: [(&str, Json); N]) -> Json {
    Json::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
}
