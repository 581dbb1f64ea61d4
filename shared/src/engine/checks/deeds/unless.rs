//! `unless`: whether the user's own words make a rule's question needless.

use super::like::absolute;
use super::places::{Folders, beneath, page_spellings, pages};
use super::request::{Request, is_in_project};
use crate::Text;
use crate::engine::call::Call;
use crate::intent::{Spelling, Words};
use crate::policy::{SelectedDeed, Unless};
use crate::value::{DeedObject, Place, Value};

/// A request scores at least this. A policy may set `allow_at` lower, and a mere mention must still not count here.
const REQUEST_SCORE: f32 = 0.6;

/// What the user's latest words say of an object.
#[derive(PartialEq)]
enum Naming {
    Named,
    RuledOut,
    Neither,
}

pub(super) fn is_excused(unless: Unless, selected: &SelectedDeed, call: &Call) -> bool {
    let (deed, words) = (&selected.of_call.deed, &call.session.words);
    if unless == Unless::default() || matches!(deed.object, DeedObject::Unknown) {
        return false;
    }
    let place = &call.context().place;
    let is_asked = |is_named: bool| {
        let least_score = call.active.policy.intent.allow_at.max(REQUEST_SCORE);
        let Some(request) = unless.asked.then(|| Request::of(deed, words, least_score)).flatten() else { return false };
        let is_object_asked = match &deed.object {
            DeedObject::Name(name) => is_named && (request.names(name) || request.names(&deed.written)),
            _ => is_named,
        };
        let is_folder_asked = |folder: &Text| {
            is_in_project(folder, place)
                || latest_naming(path_spellings(folder, place), Spelling::Exact, words) == Naming::Named
        };
        (deed.is_usual || is_object_asked)
            && request.fits_arguments(deed, call)
            && deed.given.as_ref().is_none_or(|given| given.folder.as_ref().is_some_and(is_folder_asked))
    };
    match naming(selected, words, place) {
        Naming::Named => unless.named && selected.is_certain || is_asked(true),
        Naming::Neither => is_asked(false),
        Naming::RuledOut => false,
    }
}

/// To name a folder or a page names all beneath it. To rule one out does too, and wins within one message.
fn naming(selected: &SelectedDeed, words: &Words, place: &Place) -> Naming {
    let written = &selected.of_call.deed.written;
    let (spellings, spelling) = match (selected.object, &selected.of_call.deed.object) {
        (Some(_), DeedObject::Address(url)) => {
            (pages(url).into_iter().flat_map(|page| page_spellings(url, page)).collect(), Spelling::Url)
        }
        (Some(path @ Value::Path(_)), _) => {
            (absolute(path).map(|file| path_spellings(&file, place)).unwrap_or_default(), Spelling::Exact)
        }
        (Some(name), _) => (vec![name.identity().into(), written.to_string()], Spelling::Exact),
        (None, _) => return Naming::Neither,
    };
    latest_naming(spellings, spelling, words)
}

fn latest_naming(mut spellings: Vec<String>, spelling: Spelling, words: &Words) -> Naming {
    spellings.retain(|it| !it.is_empty());
    let named = spellings.iter().filter_map(|it| words.named_in(it, spelling)).max();
    match spellings.iter().filter_map(|it| words.ruled_out_in(it, spelling)).max() {
        Some(message) if Some(message) >= named => Naming::RuledOut,
        _ if named.is_some() => Naming::Named,
        _ => Naming::Neither,
    }
}

/// How a person may write the file, or a folder above it that is not broad.
fn path_spellings(file: &str, place: &Place) -> Vec<String> {
    let folders = Folders::of(place);
    let names = std::iter::once(file).chain(Folders::above(file)).take_while(|it| !folders.is_broad(it));
    let spellings = names.flat_map(|name| {
        let from_home = beneath(name, &folders.home).map(|rest| format!("~{rest}"));
        let starts = std::iter::once(folders.cwd.as_str()).chain(Folders::above(&folders.cwd));
        let relative = starts.enumerate().find_map(|(ups, start)| {
            Some(format!("{}{}", "../".repeat(ups), beneath(name, start)?.trim_start_matches('/')))
        });
        let dotted = relative.as_ref().map(|relative| format!("./{relative}"));
        [Some(name.to_owned()), from_home, relative, dotted].into_iter().flatten()
    });
    // A bare word such as `build` could be there by chance.
    spellings.flat_map(|it| [format!("{it}/"), it]).filter(|it| it.contains(['/', '.'])).collect()
}
