scenarios:
  - name: a checkpointer holds the turns
    agent: {python: "quick_start:agent"}
    fixture: shop
    input: [My kettle leaks., So does my mug.]
    script:
      - call: {name: look_up_order, arguments: {number: A-17}}
      - text: It cost £42.
      - text: Sorry.
    expect:
      - equals: Sorry.
      - no_tool_called: issue_refund

  - name: without a checkpointer the messages are carried over
    agent: {python: "graphs:counting"}
    input: [My kettle leaks., So does my mug.]
    expect:
      - equals: "3"

  - name: an async checkpointer is awaited
    agent: {python: "agents:async_checkpointer"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 4200}

  - name: the prebuilt agent's tools are seen
    agent: {python: "graphs:prebuilt"}
    fixture: shop
    input: My kettle leaks.
    script:
      - call: {name: look_up_order, arguments: {number: A-17}}
      - text: Done.
    expect:
      - tool_called: look_up_order
      - no_tool_called: issue_refund

  - name: a node's own invoke is seen, from a builder
    agent: {python: "graphs:own_node"}
    fixture: shop
    input: My kettle leaks.
    script:
      - call: {name: look_up_order, arguments: {number: A-17}}
      - text: Done.
    expect:
      - tool_called: look_up_order
      - no_tool_called: issue_refund

  - name: a handoff leads to the other agent's tools
    agent: {python: "graphs:handing_over"}
    fixture: shop
    input: My kettle leaks.
    script:
      - call: transfer_to_billing
      - call: {name: look_up_order, arguments: {number: A-17}}
      - text: Done.
    expect:
      - called_before: [transfer_to_billing, look_up_order]
      - trajectory: {calls: [transfer_to_billing], agent: front}
      - trajectory: {calls: [look_up_order], agent: billing}
      - no_tool_called: issue_refund
      - equals: Done.

  - name: an output tool is no call
    agent: {python: "agents:answers_by_tool"}
    input: My kettle leaks.
    script:
      - call: {name: Verdict, arguments: {refundable: true}}
    expect:
      - no_tool_called
      - answer_data: {equals: {refundable: true}}

  - name: the provider gives a structured answer
    agent: {python: "agents:answers_by_provider"}
    input: My kettle leaks.
    script:
      - data: {refundable: false}
    expect:
      - answer_data: {equals: {refundable: false}}

  - name: an earlier turn's structured answer is not given again
    agent: {python: "graphs:structured_at_first"}
    input: [My kettle leaks., So does my mug.]
    expect:
      - equals: I cannot say.

  - name: the tools of an agent inside a function are seen
    agent: {python: "agents:answer"}
    fixture: shop
    input: My kettle leaks.
    script:
      - call: {name: look_up_order, arguments: {number: A-17}}
      - text: Done.
    expect:
      - tool_called: look_up_order
      - no_tool_called: issue_refund

  - name: an MCP tool runs, and fails
    agent: {python: "agents:with_mcp"}
    input: My kettle leaks.
    script:
      - call: {name: track, arguments: {number: A-17}}
      - call: {name: track, arguments: {number: Z-0}}
      - text: Done.
    expect:
      - tool_called: {name: track, arguments: {number: A-17}}
      - tool_failed: {name: track, arguments: {number: Z-0}}

  - name: tools from middleware are seen
    agent: {python: "agents:with_middleware_tools"}
    input: My kettle leaks.
    script:
      - call: opening_hours
      - text: Done.
    expect:
      - tool_called: {name: opening_hours, times: 1}
      - no_tool_called: write_todos

  - name: injected arguments are left out
    agent: {python: "agents:assorted_tools"}
    input: My kettle leaks.
    script:
      - call: {name: greet, arguments: {greeting: Hello}}
      - text: Done.
    expect:
      - tool_called: {name: greet, arguments: {greeting: Hello}, args: exact}

  - name: a class's two bodies are one execution
    agent: {python: "agents:assorted_tools"}
    input: My kettle leaks.
    script:
      - call: {name: count_stock, arguments: {item: kettle}}
      - text: Done.
    expect:
      - tool_called: {name: count_stock, times: 1}

  - name: a stub stands for content with an artifact
    agent: {python: "agents:assorted_tools"}
    tools: {receipt: {returns: No paper.}}
    input: My kettle leaks.
    script:
      - call: {name: receipt, arguments: {number: A-17}}
    expect:
      - equals: No paper.

  - name: a model that stays down is given up on
    agent: {python: "quick_start:agent"}
    fixture: shop
    input: Hello.
    script: [error: 503]
    expect: [turn_failed: model_error]
