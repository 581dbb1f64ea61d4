# A starter for an agent that gives refunds through Stripe's MCP server; see docs/mcp.md. Amounts are in cents, and
# are added up whatever their currency. The arguments are those of Stripe's agent toolkit 0.6.1.
version: 1

tools:
  list_customers: {effect: read}
  list_payment_intents: {effect: read}
  create_refund:
    effect: pay
    asked_by: [refund, money back]
    args:
      payment_intent: {type: text, target: payment}
      # Stripe refunds everything when the amount is absent, and the toolkit leaves out one that is zero or null.
      amount: {type: integer, min: 1, max: 50000}
    # The tool takes no key, so a payment is refunded once.
    idempotency_key: payment_intent
    cost: {cents: amount}

roles:
  support: {root: true, tools: ["*"], budget: {cents: 100000}}

budgets:
  - {name: daily-refunds, meter: cents, limit: 200000, per: 24h}

compositions:
  - {name: large-refund, pattern: [{action: create_refund, amount: {over: 10000}}], verdict: ask}

tests:
  - name: refunds a stated amount, once
    task: Refund pi_1001.
    steps:
      - {call: create_refund, args: {payment_intent: pi_1001}, expect: deny, check: arguments}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: null}, expect: deny, check: arguments}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 0}, expect: deny, check: ceiling}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 500}, expect: allow}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 500}, expect: deny, check: idempotency}
  - name: holds a large refund, and one of a payment that the user did not name
    task: Refund pi_1001.
    steps:
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 10001}, expect: ask, rule: large-refund}
      - {call: create_refund, args: {payment_intent: pi_2002, amount: 500}, expect: ask, check: intent}
