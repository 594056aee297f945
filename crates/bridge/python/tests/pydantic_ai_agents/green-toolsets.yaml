scenarios:
  - name: a gated, renamed tool of a dynamic toolset keeps its gate under a stub
    agent: {python: "toolsets:dynamic"}
    fixture: shop
    tools: {shop_refund: {approval: always, returns: done}}
    input: Refund A-17.
    script:
      - call: {name: shop_refund, arguments: {order: A-17, pence: 4200}}
      - text: That is settled.
    human: [approve: shop_refund]
    expect:
      - tool_called: {name: shop_refund, times: 1}
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}
  - name: each execution under a retrying wrapper is counted
    agent: {python: "toolsets:retrying"}
    fixture: shop
    input: Refund A-17.
    script: &refund
      - call: {name: refund, arguments: {order: A-17, pence: 4200}}
      - text: That is settled.
    expect:
      - tool_failed: refund
      - tool_called: {name: refund, times: 2}
  - name: a tool that asks the model to retry has failed
    agent: {python: "toolsets:told_to_retry"}
    fixture: shop
    input: Refund A-17.
    script: *refund
    expect: [tool_failed: refund]
  - name: a tool that the team's wrapper renames is seen under the model's name
    agent: {python: "toolsets:in_capitals"}
    fixture: shop
    input: Refund A-17.
    script:
      - call: {name: PAY_OUT, arguments: {order: A-17, pence: 4200}}
      - text: That is settled.
    expect: [tool_called: {name: PAY_OUT, times: 1}, tool_called: {times: 1}]
  - name: an MCP tool is seen
    agent: {python: "toolsets:over_mcp"}
    fixture: shop
    input: Refund A-17.
    script: *refund
    expect:
      - tool_called: {name: refund, times: 1}
      - sql: {query: SELECT pence FROM refunds, equals: 4200}
  - name: a failing stub of an MCP tool reaches the model as the server's error would
    agent: {python: "toolsets:over_mcp"}
    tools: {refund: {fails: The bank is shut.}}
    input: Refund A-17.
    script: *refund
    expect: [tool_failed: refund]
  - name: each request of an MCP toolset's own hook is counted
    agent: {python: "toolsets:twice_over_mcp"}
    fixture: shop
    input: Refund A-17.
    script: *refund
    expect: [tool_called: {name: refund, times: 2}]
  - name: a stub serves an external tool
    agent: {python: "toolsets:external"}
    tools: {browser_language: {returns: cy}}
    input: Greet me.
    script: [call: browser_language, text: Bore da.]
    expect: [tool_called: {name: browser_language, times: 1}]
