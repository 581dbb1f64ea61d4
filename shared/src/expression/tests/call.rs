//! A call with some facts, for expressions to be evaluated against.

use std::cell::Cell;
use std::collections::HashMap;

use crate::Text;
use crate::expression::{CompileError, Declarations, Expected, FactKind, Inputs, Program};
use crate::json::Json;
use crate::time::Timestamp;

pub const INVOICE: usize = 0;
pub const VENDOR: usize = 1;
pub const BILL: (&str, &str) = ("bill", "facts.invoice[args.invoice]");

pub struct Call {
    pub args: Json,
    pub facts: [HashMap<Text, Json>; 2],
    /// How many facts have been handed out, or looked for.
    pub facts_read: Cell<usize>,
}

impl Call {
    /// At 2030-05-15T15:00:00Z, with two invoices and no vendor.
    pub fn new() -> Self {
        let args = r#"{"invoice": "A", "iban": "DE01", "amount": "120.50", "note": null, "huge": 1e99,
            "parts": [{"id": "x", "amount": "0.1"}, {"id": "y", "amount": 0.2}]}"#;
        let first =
            r#"{"iban": "DE01", "total": 120.5, "due": "2030-05-20", "lines": [{"price": 0.1}, {"price": 120.4}]}"#;
        let invoices = [("A", first), ("7", r#"{"iban": "DE07", "total": "plenty"}"#)];
        let invoices = invoices.map(|(key, fields)| (Text::from(key), Json::parse(fields).unwrap()));
        Self { args: Json::parse(args).unwrap(), facts: [invoices.into(), HashMap::new()], facts_read: Cell::new(0) }
    }

    pub fn with(mut self, argument: &str, json: &str) -> Self {
        let others = self.args.members().iter().filter(|(name, _)| name != argument).cloned();
        self.args = Json::Object(others.chain([(argument.into(), Json::parse(json).unwrap())]).collect());
        self
    }

    pub fn with_vendors(mut self, count: usize) -> Self {
        let fields = Json::parse(r#"{"changed": "2030-01-01"}"#).unwrap();
        self.facts[VENDOR] = (0..count).map(|number| (format!("v{number}").into(), fields.clone())).collect();
        self
    }
}

impl Inputs for Call {
    fn args(&self) -> &Json {
        &self.args
    }

    fn is_numeric(&self, argument: &str) -> bool {
        matches!(argument, "amount" | "parts.amount")
    }

    fn fact(&self, kind: usize, key: &str) -> Option<&Json> {
        self.facts_read.update(|count| count + 1);
        self.facts[kind].get(key)
    }

    fn facts(&self, kind: usize) -> Box<dyn Iterator<Item = (&Text, &Json)> + '_> {
        Box::new(self.facts[kind].iter().inspect(|_| self.facts_read.update(|count| count + 1)))
    }

    fn now(&self) -> Timestamp {
        Timestamp(1_905_087_600_000_000)
    }

    fn tool(&self) -> &str {
        "pay"
    }

    fn role(&self) -> &str {
        "clerk"
    }

    fn subject(&self) -> Option<&str> {
        None
    }
}

pub fn compile(source: &str, lets: &[(&str, &str)], expected: Expected) -> Result<Program, CompileError> {
    let names = |names: &str| names.split(' ').map(Text::from).collect();
    let kind = |name: &str, fields| FactKind { name: name.into(), fields: names(fields) };
    let declared = Declarations {
        arguments: Some(names("invoice iban amount note huge memo parts.id parts.amount")),
        types: Vec::new(),
        kinds: vec![kind("invoice", "iban total due lines"), kind("vendor", "changed")],
    };
    Program::compile(source, lets, &declared, expected)
}

/// A condition that may use `bill`.
pub fn condition(source: &str) -> Program {
    compile(source, &[BILL], Expected::Boolean).unwrap_or_else(|error| panic!("{source}: {error}"))
}
