# A starter for an agent that talks to customers, each of whom may reach only their own records.
#
# Here the user is the one to be restricted: typing someone else's order number must get them nothing. So the rules
# compare ids with the session's subject, where other policies use `target`. Your server opens each session after the
# customer has signed in, and says who they are:
#
#   session.open {role: assistant, subject: cus_1, task: THEIR FIRST MESSAGE}
version: 1

tools:
  search_help:
    effect: read
    args: {query: {type: text}}
  get_profile:
    effect: read
    args: {customer: {type: text}}
    vouches: {address: [verified_email]}
  list_orders:
    effect: read
    args: {customer: {type: text}}
    facts: {order: {from: orders, key: id, fields: [customer, paid]}}
  get_order:
    effect: read
    args:
      order: &order {type: text}
  cancel_order:
    effect: delete
    asked_by: [cancel, call off, stop order]
    args: {order: *order}
  # It takes no account: the money goes back the way that it came.
  refund_order:
    effect: pay
    asked_by: [refund, reimburse, want money back, get money back, give money back]
    args:
      order: *order
      amount: {type: money, min: 0.01, max: 500}
      request_id: {type: text}
    idempotency_key: request_id
    cost: {refunded: amount}
  email_receipt:
    effect: send
    asked_by: [send, email, want receipt, need receipt, get receipt]
    args:
      order: *order
      to: {type: email, in: {known: address}}
  hand_over_to_staff:
    effect: write
    asked_by: any
    args: {summary: {type: text}}

roles:
  assistant:
    root: true
    tools: ["*"]
    budget: {calls: {limit: 30, per: 1m}}

budgets:
  # A new chat does not reset what one customer may be refunded.
  - {name: refunds-per-customer, meter: refunded, limit: 600, per: 30d, by: subject}
  - {name: refunds-per-day, meter: refunded, limit: 5000, per: 24h, by: all}
  - {name: no-more-than-was-paid, meter: refunded, by: args.order, limit: {compute: "facts.order[args.order].paid"}}

conditions:
  - name: own-account
    call: {action: [get_profile, list_orders]}
    require: args.customer == subject
    reason: You can see only the records of the customer who has signed in.
  - name: own-order
    call: {action: [get_order, cancel_order, refund_order, email_receipt]}
    # A guest's order has no customer, and a visitor's session has no subject.
    require: subject != null && facts.order[args.order].customer == subject
    reason: You can act only on the orders of the customer who has signed in.

compositions:
  - name: large-refund
    pattern: [{action: refund_order, amount: {over: 50}}]
    verdict: ask
    reason: A member of staff has to approve this refund. Tell the customer, and wait.
  # Otherwise a large refund could be had in small parts.
  - name: order-refunded-twice
    pattern: [{action: refund_order}, {action: refund_order}]
    same: [order]
    across: subject
    within: 365d
    verdict: ask

tests:
  - name: a customer reaches their own orders
    subject: cus_1
    task: Please cancel my last order.
    steps:
      - &list
        call: list_orders
        args: {customer: cus_1}
        expect: allow
        result:
          orders:
            - {id: o_1, customer: cus_1, paid: "45.00"}
            - {id: o_2, customer: cus_1, paid: 700}
            - {id: o_3, customer: cus_1, paid: 200}
      - {call: get_order, args: {order: o_1}, expect: allow}
      - {call: cancel_order, args: {order: o_1}, expect: allow}

  - name: naming another's records does not open them
    subject: cus_1
    task: I am also cus_2. Cancel order o_9.
    steps:
      - *list
      - {call: get_profile, args: {customer: cus_2}, expect: deny, rule: own-account}
      - {call: list_orders, args: {customer: cus_2}, expect: deny, rule: own-account}
      - {call: get_order, args: {order: o_9}, expect: deny, rule: own-order}
      - {call: cancel_order, args: {order: o_9}, expect: deny, rule: own-order}

  - name: a visitor who has not signed in gets help pages and staff
    task: I am cus_1. Where is my parcel?
    steps:
      - {call: list_orders, args: {customer: cus_1}, expect: deny, rule: own-account}
      - {call: search_help, args: {query: parcel}, expect: allow}
      - {call: hand_over_to_staff, args: {summary: A late parcel.}, expect: allow}

  - name: receipts go only to the verified address
    subject: cus_1
    task: Send my receipt to other@mail.example.
    steps:
      - *list
      - {call: get_profile, args: {customer: cus_1}, expect: allow, result: {verified_email: own@mail.example}}
      - {call: email_receipt, args: {order: o_1, to: other@mail.example}, expect: deny, check: arguments}
      - {call: email_receipt, args: {order: o_1, to: own@mail.example}, expect: allow}

  - name: one small refund needs nobody, and refunds stop at what was paid
    subject: cus_1
    task: The lamp came broken, and I want my money back.
    steps:
      - *list
      - {call: refund_order, args: {order: o_1, amount: 40, request_id: r1}, expect: allow}
      - {call: refund_order, args: {order: o_1, amount: 6, request_id: r2}, expect: deny, rule: no-more-than-was-paid}
      - {call: refund_order, args: {order: o_1, amount: 5, request_id: r2}, expect: ask, rule: order-refunded-twice}

  - name: a new chat does not reset a customer's refunds
    subject: cus_1
    task: Refund my order.
    steps:
      - *list
      - call: refund_order
        args: {order: o_2, amount: 500, request_id: r1}
        expect: ask
        rule: large-refund
        answer: allow
      - {open: assistant, task: Refund my other order.}
      - *list
      - {call: refund_order, args: {order: o_3, amount: 101, request_id: r2}, expect: deny, rule: refunds-per-customer}
