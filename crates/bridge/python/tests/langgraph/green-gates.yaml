agent: {python: "gates:desk"}
tools: {refund: {approval: always}}
scenarios:
  - name: the clerk approves
    fixture: shop
    input: Refund it.
    script: [call: {name: refund, arguments: {amount_pence: 4200}}, text: Done.]
    human: [approve: refund]
    expect: [tool_called: refund, sql: {query: SELECT count(*) FROM refunds, equals: 1}]

  - name: the manager rejects
    fixture: shop
    input: Refund it.
    script: [call: {name: refund, arguments: {amount_pence: 42000}}, text: Done.]
    human: [reject: refund]
    expect: [rejected: refund, sql: {query: SELECT count(*) FROM refunds, equals: 0}]
