scenarios:
  - name: an approved refund is paid
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always}}
    human: [approve: issue_refund]
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - approved: issue_refund
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 1}
      - equals: Done.

  - name: a rejected refund is not paid
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always}}
    human: [reject: issue_refund]
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: I cannot.
    expect:
      - rejected: issue_refund
      - no_tool_called: issue_refund
      - sql: {query: "SELECT count(*) FROM refunds", equals: 0}

  - name: a stub keeps the confirmation
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always, returns: {status: stubbed}}}
    human: [approve: issue_refund]
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - approved: issue_refund
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 0}

  - name: two refunds are decided at once
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always}}
    human: [reject: issue_refund, approve: issue_refund]
    script:
      - calls:
          - {name: issue_refund, arguments: {order: A-17, pence: 4200}}
          - {name: look_up, arguments: {order: A-17}}
          - {name: issue_refund, arguments: {order: B-2, pence: 900}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - tool_called: {name: look_up, times: 1}
      - sql: {query: "SELECT number FROM refunds", equals: B-2}

  - name: a function decides which turn needs a person
    agent: {python: "quick_start:by_amount"}
    fixture: shop
    input: [Refund my mug., And my kettle.]
    tools: {issue_refund: {approval: {when: {pence: {$gt: 2500}}}}}
    human: [approve: issue_refund]
    script:
      - call: {name: issue_refund, arguments: {order: B-2, pence: 900}}
      - text: Done.
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: That too.
    expect:
      - tool_called: {name: issue_refund, times: 2}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 2}
      - equals: That too.

  - name: a tool asks from inside its body
    agent: {python: "quick_start:asks_inside"}
    fixture: shop
    input: Refund my kettle.
    tools: {goodwill: {approval: always}}
    human: [approve: goodwill]
    script:
      - call: {name: goodwill, arguments: {order: A-17}}
      - text: Done.
    expect:
      - tool_called: goodwill
      - sql: {query: "SELECT pence FROM refunds", equals: 500}
