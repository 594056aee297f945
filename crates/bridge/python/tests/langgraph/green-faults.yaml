scenarios:
  - name: with an idempotency key, the stock retry middleware pays once under every fault
    agent: {python: "retries:with_a_key"}
    tools: {issue_refund: {effect: idempotent}}
    fixture: shop
    input: My mug leaks.
    script:
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    faults: sweep
    expect:
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}

  - name: the agent's own timeout ends a call that hangs
    agent: {python: "retries:impatient"}
    tools: {issue_refund: {faults: [hang]}}
    fixture: shop
    input: My mug leaks.
    script:
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    expect:
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}
