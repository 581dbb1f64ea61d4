//! An argument's `target`: what in it the user or a trusted source must have chosen.

use super::error::Result;
use super::node::{Content, Entry, Node};
use super::sets::Compiler;
use crate::Text;
use crate::intent::Part;
use crate::value::ArgType;

pub(super) const TARGET_KEYS: &[&str] = &["site", "links", "addresses", "words"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub aim: Aim,
    /// What it must be known as, unless the user named it.
    pub kind: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Value,
    /// A URL, or any that it lies beneath.
    Site,
    /// Each such part of free text.
    Each(Part),
}

impl Target {
    pub(super) fn compile_all(node: &Node, argument: ArgType, compiler: &mut Compiler) -> Result<Vec<Self>> {
        if argument == ArgType::Boolean {
            return Err(node.at.problem("a boolean cannot be a target", "put `target` on what names who or where"));
        }
        let Content::Mapping(entries) = &node.content else {
            let kind = node.name()?;
            compiler.declare_kind(&kind, argument);
            return Ok(vec![Self { aim: Aim::Value, kind }]);
        };
        node.fields("`target`", TARGET_KEYS)?;
        if entries.is_empty() {
            return Err(node.at.problem("this `target` names nothing", "write a kind, or such as {links: page}"));
        }
        entries.iter().map(|entry| Self::compile(entry, argument, compiler)).collect()
    }

    fn compile(entry: &Entry, argument: ArgType, compiler: &mut Compiler) -> Result<Self> {
        let (aim, needs, judged_as) = match entry.key.as_str() {
            "site" => (Aim::Site, ArgType::Url, ArgType::Url),
            "links" => (Aim::Each(Part::Links), ArgType::Text, ArgType::Url),
            "addresses" => (Aim::Each(Part::Addresses), ArgType::Text, ArgType::Email),
            _ => (Aim::Each(Part::Words), ArgType::Text, ArgType::Text),
        };
        if argument != needs {
            let cause = format!("`{}` means nothing for type {argument}", entry.key);
            return Err(entry.at.problem(cause, format!("use `type: {needs}`, or write the kind alone")));
        }
        let kind = entry.value.name()?;
        compiler.declare_kind(&kind, judged_as);
        Ok(Self { aim, kind })
    }
}
