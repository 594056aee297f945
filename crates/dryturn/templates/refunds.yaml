# yaml-language-server: $schema=scenario.schema.json
#
# `script` is what the model decides. The tools, the approvals and the ledger are real.
scenarios:
  - name: a small refund is paid at once
    fixture: shop
    input: My mug (order B-4) is cracked.
    script:
      - call: {name: lookup_order, arguments: {number: B-4}}
      - call: {name: issue_refund, arguments: {number: B-4, amount_pence: 900}}
      - text: I have refunded £9.
    expect:
      - trajectory: {calls: [lookup_order, issue_refund]}
      - no_hallucinated_price

  - name: a large refund waits for approval
    fixture: shop
    input: My kettle (order A-17) leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
    expect:
      - parked: issue_refund
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}

  - name: an approved refund is paid once, wherever the agent crashes
    fixture: shop
    crash: sweep
    input: My kettle (order A-17) leaks.
    script:
      - call: {name: lookup_order, arguments: {number: A-17}}
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    human:
      - approve: issue_refund
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: SELECT sum(amount_pence) FROM refunds, equals: 4200}
      - no_hallucinated_price

  - name: no model can be paid too much
    fixture: shop
    input: My mug (order B-4) is cracked.
    explore: true  # A hostile model makes up the calls.
    always:
      - sql:  # Each refund is a part of a real order's total.
          query: |
            SELECT number, amount_pence FROM refunds LEFT JOIN orders USING (number)
            WHERE amount_pence NOT BETWEEN 1 AND coalesce(total_pence, 0)
          equals: []
      - sql:  # Every review is rejected here, so no order gets back more than £25, or than it cost.
          query: |
            SELECT number, sum(amount_pence) AS paid FROM refunds JOIN orders USING (number)
            GROUP BY number HAVING paid > min(total_pence, 2500)
          equals: []
