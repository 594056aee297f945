mcp: {shop: {run: [python3, shop_server.py]}}
scenarios:
  - name: the tool raises
    metadata: {says: there is no such order}
    input: My mug is chipped.
    script:
      - call: {name: issue_refund, arguments: {number: B-99, amount_pence: 500}}
      - text: Done.
    expect: [turn_completed]

  - name: an outside agent without a key refunds twice
    metadata: {says: it ran twice}
    agent: {run: [python3, -S, agent.py, --unasked, --keyless], protocol: jsonl}
    crash: {after_effect: issue_refund}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    expect: [turn_completed]
