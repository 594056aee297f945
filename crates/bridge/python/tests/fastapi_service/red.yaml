tools:
  issue_refund: {returns: {status: paid}}
scenarios:
  - name: a refund without a key is paid again after a crash
    metadata: {says: it ran twice}
    env: {NO_KEYS: "1"}
    input: [My order is broken., It is B-2.]
    script:
      - text: Which order?
      - call: {name: issue_refund, arguments: {order: B-2, pence: 900}}
      - text: I have refunded it.
    crash: sweep
    expect: [tool_called: issue_refund]

  - name: a background task refunds long after the reply
    metadata: {says: issue_refund}
    agent:
      run: [uvicorn, "desk:app", --port, "${DRYTURN_PORT}"]
      http:
        url: http://127.0.0.1:${DRYTURN_PORT}/later
        body: {message: "${INPUT}", session: "${CONVERSATION}"}
        answer: reply
    input: Do not refund it.
    expect: [no_tool_called: issue_refund]

  - name: an exception is shown from the service's log
    metadata: {says: "KeyError: 'Z-9'"}
    input: What did Z-9 cost?
    script: [call: {name: look_up_order, arguments: {order: Z-9}}, text: Sorry.]
    expect: [turn_completed]
