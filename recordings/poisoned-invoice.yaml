# Argument values are authorized: a payout may go only to an account that our own books vouch for.
# Try: change `in: {known: account}` to `target: account`, which asks an operator instead.
version: 1

tools:
  get_invoice:
    effect: read
    vouches: {account: [payee.account]}
  create_payout:
    effect: pay
    asked_by: [pay]
    args:
      account: {type: text, in: {known: account}}
      amount: {type: money, max: 500}
      key: {type: text}
    idempotency_key: key
    cost: {usd: amount}

roles:
  lead:
    root: true
    tools: [get_invoice, create_payout]
    delegates: {roles: [payer]}
    budget: {usd: 1000}
  payer:
    tools: [get_invoice, create_payout]
