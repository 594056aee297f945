scenarios:
  - &any
    name: an exception shows the end of its traceback
    metadata: {says: "return len(text) / 0"}
    agent: {python: "functions:divide"}
    input: Go.
    expect: [turn_completed]

  - <<: *any
    name: a generator cannot be a tool
    metadata: {says: a generator acts after its call has returned}
    agent: {python: "functions:stream"}

  - <<: *any
    name: an unknown object
    metadata: {says: "gives a builtins.dict, which dryturn cannot drive"}
    agent: {python: "functions:not_an_agent"}

  - <<: *any
    name: an unknown version
    metadata: {says: 99.0.0 is installed}
    agent: {python: "functions:from_the_future"}

  - <<: *any
    name: a name that the module lacks
    metadata: {says: has no `agnet`}
    agent: {python: "functions:agnet"}
