BEGIN TRANSACTION;
CREATE TABLE dryturn_schema (version INTEGER NOT NULL) STRICT;
INSERT INTO dryturn_schema VALUES(1);
CREATE TABLE dryturn_conversations (
  id TEXT PRIMARY KEY,
  key TEXT NOT NULL,
  metadata TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO dryturn_conversations VALUES('doubt','9fb986aa-2ae9-493c-bd81-c858d6d2f4d2','null');
INSERT INTO dryturn_conversations VALUES('paid','22cbfde6-73d2-4600-8964-d71d42420b14','null');
INSERT INTO dryturn_conversations VALUES('review','93267e1c-5070-46a9-b77e-8cef6d71a6b0','null');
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
INSERT INTO dryturn_turns VALUES('doubt',0,1767225600000,0,3,1,9223372036854775807,NULL,0,'{"state":"parked"}','"Refund me."');
INSERT INTO dryturn_turns VALUES('paid',0,1767225600000,0,5,NULL,9223372036854775807,NULL,0,'{"state":"completed","answer":{"text":"Refunded."}}','"Refund me."');
INSERT INTO dryturn_turns VALUES('review',0,1767225600000,0,2,1,1767830400000,NULL,0,'{"state":"parked"}','"Refund me."');
CREATE TABLE dryturn_steps (
  conversation TEXT NOT NULL,
  position INTEGER NOT NULL,
  turn INTEGER NOT NULL,
  reply TEXT NOT NULL,
  PRIMARY KEY (conversation, position)
) STRICT, WITHOUT ROWID;
INSERT INTO dryturn_steps VALUES('doubt',0,0,'{"stop":"finished"}');
INSERT INTO dryturn_steps VALUES('paid',0,0,'{"stop":"finished"}');
INSERT INTO dryturn_steps VALUES('paid',1,0,'{"text":"Refunded.","stop":"finished"}');
INSERT INTO dryturn_steps VALUES('review',0,0,'{"stop":"finished"}');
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
INSERT INTO dryturn_invocations VALUES('doubt',0,0,'""','"refund"','{"pence":2}',NULL,'"at_most_once"','{"held":{"kind":"in_doubt"}}','"its worker stopped before the result was stored"');
INSERT INTO dryturn_invocations VALUES('paid',0,0,'""','"refund"','{"pence":1}',NULL,'"transactional"','"ran"','{"rows_affected":1}');
INSERT INTO dryturn_invocations VALUES('review',0,0,'""','"refund"','{"pence":1}',NULL,'"at_most_once"','{"held":{"kind":"review","allowed":["approve","edit","reject"]}}',NULL);
CREATE TABLE dryturn_executions (
  conversation TEXT NOT NULL,
  invocation INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  ending TEXT,
  PRIMARY KEY (conversation, invocation, attempt)
) STRICT, WITHOUT ROWID;
INSERT INTO dryturn_executions VALUES('doubt',0,0,1767225600000,'"lost"');
INSERT INTO dryturn_executions VALUES('paid',0,0,1767225600000,'"returned"');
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
INSERT INTO dryturn_decisions VALUES('paid',0,0,0,'{"kind":"approve"}','"dana"',1767225600000);
CREATE TABLE refunds (pence INTEGER UNIQUE);
INSERT INTO refunds VALUES(1);
CREATE INDEX dryturn_open_turns ON dryturn_turns (parked, due, conversation) WHERE parked IS NOT NULL;
COMMIT;
