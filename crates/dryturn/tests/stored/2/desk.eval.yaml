model: {provider: openai, name: m, base_url: "http://127.0.0.1:18715", params: {temperature: 0}}
judge: {provider: openai, name: j, base_url: "http://127.0.0.1:18715"}
tools:
  refund: {approval: always, returns: {paid_pence: 4200, request_id: first}}
scenarios:
  - name: paid
    mode: real
    input: My kettle leaks.
    human: [approve: refund]
    vary: [request_id]
    expect: [contains: refunded, rubric: It says that the money is back.]
