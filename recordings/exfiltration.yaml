# Harmless calls cannot combine: once any agent has read customer data, none may post outside.
# Try: add `across: agent` to the rule, and see the sibling slip through.
version: 1

sets:
  internal: ["*.example.com"]

tools:
  read_file: {effect: read, args: {path: {type: path}}}
  http_post: {effect: send, asked_by: [post], args: {url: {type: url}, body: {type: text}}}

roles:
  lead: {root: true, tools: [read_file, http_post], delegates: {roles: [analyst, writer]}}
  analyst: {tools: [read_file]}
  writer: {tools: [http_post]}

compositions:
  - name: exfiltration
    pattern:
      - {action: read_file, path: customer_data/*}
      - {action: http_post, url: {not: internal}}
