scenarios:
  - &late
    name: a task is still going
    metadata: {says: the task that late.py}
    agent: {python: "late:task"}
    fixture: shop
    input: "600"
    expect: [no_tool_called: issue_refund]
  - {<<: *late, name: a timer is still going, metadata: {says: the timer that late.py}, agent: {python: "late:timer"}}
  - {<<: *late, name: a thread is still going, metadata: {says: the thread that late.py}, agent: {python: "late:daemon"}}
  - {<<: *late, name: a job is still going, metadata: {says: the job that late.py}, agent: {python: "late:job"}}
