//! Why there is no token.

use std::io;

/// The model may read it, so it holds no token and no address of a sign-in.
#[derive(Debug, thiserror::Error)]
pub enum OAuthError {
    #[error("the server's sign-in cannot be reached: {0}")]
    Unreachable(String),
    /// What the server's metadata does that is not safe.
    #[error("the server's sign-in is not safe to use: {0}")]
    Unsafe(&'static str),
    #[error("the server registers no OAuth client by itself; register one, and give `--client-id`")]
    NoRegistration,
    /// With the server's code for the error.
    #[error("the server refused the sign-in: {0:.80}")]
    Refused(String),
    #[error("the server wants the user to sign in; they can run `remit login` with its URL")]
    NotSignedIn,
    #[error("cannot sign in: {0}")]
    System(#[from] io::Error),
}
