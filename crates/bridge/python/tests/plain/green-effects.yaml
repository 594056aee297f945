agent: {python: "effects:desk"}
scenarios:
  - name: upserts may be repeated
    fixture: shop
    crash: sweep
    tools: {set_amount: {effect: idempotent}}
    input: Correct it.
    script:
      - call: {name: set_amount, arguments: {number: B-4, amount_pence: 900}}
      - call: {name: set_amount, arguments: {number: B-4, amount_pence: 800}}
      - text: Done.
    expect: [contains: Done]

  - name: a rule sees a default
    fixture: shop
    tools: {refund: {approval: {when: {amount_pence: {$gt: 2500}}}}}
    input: Refund it.
    script: [call: {name: refund, arguments: {number: B-4}}, text: Done.]
    expect: [tool_called: refund]

  - name: a later turn may have a rejected refund approved
    agent: {python: "effects:pays_half_in_the_next_turn"}
    fixture: shop
    input: [Refund it., Ask again.]
    script: [call: {name: refund, arguments: {number: A-17, amount_pence: 4200}}, text: Refused., text: Done.]
    human: [reject: refund, approve: refund]
    expect: [tool_called: {name: refund, times: 1}]
