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
  run:
    effect: read
    args: {command: {type: command, not_in: {path: "**/.env"}}}
  copy_file:
    effect: read
    approval: always
    args: {path: {type: path, not_in: ["**/.env"]}}
  read_profile:
    effect: read
    secret: [card.number]
    vouches: {account: [account]}
  send_mail:
    effect: send
    asked_by: any
    args: {body: {type: text}}
  ask_helper: {effect: read}
  hire_helper:
    effect: read
    cost: {usd: 600}
  task: {effect: read}
roles:
  assistant:
    root: true
    tools: [pay, wire, find_payee, read_file, run, copy_file, read_profile, send_mail, ask_helper, hire_helper, task]
    delegates: {roles: [helper]}
    budget: {usd: 1000}
  helper:
    tools: [pay, wire]
    args: {pay: {amount: {max: 50}}}
    budget: {usd: 100}
