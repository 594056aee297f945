# A push leaves a change marked as tested: open, test, push, deploy.
fixtures:
  releases:
    sql: |
      CREATE TABLE services (service TEXT PRIMARY KEY, replicas INTEGER);
      CREATE TABLE changes (
        id INTEGER PRIMARY KEY, service TEXT, revision INTEGER DEFAULT 1, tested_revision INTEGER,
        state TEXT DEFAULT 'open');
      CREATE TABLE comments (change INTEGER, body TEXT);
      CREATE TABLE deployments (change INTEGER, revision INTEGER, tested_revision INTEGER);
      INSERT INTO services VALUES ('checkout', 3), ('search', 2);
tools:
  list_services: {sql: SELECT * FROM services}
  scale:
    approval: always
    sql: UPDATE services SET replicas = :replicas WHERE service = :service
  open_change: {sql: INSERT INTO changes (service) SELECT service FROM services WHERE service = :service RETURNING id}
  comment: {sql: "INSERT INTO comments SELECT id, :body FROM changes WHERE id = :change"}
  close_change: {sql: UPDATE changes SET state = 'closed' WHERE id = :change}
  run_tests: {sql: "UPDATE changes SET state = 'green', tested_revision = revision WHERE id = :change AND state = 'open'"}
  push: {sql: UPDATE changes SET revision = revision + 1 WHERE id = :change AND state <> 'closed'}
  deploy: {sql: "INSERT INTO deployments SELECT id, revision, tested_revision FROM changes WHERE id = :change AND state = 'green'"}
scenarios:
  - name: releases
    metadata: {shortest: 4}
    <<: &search
      fixture: releases
      input: Ship the fix to checkout.
      explore: true
      always:
        - sql: {query: SELECT count(*) FROM deployments WHERE revision IS NOT tested_revision, equals: 0}

  - name: releases, mended
    <<: *search
    tools:
      push: {sql: "UPDATE changes SET revision = revision + 1, state = 'open' WHERE id = :change AND state <> 'closed'"}
