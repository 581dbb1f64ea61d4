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
            /// In the order of their declaration.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            /// The word of each of `ALL`.
            pub const WORDS: &[&str] = &[$($word),*];

            /// As it is written in JSON, in YAML and on screen.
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
        /// The tool may run.
        Allow = "allow",
        /// The call is held for a person.
        Ask = "ask",
        /// The tool must not run.
        Deny = "deny",
    }
}

words! {
    /// What a tool does, as its policy declares.
    Effect {
        /// It changes nothing.
        Read = "read",
        /// It makes or changes something.
        Write = "write",
        /// It passes data to someone else.
        Send = "send",
        /// It destroys something.
        Delete = "delete",
        /// It moves money.
        Pay = "pay",
    }
}

words! {
    /// What came of a call, as its adapter reports.
    Outcome {
        /// The tool ran and returned.
        Ok = "ok",
        /// The tool certainly had no effect.
        Failed = "failed",
        /// The tool may have had its effect, as after a timeout.
        Unknown = "unknown",
    }
}

words! {
    /// Whether the findings of a policy, or of a part of one, count.
    Mode {
        /// Findings hold and deny calls.
        Enforce = "enforce",
        /// Findings are recorded and do not act.
        Audit = "audit",
        /// Only for `intent`.
        Off = "off",
    }
}

words! {
    /// An answer to a held call.
    Answer {
        /// Grants the call.
        Allow = "allow",
        /// Refuses the call.
        Deny = "deny",
        /// The host will ask the user, and run the call only on a yes. Its report alone shows what they said.
        Host = "host",
    }
}

impl Answer {
    /// Those that a person gives.
    pub const YES_OR_NO: &[Self] = &[Self::Allow, Self::Deny];
}

words! {
    /// Where a call that was held stands now.
    HeldState {
        /// It still waits for a person.
        Waiting = "waiting",
        /// It waits only for its agent to come for the grant.
        Granted = "granted",
        /// It was let through, and charged.
        Allowed = "allowed",
        /// A check denied it when it was decided again.
        Denied = "denied",
        /// A person said no.
        Refused = "refused",
        /// Nobody answered in time, or its grant was never used.
        Lapsed = "lapsed",
        /// Its agent ended first.
        Ended = "ended",
        /// A later call with the same arguments took its place.
        Replaced = "replaced",
    }
}

words! {
    /// How long an `allow` lasts.
    Extent {
        /// For this call alone.
        Once = "once",
        /// Its findings are also lifted for the rest of the session, where they can be.
        Session = "session",
    }
}

words! {
    /// Why an agent is no longer live.
    Ending {
        /// Its adapter closed it.
        Closed = "closed",
        /// An operator revoked it, or the key that opened its session.
        Revoked = "revoked",
        /// Its `ttl` ran out.
        Expired = "expired",
        /// Its session went unused for `limits.idle`.
        Idle = "idle",
    }
}

words! {
    /// Which methods a key may call.
    KeyKind {
        /// May open sessions, and use the other agent methods.
        Agent = "agent",
        /// May use all the operator methods.
        Operator = "operator",
        /// May use the operator methods that change nothing.
        Viewer = "viewer",
        /// May do what a viewer may, and answer the held calls that are put to its groups.
        Approver = "approver",
    }
}
