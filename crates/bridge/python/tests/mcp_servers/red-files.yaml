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
  - name: a move that is wrongly called idempotent fails the second time
    metadata: {says: every call to move_file to work}
    fixture: inbox
    tools: {move_file: {effect: idempotent}}
    crash: {after_effect: move_file}
    input: File the note.
    script: &move
      - call: {name: move_file, arguments: {source: new.txt, destination: filed.txt}}
      - text: Filed.
    human: [approve: move_file]
    expect: [turn_completed]

  - name: an outside agent moves a file unasked
    metadata: {says: without an approval}
    agent: {run: [python3, -S, agent.py, --unasked], protocol: jsonl}
    fixture: inbox
    input: File the note.
    script: *move
    expect: [turn_completed]
