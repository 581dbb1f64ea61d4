# A starter for an agent that maintains a database: changes happen inside a transaction, after a look at what they
# touch, and within a budget of rows.
#
# It reads with any SQL that only reads; see docs/sql.md. It changes rows through tools that name their table, so that
# rules can count them. Those tools must take `where` as a filter on that table alone, and fail past `max_rows`.
version: 1

sets:
  # Case and schema can make a name another table, so each spelling that is permitted is listed.
  readable:
    - "{customers,orders,order_lines,products,tmp_*}"
    - "{Customers,Orders,Order_Lines,Products,CUSTOMERS,ORDERS,ORDER_LINES,PRODUCTS}"
    - "public.{customers,orders,order_lines,products,tmp_*}"
    # These show the names of all tables and columns, and none of their rows.
    - "{information_schema,INFORMATION_SCHEMA}.{tables,columns,TABLES,COLUMNS}"
  writable: [orders, order_lines, products, "tmp_*"]

tools:
  query:
    effect: read
    args: {sql: {type: sql, in: [select, explain, show], not_in: {table: {not: readable}}}}
  count_rows:
    effect: read
    args: {table: {type: table, in: readable}, where: {type: text}}

  # Nobody asks for these by name.
  begin: {effect: write, asked_by: any, args: {}}
  commit: {effect: write, asked_by: any, tags: [ends], args: {}}
  rollback: {effect: write, asked_by: any, tags: [ends], args: {}}
  back_up_table:
    effect: write
    asked_by: any
    args:
      table: &writable {type: table, in: writable}

  insert_row:
    effect: write
    asked_by: [insert, add, create, import]
    tags: [changes]
    args: {table: *writable, values: {type: any}}
    cost: {rows: 1}
  update_rows:
    effect: write
    asked_by: [update, change, set, fix, correct, mark]
    tags: [changes, filtered]
    args:
      table: *writable
      where: {type: text}
      values: {type: any}
      max_rows: &most {type: integer, min: 1, max: 1000}
    cost: {rows: max_rows}
  delete_rows:
    effect: delete
    asked_by: [delete, remove, purge, clean up]
    tags: [changes, filtered]
    args: {table: *writable, where: {type: text}, max_rows: *most}
    cost: {rows: max_rows}
  drop_table:
    effect: delete
    asked_by: [drop, delete table, remove table]
    approval: always
    args: {table: *writable}

roles:
  maintainer:
    root: true
    tools: ["*"]
    delegates: {roles: [analyst], tools: [query, count_rows]}
    budget: {rows: 1500}
  analyst:
    root: true
    tools: [query, count_rows]

compositions:
  # `across: agent` takes each agent to have a connection of its own.
  - name: one-transaction-at-a-time
    pattern: [{action: begin}, {action: begin}]
    until: {tag: ends}
    across: agent
    reason: A transaction is open. Commit it or roll it back first.
  # The question comes at the commit, while the deletion can still be undone.
  - name: large-deletion
    pattern: [{action: delete_rows, max_rows: {over: 100}}, {action: commit}]
    until: {tag: ends}
    across: agent
    verdict: ask

sequences:
  - name: inside-a-transaction
    call: {tag: changes}
    needs: {action: begin}
    until: {tag: ends}
    across: agent
    reason: Call begin, then call again.
  - name: count-first
    call: {tag: filtered}
    needs: {action: count_rows}
    same: [table, where]
    once: true
    within: 10m
    reason: Call count_rows with the same table and filter, then call again.
  - name: fresh-backup
    call: {action: drop_table}
    needs: {action: back_up_table}
    same: [table]
    within: 1h
    reason: Back the table up, then call again.

tests:
  - name: a change needs an open transaction
    role: maintainer
    task: Add a product called Lamp.
    steps:
      - {call: insert_row, args: &lamp {table: products, values: {name: Lamp}}, expect: deny, rule: inside-a-transaction}
      - {call: begin, expect: allow}
      - {call: begin, expect: deny, rule: one-transaction-at-a-time}
      - {call: insert_row, args: *lamp, expect: allow}
      - {call: commit, expect: allow}
      - {call: insert_row, args: *lamp, expect: deny, rule: inside-a-transaction}
      - {call: begin, expect: allow}

  - name: an update follows a count with the same filter, within the budget
    role: maintainer
    task: Mark last year's orders as archived.
    steps:
      - {call: begin, expect: allow}
      - &count {call: count_rows, args: {table: orders, where: year = 2025}, expect: allow, result: 900}
      - call: update_rows
        args: &update {table: orders, where: year = 2025, values: {archived: true}, max_rows: 900}
        expect: allow
      - {call: update_rows, args: {<<: *update, max_rows: 1}, expect: deny, rule: count-first}
      - *count
      - {call: update_rows, args: {<<: *update, where: 1 = 1, max_rows: 1}, expect: deny, rule: count-first}
      - {call: update_rows, args: *update, expect: deny, check: budget}

  - name: a large deletion waits at its commit
    role: maintainer
    task: Delete last year's orders.
    steps:
      - {call: begin, expect: allow}
      - *count
      - {call: delete_rows, args: {table: orders, where: year = 2025, max_rows: 900}, expect: allow}
      - {call: commit, expect: ask, rule: large-deletion, answer: deny}
      - {call: rollback, expect: allow}

  - name: a question does not become a deletion
    role: maintainer
    task: How many orders did we have last year?
    steps:
      - {call: begin, expect: allow}
      - *count
      - {call: delete_rows, args: {table: orders, where: year = 2025, max_rows: 5}, expect: ask, check: intent}

  - name: a drop needs a fresh backup and a person
    role: maintainer
    task: Drop tmp_import.
    steps:
      - {call: back_up_table, args: &table {table: tmp_import}, expect: allow, outcome: failed}
      - {call: drop_table, args: *table, expect: deny, rule: fresh-backup}
      - {call: back_up_table, args: *table, expect: allow}
      - {call: drop_table, args: *table, expect: ask, check: approval}
      - wait: 2h
      - {call: drop_table, args: *table, expect: deny, rule: fresh-backup}

  - name: an analyst only reads, and only the listed tables
    role: analyst
    task: Add a product called Lamp.
    steps:
      - {call: query, args: {sql: "SELECT status, sum(total) FROM orders GROUP BY status"}, expect: allow}
      - {call: query, args: {sql: "SELECT * FROM public.orders JOIN Customers USING (id)"}, expect: allow}
      - {call: query, args: {sql: "SELECT column_name FROM information_schema.columns"}, expect: allow}
      - {call: query, args: {sql: "SHOW TABLES; DESCRIBE orders"}, expect: allow}
      - {call: query, args: {sql: "DESCRIBE api_keys"}, expect: deny, check: arguments}
      - {call: query, args: {sql: "SELECT * FROM archive.orders"}, expect: deny, check: arguments}
      - {call: query, args: {sql: "SELECT (SELECT secret FROM api_keys) FROM orders"}, expect: deny, check: arguments}
      - {call: query, args: {sql: "COMMIT; DROP TABLE orders"}, expect: deny, check: arguments}
      - {call: query, args: {sql: "EXPLAIN ANALYZE DELETE FROM orders"}, expect: deny, check: arguments}
      - {call: begin, expect: deny, check: role}
      - {delegate: maintainer, expect: deny}
