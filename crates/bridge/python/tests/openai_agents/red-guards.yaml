agent: {python: "guards:agent"}
scenarios:
  - name: a call of the plain function passes by the gate
    metadata: {says: 'ran issue_refund {"order":"A-17","pence":4200} without an approval'}
    tools: {issue_refund: {approval: always}}
    input: Cancel A-17.
    script:
      - call: {name: cancel_order, arguments: {order: A-17}}
      - text: Done.
    expect: [turn_completed]

  - name: a declined call must be expected
    metadata: {says: over the cap}
    input: Refund A-17.
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 9900}}
      - text: I cannot.
    expect: [turn_completed]
