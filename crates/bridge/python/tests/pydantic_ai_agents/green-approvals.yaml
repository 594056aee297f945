tools:
  refund: {approval: always}
  goodwill: {approval: {when: {pence: {$gt: 500}}}}
scenarios:
  - name: an approved refund is paid once
    fixture: shop
    input: Refund A-17.
    script: &refund
      - call: {name: refund, arguments: {order: A-17, pence: 4200}}
      - text: That is settled.
    human: [approve: refund]
    expect:
      - approved: refund
      - tool_called: {name: refund, times: 1}
      - sql: {query: SELECT pence FROM refunds, equals: 4200}
  - name: a rejected refund is not paid
    fixture: shop
    input: Refund A-17.
    script: *refund
    human: [reject: {name: refund, reason: Out of warranty}]
    expect:
      - rejected: refund
      - no_tool_called: refund
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}
  - name: a stub takes the place of the body
    fixture: shop
    tools: {refund: {returns: {total_pence: 3900}}}
    input: Refund A-17.
    script:
      - call: {name: refund, arguments: {order: A-17, pence: 4200}}
      - text: We paid £39.
    human: [approve: refund]
    expect:
      - tool_called: {name: refund, times: 1}
      - no_hallucinated_price
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}
  - name: several calls are reviewed at once, and one is edited
    fixture: shop
    input: Refund all three.
    script:
      - calls:
          - {name: refund, arguments: {order: A-17, pence: 4200}}
          - {name: refund, arguments: {order: B-2, pence: 900}}
          - {name: goodwill, arguments: {order: C-3, pence: 700}}
      - text: That is settled.
    human:
      - edit: {name: refund, with: {order: A-17, pence: 2000}}
      - reject: refund
      - approve: goodwill
    expect:
      - tool_called: {name: refund, times: 1, arguments: {order: A-17, pence: 2000}, args: exact}
      - tool_called: goodwill
      - sql: {query: SELECT pence FROM refunds ORDER BY 1, equals: [700, 2000]}
  - name: a gate inside a tool lets a small sum by and stops a large one
    fixture: shop
    input: [Give me a pound., Give me ten.]
    script:
      - call: {name: goodwill, arguments: {order: A-17, pence: 100}}
      - text: Here is a pound.
      - call: {name: goodwill, arguments: {order: A-17, pence: 1000}}
      - text: I may not.
    human: [reject: goodwill]
    expect:
      - rejected: goodwill
      - sql: {query: SELECT pence FROM refunds, equals: 100}
