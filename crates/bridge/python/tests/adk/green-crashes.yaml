tools:
  refund_once: {approval: always, effect: idempotent}
scenarios:
  - name: a resumable app pays once wherever it dies
    agent: {python: "wiring:durable"}
    fixture: payouts
    input: [Hello., Refund my kettle.]
    human: [approve: refund_once]
    crash: sweep
    script:
      - text: Hello.
      - call: {name: refund_once, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - sql: {query: "SELECT count(*) FROM payouts", equals: 1}
      - equals: Done.

  - name: a stored session pays once though it is not resumable
    agent: {python: "wiring:not_resumable"}
    fixture: payouts
    input: Refund my kettle.
    human: [approve: refund_once]
    crash: sweep
    script:
      - call: {name: refund_once, arguments: {order: A-17, pence: 4200}}
      - text: Done.
    expect:
      - sql: {query: "SELECT count(*) FROM payouts", equals: 1}
      - equals: Done.
