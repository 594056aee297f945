eval_dir: .
fixtures:
  shop:
    sql: CREATE TABLE refunds (number TEXT, amount_pence INTEGER)
tools:
  issue_refund:
    description: Refund an order.
    parameters:
      type: object
      properties: {number: {type: string}, amount_pence: {type: integer}}
      required: [number, amount_pence]
    approval: {when: {amount_pence: {$gt: 2500}}}
    sql: INSERT INTO refunds VALUES (:number, :amount_pence)
