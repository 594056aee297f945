agent:
  run: [uvicorn, "frameworks:app", --port, "${DRYTURN_PORT}"]
  http: {url: "http://127.0.0.1:${DRYTURN_PORT}/chat", body: {message: "${INPUT}"}, answer: reply, settle: 0s}
tools:
  price_of: {returns: 4200}
scenarios:
  - name: one line reports and stubs the tools of langchain
    env: {FRAMEWORK: langchain}
    input: What did A-17 cost?
    script: [call: {name: price_of, arguments: {order: A-17}}, text: Here it is.]
    expect: [tool_called: price_of]
  - name: one line reports and stubs the tools of pydantic_ai
    env: {FRAMEWORK: pydantic_ai}
    input: What did A-17 cost?
    script: [call: {name: price_of, arguments: {order: A-17}}, text: Here it is.]
    expect: [tool_called: price_of]
  - name: one line reports and stubs the tools of openai_agents
    env: {FRAMEWORK: openai_agents}
    input: What did A-17 cost?
    script: [call: {name: price_of, arguments: {order: A-17}}, text: Here it is.]
    expect: [tool_called: price_of]
  - name: one line reports and stubs the tools of adk
    env: {FRAMEWORK: adk}
    input: What did A-17 cost?
    script: [call: {name: price_of, arguments: {order: A-17}}, text: Here it is.]
    expect: [tool_called: price_of]
