# These agents call a tool that dryturn serves.
tools:
  issue_refund:
    description: Refund an order.
    parameters:
      type: object
      properties: {number: {type: string}, amount_pence: {type: integer}}
      required: [number, amount_pence]
    sql: INSERT INTO refunds VALUES (:number, :amount_pence)
scenarios:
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
