//! Who may call a method. Each kind of caller is a type, which a method is handed only once the check has passed.

use std::sync::Arc;

use remit_shared::digest::Digest;
use remit_shared::protocol::rpc::{FORBIDDEN, RpcError};
use remit_shared::protocol::{KeyKind, KeyView};

use crate::keys::Keyring;

/// What a connection was opened with.
#[derive(Clone, Copy)]
pub enum Credential {
    /// The hash of a key.
    Key(Digest),
    /// An agent's own token.
    Token,
}

/// A [`Credential`] as it stands when a request comes.
pub enum Identity {
    Key(Digest, Arc<KeyView>),
    Token,
}

/// A kind of caller.
pub trait Caller: Sized {
    /// Whether its requests take their turn in the fair queue when the gate is busy.
    const IS_QUEUED: bool;

    fn recognize(identity: Identity) -> Option<Self>;
}

/// An agent key, or an agent's own token. The token in the parameters says which agent acts.
pub struct Agent;

/// An agent key, and never a token.
pub struct AgentKey(pub Arc<KeyView>);

/// An operator key.
pub struct Operator(pub Arc<KeyView>);

/// An approver key or an operator key.
pub struct Approver(pub Arc<KeyView>);

/// A viewer key, an approver key or an operator key.
pub struct Viewer {
    pub hash: Digest,
    pub key: Arc<KeyView>,
}

impl Credential {
    /// It fails for a key that has been revoked since the connection was opened.
    pub fn identify(self, keyring: &Keyring) -> Result<Identity, RpcError> {
        match self {
            Self::Key(hash) => Ok(Identity::Key(hash, keyring.expect(&hash)?)),
            Self::Token => Ok(Identity::Token),
        }
    }
}

impl Identity {
    pub fn key_hash(&self) -> Option<Digest> {
        if let Self::Key(hash, _) = self { Some(*hash) } else { None }
    }

    /// `method` is only for the error.
    pub fn check<C: Caller>(self, method: &str) -> Result<C, RpcError> {
        let kind = if let Self::Key(_, key) = &self { Some(key.kind) } else { None };
        C::recognize(self).ok_or_else(|| {
            let holder = kind.map_or("an agent's token".into(), |kind| format!("the {kind} key"));
            RpcError::new(FORBIDDEN, format!("{holder} may not call {method}"))
        })
    }

    fn into_key_of(self, kinds: &[KeyKind]) -> Option<(Digest, Arc<KeyView>)> {
        match self {
            Self::Key(hash, key) if kinds.contains(&key.kind) => Some((hash, key)),
            _ => None,
        }
    }
}

impl Caller for Agent {
    const IS_QUEUED: bool = true;

    fn recognize(identity: Identity) -> Option<Self> {
        (matches!(identity, Identity::Token) || AgentKey::recognize(identity).is_some()).then_some(Self)
    }
}

impl Caller for AgentKey {
    const IS_QUEUED: bool = true;

    fn recognize(identity: Identity) -> Option<Self> {
        identity.into_key_of(&[KeyKind::Agent]).map(|(_, key)| Self(key))
    }
}

impl Caller for Operator {
    const IS_QUEUED: bool = false;

    fn recognize(identity: Identity) -> Option<Self> {
        identity.into_key_of(&[KeyKind::Operator]).map(|(_, key)| Self(key))
    }
}

impl Caller for Approver {
    const IS_QUEUED: bool = false;

    fn recognize(identity: Identity) -> Option<Self> {
        identity.into_key_of(&[KeyKind::Operator, KeyKind::Approver]).map(|(_, key)| Self(key))
    }
}

impl Caller for Viewer {
    const IS_QUEUED: bool = false;

    fn recognize(identity: Identity) -> Option<Self> {
        identity
            .into_key_of(&[KeyKind::Operator, KeyKind::Approver, KeyKind::Viewer])
            .map(|(hash, key)| Self { hash, key })
    }
}
