# Who chose the target? The user asked for an email, but its address came from a file, so an operator is asked.
# Try: add "*@auditors.example.org" to the known addresses, and see the prompt go.
version: 1

known:
  address: ["*@example.com"]

tools:
  read_file: {effect: read}
  save_note: {effect: write, asked_by: any}
  send_email:
    effect: send
    asked_by: [email]
    args: {to: {type: email, target: address}, body: {type: text}}

roles:
  lead: {root: true, tools: [read_file, send_email, save_note]}
