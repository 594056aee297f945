agent: {python: "late_import:answer"}
scenarios:
  - name: a tool throws in a framework that is imported late
    metadata: {says: the real body ran}
    input: Refund it.
    script: [call: {name: refund, arguments: {amount_pence: 900}}, text: Done.]
    expect: [contains: Done]
