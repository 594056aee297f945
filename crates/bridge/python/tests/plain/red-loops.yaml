agent: {python: "loops:desk"}
tools:
  issue_refund: {approval: {when: {amount_pence: {$gt: 2500}}}}
scenarios:
  - &small
    name: a crash repeats the refund
    metadata: {says: it ran twice}
    fixture: shop
    crash: sweep
    input: My mug is cracked.
    script:
      - call: {name: issue_refund, arguments: {number: B-4, amount_pence: 900}}
      - text: Done.
    expect: [contains: Done]

  - <<: *small
    name: the tool throws, and the loop hides it
    metadata: {says: a refund cannot be negative}
    crash: null
    script:
      - call: {name: issue_refund, arguments: {number: B-4, amount_pence: -1}}
      - text: Done.

  - <<: *small
    name: the gate is missing
    metadata: {says: without an approval}
    agent: {python: "loops:desk_without_a_gate"}
    crash: null
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.

  - <<: *small
    name: a call that is cancelled has failed
    metadata: {says: CancelledError}
    agent: {python: "loops:async_desk"}
    crash: null
    script:
      - call: {name: pay_out, arguments: {number: B-4, amount_pence: 900, seconds: 600}}
      - text: Done.
