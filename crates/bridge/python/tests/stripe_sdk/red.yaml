agent: {python: "desk:answer"}
scenarios:
  - name: the key that the SDK makes up does not survive a restart
    metadata: {says: "it ran twice; give the SDK an idempotency key of your own"}
    tools: {issue_refund: {effect: idempotent}}
    input: My mug leaks.
    script: &refund
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    crash: sweep
    expect:
      - tool_called: stripe_refund

  - name: the tool around a route must be declared harmless to repeat
    metadata: {says: "if it acts only through a route, give it `effect: idempotent`"}
    env: {KEYED: "1"}
    input: My mug leaks.
    script: *refund
    crash: {after_effect: issue_refund}
    expect:
      - tool_called: stripe_refund

  - name: a route's gate holds where the agent has none
    metadata: {says: without an approval}
    tools: {stripe_refund: {approval: always}}
    input: My mug leaks.
    script: *refund
    expect: [turn_completed]

  - name: a route under the name of a reported tool would never be reached
    metadata: {says: give the entry another name}
    tools: {issue_refund: {route: POST /v2/refunds, returns: re_2}}
    input: My mug leaks.
    script: *refund
    expect: [turn_completed]

  - name: a request that fits no route fails though the agent swallows the error
    metadata: {says: "route: POST /v1/refunds/{id}/cancel"}
    input: Keep the money.
    script:
      - call: {name: cancel_refund, arguments: {refund: re_1}}
      - text: Done.
    expect: [turn_completed]
