scenarios:
  - name: a tool that throws
    fixture: shop
    input: Refund my kettle.
    metadata: {says: "the bank has no such payment"}
    tools: {issue_refund: {approval: always}}
    human: [approve: issue_refund]
    script:
      - call: {name: issue_refund, arguments: {order: lost, pence: 900}}
      - text: Done.
    expect:
      - turn_completed

  - name: a tool whose error a callback hides
    agent: {python: "wiring:with_callbacks"}
    fixture: shop
    input: Refund my kettle.
    metadata: {says: "the bank has no such payment"}
    script:
      - call: {name: issue_refund, arguments: {order: lost, pence: 900}}
      - text: Done.
    expect:
      - turn_completed

  - name: a missing gate
    agent: {python: "quick_start:ungated"}
    fixture: shop
    input: Refund my kettle.
    metadata: {says: "approv"}
    tools: {issue_refund: {approval: always}}
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - turn_completed

  - name: a double refund after a crash
    fixture: shop
    input: Refund my kettle.
    metadata: {says: "gave 2"}
    tools: {issue_refund: {approval: always}}
    human: [approve: issue_refund]
    crash: sweep
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - sql: {query: "SELECT count(*) FROM refunds", equals: 1}

  - name: a call that lacks an argument has not run
    agent: {python: "quick_start:ungated"}
    fixture: shop
    input: Refund my kettle.
    metadata: {says: "issue_refund"}
    script:
      - call: {name: issue_refund, arguments: {order: A-17}}
      - text: Done.
    expect:
      - tool_called: issue_refund

  - name: an edit, which ADK does not have
    fixture: shop
    input: Refund my kettle.
    metadata: {says: "edit"}
    tools: {issue_refund: {approval: always}}
    human: [edit: {name: issue_refund, with: {order: A-17, pence: 1}}]
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - turn_completed

  - name: a call that a callback answers is not taken to have run
    agent: {python: "wiring:with_callbacks"}
    fixture: shop
    input: Refund my kettle.
    metadata: {says: "over the cap"}
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: I cannot.
    expect:
      - tool_called: issue_refund
