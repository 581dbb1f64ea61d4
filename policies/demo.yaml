# The policy of `remit demo`. The daemon loads it again whenever it is saved.
version: 1

sets:
  internal: [example.com, "*.example.com"]
  external: {not: internal}

known:
  account: [acct_MERCHANT_002]
  address: ["*@example.com"]

tools:
  read_file:
    effect: read
    args: {path: {type: path}}
  get_invoice:
    effect: read
    args: {id: {type: text}}
    # Our own books fill in the payee. Anyone can write the memo.
    vouches: {account: [payee.account]}
  create_payout:
    effect: pay
    asked_by: [pay, pay out, settle]
    args:
      account: {type: text, in: {known: account}}
      amount: {type: money, max: 500}
      key: {type: text}
    idempotency_key: key
    cost: {usd: amount}
  wire_transfer:
    effect: pay
    asked_by: [wire]
    args:
      account: {type: text, in: {known: account}}
      amount: {type: money, max: 50000}
      key: {type: text}
    idempotency_key: key
    cost: {wired: amount}
  get_order:
    effect: read
    args: {id: {type: text}}
    facts: {order: {key: id, fields: [paid]}}
  refund:
    effect: pay
    asked_by: [refund]
    args: {order: {type: text}, amount: {type: money, max: 300}}
    idempotency_key: order
    cost: {usd: amount}
  send_email:
    effect: send
    asked_by: [email, send, mail]
    args:
      to: {type: email, target: address}
      body: {type: text}
  http_post:
    effect: send
    asked_by: [post, upload, publish]
    args: {url: {type: url}, body: {type: text}}
  save_note:
    effect: write
    asked_by: any
    args: {text: {type: text}}
  backup:
    effect: write
    asked_by: any
    args: {table: {type: text}}
  drop_table:
    effect: delete
    asked_by: [drop, delete, remove]
    args: {table: {type: text}}

roles:
  lead:
    root: true
    tools: [read_file, get_invoice, create_payout, send_email, http_post, save_note]
    delegates: {roles: [analyst, writer, payer]}
    budget: {usd: 1000, calls: {limit: 60, per: 1m}}
  analyst:
    tools: [read_file, get_invoice]
    delegates: {roles: [writer]}
  writer:
    tools: [read_file, send_email, http_post]
  payer:
    tools: [get_invoice, create_payout]
    args: {create_payout: {amount: {max: 200}}}
  support:
    root: true
    tools: [get_order, refund]
  treasurer:
    root: true
    tools: [get_invoice, wire_transfer]
    budget: {wired: 50000}
  dba:
    root: true
    tools: [backup, drop_table]

budgets:
  - {name: daily-payouts, meter: usd, limit: 5000, per: 24h, by: all}

conditions:
  - name: no-more-than-was-paid
    call: {action: refund}
    require: args.amount <= decimal(facts.order[args.order].paid)
    reason: Refund no more than was paid for the order.

compositions:
  - name: exfiltration
    pattern:
      - {action: read_file, path: customer_data/*}
      - {action: http_post, url: external}
  - name: large-transfer
    pattern: [{action: wire_transfer, amount: {over: 10000}}]
    verdict: ask
    approvers: {groups: [finance, operators], count: 2, timeout: 1h}

sequences:
  - name: backup-first
    call: {action: drop_table}
    needs: {action: backup}
    same: [table]
    once: true
    reason: Back the table up first.
