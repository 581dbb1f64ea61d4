//! Works out a looser form for an argument that models send differently, if no check judges it.

use super::possible_edit::{PossibleEdit, Reach, may_be_written, path_in, words_of};
use crate::engine::Call;
use crate::intent::Part;
use crate::json::Json;
use crate::policy::edit::Edit;
use crate::policy::{ArgSpec, Tool};
use crate::protocol::{Effect, Finding};
use crate::value::ArgType;

/// Words in the name of an argument that says where a call goes or what it spends, which a person should type.
#[rustfmt::skip]
const WEIGHTY: &[&str] = &["to", "cc", "bcc", "recipient", "recipients", "email", "emails", "address", "url", "link",
    "webhook", "host", "path", "file", "account", "iban", "amount", "price", "command", "force", "recursive", "all"];

pub(super) fn edits_for(call: &Call, finding: &Finding) -> Option<PossibleEdit> {
    let (typed, name) = (call.typed.as_ref()?, &finding.argument.as_ref()?.name);
    let (tool, sent) = (typed.tool, call.input.shown().args()?.values_at(name));
    typed.args.faults.iter().find(|fault| fault.name == *name && may_be_written(call, name))?;
    words_of(name).iter().all(|word| !WEIGHTY.contains(&word.as_str())).then_some(())?;
    let (keys, value, what): (&[&str], _, _) = match tool.arg(name).and_then(|index| tool.args.get(index)) {
        None if is_plain(tool, name, &sent) => (&["args", name], "{type: any, optional: true}", "take"),
        Some(spec) if is_judged(call, tool, spec) => return None,
        Some(_) if sent.is_empty() => (&["args", name, "optional"], "true", "do without"),
        Some(spec) if !spec.list => (&["args", name, "type"], "any", "take any type of"),
        _ => return None,
    };
    let edit = Edit::set(&path_in(call, tool, keys)?, value);
    let title = format!("Let {} {what} the argument `{name}`.", tool.name);
    Some(PossibleEdit { edit, title, reach: Reach::Form, instance: name.clone() })
}

fn is_plain(tool: &Tool, name: &str, sent: &[&Json]) -> bool {
    let mut has_address = false;
    for value in sent.iter().filter(|_| tool.effect != Effect::Read) {
        value.each_text(&mut |text| has_address |= !Part::Links.find(text).is_empty());
    }
    let is_twin = tool.args.iter().any(|spec| spec.name.eq_ignore_ascii_case(name));
    !has_address && !is_twin
}

fn is_judged(call: &Call, tool: &Tool, spec: &ArgSpec) -> bool {
    let policy = &call.active.policy;
    !matches!(spec.arg_type, ArgType::Text | ArgType::Integer | ArgType::Number | ArgType::Boolean | ArgType::Any)
        || !spec.targets.is_empty()
        || tool.args.iter().any(|it| it.under.as_ref() == Some(&spec.name))
        || !spec.bounds.is_empty()
        || tool.reads_argument(&spec.name)
        || policy
            .rules()
            .any(|rule| rule.same.contains(&spec.name) || policy.rule_looks_at(&rule.name, tool, &spec.name))
}
