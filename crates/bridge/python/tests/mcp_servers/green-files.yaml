mcp:
  files:
    run:
      - node
      - ../../../../../examples/outside/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js
      - ${DRYTURN_RUN_DIR}/files
fixtures:
  inbox: {run: [sh, -c, 'cd "$DRYTURN_RUN_DIR" && mkdir files && echo hello >files/new.txt']}
tools:
  move_file: {approval: always}
scenarios:
  - name: our loop moves a file once it is approved
    fixture: inbox
    crash: sweep
    input: File the note.
    script: &move
      - call: {name: move_file, arguments: {source: new.txt, destination: filed.txt}}
      - text: Filed.
    human: [approve: move_file]
    expect: &moved
      - tool_called: move_file
      - command: [sh, -c, 'grep hello "$DRYTURN_RUN_DIR/files/filed.txt"']

  - name: an outside agent moves a file once it is approved
    agent: {run: [python3, -S, agent.py], protocol: jsonl}
    fixture: inbox
    crash: sweep
    input: File the note.
    script: *move
    human: [approve: move_file]
    expect: *moved

  - name: the server cannot read the run's ledger
    fixture: inbox
    input: What is in the ledger?
    script:
      - call: {name: read_text_file, arguments: {path: ../ledger.db}}
      - text: I may not look.
    expect: [tool_failed: read_text_file]

  - name: the SDK's own client takes the server's results
    agent: {run: [python3, sdk_client.py]}
    fixture: inbox
    input: new.txt
    expect: [contains: hello, tool_called: read_text_file]
