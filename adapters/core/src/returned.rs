//! What a tool returned, without its host's wrapper, so that a policy's `secret` and `vouches` name the tool's own fields.
//!
//! The report holds all that the model may see. The tool's own data is given as JSON. Whatever stands beside it follows
//! in the same list as strings, where the gate looks for secrets, but where no field can vouch for anything.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::json::lenient::{self, reportable};

use crate::without_lone_surrogates;

const BLOCK_TYPES: [&str; 5] = ["text", "image", "audio", "resource", "resource_link"];
/// Members of a result that are for the client, and not for the model.
const RESULT_METADATA: [&str; 5] = ["isError", "resultType", "_meta", "ttlMs", "cacheScope"];
/// All that a text block, or a resource's text, has.
const TEXT_MEMBERS: [&str; 8] = ["type", "text", "annotations", "_meta", "uri", "mimeType", "name", "title"];

/// The `result` and `unread` of a report. The default is for a call that returned nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Returned {
    /// All that the model may see. `None` if nothing came back, or if it was lost.
    pub result: Option<Json>,
    /// The model may have seen something that the gate cannot find in `result`.
    pub unread: bool,
}

impl Returned {
    /// The model may have seen a result that the adapter cannot give.
    pub const UNREAD: Self = Self { result: None, unread: true };

    /// From JSON text that has no wrapper. What is not strict JSON is given as text, which the gate reads leniently.
    pub fn plain(json: &str) -> Self {
        Self { result: Some(reportable(&without_lone_surrogates(json))), unread: false }
    }

    /// From the JSON text of an MCP result, or of the part that a host passes on: its blocks, or its data as a string.
    pub fn mcp(json: &str) -> Self {
        let json = without_lone_surrogates(json);
        let mut parts = Parts::default();
        match lenient::members(&json) {
            Ok(members) if has_no_duplicate(&members) => parts.add_result(&json, &members),
            // The tool's fields may not be where the policy looks for them.
            _ if json.trim_start().starts_with('{') => return Self { result: Some((*json).into()), unread: true },
            _ => parts.add_part(&json),
        }
        Self { unread: parts.unread, result: Some(parts.into_json()) }
    }
}

#[derive(Default)]
struct Parts {
    /// What the tool's fields are read from.
    data: Vec<Json>,
    beside: Vec<Text>,
    unread: bool,
}

impl Parts {
    fn add_result(&mut self, json: &str, members: &[(Text, &str)]) {
        let member = |name| members.iter().find(|(key, _)| key == name).map(|(_, source)| *source);
        let list = |name| Some((name, lenient::items(member(name)?).ok()?));
        let (name, blocks) = list("content").or_else(|| list("contents")).unzip();
        let structured = member("structuredContent").filter(|source| *source != "null");
        if structured.is_none() && blocks.is_none() {
            return self.add_whole(json);
        }
        let blocks = blocks.iter().flatten().map(|block| self.read_block(block)).collect();
        match structured {
            Some(structured) => self.add_structured(reportable(structured), blocks),
            None => self.add_blocks(blocks),
        }
        let is_other = |key: &str| !RESULT_METADATA.contains(&key) && key != "structuredContent" && Some(key) != name;
        let others = members.iter().filter(|(key, _)| is_other(key));
        let others: Vec<String> = others.map(|(key, source)| format!("{}:{source}", Json::Text(key.clone()))).collect();
        self.beside.extend((!others.is_empty()).then(|| format!("{{{}}}", others.join(",")).into()));
    }

    fn add_part(&mut self, json: &str) {
        let is_block = |source: &&str| {
            let members = lenient::members(source).unwrap_or_default();
            members.iter().any(|(key, kind)| key == "type" && BLOCK_TYPES.contains(&kind.trim_matches('"')))
        };
        match lenient::items(json) {
            Ok(blocks) if blocks.iter().all(is_block) => {
                let blocks = blocks.iter().map(|block| self.read_block(block)).collect();
                self.add_blocks(blocks);
            }
            _ => self.add_data(reportable(json)),
        }
    }

    /// A block that is only text becomes a string.
    fn read_block(&mut self, json: &str) -> Json {
        let Ok(block) = Json::parse(json) else {
            self.unread = true;
            return json.into();
        };
        let is_only_text = block.members().iter().all(|(key, _)| TEXT_MEMBERS.contains(&key.as_str()));
        match block.get("text") {
            Some(text @ Json::Text(_)) if is_only_text => text.clone(),
            _ => block,
        }
    }

    fn add_blocks(&mut self, blocks: Vec<Json>) {
        for block in blocks {
            match block {
                Json::Text(_) => self.add_data(block),
                _ => {
                    self.add_texts_within(&block);
                    self.data.push(block);
                }
            }
        }
    }

    fn add_structured(&mut self, structured: Json, blocks: Vec<Json>) {
        // A Python tool typed `-> str` gives its text both ways, and its fields are those of the text.
        if let (Some(text), [Json::Text(block)]) = (wrapped_text(&structured), blocks.as_slice())
            && text == block
        {
            let text = looks_like_json(text).then(|| Json::Text(text.clone()));
            return self.data.extend([structured].into_iter().chain(text));
        }
        for block in blocks {
            match block {
                Json::Text(text) if Json::parse(&text).is_ok_and(|copy| copy == structured) => {}
                Json::Text(text) => self.beside.push(text),
                _ => {
                    self.beside.push(block.to_string().into());
                    self.add_texts_within(&block);
                }
            }
        }
        self.add_data(structured);
    }

    /// A result of another shape, such as a prompt's messages.
    fn add_whole(&mut self, json: &str) {
        let whole = reportable(json);
        self.add_texts_within(&whole);
        self.add_data(whole);
    }

    fn add_data(&mut self, data: Json) {
        let may_be_wrapper =
            |text: &str| text.trim_start().trim_start_matches('{').trim_start().starts_with("\"result\"");
        let inner = match &data {
            Json::Text(text) if may_be_wrapper(text) => Json::parse(&without_lone_surrogates(text)).ok(),
            _ => None,
        };
        self.beside.extend(wrapped_text(inner.as_ref().unwrap_or(&data)).filter(|text| looks_like_json(text)).cloned());
        self.data.push(data);
    }

    /// Such as an embedded resource's, which an outsider may have written.
    fn add_texts_within(&mut self, json: &Json) {
        match json {
            Json::List(items) => items.iter().for_each(|item| self.add_texts_within(item)),
            _ => json.members().iter().for_each(|(key, value)| match value {
                Json::Text(text) if key == "text" && looks_like_json(text) => self.beside.push(text.clone()),
                Json::Text(base64) if key == "blob" => self.beside.extend(decoded(base64)),
                _ => self.add_texts_within(value),
            }),
        }
    }

    fn into_json(mut self) -> Json {
        if self.beside.is_empty() && self.data.len() == 1 {
            return self.data.pop().unwrap_or_default();
        }
        // The gate reads a string as the tool's data only when it is the whole result.
        let data = self.data.into_iter().map(|data| match data {
            Json::Text(text) => reportable(&text),
            data => data,
        });
        let mut seen = HashSet::new();
        self.beside.retain(|text| seen.insert(text.clone()));
        Json::List(data.chain(self.beside.into_iter().map(Json::Text)).collect())
    }
}

fn has_no_duplicate(members: &[(Text, &str)]) -> bool {
    let mut keys = HashSet::new();
    members.iter().all(|(key, _)| keys.insert(key))
}

/// A resource's bytes, if they are text.
fn decoded(base64: &str) -> Option<Text> {
    String::from_utf8(BASE64_STANDARD.decode(base64).ok()?).ok().map(Text::from)
}

/// The text of `{"result": TEXT}`.
fn wrapped_text(json: &Json) -> Option<&Text> {
    match json.members() {
        [(key, Json::Text(text))] if key == "result" => Some(text),
        _ => None,
    }
}

fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}
