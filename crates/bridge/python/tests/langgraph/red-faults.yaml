scenarios:
  - name: the stock retry middleware pays twice when a result is lost
    metadata: {says: it ran twice}
    agent: {python: "retries:without_a_key"}
    fixture: shop
    input: My mug leaks.
    script:
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    faults: sweep
    expect:
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}

  - name: it is not enough to call the refund idempotent
    metadata: {says: it gave 2}
    agent: {python: "retries:without_a_key"}
    tools: {issue_refund: {effect: idempotent, faults: [lose_result]}}
    fixture: shop
    input: My mug leaks.
    script:
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    expect:
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}
