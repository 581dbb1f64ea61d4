//! Arguments and results, which are stored apart from the events that they belong to.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::definition::Definition;
use crate::digest::{Digest, Fingerprint};
use crate::json::{Json, lenient};
use crate::protocol::Authorize;
use crate::secrets::credentials::{self, Credential, Scan};

/// Random, so that the digest of an erased payload cannot be used to guess it.
pub type Salt = Fingerprint;

/// A call's arguments, a result, or words that hold a secret. An event holds only the digest, so the content can be
/// erased and the record still verifies.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Payload {
    digest: Digest,
    #[serde(skip)]
    content: Option<Arc<PayloadContent>>,
    /// What may be shown of it, if it holds a secret.
    #[serde(skip)]
    masked: Option<Arc<Masked>>,
}

#[derive(Debug)]
struct Masked {
    copy: Payload,
    /// If the copy is a fallback, the digest of the content alone. The event's digest is then of this and the copy.
    content_digest: Option<Digest>,
    /// The key was not at hand, so the content is only the copy.
    replaces_content: bool,
}

#[derive(Debug)]
struct PayloadContent {
    salt: Salt,
    text: String,
    /// Parsed on first use, as most stored results are never looked at again.
    json: OnceLock<Option<Json>>,
    /// What a text result says, where that text is JSON.
    inner: OnceLock<Option<Json>>,
    scan: OnceLock<Option<Box<Scan<Payload>>>>,
    is_partial: bool,
}

/// Making a payload, and reading it.
impl Payload {
    /// Writes `json` as text, and takes the digest of that with `salt`.
    pub fn new(json: Json, salt: Salt) -> Self {
        Self::reported(json, false, salt)
    }

    /// A result, which `is_partial` if the tool returned more.
    pub fn reported(json: Json, is_partial: bool, salt: Salt) -> Self {
        let text = serde_json::to_string(&json).unwrap_or_default();
        let digest = digest_of(salt, &text);
        let content = PayloadContent { json: OnceLock::from(Some(json)), is_partial, ..PayloadContent::of(salt, text) };
        Self { digest, content: Some(Arc::new(content)), masked: None }
    }

    /// All that a call says beside the tool's name.
    pub(crate) fn input(
        Authorize { args, cwd, links, scripts, places, definition, .. }: Authorize,
        salt: Salt,
    ) -> Self {
        let mut parts = vec![(Text::new_static("args"), args)];
        let mut add = |key, part: Option<Json>| parts.extend(part.map(|part| (Text::new_static(key), part)));
        add("cwd", cwd.map(Json::Text));
        add("links", links);
        add("scripts", scripts);
        add("places", places);
        add("definition", definition.map(|it| Json::Text(it.0)));
        Self::new(Json::Object(parts), salt)
    }

    /// Does the parsing and searching that would otherwise fall to whoever first needs it.
    pub fn prepare(&self) {
        _ = (self.result(), self.without_credentials().result());
    }

    /// None if the content is absent, or is not JSON.
    pub fn json(&self) -> Option<&Json> {
        let content = self.content.as_deref()?;
        content.json.get_or_init(|| Json::parse(&content.text).ok()).as_ref()
    }

    /// The arguments, in a call's input.
    pub fn args(&self) -> Option<&Json> {
        self.json()?.get("args")
    }

    /// The folder that a call was made in, if its input gives one.
    pub fn cwd(&self) -> Option<&Text> {
        self.json()?.get("cwd")?.scalar()
    }

    /// Where the adapter found that a call's paths lead, if its input says.
    pub fn links(&self) -> Option<&Json> {
        self.json()?.get("links")
    }

    /// The text of the local files that a call would run, if its input gives any.
    pub(crate) fn scripts(&self) -> Option<&Json> {
        self.json()?.get("scripts")
    }

    /// What `$repository` and `$temp` stand for in a call, if its input says.
    pub(crate) fn places(&self) -> Option<&Json> {
        self.json()?.get("places")
    }

    /// What the tool's server says of it, if a call's input gives that.
    pub(crate) fn definition(&self) -> Option<Definition> {
        self.json()?.get("definition")?.scalar().cloned().map(Definition)
    }

    /// A result, where text that is JSON is read as JSON.
    pub fn result(&self) -> Option<&Json> {
        let json = self.json()?;
        let Json::Text(text) = json else { return Some(json) };
        self.content.as_deref()?.inner.get_or_init(|| Json::parse(text).ok()).as_ref().or(Some(json))
    }

    /// The result is text that only a lenient reader takes for JSON, and readers may differ on what it says.
    pub(crate) fn is_faulty_json(&self) -> bool {
        let is_text = matches!(self.json(), Some(Json::Text(_))) && self.result() == self.json();
        is_text
            && self
                .json()
                .and_then(Json::scalar)
                .is_some_and(|text| lenient::parse(text).is_ok() && Json::parse(text).is_err())
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.content.as_ref().is_some_and(|content| content.is_partial)
    }
}

/// Storing, erasing and checking the content.
impl Payload {
    /// What the event is recorded with. It outlasts the content.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// What there is to store, unless it was erased.
    pub fn content(&self) -> Option<(Salt, &str)> {
        self.content.as_deref().map(|content| (content.salt, content.text.as_str()))
    }

    /// Puts stored content back beside its digest.
    pub fn attach(&mut self, salt: Salt, text: String) {
        self.content = Some(Arc::new(PayloadContent::of(salt, text)));
    }

    /// Leaves only the digest.
    pub fn erase(&mut self) {
        (self.content, self.masked) = (None, None);
    }

    /// It was erased, or left out of a recording.
    pub fn is_absent(&self) -> bool {
        self.content.is_none()
    }

    /// What was recorded cannot all be read.
    pub(crate) fn is_incomplete(&self) -> bool {
        self.is_absent() || self.is_locked()
    }

    /// The content is here, and is what the event was recorded with.
    pub fn is_intact(&self) -> bool {
        self.content()
            .is_some_and(|(salt, text)| digest_of(salt, text) == self.fallback_digest().unwrap_or(self.digest))
    }
}

/// Secrets, which are stored encrypted and shown masked.
impl Payload {
    /// It must be stored encrypted, shown masked, and left out of recordings.
    pub fn is_secret(&self) -> bool {
        self.masked.is_some()
    }

    /// The payload as a person may see it.
    pub fn shown(&self) -> &Self {
        self.masked.as_deref().map_or(self, |masked| &masked.copy)
    }

    /// Marks the payload as secret, and keeps the copy that may be shown.
    pub(crate) fn set_masked(&mut self, masked: Json) {
        let copy = Self::new(masked, Salt::default());
        self.masked = Some(Arc::new(Masked { copy, content_digest: None, replaces_content: false }));
    }

    /// As `set_masked`, but the masked copy is to be stored in the clear, for a reader that lacks the key.
    pub(crate) fn set_masked_with_fallback(&mut self, masked: Json) {
        let (copy, content_digest) = (Self::new(masked, Salt::default()), Some(self.digest));
        self.digest = with_fallback(self.digest, copy.content().map_or("", |(_, text)| text));
        self.masked = Some(Arc::new(Masked { copy, content_digest, replaces_content: false }));
    }

    /// The digest of the content alone, if the masked copy is a fallback.
    pub fn fallback_digest(&self) -> Option<Digest> {
        self.masked.as_ref()?.content_digest
    }

    /// As `attach`, for a payload that holds a secret.
    pub fn attach_secret(&mut self, salt: Salt, text: String, masked: String) {
        self.attach(salt, text);
        self.masked = Some(Arc::new(Masked::stored(masked, None, false)));
    }

    /// As `attach_secret`, for one that has a fallback. Without its `content`, the masked copy stands in for it.
    /// None if the copy is not the one that the event was recorded with.
    pub fn attach_fallback(&mut self, content: Option<(Salt, String)>, digest: Digest, masked: String) -> Option<()> {
        (with_fallback(digest, &masked) == self.digest).then_some(())?;
        let replaces_content = content.is_none();
        let (salt, text) = content.unwrap_or_else(|| (Salt::default(), masked.clone()));
        self.attach(salt, text);
        self.masked = Some(Arc::new(Masked::stored(masked, Some(digest), replaces_content)));
        Some(())
    }

    /// Notes that it is stored encrypted, and was not decrypted.
    pub fn lock(&mut self) {
        let masked = Masked { copy: Self::blank(), content_digest: None, replaces_content: false };
        (self.content, self.masked) = (None, Some(Arc::new(masked)));
    }

    /// It was not decrypted.
    pub fn is_locked(&self) -> bool {
        self.masked.as_ref().is_some_and(|masked| masked.replaces_content || self.is_absent())
    }

    fn blank() -> Self {
        Self { digest: Digest::default(), content: None, masked: None }
    }
}

/// Credentials, which are searched for once.
impl Payload {
    /// Credentials that are only samples count too.
    pub(crate) fn has_credentials(&self) -> bool {
        self.scan().is_some()
    }

    pub(crate) fn credentials(&self) -> &[Credential] {
        self.scan().map_or(&[], |scan| &scan.credentials)
    }

    pub(crate) fn without_credentials(&self) -> &Self {
        self.scan().map_or(self, |scan| &scan.masked)
    }

    fn scan(&self) -> Option<&Scan<Self>> {
        let content = self.content.as_deref()?;
        let keep =
            |Scan { credentials, masked }| Box::new(Scan { credentials, masked: Self::new(masked, Salt::default()) });
        content.scan.get_or_init(|| credentials::scan(&content.text).map(keep)).as_deref()
    }
}

impl PayloadContent {
    fn of(salt: Salt, text: String) -> Self {
        Self { salt, text, json: OnceLock::new(), inner: OnceLock::new(), scan: OnceLock::new(), is_partial: false }
    }
}

impl Masked {
    fn stored(text: String, content_digest: Option<Digest>, replaces_content: bool) -> Self {
        let mut copy = Payload::blank();
        copy.attach(Salt::default(), text);
        Self { copy, content_digest, replaces_content }
    }
}

fn with_fallback(content: Digest, masked: &str) -> Digest {
    Digest::of(&[b"fallback", &content.0, masked.as_bytes()])
}

fn digest_of(salt: Salt, text: &str) -> Digest {
    Digest::of(&[&salt.0, text.as_bytes()])
}
