# Authority only narrows: a writer may send email, but not under an analyst, who has no email to pass down.
# Try: add `tools: [read_file, send_email]` to the analyst's `delegates`.
version: 1

tools:
  read_file: {effect: read}
  send_email: {effect: send, asked_by: [email]}

roles:
  lead:
    root: true
    tools: [read_file, send_email]
    delegates: {roles: [analyst]}
  analyst:
    tools: [read_file]
    delegates: {roles: [writer]}
  writer:
    tools: [read_file, send_email]
