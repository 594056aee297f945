# Run it under local_provider.py.
scenarios:
  - &same
    name: OpenAI's client gets the same bytes through the relay
    agent: {run: [python, relayed_clients.py, openai]}
    mode: real
    model: {provider: openai}
    input: Go.
    expect:
      - equals: the same

  - <<: *same
    name: Anthropic's client gets the same bytes through the relay
    agent: {run: [python, relayed_clients.py, anthropic]}
    model: {provider: anthropic}

  - <<: *same
    name: Google's client gets the same bytes through the relay
    agent: {run: [python, relayed_clients.py, gemini]}
    model: {provider: gemini}
