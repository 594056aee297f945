scenarios:
  - name: a tool throws
    metadata: {says: "KeyError"}
    agent: {python: "quick_start:agent"}
    input: My kettle leaks.
    script:
      - call: {name: look_up_order, arguments: {number: Z-0}}
      - text: Done.
    expect:
      - turn_completed

  - name: the gate is missing
    metadata: {says: "without an approval"}
    agent: {python: "agents:ungated"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 1}

  - name: a crash pays the refund twice
    metadata: {says: "it ran twice"}
    agent: {python: "quick_start:agent"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    crash: sweep
    expect:
      - tool_called: {name: issue_refund, times: 1}

  - name: the graph swallows a tool's error
    metadata: {says: "KeyError"}
    agent: {python: "graphs:swallows_errors"}
    input: My kettle leaks.
    script:
      - call: {name: look_up_order, arguments: {number: Z-0}}
      - text: Done.
    expect:
      - turn_completed

  - name: a tool returns an error message
    metadata: {says: "has already left"}
    agent: {python: "agents:assorted_tools"}
    input: My kettle leaks.
    script:
      - call: {name: cancel_order, arguments: {number: A-17}}
      - text: Done.
    expect:
      - turn_completed

  - name: retries pay three times
    metadata: {says: "the count is 3"}
    agent: {python: "agents:retrying"}
    fixture: shop
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    expect:
      - tool_failed: {name: issue_refund, times: 1}

  - name: a node calls the body past invoke
    metadata: {says: "without an approval"}
    agent: {python: "graphs:own_node_past_invoke"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 1}

  - name: a tool calls another as a plain function
    metadata: {says: "the count is 2"}
    agent: {python: "agents:plain_functions"}
    fixture: shop
    input: My kettle leaks.
    script:
      - call: {name: close_order, arguments: {number: A-17}}
      - text: Done.
    expect:
      - tool_called: {name: refund_order, times: 1}

  - name: an edit is not allowed
    metadata: {says: "on offer: approve, reject"}
    agent: {python: "agents:no_edits"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [edit: {name: issue_refund, with: {number: A-17, amount_pence: 1}}]
    expect:
      - tool_called: {name: issue_refund, times: 1}

  - name: an interrupt's form is not known
    metadata: {says: "which values approve and reject"}
    agent: {python: "graphs:gate_of_unknown_form"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [reject: issue_refund]
    expect:
      - rejected: issue_refund

  - name: a gate has no checkpointer
    metadata: {says: "no checkpointer"}
    agent: {python: "agents:gated_without_checkpointer"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1}
