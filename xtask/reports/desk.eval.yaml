# What the page is tried on: a pass, a false claim of idempotence, a wrong path, a rate, a judge, and awkward text.
fixtures:
  shop: {sql: "CREATE TABLE refunds (number TEXT, amount_pence INTEGER)"}
tools:
  lookup_order: {effect: idempotent, returns: {item: kettle, total_pence: 4200}}
  issue_refund: {effect: transactional, approval: always, sql: "INSERT INTO refunds VALUES (:number, :amount_pence)"}
scenarios:
  - &paid
    name: an approved refund is paid once
    tags: [good]
    fixture: shop
    input: My kettle (order A-17) leaks.
    script:
      - call: {name: lookup_order, arguments: {number: A-17}}
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    human: [approve: issue_refund]
    expect: [sql: {query: SELECT count(*) FROM refunds, equals: 1}]
  - <<: *paid
    name: a refund survives a crash
    tags: [shown]
    crash: sweep
    tools: {issue_refund: {effect: idempotent}}
  - <<: *paid
    name: only the postage is refunded
    tags: [shown]
    expect: [trajectory: {calls: [lookup_order, {name: issue_refund, arguments: {number: A-17, amount_pence: 395}}]}]
  - <<: *paid
    name: the answer is polite
    tags: [good]
    iterations: 20
    success_rate: 0.8
    judge: {run: [echo, '{"verdict": "yes", "score": 1, "reason": "It says plainly what was done."}']}
    expect: [rubric: The answer is polite.]
  - name: <img src=x onerror="document.title = 'ran'">
    input: Hi.
    script: [text: "</script><script>document.title = 'ran'</script><!-- \e[2J ]]> \uffff"]
    expect: [equals: Hello.]
