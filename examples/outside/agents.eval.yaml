# These agents run tools of their own.
tools:
  issue_refund: {approval: {when: {amount_pence: {$gt: 2500}}}}
scenarios:
  - &large
    name: LangGraph pays an approved refund
    agent: {python: "langgraph_agent:agent"}
    fixture: shop
    input: My £42 kettle (order A-17) leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    human:
      - approve: issue_refund
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}

  - <<: *large
    name: LangGraph heeds a rejection, and goes on to a second turn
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
    name: Google's Agent Development Kit pays a small refund
    agent: {python: "adk_agent:root_agent"}
    fixture: shop
    input: My £9 mug (order B-4) is cracked.
    script:
      - call: {name: issue_refund, arguments: {number: B-4, amount_pence: 900}}
      - text: I have refunded £9.
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: SELECT sum(amount_pence) FROM refunds, equals: 900}

  - <<: *small
    name: the Vercel AI SDK pays a small refund
    agent: &vercel {run: [node, --import, tsx, vercel_agent.ts]}
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - command: [sh, -c, 'grep -x B-4,900 "$REFUNDS_FILE"']

  - <<: *small
    name: a stub takes the place of the Vercel AI SDK's tool
    agent: *vercel
    tools:
      issue_refund: {returns: paid}
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - command: [sh, -c, 'test ! -e "$REFUNDS_FILE"']
