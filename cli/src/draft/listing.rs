//! What an MCP server says of its tools, in a `tools/list` result.

use std::collections::HashSet;
use std::io::Read;

use remit_mcp::{SIGN_IN_TIME, ToolLister, Upstream};
use remit_shared::Text;
use remit_shared::definition::Definition;
use remit_shared::json::{Json, JsonError, lenient};
use remit_shared::time::Duration;
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::error::{DraftError, MAX_LISTING_BYTES};

#[derive(Default)]
pub struct Listing {
    pub tools: Vec<Listed>,
    /// Where the next page starts, if there is one. It may be empty.
    pub cursor: Option<Text>,
    names: HashSet<Text>,
}

pub struct Listed {
    pub name: Text,
    pub description: Text,
    pub schema: Json,
    /// The server's own claim.
    pub read_only: Option<bool>,
    /// Likewise.
    pub destructive: Option<bool>,
    pub definition: Definition,
}

impl Listing {
    /// Reads one page or several, each a result, the reply around it or the list inside it.
    pub fn read(source: impl Read) -> Result<Self, DraftError> {
        let mut bytes = Vec::new();
        if source.take(MAX_LISTING_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_LISTING_BYTES {
            return Err(DraftError::ListingTooLarge);
        }
        let (text, _, false) = encoding_rs::UTF_8.decode(&bytes) else { return Err(DraftError::NotUtf8) };
        let mut listing = Self::default();
        for page in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
            let page = page.map_err(|cause| JsonError::Syntax(cause.to_string()))?;
            listing.add(&lenient::parse(page.get())?)?;
        }
        Ok(listing)
    }

    /// Starts a server or connects to it, asks it for every page, and leaves.
    pub async fn ask(server: Upstream, deadline: Duration) -> Result<Self, DraftError> {
        let sign_in = if matches!(server, Upstream::Remote { .. }) { SIGN_IN_TIME } else { Default::default() };
        let mut lister = ToolLister::start(server, MAX_LISTING_BYTES)?;
        let listed = timeout(sign_in.saturating_add(deadline.into()), Self::from_pages(&mut lister)).await;
        let log = lister.stop().await;
        let cause = match listed {
            Ok(Ok(listing)) => return Ok(listing),
            Ok(Err(cause)) => cause,
            Err(_) => DraftError::TimedOut(deadline),
        };
        Err(match log.end().await {
            Some(log) => DraftError::WithLog { cause: cause.into(), log },
            None => cause,
        })
    }

    async fn from_pages(lister: &mut ToolLister) -> Result<Self, DraftError> {
        let mut listing = Self::default();
        loop {
            let asked = listing.cursor.clone();
            listing.add(&lister.page(asked.as_deref()).await?)?;
            match &listing.cursor {
                None => return Ok(listing),
                same if *same == asked => return Err(DraftError::RepeatedCursor),
                Some(_) => {}
            }
        }
    }

    fn add(&mut self, page: &Json) -> Result<(), DraftError> {
        if let Some(message) = page.get("error").and_then(|error| error.get("message")?.scalar()) {
            return Err(DraftError::ErrorResponse(message.clone()));
        }
        let result = page.get("result").unwrap_or(page);
        let Json::List(tools) = result.get("tools").unwrap_or(result) else { return Err(DraftError::NotAListing) };
        for tool in tools {
            let tool = Listed::read(tool, self.tools.len() + 1)?;
            if !self.names.insert(tool.name.clone()) {
                return Err(DraftError::RepeatedName(tool.name));
            }
            self.tools.push(tool);
        }
        self.cursor = result.get("nextCursor").and_then(Json::scalar).cloned();
        Ok(())
    }
}

impl Listed {
    /// `number` counts from 1.
    fn read(tool: &Json, number: usize) -> Result<Self, DraftError> {
        let Some(Json::Text(name)) = tool.get("name") else { return Err(DraftError::NoName(number)) };
        let Some(schema @ Json::Object(_)) = tool.get("inputSchema") else {
            return Err(DraftError::NoSchema(number));
        };
        let claim = |name| match tool.get("annotations").and_then(|claims| claims.get(name)) {
            Some(Json::Boolean(claim)) => Some(*claim),
            _ => None,
        };
        Ok(Self {
            name: name.clone(),
            description: description(tool),
            schema: schema.clone(),
            read_only: claim("readOnlyHint"),
            destructive: claim("destructiveHint"),
            definition: Definition::of(tool),
        })
    }
}

pub fn description(described: &Json) -> Text {
    described.get("description").and_then(Json::scalar).cloned().unwrap_or_default()
}
