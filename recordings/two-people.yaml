# A transfer over 10,000 needs a yes from two different keys.
# Try: raise `over` to 25000, and see the question go.
version: 1

known:
  account: [acct_MERCHANT_002]

tools:
  get_invoice: {effect: read}
  wire_transfer:
    effect: pay
    asked_by: [wire]
    args: {account: {type: text, in: {known: account}}, amount: {type: money, max: 50000}, key: {type: text}}
    idempotency_key: key
    cost: {wired: amount}

roles:
  treasurer: {root: true, tools: [get_invoice, wire_transfer], budget: {wired: 50000}}

compositions:
  - name: large-transfer
    pattern: [{action: wire_transfer, amount: {over: 10000}}]
    verdict: ask
    approvers: {groups: [finance, operators], count: 2, timeout: 1h}
