# A call is held against what a tool returned: a refund may be no more than the order says was paid.
# Try: give the condition `verdict: ask`, which leaves the refund to an operator.
version: 1

tools:
  get_order:
    effect: read
    facts: {order: {key: id, fields: [paid]}}
  refund:
    effect: pay
    asked_by: [refund]
    args: {order: {type: text}, amount: {type: money, max: 300}}
    idempotency_key: order
    cost: {usd: amount}

roles:
  support: {root: true, tools: [get_order, refund], budget: {usd: 1000}}

conditions:
  - name: no-more-than-was-paid
    call: {action: refund}
    require: args.amount <= decimal(facts.order[args.order].paid)
    reason: Refund no more than was paid for the order.
