agent: {python: "gates:desk"}
tools: {refund: {approval: always}}
scenarios:
  - &first
    name: it pays and then asks
    metadata: {says: changed the run's database before it paused}
    fixture: shop
    input: Refund it.
    script: [call: {name: refund, arguments: {amount_pence: 4200, first: pay}}, text: Done.]
    human: [approve: refund]
    expect: [tool_called: refund]

  - <<: *first
    name: it calls a served tool and then asks
    metadata: {says: called notify before it paused}
    tools: {notify: {returns: sent}}
    script: [call: {name: refund, arguments: {amount_pence: 4200, first: notify}}, text: Done.]

  - <<: *first
    name: how often it acted cannot be told
    metadata: {says: whether it acted before that pause was not seen}
    script: [call: {name: refund, arguments: {amount_pence: 4200}}, text: Done.]
    expect: [tool_called: {name: refund, times: 1}]

  - <<: *first
    name: that it did not run cannot be told
    metadata: {says: whether it acted before that pause was not seen}
    script: [call: {name: refund, arguments: {amount_pence: 4200}}, text: Done.]
    human: []
    expect: [parked: refund, no_tool_called: refund]
