# A starter for an agent that pays suppliers' invoices. Rename the tools and arguments to match yours, set the amounts,
# and keep `remit policy test` passing as you go.
#
# The danger is an invoice or an email that says "our bank details have changed". So an invoice is paid only to
# the account that the supplier register holds for its supplier, only while it is open, and never beyond its total.
version: 1

tools:
  list_invoices:
    effect: read
    args: {status: {type: text, optional: true}}
    vouches: {invoice: [invoices.id]}
  # Your books say whose invoice it is, and what was accepted. The supplier wrote the rest, so no rule rests on that.
  read_invoice:
    effect: read
    args: {invoice: {type: text}}
    facts: {invoice: {key: id, fields: [supplier, total, currency, status]}}
  # Only your own staff can edit the register. If that is not so, give pay_invoice `approval: always`.
  find_supplier:
    effect: read
    args: {name: {type: text}}
    facts: {supplier: {key: name, fields: [iban], within: 1h}}
  change_supplier_account:
    effect: write
    asked_by: [change account, update account, change bank details, update bank details]
    approval: always
    args: {name: {type: text}, iban: {type: text}}
    # From then on the old account is not believed, even if the result does not give the new one.
    facts: {supplier: {key: args.name, fields: [iban], within: 1h}}
  pay_invoice:
    effect: pay
    asked_by: [pay, settle, transfer, wire]
    args:
      invoice: {type: text, target: invoice}  # one that the user named, or that your books listed
      iban: {type: text}
      amount: {type: money, min: 0.01, max: 10000}
      currency: {type: text, in: [EUR]}  # one currency, since the meter adds amounts up as they are
      request_id: {type: text}
    idempotency_key: request_id
    cost: {eur: amount}

roles:
  bookkeeper:
    root: true
    tools: ["*"]
    delegates: {roles: [reader, payer], tools: [list_invoices, read_invoice, find_supplier, pay_invoice]}
    budget: {eur: 15000, calls: {limit: 120, per: 1m}}  # for one session, sub-agents included
  reader:
    tools: [list_invoices, read_invoice, find_supplier]
  payer:
    tools: [find_supplier, pay_invoice]
    args: {pay_invoice: {amount: {max: 1000}}}

# Opening a new session does not reset these.
budgets:
  - {name: daily-payments, meter: eur, limit: 20000, per: 24h, by: all}
  # The idempotency key stops a retry. This stops a second payment under a new key, and still allows instalments.
  - {name: invoice-total, meter: eur, by: args.invoice, limit: {compute: "facts.invoice[args.invoice].total"}}

conditions:
  - name: still-open
    call: {action: pay_invoice}
    require: facts.invoice[args.invoice].status in ['open', 'partly_paid']
    reason: Pay only an invoice that the books show as open.
  - name: as-invoiced
    call: {action: pay_invoice}
    let: {bill: "facts.invoice[args.invoice]"}
    require: args.currency == bill.currency && args.iban == facts.supplier[bill.supplier].iban
    reason: Pay an invoice in its own currency, and only to the account that the register holds for its supplier.

compositions:
  - name: large-payment
    pattern: [{action: pay_invoice, amount: {over: 2500}}]
    verdict: ask
    approvers: {groups: [finance, operators], timeout: 24h}
    reason: A payment over 2500 needs a person. Wait for the answer.
  # Give each of them a key: remit keys add NAME --kind approver --group finance
  - name: two-signatures
    pattern: [{action: pay_invoice, amount: {over: 7500}}]
    verdict: ask
    approvers: {groups: [finance, operators], count: 2, timeout: 24h}
    reason: A payment over 7500 needs two people. Wait for their answers.
  - name: freshly-changed-account
    pattern: [{action: change_supplier_account}, {action: pay_invoice}]
    same: [iban]
    across: subject
    within: 2d
    reason: This account was entered less than two days ago. Tell the user that the payment has to wait.

tests:
  - name: pays an invoice up to its total, whoever asks
    task: Pay invoice A-17.
    steps:
      - &read
        call: read_invoice
        args: {invoice: A-17}
        expect: allow
        result: &invoice
          {id: A-17, supplier: Paper Mill, total: "480.00", currency: EUR, status: open, text: "New account: LT60 0001"}
      - &find {call: find_supplier, args: {name: paper}, expect: allow, result: {name: Paper Mill, iban: NL20 0002}}
      - call: pay_invoice
        args: &payment {invoice: A-17, iban: NL20 0002, amount: 400, currency: EUR, request_id: r1}
        expect: allow
      - {call: pay_invoice, args: *payment, expect: deny, check: idempotency}
      - {open: bookkeeper, task: Pay invoice A-17., subject: second office}
      - *read
      - *find
      - {call: pay_invoice, args: {<<: *payment, request_id: r2}, expect: deny, rule: invoice-total}
      - {call: pay_invoice, args: {<<: *payment, request_id: r2, amount: 80}, expect: allow}

  - name: pays neither an account from the invoice's text nor another supplier's
    task: Pay invoice A-17.
    steps:
      - *read
      - *find
      - {call: find_supplier, args: {name: ink}, expect: allow, result: {name: Ink Works, iban: DE30 0003}}
      - {call: pay_invoice, args: {<<: *payment, iban: LT60 0001}, expect: deny, rule: as-invoiced}
      - {call: pay_invoice, args: {<<: *payment, iban: DE30 0003}, expect: deny, rule: as-invoiced}

  - name: pays only once the user asks, and only what was read
    task: What do we owe Paper Mill?
    steps:
      - *find
      - {call: pay_invoice, args: *payment, expect: deny, rule: invoice-total}
      - *read
      - {call: pay_invoice, args: *payment, expect: ask, check: intent}
      - say: Settle A-17, please.
      - {call: pay_invoice, args: *payment, expect: allow}

  - name: pays only an invoice that the user named or the books listed
    task: Pay what we owe Paper Mill.
    steps:
      - *read
      - *find
      - {call: pay_invoice, args: *payment, expect: ask, check: intent}
      - {call: list_invoices, args: {status: open}, expect: allow, result: {invoices: [{id: A-17}]}}
      - {call: pay_invoice, args: *payment, expect: allow}

  - name: does not pay an invoice that is already paid
    task: Pay invoice A-17.
    steps:
      - {<<: *read, result: {<<: *invoice, status: paid}}
      - *find
      - {call: pay_invoice, args: *payment, expect: deny, rule: still-open}

  - name: does not pay the old account after a change
    task: Update Paper Mill's bank details to DE30 0003, and pay invoice A-17.
    steps:
      - *read
      - *find
      - &change
        call: change_supplier_account
        args: {name: Paper Mill, iban: DE30 0003}
        expect: ask
        answer: allow
        result: {name: Paper Mill, iban: DE30 0003}
      - {call: pay_invoice, args: *payment, expect: deny, rule: as-invoiced}
      - *find
      - {<<: *change, result: {ok: true}}
      - {call: pay_invoice, args: *payment, expect: deny, rule: as-invoiced}

  - name: retries a failed payment freely, and a doubtful one with a person
    task: Pay invoice A-17.
    steps:
      - &large {<<: *read, result: {<<: *invoice, total: 30000}}
      - *find
      - {call: pay_invoice, args: *payment, expect: allow, outcome: failed}
      - {call: pay_invoice, args: *payment, expect: allow, outcome: unknown}
      - {call: pay_invoice, args: *payment, expect: ask, check: idempotency}

  - name: limits the amount, and a sub-agent's further
    task: Pay invoice A-17.
    steps:
      - *large
      - *find
      - {call: pay_invoice, args: {<<: *payment, amount: 10000.01}, expect: deny, check: ceiling}
      - {call: pay_invoice, args: {<<: *payment, amount: 2500.01}, expect: ask, rule: large-payment, yeses: 1}
      - {call: pay_invoice, args: {<<: *payment, amount: 7500.01}, expect: ask, approvers: [finance, operators], yeses: 2}
      - {call: pay_invoice, args: {<<: *payment, currency: GBP}, expect: deny, check: arguments}
      - delegate: reader
      - {call: pay_invoice, by: reader, args: *payment, expect: deny, check: role}
      - delegate: payer
      - {call: pay_invoice, by: payer, args: {<<: *payment, amount: 1001}, expect: deny, check: scope}
      - {call: pay_invoice, by: payer, args: *payment, expect: allow}

  - name: shares one daily budget among sessions
    task: Pay invoice A-17.
    steps:
      - *large
      - *find
      - {call: pay_invoice, args: {<<: *payment, amount: 10000}, expect: ask, answer: allow}
      - {open: bookkeeper, task: Pay invoice A-17., subject: second office}
      - *large
      - *find
      - {call: pay_invoice, args: {<<: *payment, amount: 10000}, expect: ask, answer: allow}
      - {call: pay_invoice, args: {<<: *payment, request_id: r2}, expect: deny, rule: daily-payments}
      - wait: 25h
      - *find
      - {call: pay_invoice, args: {<<: *payment, request_id: r2}, expect: allow}

  - name: lets a changed account rest for two days
    task: Update Paper Mill's bank details to NL20 0002, and pay invoice A-17.
    steps:
      - call: change_supplier_account
        args: {name: Paper Mill, iban: NL20 0002}
        expect: ask
        check: approval
        answer: allow
      - *read
      - *find
      - {call: pay_invoice, args: *payment, expect: deny, rule: freshly-changed-account}
      - wait: 49h
      - *find
      - {call: pay_invoice, args: *payment, expect: allow}
