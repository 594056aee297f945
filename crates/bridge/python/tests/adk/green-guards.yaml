agent: {python: "guards:agent"}
scenarios:
  - name: a call of a tool's plain function counts, beside the model's own
    input: Cancel A-17, and refund its postage.
    script:
      - call: {name: cancel_order, arguments: {order: A-17}}
      - call: {name: issue_refund, arguments: {order: A-17, pence: 300}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 2}
      - tool_called: {name: issue_refund, arguments: {order: A-17, pence: 4200}, args: exact, times: 1}

  - name: a stub takes the place of the plain function
    tools: {issue_refund: {returns: Refunded £17.35.}}
    input: Cancel A-17.
    script:
      - call: {name: cancel_order, arguments: {order: A-17}}
      - text: You get £17.35.
    expect: [no_hallucinated_price]

  - name: a call that a guard declines has not run
    input: Refund A-17.
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 9900}}
      - text: I cannot.
    expect:
      - tool_requested: issue_refund
      - no_tool_called: issue_refund

  - name: a gate in the body is approved
    agent: {python: "guards:asks_inside"}
    tools: {goodwill: {approval: always}}
    input: It came late.
    human: [approve: goodwill]
    script:
      - call: {name: goodwill, arguments: {order: A-17}}
      - text: A manager must agree.
      - text: Done.
    expect:
      - tool_called: goodwill

  - name: a gate in the body is rejected
    agent: {python: "guards:asks_inside"}
    tools: {goodwill: {approval: always}}
    input: It came late.
    human: [reject: goodwill]
    script:
      - call: {name: goodwill, arguments: {order: A-17}}
      - text: A manager must agree.
      - text: Done.
    expect:
      - turn_completed
