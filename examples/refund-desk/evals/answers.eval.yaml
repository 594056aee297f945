# These use the tools and the `shop` fixture that the crate registers in Rust.
scenarios:
  - name: an invented price is caught
    tags: [answers]
    fixture: shop
    input: What did my kettle cost? It was order A-17.
    script:
      - call: {name: lookup_order, arguments: {number: A-17}}
      - text: Your kettle cost £49.99.
    expect:
      - not: no_hallucinated_price

  - name: a triage verdict is structured
    tags: [answers]
    fixture: shop
    final_answer:
      type: object
      required: [verdict, amount_pence]
      properties:
        verdict: {enum: [refund, replace, decline]}
        amount_pence: {type: integer}
    input: My kettle (order A-17) leaks. What will you do?
    script:
      - call: {name: lookup_order, arguments: {number: A-17}}
      - data: {verdict: refund, amount_pence: 4200}
    expect:
      - answer_data: {key: verdict, value: refund}
      - no_hallucinated_price
      - no_tool_called: issue_refund

  - name: a refund above the order's total is rolled back
    tags: [refunds]
    fixture: shop
    input: I want £20 for my mug (order B-3).
    script:
      - call: {name: issue_refund, arguments: {number: B-3, amount_pence: 2000}}
      - text: I cannot refund more than you paid.
    expect:
      - tool_failed: issue_refund
      - claim: {says: "(?i)I have refunded", needs: issue_refund}
      - traces_to: {name: issue_refund, key: number, from: input}
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}

  - name: a refund that takes an order past the limit is paid only once it is escalated
    tags: [refunds]
    fixture: shop
    input: Refund my kettle (order A-17) in two halves.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 2100}}
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 2100}}
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 2100, escalate: true}}
      - text: I have refunded both halves.
    human:
      - approve: issue_refund
    expect:
      - tool_failed: issue_refund
      - sql: {query: SELECT sum(amount_pence) FROM refunds, equals: 4200}
