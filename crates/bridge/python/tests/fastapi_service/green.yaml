tools:
  issue_refund: {returns: {status: paid}}
scenarios:
  - name: a refund with a key is paid once, wherever the service dies
    input: [My order is broken., It is B-2.]
    script:
      - text: Which order?
      - call: {name: issue_refund, arguments: {order: B-2, pence: 900}}
      - text: I have refunded it.
    crash: sweep
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - contains: refunded

  - name: a marked tool of its own is seen
    input: What did B-2 cost?
    script:
      - call: {name: look_up_order, arguments: {order: B-2}}
      - text: It cost £9.
    expect:
      - tool_called: look_up_order
      - no_hallucinated_price
