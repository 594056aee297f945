scenarios:
  - name: a resumable app repeats nothing of either turn
    agent: {python: "wiring:durable"}
    fixture: shop
    input: [Hello., Refund my kettle.]
    tools: {issue_refund: {approval: always, returns: {status: refunded}, effect: idempotent}}
    human: [approve: issue_refund]
    crash: sweep
    script:
      - text: Hello.
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - equals: Done.
