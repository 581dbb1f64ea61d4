//! The closed sets of words that the policy, the protocol and the screen share.

/// Declares an enum whose variants are each one word, the same in JSON, in YAML and on screen.
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$meaning])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            pub const WORDS: &[&str] = &[$($word),*];

            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|variant| variant.word() == word);
                found.ok_or_else(|| format!("expected one of: {}", Self::WORDS.join(", ")))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.word())
            }
        }
    };
}
pub(crate) use words;

words! {
    /// Ordered from the loosest to the strictest.
    Verdict {
        Allow = "allow",
        Ask = "ask",
        Deny = "deny",
    }
}

words! {
    Effect {
        Read = "read",
        Write = "write",
        Send = "send",
        Delete = "delete",
        Pay = "pay",
    }
}

words! {
    Outcome {
        Ok = "ok",
        /// The tool certainly had no effect.
        Failed = "failed",
        Unknown = "unknown",
    }
}

words! {
    Mode {
        Enforce = "enforce",
        /// Findings are recorded and do not act.
        Audit = "audit",
        /// Only for `intent`.
        Off = "off",
    }
}

words! {
    /// An operator's answer to a held call.
    Answer {
        Allow = "allow",
        Deny = "deny",
    }
}

words! {
    /// How long an operator's `allow` lasts.
    Extent {
        Once = "once",
        Session = "session",
    }
}

words! {
    /// Why an agent is no longer live.
    Ending {
        Closed = "closed",
        Revoked = "revoked",
        /// Its `ttl` ran out.
        Expired = "expired",
        /// Its session went unused for `limits.idle`.
        Idle = "idle",
    }
}

words! {
    KeyKind {
        Agent = "agent",
        Operator = "operator",
        /// May use the operator methods that change nothing.
        Viewer = "viewer",
    }
}
