//! What a program was given. Where a deed's object is no file or address, only that tells it from another of its kind.

use std::borrow::Cow;
use std::sync::Arc;

use super::field::{COMPUTED, Field, Stream, bytes};
use super::reader::Reader;
use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::value::deed::{Deed, DeedKind, DeedObject, Given};

/// Options whose values say what is published, and not where it goes.
const MESSAGES: &[&str] = &["--body", "--description", "--message", "--notes", "--subject", "--title"];
/// Other programs give these other meanings, as in `docker build -t`, so their values must also look like prose.
const SHORT_MESSAGES: &[&str] = &["-b", "-m", "-t"];
/// The same for the fields of a request to an API, with the one that names the comment that it answers.
const MESSAGE_FIELDS: &[&str] = &["body", "description", "message", "title", "in_reply_to"];
const FIELD_OPTIONS: &[&str] = &["--field", "--raw-field", "-F", "-f"];

impl Reader<'_> {
    /// Notes a command's arguments on the deeds after the first `start`. Those of an inner command keep their own
    /// words, and differ by the outer ones too, as with `ssh HOST`.
    pub fn note_given(&mut self, start: usize, arguments: &[Field], input: &Stream) {
        if !self.deeds.iter().skip(start).any(needs_given) {
            return;
        }
        let folder = self.cwd.join(&self.scope.folder, self.place.home).text();
        let setting = self.setting(&folder, input);
        let folder = Some(folder).filter(|_| !self.scope.folder.contains(COMPUTED));
        self.spend(2 * bytes(arguments) + 16 * self.deeds.len().saturating_sub(start));
        let all: Vec<&Field> = arguments.iter().collect();
        let whole = given(&all, folder.clone(), setting, Cow::Borrowed);
        let published = given(&without_messages(arguments), folder, setting, without_answered_comment);
        for deed in self.deeds.iter_mut().skip(start).filter(|deed| needs_given(deed)) {
            let outer = if deed.kind == DeedKind::Publish { &published } else { &whole };
            let inner = deed.given.get_or_insert_with(|| outer.clone());
            inner.identity =
                inner.identity.zip(outer.identity).map(|(inner, outer)| Fingerprint::of(&[&inner.0, &outer.0]));
        }
    }

    /// Stands for the folder, the input and the variables that a program may take from its environment. `None` if one
    /// of them is computed.
    fn setting(&mut self, folder: &str, input: &Stream) -> Option<Fingerprint> {
        let variables = self.scope.variables.clone();
        let mut exported: Vec<_> = variables.iter().filter(|(name, _)| !name.contains(char::is_lowercase)).collect();
        exported.sort_unstable_by_key(|(name, _)| *name);
        let file = input.file.as_ref().unwrap_or(&input.content);
        let mut parts = vec![folder, if input.is_connected { file.text.as_str() } else { "" }];
        for (name, values) in exported {
            parts.extend(values.iter().flat_map(|value| [name.as_str(), value.text.as_str()]));
        }
        let has_room = self.spend(8 * variables.len() + parts.iter().map(|part| part.len()).sum::<usize>());
        has_room.then(|| identity(parts.into_iter())).flatten()
    }
}

fn needs_given(deed: &Deed) -> bool {
    !deed.kind.takes_path() && deed.kind != DeedKind::Install && !matches!(deed.object, DeedObject::Address(_))
}

/// `compared` gives the part of an argument that tells two deeds apart.
fn given<'a>(
    arguments: &[&'a Field],
    folder: Option<Text>,
    setting: Option<Fingerprint>,
    compared: fn(&'a str) -> Cow<'a, str>,
) -> Given {
    let words: Arc<[Text]> = arguments.iter().map(|field| field.text.as_str().into()).collect();
    let compared: Vec<_> = arguments.iter().map(|field| compared(&field.text)).collect();
    let identity = identity(compared.iter().map(AsRef::as_ref)).zip(setting);
    Given { words, folder, identity: identity.map(|(words, setting)| Fingerprint::of(&[&words.0, &setting.0])) }
}

fn identity<'t>(parts: impl Iterator<Item = &'t str>) -> Option<Fingerprint> {
    let mut hasher = Hasher::default();
    for part in parts {
        hasher.part(Some(part).filter(|part| !part.contains(COMPUTED))?);
    }
    Some(hasher.finish())
}

fn without_messages(arguments: &[Field]) -> Vec<&Field> {
    let is_message = |option: &str, value: &str| {
        // `body=@FILE` sends a file.
        let is_message_field =
            |(name, text): (_, &str)| MESSAGE_FIELDS.contains(&name) && !text.starts_with(['@', '<']);
        MESSAGES.contains(&option)
            || SHORT_MESSAGES.contains(&option) && value.contains(char::is_whitespace)
            || FIELD_OPTIONS.contains(&option) && value.split_once('=').is_some_and(is_message_field)
    };
    let (mut kept, mut rest) = (Vec::new(), arguments.iter().peekable());
    while let Some(field) = rest.next() {
        let is_attached = field.text.split_once('=').is_some_and(|(option, value)| is_message(option, value));
        let takes_next = |next: &&Field| is_message(&field.text, &next.text) && !is_option(&next.text);
        if !is_attached && rest.next_if(takes_next).is_none() {
            kept.push(field);
        }
    }
    kept
}

/// Replies to the comments of one discussion are alike, as in `pulls/7/comments/123/replies`.
fn without_answered_comment(word: &str) -> Cow<'_, str> {
    match word.strip_suffix("/replies").and_then(|comment| comment.rsplit_once('/')) {
        Some((comments, id)) if id.bytes().all(|byte| byte.is_ascii_digit()) => format!("{comments}/replies").into(),
        _ => word.into(),
    }
}

/// A message may start with a dash, as a list does.
fn is_option(text: &str) -> bool {
    text.starts_with('-') && !text.contains(char::is_whitespace)
}
