//! Arguments and results, which are stored apart from the events that they belong to.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::digest::{Digest, Fingerprint};
use crate::json::Json;

/// Random, so that the digest of an erased payload cannot be used to guess it.
pub type Salt = Fingerprint;

/// An event holds only the digest, so the content can be erased and the record still verifies.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Payload {
    digest: Digest,
    #[serde(skip)]
    content: Option<Arc<Content>>,
    /// What may be shown of it, if it holds a secret.
    #[serde(skip)]
    masked: Option<Arc<Payload>>,
}

#[derive(Debug)]
struct Content {
    salt: Salt,
    text: String,
    /// Parsed on first use, as most stored results are never looked at again.
    json: OnceLock<Option<Json>>,
    /// What a text result says, where that text is JSON.
    inner: OnceLock<Option<Json>>,
}

impl Payload {
    pub fn new(json: Json, salt: Salt) -> Self {
        let text = serde_json::to_string(&json).unwrap_or_default();
        let digest = digest_of(salt, &text);
        let content = Content { salt, text, json: OnceLock::from(Some(json)), inner: OnceLock::new() };
        Self { digest, content: Some(Arc::new(content)), masked: None }
    }

    /// All that a call says beside the tool's name.
    pub fn input(args: Json, cwd: Option<Text>, links: Option<Json>, salt: Salt) -> Self {
        let parts = [("args", Some(args)), ("cwd", cwd.map(Json::Text)), ("links", links)];
        Self::new(Json::Object(parts.into_iter().filter_map(|(key, part)| Some((key.into(), part?))).collect()), salt)
    }

    /// Puts stored content back beside its digest.
    pub fn attach(&mut self, salt: Salt, text: String) {
        self.content = Some(Arc::new(Content { salt, text, json: OnceLock::new(), inner: OnceLock::new() }));
    }

    /// As `attach`, for a payload that holds a secret.
    pub fn attach_secret(&mut self, salt: Salt, text: String, masked: String) {
        let mut shown = Self::blank();
        shown.attach(Salt::default(), masked);
        self.attach(salt, text);
        self.masked = Some(Arc::new(shown));
    }

    /// Notes that it is stored encrypted, and was not decrypted.
    pub fn lock(&mut self) {
        (self.content, self.masked) = (None, Some(Arc::new(Self::blank())));
    }

    pub(crate) fn conceal(&mut self, masked: Json) {
        self.masked = Some(Arc::new(Self::new(masked, Salt::default())));
    }

    fn blank() -> Self {
        Self { digest: Digest::default(), content: None, masked: None }
    }

    /// It must be stored encrypted, shown masked, and left out of recordings.
    pub fn is_secret(&self) -> bool {
        self.masked.is_some()
    }

    pub fn is_locked(&self) -> bool {
        self.is_secret() && self.is_absent()
    }

    /// The payload as a person may see it.
    pub fn shown(&self) -> &Self {
        self.masked.as_deref().unwrap_or(self)
    }

    /// What there is to store, unless it was erased.
    pub fn content(&self) -> Option<(Salt, &str)> {
        self.content.as_deref().map(|content| (content.salt, content.text.as_str()))
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// It was erased, or left out of a recording.
    pub fn is_absent(&self) -> bool {
        self.content.is_none()
    }

    /// Leaves only the digest.
    pub fn erase(&mut self) {
        (self.content, self.masked) = (None, None);
    }

    pub fn is_intact(&self) -> bool {
        self.content().is_some_and(|(salt, text)| digest_of(salt, text) == self.digest)
    }

    pub fn json(&self) -> Option<&Json> {
        let content = self.content.as_deref()?;
        content.json.get_or_init(|| Json::parse(&content.text).ok()).as_ref()
    }

    /// A result, where text that is JSON is read as JSON.
    pub fn result(&self) -> Option<&Json> {
        let json = self.json()?;
        let Json::Text(text) = json else { return Some(json) };
        self.content.as_deref()?.inner.get_or_init(|| Json::parse(text).ok()).as_ref().or(Some(json))
    }

    pub fn args(&self) -> Option<&Json> {
        self.json()?.get("args")
    }

    pub fn cwd(&self) -> Option<&Text> {
        self.json()?.get("cwd")?.scalar()
    }

    pub fn links(&self) -> Option<&Json> {
        self.json()?.get("links")
    }
}

fn digest_of(salt: Salt, text: &str) -> Digest {
    Digest::of(&[&salt.0, text.as_bytes()])
}
