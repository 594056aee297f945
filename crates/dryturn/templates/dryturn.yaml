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
    description: Pay money back on an order, once and up to its total.
    parameters:
      properties: {number: {type: string}, amount_pence: {type: integer, minimum: 1}}
      required: [number, amount_pence]
    effect: transactional
    approval: {when: {amount_pence: {$gt: 2500}}}
    # Without either AND, the exploration finds a way to be paid too much.
    sql: |
      INSERT INTO refunds SELECT number, :amount_pence FROM orders WHERE number = :number
        AND :amount_pence <= total_pence
        AND number NOT IN (SELECT number FROM refunds)
