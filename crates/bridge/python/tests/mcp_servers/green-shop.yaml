mcp: {shop: {run: [python3, shop_server.py]}}
tools:
  issue_refund: {approval: {when: {amount_pence: {$gt: 2500}}}}
scenarios:
  - name: our loop refunds once
    crash: sweep
    input: My kettle leaks.
    script: &refund
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    human: [approve: issue_refund]
    expect: &paid_once
      - tool_called: issue_refund
      - command: [sh, -c, 'test "$(cat "$DRYTURN_RUN_DIR/refunds")" = 4200']

  - name: an outside agent refunds once
    agent: {run: [python3, -S, agent.py], protocol: jsonl}
    crash: sweep
    input: My kettle leaks.
    script: *refund
    human: [approve: issue_refund]
    expect: *paid_once
