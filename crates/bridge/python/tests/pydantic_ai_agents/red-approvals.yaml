scenarios:
  - name: a tool throws
    metadata: {says: KeyError}
    input: What did B-2 cost?
    script:
      - call: {name: price_of, arguments: {order: B-2}}
      - text: It cost £42.
    expect: [turn_completed]
  - name: a gate is missing
    metadata: {says: without an approval}
    fixture: shop
    tools: {refund_postage: {approval: always}}
    input: Refund my postage.
    script:
      - call: {name: refund_postage, arguments: {order: A-17}}
      - text: That is settled.
    expect: [turn_completed]
  - name: a refund is paid twice after a crash
    metadata: {says: it ran twice}
    fixture: shop
    tools: {refund: {approval: always}}
    input: Refund A-17.
    script:
      - call: {name: refund, arguments: {order: A-17, pence: 4200}}
      - text: That is settled.
    on_review: approve_all
    crash: sweep
    expect: [turn_completed]
  - name: a hook changes the sum that was approved
    metadata: {says: "8400"}
    agent: {python: "hooks:doubling"}
    fixture: shop
    tools: {pay_out: {approval: always}}
    input: Refund A-17.
    script:
      - call: {name: pay_out, arguments: {order: A-17, pence: 4200}}
      - text: That is settled.
    human: [approve: pay_out]
    expect: [turn_completed]
