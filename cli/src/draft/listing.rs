//! What an MCP server says of its tools, in a `tools/list` result.

use std::collections::HashSet;

use remit_shared::Text;
use remit_shared::json::{Json, lenient};
use serde_json::value::RawValue;

pub const MAX_LISTING_BYTES: u64 = 16 << 20;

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
}

impl Listing {
    /// Reads one page or several, each a result, the reply around it or the list inside it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut listing = Self::default();
        for page in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
            let page = page.map_err(|cause| cause.to_string());
            let page = page.and_then(|page| lenient::parse(page.get()).map_err(|cause| cause.to_string()));
            listing.add(&page.map_err(|cause| format!("this is not valid JSON: {cause}"))?)?;
        }
        Ok(listing)
    }

    pub fn add(&mut self, page: &Json) -> Result<(), String> {
        if let Some(message) = page.get("error").and_then(|error| error.get("message")?.scalar()) {
            return Err(format!("the server answered `tools/list` with an error: {message}"));
        }
        let result = page.get("result").unwrap_or(page);
        let Json::List(tools) = result.get("tools").unwrap_or(result) else {
            return Err(r#"expected a `tools/list` result, such as {"tools": [{"name": "read_file"}]}"#.into());
        };
        for tool in tools {
            let tool = Listed::read(tool).map_err(|why| format!("tool {} {why}", self.tools.len() + 1))?;
            if !self.names.insert(tool.name.clone()) {
                return Err(format!("two tools are named {:?}, and a policy cannot tell them apart", tool.name));
            }
            self.tools.push(tool);
        }
        self.cursor = result.get("nextCursor").and_then(Json::scalar).cloned();
        Ok(())
    }
}

impl Listed {
    fn read(tool: &Json) -> Result<Self, &'static str> {
        let Some(Json::Text(name)) = tool.get("name") else { return Err("needs a `name` that is text") };
        let Some(schema @ Json::Object(_)) = tool.get("inputSchema") else {
            return Err("needs an `inputSchema` that is an object");
        };
        let read_only = match tool.get("annotations").and_then(|claims| claims.get("readOnlyHint")) {
            Some(Json::Boolean(claim)) => Some(*claim),
            _ => None,
        };
        Ok(Self { name: name.clone(), description: description(tool), schema: schema.clone(), read_only })
    }
}

pub fn description(described: &Json) -> Text {
    described.get("description").and_then(Json::scalar).cloned().unwrap_or_default()
}
