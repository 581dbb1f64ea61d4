//! What is certain about the output of a substitution.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoRedirect as Redirect};

use crate::value::command::shell::{Output, Shell};

pub(super) fn of(shell: &mut Shell, list: &ast::CompoundList) -> Output {
    let Some((program, simple)) = last_of_pipeline(list) else { return Output::Unknown };
    let items = simple.suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
    let output = match (program, items) {
        ("cat", [Item::IoRedirect(Redirect::HereDocument(None, document))]) => text_of(document),
        _ => numbers_of(program, items),
    };
    if output.is_some() {
        shell.variables.need_no_function(program);
    }
    output.unwrap_or(Output::Unknown)
}

/// The command that prints, if the list is one pipeline.
fn last_of_pipeline(list: &ast::CompoundList) -> Option<(&str, &ast::SimpleCommand)> {
    let [ast::CompoundListItem(chain, _)] = list.0.as_slice() else { return None };
    let ast::Command::Simple(simple) = chain.first.seq.last()? else { return None };
    (chain.additional.is_empty() && simple.prefix.is_none()).then_some((&simple.word_or_name.as_ref()?.value, simple))
}

fn text_of(document: &ast::IoHereDocument) -> Option<Output> {
    let is_literal = !document.requires_expansion || !document.doc.value.contains(['$', '`', '\\']);
    is_literal.then(|| Output::Text(document.doc.value.clone()))
}

fn numbers_of(program: &str, items: &[Item]) -> Option<Output> {
    let is_input = |item: &&Item| matches!(item, Item::IoRedirect(Redirect::File(None, IoFileRedirectKind::Read, _)));
    let arguments = items.iter().filter(|item| !is_input(item)).map(|item| match item {
        Item::Word(word) => Some(word.value.as_str()),
        _ => None,
    });
    let arguments: Vec<&str> = arguments.collect::<Option<_>>()?;
    let is_one_operand = |word: &&str| {
        !word.trim_start_matches(['\'', '"']).starts_with('-') && !word.contains(|c| "$`\\*?[{".contains(c))
    };
    match (program, arguments.as_slice()) {
        ("date", ["+%s" | "+%s%N"]) | ("id", ["-g" | "-u"]) | ("nproc", [] | ["--all"]) => {}
        ("getconf", ["_NPROCESSORS_ONLN"]) | ("sysctl", ["-n", "hw.ncpu"]) => {}
        ("wc", ["-l" | "-c" | "-w"]) | ("jobs", ["-p"]) => return Some(Output::Numbers),
        ("grep", ["-c", rest @ ..]) if rest.len() <= 2 && rest.iter().all(is_one_operand) => {
            return Some(Output::Numbers);
        }
        // It takes no option after a number.
        ("seq", [first, ..]) if first.parse::<u32>().is_ok() => return Some(Output::Numbers),
        _ => return None,
    }
    // If its input cannot be opened, it prints nothing.
    Some(if arguments.len() == items.len() { Output::Number } else { Output::Numbers })
}
