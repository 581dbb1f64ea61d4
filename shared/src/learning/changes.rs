//! The edits that accept what a server now says of its tools.

use crate::Text;
use crate::definition::Definition;
use crate::digest::Fingerprint;
use crate::policy::Policy;
use crate::policy::edit::{Edit, scalar};
use crate::protocol::{Calls, PolicyFile, Splice, Suggestion, Suggestions};

/// One for each of the tools that differs from its pin in `policy`, whose root file is `base`.
///
/// An id stands for the pin and the new definition, so that only the difference that was seen is accepted by it.
pub fn acceptances(policy: &Policy, base: PolicyFile, tools: &[(Text, Definition)]) -> Suggestions {
    let (mut suggestions, mut notes) = (Vec::new(), Vec::new());
    for (name, now) in tools {
        let Some(pinned) = policy.pin(name).filter(|pinned| now.departs_from(pinned)) else { continue };
        match Edit::apply_all(&base.text, [&Edit::set(&["pins", name], scalar(&now.0))]) {
            _ if !now.is_readable() => notes.push(format!("{name} has changed, and is too large to show.").into()),
            Err(cause) => notes.push(format!("{name} has changed, but {cause}.").into()),
            Ok(edited) => suggestions.push(Suggestion {
                id: Fingerprint::of(&[name.as_bytes(), pinned.0.as_bytes(), now.0.as_bytes()]),
                title: format!("Accept what the server now says of {name}.").into(),
                difference: now.difference_from(pinned),
                splice: Splice::between(&base.text, &edited),
                saves: Calls::default(),
                eases: Calls::default(),
                also_allows: Calls::default(),
            }),
        }
    }
    Suggestions { base, suggestions, notes }
}
