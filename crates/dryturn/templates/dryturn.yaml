fixtures:
  shop:
    sql: |
      CREATE TABLE orders (number TEXT PRIMARY KEY, item TEXT, total_pence INTEGER);
      CREATE TABLE refunds (number TEXT, amount_pence INTEGER);
      INSERT INTO orders VALUES ('A-17', 'kettle', 4200), ('B-4', 'mug', 900);

tools:
  lookup_order:
    description: Find an order by its number.
    parameters:
      properties: {number: {type: string}}
      required: [number]
    effect: idempotent
    sql: SELECT item, total_pence FROM orders WHERE number = :number

  issue_refund:
    description: Pay money back on an order.
    parameters:
      properties: {number: {type: string}, amount_pence: {type: integer}}
      required: [number, amount_pence]
    effect: transactional
    approval: {when: {amount_pence: {$gt: 2500}}}
    sql: INSERT INTO refunds VALUES (:number, :amount_pence)
