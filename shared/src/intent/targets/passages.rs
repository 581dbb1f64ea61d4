//! Trusted texts, indexed so that a value is found in them without reading them all again.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;

use super::names::{Name, Spelling};
use crate::Text;
use crate::intent::memory::table_bytes;
use crate::intent::scripts::{is_letter, is_unspaced};
use crate::value::folding::compose;

/// How many places are tried, latest first, of those where the value's rarest part occurs.
const MAX_PLACES: usize = 256;

/// Each passage has a `Note`, by which a caller decides at the time of asking whether the passage counts.
#[derive(Clone, Debug)]
pub struct Passages<Note> {
    passages: Vec<Passage<Note>>,
    /// By the hash of a part. Parts with the same hash share an entry, since each place is compared with the value.
    parts: HashMap<u32, PartCount>,
    /// Every part of every passage, in order.
    places: Vec<Occurrence>,
    bytes: usize,
}

#[derive(Clone, Debug)]
struct Passage<Note> {
    text: Text,
    note: Note,
    /// How many bytes the passages before it have.
    start: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct PartCount {
    count: u32,
    /// An index into `places`.
    latest: u32,
}

#[derive(Clone, Copy, Debug)]
struct Occurrence {
    /// Counted in bytes through all the passages.
    at: u32,
    /// The index of the place where this part occurred before, if it did.
    earlier: u32,
}

impl<Note> Default for Passages<Note> {
    fn default() -> Self {
        Self { passages: Vec::new(), parts: HashMap::default(), places: Vec::new(), bytes: 0 }
    }
}

impl<Note> Passages<Note> {
    /// Indexes a text, which is kept with its accents composed.
    pub fn add(&mut self, text: &Text, note: Note) {
        let text = match compose(text) {
            Cow::Borrowed(_) => text.clone(),
            Cow::Owned(text) => text.into(),
        };
        for (at, part) in parts(&text) {
            let (Ok(at), Ok(place)) = ((self.bytes + at).try_into(), self.places.len().try_into()) else { break };
            let part = self.parts.entry(part).or_default();
            self.places.push(Occurrence { at, earlier: part.latest });
            *part = PartCount { count: part.count + 1, latest: place };
        }
        let start = self.bytes;
        self.bytes += text.len();
        self.passages.push(Passage { text, note, start });
    }

    /// Whether the value stands whole in a passage that counts, and not as a piece of a longer name.
    pub fn names(&self, written: &str, spelling: Spelling, counts: impl Fn(&Note) -> bool) -> bool {
        self.notes(written, spelling, counts).next().is_some()
    }

    /// For each spelling of the value, the note of the latest passage that counts and in which it stands whole.
    pub(in crate::intent) fn notes(
        &self,
        written: &str,
        spelling: Spelling,
        counts: impl Fn(&Note) -> bool,
    ) -> impl Iterator<Item = &Note> {
        let names = (!self.is_empty()).then(|| Name::spellings(written, spelling));
        names.into_iter().flatten().filter_map(move |name| self.find(&name, &counts))
    }

    pub(super) fn first_note(&self) -> Option<&Note> {
        self.passages.first().map(|passage| &passage.note)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.passages.is_empty()
    }

    pub(in crate::intent) fn retain(&mut self, keeps: impl Fn(&Note) -> bool) {
        let kept = std::mem::take(self).passages.into_iter().filter(|passage| keeps(&passage.note));
        kept.for_each(|passage| self.add(&passage.text, passage.note));
    }

    /// About how many bytes of memory it takes, with its texts.
    pub fn weight(&self) -> usize {
        self.bytes
            + self.passages.capacity() * size_of::<Passage<Note>>()
            + self.places.capacity() * size_of::<Occurrence>()
            + table_bytes(&self.parts)
    }

    fn find(&self, name: &Name, counts: impl Fn(&Note) -> bool) -> Option<&Note> {
        let mut rarest: Option<(usize, PartCount)> = None;
        for (offset, part) in parts(name.text()) {
            let found = *self.parts.get(&part)?;
            if rarest.is_none_or(|(_, fewest)| found.count < fewest.count) {
                rarest = Some((offset, found));
            }
        }
        let (offset, PartCount { count, latest }) = rarest?;
        let place = |index: u32| self.places.get(index as usize);
        let places = std::iter::successors(place(latest), |it| place(it.earlier));
        places.take(MAX_PLACES.min(count as usize)).find_map(|place| {
            let at = place.at as usize;
            let passage = self.passages.get(self.passages.partition_point(|it| it.start <= at).checked_sub(1)?)?;
            let stands = name.stands_at(&passage.text, (at - passage.start).checked_sub(offset)?);
            (stands && counts(&passage.note)).then_some(&passage.note)
        })
    }
}

/// Where each part of a text starts, and a hash of it that ignores case. A part is a run of letters and digits, or one
/// letter of a script without spaces.
fn parts(text: &str) -> impl Iterator<Item = (usize, u32)> {
    let mut characters = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (at, first) = characters.find(|(_, character)| is_letter(*character))?;
        let goes_on = |(_, next): &(usize, char)| is_letter(*next) && !is_unspaced(*next) && !is_unspaced(first);
        let rest = std::iter::from_fn(|| characters.next_if(goes_on)).map(|(_, next)| next);
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        for character in [first].into_iter().chain(rest) {
            match character.is_ascii() {
                true => hasher.write_u8(character.to_ascii_lowercase() as u8),
                false => character.to_lowercase().for_each(|lower| hasher.write_u32(lower.into())),
            }
        }
        Some((at, hasher.finish() as u32))
    })
}
