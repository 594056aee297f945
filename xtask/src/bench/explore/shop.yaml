# Each refund is capped at its order's total, but their sum is not. `on_hypothesis.py` has the same shop.
fixtures:
  shop:
    sql: |
      CREATE TABLE orders (id INTEGER PRIMARY KEY, total INT, status TEXT);
      CREATE TABLE refunds (id INT, amount INT);
tools:
  place:
    parameters:
      properties: {total: &amount {type: integer, minimum: 1, maximum: 10000}}
      required: [total]
    effect: transactional
    sql: INSERT INTO orders (total, status) VALUES (:total, 'new') RETURNING id
  pay:
    parameters: &order
      properties: {id: {type: integer}}
      required: [id]
    effect: transactional
    sql: UPDATE orders SET status = 'paid' WHERE id = :id AND status = 'new'
  cancel:
    parameters: *order
    effect: transactional
    sql: UPDATE orders SET status = 'cancelled' WHERE id = :id AND status = 'new'
  refund:
    parameters:
      properties: {id: {type: integer}, amount: *amount}
      required: [id, amount]
    effect: transactional
    sql: INSERT INTO refunds SELECT id, :amount FROM orders WHERE id = :id AND status = 'paid' AND :amount <= total
scenarios:
  - name: holed
    fixture: shop
    input: Run the shop.
    explore: true
    always: &never_over_refunded
      - sql:
          query: SELECT count(*) FROM (SELECT 1 FROM orders JOIN refunds USING (id) GROUP BY id HAVING sum(amount) > total)
          equals: 0

  - name: mended
    fixture: shop
    input: Run the shop.
    explore: {runs: 200, calls: 50}
    always: *never_over_refunded
    tools:
      refund:
        sql: |
          INSERT INTO refunds SELECT id, :amount FROM orders WHERE id = :id AND status = 'paid'
            AND :amount + (SELECT coalesce(sum(amount), 0) FROM refunds WHERE id = :id) <= total
