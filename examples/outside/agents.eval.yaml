scenarios:
  - name: LangGraph, with an idempotency key, refunds once
    agent: {run: [python, langgraph_agent.py, --keyed], protocol: jsonl}
    fixture: shop
    crash: sweep
    input: My £42 kettle (order A-17) leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    human:
      - approve: issue_refund
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}

  - name: LangGraph heeds a rejection, and goes on to a second turn
    agent: {run: [python, langgraph_agent.py, --keyed], protocol: jsonl}
    fixture: shop
    input: [My £42 kettle (order A-17) leaks., Why not?]
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I cannot refund that.
      - text: It is out of warranty.
    human:
      - reject: issue_refund
    expect:
      - no_tool_called: issue_refund
      - contains: warranty

  - &small
    name: the OpenAI Agents SDK pays a small refund over MCP
    agent: {run: [python, openai_agent.py]}
    fixture: shop
    input: My £9 mug (order B-4) is cracked.
    script:
      - call: {name: issue_refund, arguments: {number: B-4, amount_pence: 900}}
      - text: I have refunded £9.
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: SELECT sum(amount_pence) FROM refunds, equals: 900}
      - contains: refunded

  - <<: *small
    name: the Anthropic SDK in TypeScript pays a small refund once
    agent: {run: [node, --import, tsx, anthropic_agent.ts]}
    crash: sweep

  - <<: *small
    name: Google's Agent Development Kit pays a small refund
    agent: {run: [python, adk_agent.py]}

  - name: the official clients read every API, streamed and not
    agent: {run: [python, official_clients.py]}
    fixture: shop
    input: Go.
    script:
      - text: "One moment: \"é\"\n\n✓"
        calls:
          - {name: issue_refund, arguments: {number: B-4, amount_pence: 900}}
          - {name: issue_refund, arguments: {number: B-5, amount_pence: 100}}
        usage: {input_tokens: 7, output_tokens: 3}
      - text: Done.
    expect:
      - tool_called: {name: issue_refund, times: 2}
      - tool_requested: issue_refund  # The last call has no arguments, on purpose.
      - equals: all agree
