scenarios:
  - name: what a function prints is not its answer
    agent: {python: "functions:shout"}
    input: [first, second]
    expect:
      - equals: SECOND

  - name: an answer that is not text is structured
    agent: {python: "functions:count_words"}
    input: one two three
    expect:
      - answer_data: {key: words, value: 3}
