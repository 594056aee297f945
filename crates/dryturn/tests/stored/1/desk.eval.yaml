tools:
  refund: {approval: always, returns: paid}
scenarios:
  - name: paid
    mode: real
    input: My kettle leaks.
    human: [approve: refund]
    expect: [golden: golden.json, contains: refunded]
