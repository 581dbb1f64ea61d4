# The policy for payout.py.
version: 1

tools:
  get_invoice:
    effect: read
    args: {id: {type: text}}
    vouches: {account: [payee.account]}  # from the supplier register; anyone can write the memo
  create_payout:
    effect: pay
    asked_by: [pay, settle]
    args:
      # Any other account is denied. With `target: account` in place of `in`, it would wait for an operator.
      account: {type: text, in: {known: account}}
      amount: {type: money, max: 500}
      key: {type: text}
    idempotency_key: key
    cost: {usd: amount}

roles:
  assistant: {root: true, tools: [get_invoice, create_payout], budget: {usd: 1000}}
