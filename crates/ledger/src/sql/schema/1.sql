CREATE TABLE dryturn_schema (version INTEGER NOT NULL) STRICT;
INSERT INTO dryturn_schema VALUES (1);

CREATE TABLE dryturn_conversations (
  id TEXT PRIMARY KEY,
  key TEXT NOT NULL,
  metadata TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE dryturn_turns (
  conversation TEXT NOT NULL,
  position INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  first_step INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  -- 1 if it waits for a person, 0 if for a worker, NULL once it is over.
  parked INTEGER,
  due INTEGER NOT NULL,
  holder TEXT,
  canceling INTEGER NOT NULL,
  state TEXT NOT NULL,
  input TEXT NOT NULL,
  PRIMARY KEY (conversation, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX dryturn_open_turns ON dryturn_turns (parked, due, conversation) WHERE parked IS NOT NULL;

CREATE TABLE dryturn_steps (
  conversation TEXT NOT NULL,
  position INTEGER NOT NULL,
  turn INTEGER NOT NULL,
  reply TEXT NOT NULL,
  PRIMARY KEY (conversation, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE dryturn_invocations (
  conversation TEXT NOT NULL,
  position INTEGER NOT NULL,
  step INTEGER NOT NULL,
  call_id TEXT NOT NULL,
  tool TEXT NOT NULL,
  arguments TEXT NOT NULL,
  edited TEXT,
  effect TEXT NOT NULL,
  state TEXT NOT NULL,
  result TEXT,
  PRIMARY KEY (conversation, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE dryturn_executions (
  conversation TEXT NOT NULL,
  invocation INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  ending TEXT,
  PRIMARY KEY (conversation, invocation, attempt)
) STRICT, WITHOUT ROWID;

CREATE TABLE dryturn_decisions (
  conversation TEXT NOT NULL,
  position INTEGER NOT NULL,
  turn INTEGER NOT NULL,
  invocation INTEGER,
  choice TEXT NOT NULL,
  decided_by TEXT NOT NULL,
  decided_at INTEGER NOT NULL,
  PRIMARY KEY (conversation, position)
) STRICT, WITHOUT ROWID;
