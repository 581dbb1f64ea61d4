//! Signs in to a remote server with OAuth, as MCP specifies, and keeps the tokens.

mod authorizer;
mod challenge;
mod discovery;
mod error;
mod grants;
mod redirect;
mod tokens;
mod web;

pub use self::authorizer::{Attempts, Authorizer};
pub use self::challenge::Challenge;
pub use self::redirect::SIGN_IN_TIME;
pub use self::tokens::OAuth;
pub use self::web::is_loopback;
