mcp: {refunds: {run: [python3, server.py]}}
scenarios:
  - name: under the built-in loop, a server's refund is paid once though its call is made again
    tools: {issue_refund: {approval: always, effect: idempotent}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    crash: {after_effect: issue_refund}
    expect:
      - tool_called: {name: stripe_refund, arguments: {amount: 4200}, times: 1}
