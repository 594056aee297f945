agent: {python: "desk:answer"}
scenarios:
  - name: with a key of its own, an approved refund is paid once wherever the agent dies
    env: {KEYED: "1"}
    tools: {issue_refund: {effect: idempotent}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    crash: sweep
    expect:
      - equals: re_1
      - tool_called:
          name: stripe_refund
          arguments: {charge: ch_1, amount: 4200, metadata: {order: A-17}, expand: [charge]}
          times: 1

  - name: the SDK reads a failure
    tools: {stripe_refund: {fails: The charge has been disputed.}}
    input: My mug leaks.
    script:
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    expect:
      - equals: "Stripe said: The charge has been disputed."
      - tool_failed: {name: stripe_refund, times: 1}

  - name: a rejected refund never reaches Stripe
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [reject: issue_refund]
    expect:
      - no_tool_called: stripe_refund

  - name: the SDK retries a 503 and a dropped connection under one key, and so pays once
    tools: {stripe_refund: {faults: [fail, lose_result]}}
    input: My mug leaks.
    script:
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    expect:
      - equals: re_1
      - tool_called: {name: stripe_refund, times: 1}
