scenarios:
  - name: deps are missing
    metadata: {says: needs `deps` of type Customer}
    agent: {python: "desk:personal"}
    input: Hello.
    script: [text: Hello.]
    expect: [turn_completed]
  - name: the agent's own handler approves what a person must
    metadata: {says: without an approval}
    agent: {python: "desk:with_handler"}
    fixture: shop
    tools: {pay_out: {approval: always}}
    input: Refund A-17.
    script:
      - call: {name: pay_out, arguments: {order: A-17, pence: 100}}
      - text: That is settled.
    on_review: approve_all
    expect: [turn_completed]
  - name: an external tool has no stub
    metadata: {says: defers `browser_language` to its application}
    agent: {python: "toolsets:external"}
    input: Greet me.
    script: [call: browser_language, text: Bore da.]
    expect: [turn_completed]
