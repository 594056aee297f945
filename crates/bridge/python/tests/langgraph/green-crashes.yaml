scenarios:
  - name: a keyed refund is paid once in each turn, wherever the agent dies
    agent: {python: "agents:durable"}
    fixture: shop
    tools: {issue_refund: {approval: always, effect: idempotent}}
    input: [My kettle leaks., So does my mug.]
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: First.
      - call: {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Second.
    on_review: approve_all
    crash: sweep
    expect:
      - equals: Second.
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 5100}

  - name: without a checkpointer the earlier turns outlive a crash
    agent: {python: "graphs:counting_after_a_reply"}
    input: [My kettle leaks., So does my mug.]
    script:
      - text: First.
      - text: Second.
    crash: sweep
    expect:
      - equals: "5"

  - name: a finished turn is not taken for the open one
    agent: {python: "agents:stores_whole_turns"}
    input: [My kettle leaks., So does my mug.]
    script:
      - text: First.
      - text: Second.
    crash: sweep
    expect:
      - equals: Second.
