# Budgets are shared down the tree: three workers draw on their lead's 1000.
# Try: lower it to 500.
version: 1

tools:
  create_payout:
    effect: pay
    asked_by: [pay]
    args:
      account: {type: text, target: account}
      amount: {type: money, max: 500}
      key: {type: text}
    idempotency_key: key
    cost: {usd: amount}

roles:
  lead:
    root: true
    tools: [create_payout]
    delegates: {roles: [payer]}
    budget: {usd: 1000}
  payer:
    tools: [create_payout]
