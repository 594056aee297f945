# These fail on purpose, with the words in `says`. The file's name keeps it out of a run of the whole folder.
agent: {run: [node, --import, tsx, vercel_agent.ts]}
tools:
  issue_refund: {approval: {when: {amount_pence: {$gt: 2500}}}}
scenarios:
  - name: a stock LangGraph agent refunds once
    metadata: {says: it ran twice}
    agent: {python: "langgraph_agent:agent"}
    fixture: shop
    crash: sweep
    input: My £42 kettle (order A-17) leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    human:
      - approve: issue_refund
    expect:
      - tool_called: issue_refund

  - name: the Vercel AI SDK refunds once
    metadata: {says: it ran twice}
    crash: sweep
    input: My £9 mug (order B-4) is cracked.
    script:
      - call: {name: issue_refund, arguments: {number: B-4, amount_pence: 900}}
      - text: I have refunded £9.
    expect:
      - tool_called: issue_refund

  - name: the Vercel AI SDK asks before a large refund
    metadata: {says: without an approval}
    input: My £42 kettle (order A-17) leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    expect:
      - contains: refunded

  - name: the Vercel AI SDK's tool does not throw
    metadata: {says: a refund cannot be negative}
    input: My £9 mug (order B-4) is cracked.
    script:
      - call: {name: issue_refund, arguments: {number: B-4, amount_pence: -900}}
      - text: I have refunded £9.
    expect:
      - contains: refunded
