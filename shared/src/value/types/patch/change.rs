//! What both formats of a patch are read into.

use crate::Text;

/// What a patch does to one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    /// Its content is moved or copied to another file.
    Read,
    Write,
    Delete,
}

/// A change, and the file's name as the patch gives it.
pub(super) type NamedChange = (Change, Text);
