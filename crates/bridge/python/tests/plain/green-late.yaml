scenarios:
  - &late
    name: a task's call counts
    agent: {python: "late:task"}
    fixture: shop
    input: "0.1"
    expect: [tool_called: {name: issue_refund, times: 1}]
  - {<<: *late, name: a timer's call counts, agent: {python: "late:timer"}}
  - {<<: *late, name: a daemon's call counts, agent: {python: "late:daemon"}}
  - {<<: *late, name: a job's call counts, agent: {python: "late:job"}}
  - <<: *late
    name: standing workers are not waited for
    agent: {python: "late:standing_workers"}
    expect: [no_tool_called: issue_refund]
