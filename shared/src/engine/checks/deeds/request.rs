//! Whether a deed is the very one that the user asked for. Its object is seldom all that says where it is done, so its
//! other arguments and its folder are held against the user's words too.

use super::places::{Folders, beneath};
use crate::Text;
use crate::engine::call::Call;
use crate::intent::{Phrases, Spelling, Words};
use crate::json::Json;
use crate::value::{Deed, DeedKind, Location, Place};

/// A deed with more arguments is taken to differ from the request.
const MAX_ARGUMENTS: usize = 64;
/// A longer argument is a text, and no name.
const MAX_NAME_BYTES: usize = 256;
/// Each with its other names. The first never goes without saying.
const ENVIRONMENTS: [&[&str]; 5] =
    [&["production", "prod"], &["staging", "stage"], &["development", "dev"], &["preview"], &["qa"]];
/// Work on these is other people's too, so it is discarded only if the user named them.
const SHARED_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];
/// After one of these, a number says which.
const NUMBERED: [&str; 6] = ["pr", "prs", "mr", "request", "issue", "run"];

/// What the user said in asking for a deed.
pub(super) struct Request<'a> {
    words: &'a Words,
    phrases: Phrases,
    /// Those of the clauses that ask for it, in lower case.
    terms: Vec<String>,
}

impl<'a> Request<'a> {
    /// `None` unless the user's words ask for the deed with at least this score.
    pub(super) fn of(deed: &Deed, words: &'a Words, least_score: f32) -> Option<Self> {
        let phrases = Phrases::asked_by(&deed.asked_by);
        if words.score(&phrases).score < least_score {
            return None;
        }
        let clauses = words.clauses_asking(&phrases, least_score);
        let terms = clauses.iter().flat_map(|clause| clause.split_whitespace()).map(|it| bare(it).to_lowercase());
        Some(Self { terms: terms.collect(), words, phrases })
    }

    /// To mention a remote elsewhere, as in "rebase on upstream and push it", is not to ask for a push to it.
    pub(super) fn names(&self, name: &str) -> bool {
        self.terms.contains(&bare(name).to_lowercase())
    }

    /// Whether nothing in the deed's arguments goes against the request, or beyond it.
    pub(super) fn fits_arguments(&self, deed: &Deed, call: &Call) -> bool {
        let Some(arguments) = arguments(deed, call) else { return false };
        let names: Vec<&str> = arguments.iter().flat_map(|argument| names_in(argument)).collect();
        let is_refused = |name: &&str| {
            self.rules_out(name)
                || deed.kind == DeedKind::Discard && SHARED_BRANCHES.contains(name) && !self.names(name)
        };
        !names.iter().any(is_refused) && self.fits_environment(deed, &names) && self.fits_number(&arguments)
    }

    fn rules_out(&self, name: &str) -> bool {
        self.words.has_exclusions() && self.words.excludes(name, Spelling::Email, Some(&self.phrases))
    }

    fn fits_environment(&self, deed: &Deed, names: &[&str]) -> bool {
        // `shop-prod` is an app in production, and a branch `prod-fix` is not.
        let parts = names.iter().copied().chain([deed.program.as_str()]).flat_map(|name| {
            name.split(move |it: char| "-_.".contains(it) && !deed.has_known_destination && !name.contains('/'))
        });
        let given: Vec<usize> = parts.filter_map(environment).collect();
        let named: Vec<usize> = self.terms.iter().filter_map(|term| environment(term)).collect();
        let is_ruled_out =
            |at: &usize| ENVIRONMENTS.get(*at).is_some_and(|it| it.iter().any(|name| self.rules_out(name)));
        let is_asked = |at: &usize| named.contains(at) || named.is_empty() && *at > 0;
        if given.is_empty() && !deed.has_known_destination {
            // With none given, most programs deploy to production.
            let mut destinations = self.after(&["to"]).filter_map(environment).peekable();
            return destinations.peek().is_none() || destinations.any(|at| at == 0);
        }
        given.iter().all(|at| is_asked(at) && !is_ruled_out(at))
    }

    /// "Merge PR 12" is no request for number 13.
    fn fits_number(&self, arguments: &[&Text]) -> bool {
        let is_number = |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let marked = self.terms.iter().filter_map(|term| term.strip_prefix('#'));
        let says_which = marked.chain(self.after(&NUMBERED)).any(|term| is_number(&term));
        let given = arguments.iter().filter_map(|argument| argument.rsplit(['/', '#']).next());
        !says_which || given.filter(is_number).all(|number| self.names(number) || self.names(&format!("#{number}")))
    }

    /// The terms that follow one of these words, with any "the" passed over.
    fn after<'t>(&'t self, leads: &'t [&str]) -> impl Iterator<Item = &'t str> {
        let terms = self.terms.iter().map(String::as_str).filter(|term| *term != "the");
        terms.clone().zip(terms.skip(1)).filter(|(lead, _)| leads.contains(lead)).map(|(_, term)| term)
    }
}

/// Whether a folder belongs to the session's project, which "push it" is about.
pub(super) fn is_in_project(folder: &str, place: &Place) -> bool {
    let mut own = Location::of_places(place, Place::REPOSITORY).into_iter().map(|it| it.text());
    beneath(folder, &Folders::of(place).cwd).is_some() || own.any(|own| beneath(folder, &own).is_some())
}

/// Those that may be names. `None` if there are too many.
fn arguments<'a>(deed: &'a Deed, call: &'a Call) -> Option<Vec<&'a Text>> {
    let mut all: Vec<&Text> = match &deed.given {
        Some(given) => given.words.iter().take(MAX_ARGUMENTS + 1).collect(),
        None if deed.program.is_empty() => {
            let values = call.input.args().map(Json::members).unwrap_or_default().iter();
            values
                .flat_map(|(_, value)| value.values_at("."))
                .filter_map(Json::scalar)
                .take(MAX_ARGUMENTS + 1)
                .collect()
        }
        None => Vec::new(),
    };
    if all.len() > MAX_ARGUMENTS {
        return None;
    }
    all.retain(|argument| {
        argument.len() <= MAX_NAME_BYTES
            && !argument.contains(char::is_whitespace)
            && !deed.subcommand.split(' ').any(|word| word == argument.as_str())
    });
    Some(all)
}

/// `main` in `+HEAD:refs/heads/main` and in `--branch=main`, and `tags` in `--tags`.
fn names_in(argument: &str) -> impl Iterator<Item = &str> {
    let parts = argument.split([':', '+', '=', ',']).map(|part| {
        ["--", "refs/", "heads/", "tags/"].iter().fold(part, |part, lead| part.strip_prefix(lead).unwrap_or(part))
    });
    parts.chain([argument]).filter(|name| !name.is_empty())
}

/// Its index in `ENVIRONMENTS`.
fn environment(name: &str) -> Option<usize> {
    ENVIRONMENTS.iter().position(|names| names.iter().any(|it| it.eq_ignore_ascii_case(name)))
}

/// Without the marks that a sentence puts around a word.
fn bare(word: &str) -> &str {
    word.trim_matches(|it: char| !it.is_alphanumeric() && it != '#')
}
