scenarios:
  - name: a tool throws
    metadata: {says: the card has expired}
    fixture: shop
    input: My mug is chipped.
    script:
      - call: {name: issue_refund, arguments: {number: B-99, amount_pence: 500}}
      - text: Done.
    expect: [turn_completed]

  - name: the gate is missing
    metadata: {says: without an approval}
    agent: {python: "desk:ungated"}
    fixture: shop
    tools:
      issue_refund: {approval: always}
    input: My kettle leaks.
    script: &refund
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    expect: [turn_completed]

  - name: a crash pays the refund twice
    metadata: {says: it ran twice}
    fixture: shop
    crash: sweep
    input: My kettle leaks.
    script: *refund
    human: [approve: issue_refund]
    expect:
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}

  - name: the SDK cannot edit a call
    metadata: {says: "on offer: approve, reject"}
    fixture: shop
    input: My kettle leaks.
    script: *refund
    human:
      - edit: {name: issue_refund, with: {number: A-17, amount_pence: 100}}
    expect: [turn_completed]
