version: 1
tools:
  pay:
    effect: pay
    asked_by: [pay]
    args:
      account: {type: text, target: account}
      amount: {type: number, max: 500}
    cost: {usd: amount}
  wire:
    effect: pay
    asked_by: any
    approval: always
    args: {account: {type: text}}
  find_payee:
    effect: read
    vouches: {account: [account]}
  read_file:
    effect: read
    args: {path: {type: path, not_in: ["**/.env"]}}
  ask_helper: {effect: read}
  task: {effect: read}
roles:
  assistant:
    root: true
    tools: [pay, wire, find_payee, read_file, ask_helper, task]
    delegates: {roles: [helper]}
    budget: {usd: 1000}
  helper:
    tools: [pay, wire]
    args: {pay: {amount: {max: 50}}}
