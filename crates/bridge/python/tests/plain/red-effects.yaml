agent: {python: "effects:desk"}
scenarios:
  - &small
    name: an idempotent tool pays twice
    metadata: {says: its repeat changed the run's database}
    fixture: shop
    crash: sweep
    tools: {refund: {effect: idempotent}}
    input: Refund it.
    script: [call: {name: refund, arguments: {number: B-4}}, text: Done.]
    expect: [contains: Done]

  - <<: *small
    name: a default needs an approval
    metadata: {says: without an approval}
    crash: null
    tools: {refund: {approval: {when: {amount_pence: {$gt: 50}}}}}

  - <<: *small
    name: a missing field needs an approval
    metadata: {says: gates any call that lacks `pounds`}
    crash: null
    tools: {refund: {approval: {when: {pounds: {$gt: 25}}}}}

  - <<: *small
    name: the agent repeats the model's call
    metadata: {says: "(ran), and code called refund"}
    agent: {python: "effects:pays_twice"}
    crash: null
    tools: {}
    expect: [tool_called: {name: refund, times: 1}]

  - name: a rejected refund is paid in the next turn
    metadata: {says: which no model asked for}
    agent: {python: "effects:pays_half_in_the_next_turn"}
    fixture: shop
    input: [Refund it., Thanks.]
    script: [call: {name: refund, arguments: {number: A-17, amount_pence: 4200}}, text: Refused., text: Bye.]
    human: [reject: refund]
    expect: [rejected: refund]
