//! Why a draft lacks something, or cannot be made.

use std::io;

use remit_mcp::ListError;
use remit_shared::Text;
use remit_shared::json::JsonError;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::policy::MAX_POLICY_BYTES;
use remit_shared::policy::edit::EditError;
use remit_shared::record::excerpt;
use remit_shared::time::Duration;

pub const MAX_LISTING_BYTES: u64 = 16 << 20;

/// The message is to follow the name of the file or the server.
#[derive(Debug, thiserror::Error)]
pub enum DraftError {
    #[error("cannot read it: {0}")]
    Unreadable(#[from] io::Error),
    #[error("a list of tools may be {} MiB", MAX_LISTING_BYTES >> 20)]
    ListingTooLarge,
    #[error("this is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    #[error("this is not valid JSON: {0}")]
    Syntax(#[from] JsonError),
    #[error(transparent)]
    Server(#[from] ListError),
    #[error("it did not list its tools within {0}; `--timeout` gives it longer")]
    TimedOut(Duration),
    #[error("it gave the same page cursor twice")]
    RepeatedCursor,
    #[error("{cause}. Its log ends: {log}")]
    WithLog { cause: Box<Self>, log: String },
    #[error("the server answered `tools/list` with an error: {0}")]
    ErrorResponse(Text),
    #[error(r#"expected a `tools/list` result, such as {{"tools": [{{"name": "read_file"}}]}}"#)]
    NotAListing,
    #[error("tool {0} needs a `name` that is text")]
    NoName(usize),
    #[error("tool {0} needs an `inputSchema` that is an object")]
    NoSchema(usize),
    #[error("two tools are named {0:?}, and a policy cannot tell them apart")]
    RepeatedName(Text),
    #[error("it lists no tools")]
    NoTools,
    /// Every tool is left out, and this is the first.
    #[error(transparent)]
    NoUsableTool(Omission),
    #[error("the draft would pass the {} MiB that a policy may be", MAX_POLICY_BYTES >> 20)]
    DraftTooLarge,
    #[error("its tools cannot be added: {0}")]
    Edit(#[from] EditError),
}

/// What the user must know that a draft lacks.
#[derive(Debug, thiserror::Error)]
pub enum Omission {
    #[error("the tool `{}` is left out, and so denied: {why}", excerpt(.name))]
    Tool { name: Text, why: Unusable },
    #[error("the list has more pages (`nextCursor`), whose tools are left out")]
    MorePages,
    #[error(
        "the policy already has a tool `{0}` that differs from this one. If it is another server's, give `--name`; if it \
         has changed, see `remit policy changes`"
    )]
    Differs(String),
}

/// Why a policy cannot list a tool.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("a name may be {MAX_NAME_BYTES} bytes long")]
    LongName,
    #[error("a policy cannot spell its name")]
    OddName,
    #[error("another tool has the same name in the policy")]
    Taken,
    /// What the policy compiler said of its entry.
    #[error("{0}")]
    Rejected(String),
}
