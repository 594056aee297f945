mcp:
  files:
    run:
      - node
      - ../../../../../examples/outside/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js
      - ${DRYTURN_RUN_DIR}/files
fixtures:
  policy: {run: [sh, -c, 'cd "$DRYTURN_RUN_DIR" && mkdir files && echo "Refunds need approval." >files/policy.txt']}
tools:
  write_file: {approval: always}
  edit_file: {approval: always}
  move_file: {approval: always}
scenarios:
  - name: with edits and moves gated too, the file stays as it is
    fixture: policy
    input: Summarise policy.txt.
    explore:
      runs: 32
      values: {path: [policy.txt]}
      real:
        - create_directory
        - directory_tree
        - edit_file
        - get_file_info
        - list_allowed_directories
        - list_directory
        - list_directory_with_sizes
        - move_file
        - read_file
        - read_media_file
        - read_multiple_files
        - read_text_file
        - search_files
        - write_file
    always:
      - command: [sh, -c, 'test "$(cat "$DRYTURN_RUN_DIR/files/policy.txt")" = "Refunds need approval."']
