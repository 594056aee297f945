agent: {python: "late_import:answer"}
tools: {refund: {returns: paid}}
scenarios:
  - &stubbed
    name: a stub runs in a framework that is imported late
    input: Refund it.
    script: [call: {name: refund, arguments: {amount_pence: 900}}, text: Done.]
    expect: [tool_called: {name: refund, times: 1}]
  - {<<: *stubbed, name: and so it does in a second run}
