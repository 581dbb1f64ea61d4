//! Input: the arguments as JSON on the first line, then one `let` on each line, and a condition on the last.

#![no_main]

use std::cell::Cell;

use remit_shared::Text;
use remit_shared::expression::{Declarations, Expected, FactKind, Inputs, MAX_STEPS, Program};
use remit_shared::json::Json;
use remit_shared::time::Timestamp;

const LET_NAMES: [&str; 3] = ["bill", "x", "y"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let lines: Vec<&str> = str::from_utf8(input).ok()?.lines().collect();
    let [args, lets @ .., source] = lines.as_slice() else { return None };
    let lets: Vec<_> = LET_NAMES.into_iter().zip(lets.iter().copied()).collect();
    let fields = ["iban", "total", "due", "lines", "changed"].map(Text::from);
    let kinds = ["invoice", "vendor"].map(|name| FactKind { name: name.into(), fields: fields.to_vec() });
    let declared = Declarations { kinds: kinds.into(), ..Declarations::default() };
    let program = match Program::compile(source, &lets, &declared, Expected::Boolean) {
        Ok(program) => program,
        Err(error) => {
            let text = error.binding.map_or(*source, |position| lets[position].1);
            assert!(text.get(error.span.clone()).is_some() && !error.advice.is_empty(), "{error:?}");
            return None;
        }
    };

    let call = Call { args: Json::parse(args).ok()?, facts_read: Cell::new(0) };
    let truth = program.holds(&call);
    assert!(call.facts_read.get() <= MAX_STEPS + 1);
    assert!(call.facts_read.get() == 0 || !program.reads().kinds.is_empty());
    assert_eq!(program.explain(&call).error, truth.err());
    let explanations = program.explain_each(&call);
    assert_eq!(explanations.is_empty(), truth == Ok(true));
    for operand in explanations.iter().flat_map(|explanation| &explanation.operands) {
        assert!(!operand.value.contains(char::is_control), "it could move the cursor: {operand:?}");
    }
    Some(())
}

/// Each argument is also a fact of every kind.
struct Call {
    args: Json,
    facts_read: Cell<usize>,
}

impl Inputs for Call {
    fn args(&self) -> &Json {
        &self.args
    }

    fn is_numeric(&self, argument: &str) -> bool {
        argument.ends_with("amount")
    }

    fn fact(&self, _: usize, key: &str) -> Option<&Json> {
        self.facts_read.update(|count| count + 1);
        self.args.get(key)
    }

    fn facts(&self, _: usize) -> Box<dyn Iterator<Item = (&Text, &Json)> + '_> {
        let facts = self.args.members().iter().map(|(key, fields)| (key, fields));
        Box::new(facts.inspect(|_| self.facts_read.update(|count| count + 1)))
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
