//! The three answers that a pattern can give.

use std::ops::Not;

/// A permission needs `Yes`. A prohibition is met by anything but `No`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    Unknown,
    Yes,
}

impl Truth {
    /// The strongest answer, or `No` if there are none. It stops at the first `Yes`.
    pub fn any(answers: impl IntoIterator<Item = Self>) -> Self {
        let mut best = Self::No;
        for answer in answers {
            best = best.max(answer);
            if best == Self::Yes {
                break;
            }
        }
        best
    }

    /// What all the answers say, `Unknown` if they differ, and `None` if there are none.
    pub fn agreed(answers: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut answers = answers.into_iter();
        let first = answers.next()?;
        Some(if first != Self::Unknown && answers.all(|answer| answer == first) { first } else { Self::Unknown })
    }

    /// `Yes` by the strict reading, else `Unknown` if the loose one holds.
    pub fn by_readings(strict: bool, loose: impl FnOnce() -> bool) -> Self {
        match strict {
            true => Self::Yes,
            false if loose() => Self::Unknown,
            false => Self::No,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}
