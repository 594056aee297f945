scenarios:
  - name: a sub-agent has its refund confirmed after a transfer
    agent: {python: "wiring:with_transfer"}
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always}}
    human: [approve: issue_refund]
    script:
      - call: {name: transfer_to_agent, arguments: {agent_name: billing}}
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 1, agent: billing}
      - approved: {name: issue_refund, agent: billing}
      - no_tool_called: {name: issue_refund, agent: desk}
      - model_input: {contains: [Refund my kettle., billing]}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 1}

  - name: the tools of a sub-agent that is never reached did not run
    agent: {python: "wiring:with_transfer"}
    fixture: shop
    input: Refund my kettle.
    script:
      - text: Hello.
    expect:
      - no_tool_called: {name: issue_refund, agent: billing}

  - name: an agent that is a tool has its own tools reported
    agent: {python: "wiring:with_agent_tool"}
    fixture: shop
    input: Refund my kettle.
    script:
      - call: {name: billing, arguments: {request: Refund A-17.}}
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Paid.
      - text: Done.
    expect:
      - tool_called: {name: billing, agent: desk}
      - tool_called: {name: issue_refund, times: 1, agent: billing}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 1}

  - name: parallel and sequential agents go on after a confirmation
    agent: {python: "wiring:pipeline"}
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always}}
    human: [approve: issue_refund]
    script:
      - {when: You find orders, call: {name: look_up, arguments: {order: A-17}}}
      - {when: You find orders, text: Found.}
      - {when: You pay, call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}}
      - {when: You pay, text: Paid.}
      - {when: You sum up, text: Done.}
    expect:
      - tool_called: {name: look_up, times: 1, agent: finder}
      - tool_called: {name: issue_refund, times: 1, agent: payer}
      - equals: Done.

  - name: a tool that is a node of a workflow is confirmed
    agent: {python: "wiring:graph"}
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always}}
    human: [approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 1}
      - answer_data: {key: status, value: refunded}

  - name: setting the structured answer is no call
    agent: {python: "wiring:structured"}
    fixture: shop
    input: Refund my kettle.
    script:
      - call: {name: set_model_response, arguments: {item: kettle}}
    expect:
      - no_tool_called
      - answer_data: {key: item, value: kettle}

  - name: MCP tools run, fail and are stubbed
    agent: {python: "wiring:with_mcp"}
    fixture: shop
    input: Refund my kettle.
    tools: {shop_price: {returns: {pence: 4200}}}
    script:
      - call: {name: shop_stock, arguments: {item: kettle}}
      - call: {name: shop_stock, arguments: {item: moon}}
      - call: {name: shop_price, arguments: {item: kettle}}
      - text: Done.
    expect:
      - tool_called: {name: shop_stock, times: 2}
      - tool_failed: {name: shop_stock, arguments: {item: moon}}
      - tool_called: shop_price

  - name: each time that a callback runs a tool counts
    agent: {python: "wiring:repeating"}
    fixture: shop
    input: Refund my kettle.
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 3}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 3}

  - name: each time that a subclass runs its function counts
    agent: {python: "wiring:with_subclass"}
    fixture: shop
    input: Refund my kettle.
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 2}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 2}

  - name: a retry plugin has both executions reported
    agent: {python: "wiring:with_retry_plugin"}
    fixture: shop
    input: Refund my kettle.
    script:
      - call: {name: issue_refund, arguments: {order: lost, pence: 900}}
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - tool_failed: issue_refund
      - tool_called: {name: issue_refund, times: 2}
      - sql: {query: "SELECT count(*) FROM refunds", equals: 1}

  - name: a function with a runner of its own has its tools reported
    agent: {python: "wiring:answer"}
    fixture: shop
    input: Refund my kettle.
    script:
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - no_tool_called: look_up

  - name: a single-turn sub-agent stops for a confirmation and goes on
    agent: {python: "wiring:with_helper"}
    fixture: shop
    input: Refund my kettle.
    tools: {issue_refund: {approval: always}}
    human: [approve: issue_refund]
    script:
      - call: {name: billing, arguments: {request: Refund A-17.}}
      - call: {name: issue_refund, arguments: {order: A-17, pence: 4200}}
      - text: Paid.
      - text: Done.
    expect:
      - tool_called: {name: billing, times: 1}
      - tool_called: {name: issue_refund, times: 1}

  - name: a model that stays down is given up on
    agent: {python: "quick_start:root_agent"}
    fixture: shop
    input: Hello.
    script: [error: 503]
    expect: [turn_failed: model_error]
