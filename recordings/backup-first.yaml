# A sequence: a table may be dropped only after its own backup has succeeded.
# Try: add `verdict: ask` to the rule.
version: 1

tools:
  backup: {effect: write, asked_by: any, args: {table: {type: text}}}
  drop_table: {effect: delete, asked_by: [drop], args: {table: {type: text}}}

roles:
  dba: {root: true, tools: [backup, drop_table]}

sequences:
  - name: backup-first
    call: {action: drop_table}
    needs: {action: backup}
    same: [table]
    once: true
