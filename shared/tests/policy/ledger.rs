//! Mistakes in a budget, in a cost, in an idempotency key and in a step's `result`.

use remit_shared::policy::Policy;

const SOUND: &str = "version: 1
tools:
  review: {effect: read, args: {claim: {type: text}}}
  tip: {effect: write, args: {vendor: {type: text}}, cost: {eur: 1}}
  pay:
    effect: pay
    args: {vendor: {type: text, in: [acme]}, invoice: {type: text}, rush: {type: boolean}, sum: {type: money, max: 9}}
    idempotency_key: [vendor, invoice]
    idempotency_by: all
    cost: {eur: sum}
roles: {main: {root: true, tools: ['*']}}
budgets: [{name: each, meter: eur, limit: 5, by: args.vendor}]
sequences: [{name: rule, call: {action: pay}, needs: {action: review, result: {granted: true}}}]
";

fn edited(old: &str, new: &str) -> Result<Policy, String> {
    assert_eq!(SOUND.matches(old).count(), 1, "{old}");
    Policy::parse("p", &SOUND.replace(old, new)).map_err(|error| error.to_string())
}

#[test]
fn each_mistake_fails_the_load_with_its_cause() {
    for (old, new, cause) in [
        ("args.vendor", "vendor", "`vendor` is an argument"),
        ("args.vendor", "args.vendr", "unknown argument `vendr`"),
        ("args.vendor", "args.invoice", "`tip` has a cost on `eur` and no argument `invoice`"),
        ("args.vendor", "[all, args.vendor]", "`all` is a single pool"),
        ("args.vendor", "[args.vendor, args.vendor]", "listed twice"),
        ("args.vendor", "[]", "`by` is empty"),
        ("eur, limit: 5, by: args.vendor", "calls, limit: 5, by: [args.claim, args.sum]", "no tool has all"),
        ("{vendor: {type: text}}", "{vendor: {type: email}}", "email in one tool and text in another"),
        ("limit: 5", "limit: {compute: args.summ}", "`summ`"),
        ("limit: 5", "limit: {compute: args.sum}", "this budget counts `tip`, which has no argument `sum`"),
        ("limit: 5", "limit: {}", "needs `compute`"),
        ("{eur: sum}", "{eur: {compute: args.claim}}", "`claim`"),
        ("{eur: sum}", "{eur: {compute: args.sum > 1}}", "number"),
        ("{eur: sum}", "{eur: {compute: args.sum, estimate: 1}}", "exactly one of `estimate` and `compute`"),
        ("[vendor, invoice]", "[]", "this idempotency key is empty"),
        ("[vendor, invoice]", "[vendor, vendor]", "listed twice"),
        ("[vendor, invoice]", "[rush]", "cannot tell one call from another"),
        ("    idempotency_key: [vendor, invoice]\n", "", "needs `idempotency_key`"),
        ("by: all", "by: session", "unknown grouping `session`"),
        ("{action: pay}", "{action: pay, result: {ok: true}}", "this step cannot have `result`"),
        ("{granted: true}", "true", "expected fields of the result"),
        ("{granted: true}", "{}", "expected fields of the result"),
        ("{granted: true}", "{args.claim: [a]}", "is an argument"),
        ("{granted: true}", "{by: {known: staff}}", "cannot refer to a kind"),
    ] {
        let error = edited(old, new).err().unwrap_or_else(|| panic!("{new} loaded"));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_budget_by_an_argument_that_can_be_made_up_does_not_limit_payments() {
    assert_eq!(Policy::parse("p", SOUND).unwrap().warnings(), []);
    let warnings = edited(", in: [acme]", "").unwrap().warnings();
    let causes: Vec<&str> = warnings.iter().map(|warning| warning.cause.as_str()).collect();
    assert_eq!(causes, ["`pay` can pay without end, as each new value gets a new pool of `each`"]);
}
