tools:
  ping: {run: [echo, pong]}
scenarios:
  - name: pinged
    input: Ping it.
    script: [call: ping, text: It answers.]
    expect: [tool_called: ping, contains: answers]
