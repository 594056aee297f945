# This one fails on purpose, so its name keeps it out of a run of the whole folder.
agent: {run: [python, langgraph_agent.py], protocol: jsonl}
scenarios:
  - name: a stock LangGraph agent refunds once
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
