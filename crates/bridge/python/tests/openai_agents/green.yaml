scenarios:
  - name: an approved refund is paid
    fixture: shop
    tools: &gated
      issue_refund: {approval: {when: {amount_pence: {$gt: 2500}}}}
    input: My kettle leaks.
    script: &refund
      - &large {call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - approved: issue_refund
      - &once {tool_called: {name: issue_refund, times: 1}}
      - &paid {sql: {query: SELECT count(*) FROM refunds, equals: 1}}

  - name: a rejected refund is not paid
    fixture: shop
    tools: *gated
    input: My kettle leaks.
    script: *refund
    human: [reject: {name: issue_refund, reason: Out of warranty.}]
    expect:
      - rejected: issue_refund
      - no_tool_called: issue_refund
      - &unpaid {sql: {query: SELECT count(*) FROM refunds, equals: 0}}

  - name: a stub takes the place of the body
    fixture: shop
    tools:
      issue_refund: {returns: Refunded.}
    input: My kettle leaks.
    script: *refund
    human: [approve: issue_refund]
    expect: [*once, *unpaid]

  - name: several calls are reviewed at once, and a small one is not
    fixture: shop
    tools: *gated
    input: Refund all three.
    script:
      - calls:
          - {name: issue_refund, arguments: {number: A-1, amount_pence: 4200}}
          - {name: issue_refund, arguments: {number: A-2, amount_pence: 5000}}
          - {name: issue_refund, arguments: {number: A-3, amount_pence: 100}}
      - text: Two are refunded.
    human:
      - reject: {name: issue_refund, arguments: {number: A-1}}
      - approve: {name: issue_refund, arguments: {number: A-2}}
    expect:
      - sql: {query: SELECT number FROM refunds ORDER BY 1, equals: [A-2, A-3]}

  - name: a stub's error goes to the model
    fixture: shop
    tools:
      issue_refund: {fails: The bank is closed.}
    input: My mug is chipped.
    script: &small_refund
      - &small {call: {name: issue_refund, arguments: {number: A-17, amount_pence: 500}}}
      - text: Done.
    expect: [tool_failed: issue_refund, *unpaid]

  - name: a stub's error ends the turn if the tool lets errors through
    agent: {python: "teams:strict"}
    tools:
      issue_refund: {fails: The bank is closed.}
    input: My mug is chipped.
    script: [*small]
    expect: [tool_failed: issue_refund, turn_failed]

  - name: a stub does not accept arguments that the function refuses
    tools:
      issue_refund: {returns: Refunded.}
    agent: {python: "desk:ungated"}
    input: My mug is chipped.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: plenty}}
      - text: That did not work.
    expect: [tool_requested: issue_refund, no_tool_called: issue_refund]

  - name: a stub has the type that the function returns
    agent: {python: "teams:direct"}
    tools:
      find_order: {returns: {number: A-17, total_pence: 1}}
    input: Find A-17.
    script:
      - &find {call: {name: find_order, arguments: {number: A-17}}}
    expect:
      - equals: number='A-17' total_pence=1

  - name: a tool that times out has failed
    agent: {python: "teams:impatient"}
    input: Is it in stock?
    script: [{call: ask_warehouse}, {text: I cannot tell.}]
    expect: [tool_failed: ask_warehouse]

  - name: each execution under a hand-made wrapper counts
    agent: {python: "teams:by_hand"}
    fixture: shop
    input: My mug is chipped.
    script: [*small, {call: ring_bell}, {text: Done.}]
    expect:
      - tool_called: {name: issue_refund, times: 2}
      - tool_called: {name: ring_bell, times: 1}

  - name: the next turn goes to the last agent, which can hand back
    agent: {python: "teams:triage"}
    fixture: shop
    input: [I want a refund., It is order A-17., Something else.]
    script:
      - call: transfer_to_refunds
      - text: Which order?
      - *large
      - {when: You handle refunds, text: Done.}
      - call: transfer_to_triage
      - {when: You route requests, text: "What is it?"}
    human: [approve: issue_refund]
    expect:
      - trajectory: {calls: [transfer_to_refunds, issue_refund, transfer_to_triage]}
      - trajectory: {calls: [issue_refund, transfer_to_triage], agent: Refunds}
      - *paid

  - name: the tools of an agent that was never reached did not run
    agent: {python: "teams:triage"}
    input: Hello.
    script: [{text: Hello.}]
    expect: [no_tool_called: {name: issue_refund, agent: Refunds}, no_tool_called]

  - name: an agent used as a tool waits for an approval
    agent: {python: "teams:manager"}
    fixture: shop
    tools: *gated
    input: My kettle leaks.
    script: &nested
      - call: {name: ask_refunds, arguments: {input: Refund A-17.}}
      - *large
      - text: Settled.
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - tool_called: {name: ask_refunds, times: 1, agent: Manager}
      - *once
      - *paid

  - name: an agent used as a tool takes a rejection
    agent: {python: "teams:manager"}
    fixture: shop
    input: My kettle leaks.
    script: *nested
    human: [reject: issue_refund]
    expect: [tool_called: ask_refunds, rejected: {name: issue_refund, agent: Refunds}, no_tool_called: issue_refund, *unpaid]

  - name: an agent that a tool makes and runs is seen
    agent: {python: "teams:consulting"}
    fixture: shop
    input: My mug is chipped.
    script:
      - call: {name: consult, arguments: {question: Refund A-17.}}
      - *small
      - text: Settled.
      - text: Done.
    expect: [tool_called: consult, tool_called: {name: issue_refund, agent: Clerk}, *once, *paid]

  - name: a structured answer is data
    agent: {python: "teams:structured"}
    input: Find A-17.
    script: [*find, {data: {number: A-17, total_pence: 4200}}]
    expect:
      - answer_data: {key: total_pence, value: 4200}
      - trajectory: {calls: [find_order]}

  - name: a function gives the agent its context
    agent: {python: "teams:signed_in"}
    fixture: shop
    input: Refund my order.
    script:
      - call: {name: refund_my_order, arguments: {amount_pence: 500}}
      - text: Done.
    expect:
      - tool_called: {name: refund_my_order, times: 1, arguments: {amount_pence: 500}, args: exact}
      - *paid

  - name: a tripwire fails the turn
    agent: {python: "teams:guarded"}
    input: Do my homework.
    expect: [turn_failed, no_tool_called]

  - name: a server's tools run, fail and wait for approval
    agent: {python: "teams:stock"}
    tools:
      reserve: {approval: always}
    input: Reserve a kettle.
    script:
      - call: {name: count, arguments: {item: piano}}
      - &reserve {call: {name: reserve, arguments: {item: kettle}}}
      - text: Reserved.
    human: [approve: reserve]
    expect:
      - tool_failed: count
      - tool_called: {name: reserve, times: 1}

  - name: a server's tools are stubbed
    agent: {python: "teams:stock"}
    tools:
      count: {returns: {pianos: 1}}
      reserve: {fails: It is sold.}
    input: Reserve a kettle.
    script:
      - call: {name: count, arguments: {item: piano}}
      - *reserve
      - text: It is sold.
    human: [approve: reserve]
    expect: [tool_called: count, tool_failed: reserve]

  - name: each attempt at a server counts
    agent: {python: "teams:retrying_stock"}
    input: Reserve a toaster.
    script:
      - call: {name: reserve, arguments: {item: toaster}}
      - text: It is busy.
    expect:
      - tool_failed: {name: reserve, times: 2}

  - name: shell, patch and custom tools are reviewed and reported
    agent: {python: "teams:coder"}
    tools:
      shell: {approval: always}
      apply_patch: {approval: always}
      shout: {approval: always}
    input: Tidy up.
    script:
      - call: {name: shell, arguments: {commands: [ls]}}
      - call: {name: apply_patch, arguments: {type: create_file, path: a.md, diff: "+a"}}
      - call: {name: apply_patch, arguments: {type: update_file, path: b.md, diff: "+b"}}
      - call: {name: local_shell, arguments: {command: [pwd]}}
      - call: {name: shout, arguments: {input: done}}
      - text: Done.
    on_review: approve_all
    expect:
      - tool_called: {name: local_shell, agent: Coder}
      - tool_called: {name: shell, times: 1, arguments: {commands: [ls]}, args: exact}
      - tool_called: {name: apply_patch, arguments: {path: a.md}}
      - tool_failed: {name: apply_patch, arguments: {path: b.md}}
      - tool_called: {name: local_shell, arguments: {command: [pwd]}}
      - tool_called: {name: shout, arguments: {input: done}}

  - name: after a crash the last agent goes on with the finished turns
    agent: {python: "teams:triage"}
    crash: sweep
    tools:
      transfer_to_refunds: {effect: idempotent}
    input: [I want a refund., Never mind.]
    script:
      - {when: You route requests, call: transfer_to_refunds}
      - {when: You handle refunds, text: "Which order?"}
      - {when: You handle refunds, text: Goodbye.}
    expect:
      - tool_called: {name: transfer_to_refunds, times: 1}
      - equals: Goodbye.

  - name: a model that stays down is given up on
    agent: {python: "desk:agent"}
    fixture: shop
    input: Hello.
    script: [error: 503]
    expect: [turn_failed: model_error]
