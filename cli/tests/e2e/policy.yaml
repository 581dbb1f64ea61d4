version: 1

tools:
  open_file: {effect: read, args: {path: {type: path}}}
  refund:
    effect: pay
    asked_by: [refund]
    args:
      card: {type: text, target: card}
      amount: {type: money, max: 100}
      key: {type: text}
    idempotency_key: key
    cost: {eur: amount}
  erase: {effect: delete, asked_by: any, approval: always, args: {what: {type: text}}}

roles:
  desk:
    root: true
    tools: [open_file, refund, erase]
    delegates: {roles: [desk]}
    budget: {eur: 250}
