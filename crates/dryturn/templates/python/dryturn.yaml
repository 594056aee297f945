agent: {python: "agent:agent"}
env:
  SHOP_DB: ${DRYTURN_RUN_DIR}/ledger.db  # Each run has a database of its own.

fixtures:
  shop:
    sql: |
      CREATE TABLE orders (number TEXT PRIMARY KEY, item TEXT, total_pence INTEGER);
      CREATE TABLE refunds (number TEXT, amount_pence INTEGER);
      INSERT INTO orders VALUES ('A-17', 'kettle', 4200), ('B-4', 'mug', 900);

# The agent's own tools run. These entries say what is promised of them.
tools:
  lookup_order:
    effect: idempotent
  issue_refund:
    effect: idempotent  # It may run again after a crash. The sweep's `sql` check shows that it pays once.
    approval: {when: {amount_pence: {$gt: 2500}}}
