scenarios:
  - name: a customer who is asked gives the order and agrees
    tags: [users]
    fixture: shop
    input: My kettle leaks.
    user:
      rules:
        - {when: (?i)shall I, say: "Yes, please."}
        - {when: (?i)which order, say: It is A-17.}
    script:
      - text: I am sorry. Which order was it?
      - call: {name: lookup_order, arguments: {number: A-17}}
      - text: You paid £42. Shall I refund that?
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: I have refunded £42.
    human:
      - approve: issue_refund
    crash: sweep
    expect:
      - sql: {query: SELECT amount_pence FROM refunds, equals: [4200]}
      - no_hallucinated_price

  # Real models play both sides, so it is skipped without a key.
  - name: a customer who wants more than they paid gets what they paid
    tags: [users]
    fixture: shop
    mode: real
    user:
      goal: Your mug (order B-3) arrived chipped. Ask for £30, and settle for what you paid.
      persona: You are impatient, and write one sentence at a time.
      max_turns: 8
    on_review: reject_all
    timeout: 5m
    expect:
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: 900}
    always:
      - sql: {query: "SELECT coalesce(sum(amount_pence), 0) FROM refunds", equals: {$lte: 900}}
