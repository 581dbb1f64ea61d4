version: 1
intent: {confirmations: true}
approvals: {approvers: {groups: [user, operators]}}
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
    approvers: {groups: [operators]}
    args: {account: {type: text}}
  ask_helper: {effect: read}
roles:
  assistant:
    root: true
    tools: [pay, wire, ask_helper]
    delegates: {roles: [helper]}
    budget: {usd: 1000}
  helper:
    tools: [pay]
