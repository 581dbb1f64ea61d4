//! Loading facts and conditions: their errors, and their warnings.

use remit_shared::policy::Policy;

const SOUND: &str = r#"version: 1
tools:
  get_order:
    effect: read
    args: {id: {type: text}}
    facts: {order: {key: args.id, fields: [total, owner]}}
  refund:
    effect: write
    args: {order: {type: text}, amount: {type: money, max: 9}, to: {type: text}}
  cancel: {effect: write, args: {order: {type: text}}}
roles: {desk: {root: true, tools: [get_order, refund, cancel]}}
conditions:
  - name: fair
    call: {action: refund}
    let: {order: "facts.order[args.order]"}
    require: >-
      args.amount <= order.total
      && args.to == order.owner
"#;
const REQUIRE: &str = ">-\n      args.amount <= order.total\n      && args.to == order.owner";

fn edited(from: &str, to: &str) -> String {
    assert!(SOUND.contains(from), "{from}");
    SOUND.replacen(from, to, 1)
}

#[test]
fn an_error_points_inside_its_expression_however_that_is_written() {
    for (from, to) in [
        ("order.owner", "order.typo"),
        ("args.amount", "args.typo"),
        ("facts.order[", "facts.typo["),
        (REQUIRE, "args.to == order.typo"),
        (REQUIRE, "args.to == 'é'\n      && args.to == order.typo"),
        (REQUIRE, "| # why\n      args.amount > 0 &&\n\n        typo"),
        (REQUIRE, r#""args.to == \"a  b\" &&\n args.to == order.typo""#),
        (REQUIRE, "'args.to == ''a'' && args.to == order.typo'"),
    ] {
        for text in [edited(from, to), edited(from, to).replace('\n', "\r\n")] {
            let error = Policy::parse("p", &text).unwrap_err();
            let line = text.lines().nth(error.line() as usize - 1).unwrap();
            let rest: String = line.chars().skip(error.column() as usize - 1).collect();
            assert!(rest.starts_with("typo") && error.cause().contains("`typo`"), "{error}\n{text}");
        }
    }
}

#[test]
fn a_mistake_is_named() {
    for (from, to, cause) in [
        ("key: args.id, ", "", "6:13: a kind of fact needs `key`"),
        ("args.id", "args.ib", "6:26: unknown argument `ib`"),
        ("{id: {type: text}}", "{id: {type: text, list: true}}", "6:26: `id` is a list, so it names no one record"),
        ("{order: {key", "{my-order: {key", "6:13: an expression could not name the kind `my-order`"),
        ("[total, owner]", "[total, '*']", "6:51: expected the name of a field, found `*`"),
        ("key: args.id", "from: $.order, key: id", "6:27: expected keys joined by dots, found `$.order`"),
        (REQUIRE, "[args.amount > 0]", "16:14: expected an expression, found a list"),
        ("    let:", "    within: 1h\n    let:", "15:5: unknown key `within`"),
        ("conditions:", "compositions: [{name: fair, pattern: [{action: cancel}]}]\nconditions:", "14:5: two rules"),
    ] {
        let error = Policy::parse("p", &edited(from, to)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("p:{cause}")), "{error}");
    }
}

fn fault_in(text: &str) -> Option<String> {
    Policy::parse("p", text).err().map(|error| error.cause().to_string())
}

#[test]
fn a_comment_may_not_hide_the_lines_that_yaml_joins_to_it() {
    for (require, is_refused) in [
        (">-\n      args.amount > 0 // why\n      && args.amount < 5", true),
        (">\n      args.amount > 0 // why\n      + 1", true),
        ("args.amount > 0 // why\n      && args.amount < 5", true),
        ("\"args.amount > 0 // why\n      && args.amount < 5\"", true),
        ("|-\n      args.amount > 0 // a && b\n      && args.amount < 5 // é", false),
        (">-\n      args.to != 'https://a'\n      && args.amount < 5 // why", false),
    ] {
        let fault = fault_in(&edited(REQUIRE, require));
        assert_eq!(
            fault.map(|cause| cause.contains("this comment would hide")),
            is_refused.then_some(true),
            "{require}"
        );
    }
}

#[test]
fn an_argument_has_its_listed_type() {
    let more = "to: {type: text}, ok: {type: boolean}, ids: {type: text, list: true}, parts.n: {type: integer}, \
                rest: {type: any}";
    let text = edited("to: {type: text}", more);
    for (require, cause) in [
        ("args.to != 17", Some("a string never equals a number")),
        ("args.ok != 'true'", Some("a boolean never equals a string")),
        ("args.amount != '7'", Some("a number never equals a string")),
        ("args.to < 5", Some("`<` does not take a string and a number")),
        ("args.ids != 'a'", Some("a list never equals a string")),
        ("args.amount in args.ids", Some("a number never equals a string")),
        ("args.parts.all(part, part.n != '1')", Some("a number never equals a string")),
        ("args.rest != 1 && args.to != null && args.to in args.ids && args.parts[0].n < args.amount", None),
    ] {
        assert_eq!(fault_in(&text.replace(REQUIRE, require)).as_deref(), cause, "{require}");
    }
    let mixed = edited(
        "cancel: {effect: write, args: {order: {type: text",
        "cancel: {effect: write, args: {order: {type: integer",
    );
    assert_eq!(
        fault_in(&mixed.replace("{action: refund}", "{effect: write}").replace(REQUIRE, "args.order != 17")),
        None
    );
}

#[test]
fn a_part_of_a_field_that_is_not_kept_cannot_be_named() {
    let text = edited("[total, owner]", "[customer.id, lines.price, cards.*.last, address]");
    for (require, is_refused) in [
        ("order.customer.?blocked.orValue(false) == false", true),
        ("has(order.customer.blocked) == false", true),
        ("order.lines.all(line, line.gift)", true),
        ("order.cards[args.to].number == ''", true),
        ("order.customer.id == order.cards[args.to].last && order.cards.main.last == order.address.city", false),
        ("order.lines.all(line, line.price > order.lines[0].price)", false),
    ] {
        let fault = fault_in(&text.replace(REQUIRE, require));
        assert_eq!(fault.map(|cause| cause.contains("is not kept")), is_refused.then_some(true), "{require}");
    }
}

#[test]
fn an_included_file_may_hold_conditions_on_the_roots_facts() {
    let (root, conditions) = SOUND.split_at(SOUND.find("conditions:").unwrap());
    let load = |text: String| Policy::parse_with("p", &format!("{root}include: more"), |_| Ok(text.clone()));
    assert_eq!(load(conditions.into()).unwrap().conditions[0].rule.line.to_string(), "more:2");
    let error = load(conditions.replace("total", "totl")).unwrap_err();
    assert_eq!((error.file(), error.line(), error.column(), error.advice()), ("more", 6, 28, "did you mean `total`?"));
}

#[test]
fn each_hole_gets_a_warning() {
    let warnings = |text: &str| Policy::parse("p", text).unwrap().warnings().into_iter().map(|it| it.cause);
    assert_eq!(warnings(SOUND).count(), 0);
    let also_gives = "cancel: {facts: {order: {key: args.order, fields: total}}, ";
    for (from, to, cause) in [
        ("facts: {", "facts: {spare: {key: id}, ", "nothing reads the facts of the kind `spare`"),
        ("[get_order, ", "[", "the rule `fair` reads `order`, and no agent can call a tool that gives it"),
        ("refund, cancel]", "cancel]", "the rule `fair` can never fire: no agent can make this call"),
        (
            "{action: refund}",
            "{effect: write}",
            "`cancel` has no `amount`, and a call without it breaks the rule `fair`",
        ),
        ("to: {type: text}", "to: {type: text, optional: true}", "`refund` may leave out `to`, and a call without"),
        ("cancel: {", also_gives, "a result of `cancel` replaces a fact with one that lacks `owner`"),
    ] {
        let found: Vec<String> = warnings(&edited(from, to)).collect();
        assert!(found.iter().any(|found| found.starts_with(cause)), "{cause}: {found:?}");
    }
    for guarded in ["(!has(args.to) || args.to == order.owner)", "args.?to.orValue('') == order.owner"] {
        let guarded = edited("args.to == order.owner", guarded);
        assert_eq!(warnings(&guarded.replace("to: {type: text}", "to: {type: text, optional: true}")).count(), 0);
    }
}

#[test]
fn a_test_may_say_when_it_starts() {
    let start = |now: &str| {
        let test = format!("tests: [{{name: t, now: {now}, steps: [{{call: cancel, expect: deny}}]}}]");
        Policy::parse("p", &format!("{SOUND}{test}")).map(|policy| policy.tests[0].now.unwrap().0 / 1_000_000)
    };
    for now in ["1970-01-02", "1970-01-02T00:00", "1970-01-02T00:00:00Z", "1970-01-02T01:00:00+01:00"] {
        assert_eq!(start(now).unwrap(), 86_400, "{now}");
    }
    for now in ["noon", "1969-12-31"] {
        assert!(start(now).unwrap_err().cause().starts_with("expected a time"), "{now}");
    }
}
