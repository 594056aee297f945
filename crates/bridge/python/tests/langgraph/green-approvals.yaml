scenarios:
  - name: an approved refund is paid
    agent: {python: "quick_start:agent"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: look_up_order, arguments: {number: A-17}}
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - approved: issue_refund
      - tool_called: {name: issue_refund, times: 1}
      - tool_called: look_up_order
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 4200}

  - name: a rejected refund is not paid
    agent: {python: "quick_start:agent"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [reject: issue_refund]
    expect:
      - rejected: issue_refund
      - no_tool_called: issue_refund
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 0}

  - name: a stub takes the place of the body
    agent: {python: "quick_start:agent"}
    fixture: shop
    tools: {issue_refund: {approval: always, returns: {paid_pence: 700}}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: You get £7.
    human: [approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - no_hallucinated_price
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 0}

  - name: an edit is what is paid
    agent: {python: "quick_start:agent"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [edit: {name: issue_refund, with: {number: A-17, amount_pence: 2000}}]
    expect:
      - tool_called: {name: issue_refund, arguments: {amount_pence: 2000}}
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 2000}

  - name: two calls at once are decided apart
    agent: {python: "quick_start:agent"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - calls:
          - {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
          - {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    human: [reject: issue_refund, approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 900}

  - name: two calls with an interrupt each are decided apart
    agent: {python: "agents:per_call"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - calls:
          - {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
          - {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    human:
      - reject: {name: issue_refund, arguments: {number: A-17}}
      - approve: issue_refund
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 900}

  - name: a gate in a tool is approved
    agent: {python: "graphs:gate_in_tool"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - tool_called: issue_refund
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 4200}

  - name: a gate in a tool is rejected
    agent: {python: "graphs:gate_in_tool"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [reject: issue_refund]
    expect:
      - rejected: issue_refund
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 0}

  - name: a gate with a schema is rejected in its own word
    agent: {python: "graphs:gate_with_schema"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [reject: issue_refund]
    expect:
      - rejected: issue_refund
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 0}

  - name: a gate in a node asks about the call that it shows
    agent: {python: "graphs:gate_in_node"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - calls:
          - {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
          - {name: issue_refund, arguments: {number: B-2, amount_pence: 900}}
      - text: Done.
    human: [reject: issue_refund, approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 900}

  - name: a gate around a tool of the same name is one call
    agent: {python: "graphs:gate_around_tool"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - tool_called: issue_refund
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 4200}

  - name: a breakpoint before the tools is a review
    agent: {python: "graphs:stops_before_tools"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - approved: issue_refund
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 4200}

  - name: a sub-agent's gate reaches the reviewer
    agent: {python: "agents:with_sub_agent"}
    fixture: shop
    tools: {issue_refund: {approval: always}}
    input: My kettle leaks.
    script:
      - call: {name: ask_billing, arguments: {request: Refund A-17.}}
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Paid.
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1, agent: billing}
      - tool_called: {name: ask_billing, times: 1, agent: desk}
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 4200}
