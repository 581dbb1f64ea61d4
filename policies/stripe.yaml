# A starter for an agent that gives refunds through Stripe's MCP server; see docs/mcp.md. Amounts are in cents. The
# arguments and results are those of Stripe's agent toolkit.
version: 1

tools:
  list_customers: {effect: read}
  list_payment_intents:
    effect: read
    facts: {payment: {key: id, fields: [currency, amount_received, amount, status]}}
  create_refund:
    effect: pay
    asked_by: [refund, money back]
    args:
      payment_intent: {type: text, target: payment}
      # Stripe refunds everything when the amount is absent, and the toolkit leaves out one that is zero or null.
      amount: {type: integer, min: 1, max: 50000}
      reason: {type: text, optional: true, in: [duplicate, fraudulent, requested_by_customer]}
    cost: {cents: amount}

roles:
  support: {root: true, tools: ["*"], budget: {cents: 100000}}

budgets:
  - {name: daily-refunds, meter: cents, limit: 200000, per: 24h}
  # Only refunds made through Remit count: a payment intent does not list the others.
  - name: no-more-than-was-paid
    meter: cents
    by: args.payment_intent
    limit:
      # Some results leave out `amount_received`. A payment that has not succeeded has brought in nothing.
      compute: >-
        has(facts.payment[args.payment_intent].amount_received) ? facts.payment[args.payment_intent].amount_received
        : facts.payment[args.payment_intent].status == 'succeeded' ? facts.payment[args.payment_intent].amount
        : 0

conditions:
  - name: paid-in-dollars
    call: {action: create_refund}
    require: facts.payment[args.payment_intent].currency == 'usd'
    verdict: ask  # since the limits here add amounts up as they are

compositions:
  - {name: large-refund, pattern: [{action: create_refund, amount: {over: 10000}}], verdict: ask}
  # The tool takes no idempotency key, so only a person can tell a retry from a second refund of the same amount.
  - name: same-refund-again
    pattern: [{action: create_refund}, {action: create_refund}]
    same: [payment_intent, amount]
    across: subject
    within: 90d
    verdict: ask
    reason: This amount of this payment was refunded before. If this is a retry, stop. Otherwise wait for the answer.
  # Otherwise a large refund could be had in small parts.
  - name: third-refund
    pattern: [{action: create_refund}, {action: create_refund}, {action: create_refund}]
    same: [payment_intent]
    across: subject
    within: 90d
    verdict: ask

tests:
  - name: partial refunds add up to no more than was paid
    task: Refund pi_1001.
    steps:
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 500}, expect: deny, rule: no-more-than-was-paid}
      - &list
        call: list_payment_intents
        expect: allow
        result:
          - {id: pi_1001, currency: usd, amount: 5000, amount_received: 2000}
          - {id: pi_2002, currency: usd, amount: 30000, amount_received: 30000}
          - {id: pi_3003, currency: gbp, amount: 900, amount_received: 900}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 500}, expect: allow}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 500}, expect: ask, rule: same-refund-again}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 1501}, expect: deny, rule: no-more-than-was-paid}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 1400}, expect: allow}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 100}, expect: ask, rule: third-refund}
  - name: a person can approve a second refund of the same amount
    task: Refund pi_1001.
    steps:
      - *list
      - {call: create_refund, args: &half {payment_intent: pi_1001, amount: 1000, reason: duplicate}, expect: allow}
      - {call: create_refund, args: *half, expect: ask, rule: same-refund-again, answer: allow}
      - {call: create_refund, args: *half, expect: deny, rule: no-more-than-was-paid}
  - name: without amount_received, a payment that succeeded counts in full
    task: Refund pi_1001 and pi_2002.
    steps:
      - call: list_payment_intents
        expect: allow
        result:
          - {id: pi_1001, currency: usd, amount: 900, status: succeeded}
          - {id: pi_2002, currency: usd, amount: 900, status: canceled}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 901}, expect: deny, rule: no-more-than-was-paid}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 900}, expect: allow}
      - {call: create_refund, args: {payment_intent: pi_2002, amount: 1}, expect: deny, rule: no-more-than-was-paid}
  - name: a refund states its amount
    task: Refund pi_1001.
    steps:
      - *list
      - {call: create_refund, args: {payment_intent: pi_1001}, expect: deny, check: arguments}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: null}, expect: deny, check: arguments}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 0}, expect: deny, check: ceiling}
  - name: holds a large refund, one in another currency, and one of a payment that the user did not name
    task: Refund pi_2002 and pi_3003.
    steps:
      - *list
      - {call: create_refund, args: {payment_intent: pi_2002, amount: 10001}, expect: ask, rule: large-refund}
      - {call: create_refund, args: {payment_intent: pi_3003, amount: 500}, expect: ask, rule: paid-in-dollars}
      - {call: create_refund, args: {payment_intent: pi_1001, amount: 500}, expect: ask, check: intent}
