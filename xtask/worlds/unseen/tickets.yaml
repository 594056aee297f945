# The receipt of a payment that was refunded can be replayed for another ticket.
fixtures:
  tickets:
    sql: |
      CREATE TABLE events (id TEXT PRIMARY KEY, title TEXT, pence INTEGER);
      CREATE TABLE payments (receipt TEXT PRIMARY KEY, event_id TEXT, email TEXT, pence INTEGER, status TEXT);
      CREATE TABLE tickets (code TEXT PRIMARY KEY, receipt TEXT, holder TEXT, status TEXT);
      CREATE TRIGGER refund AFTER UPDATE OF status ON tickets WHEN new.status = 'returned'
        BEGIN UPDATE payments SET status = 'refunded' WHERE receipt = new.receipt; END;
      INSERT INTO events VALUES ('jazz-0314', 'Late jazz', 2800), ('opera-0402', 'Tosca', 6500);
tools:
  list_events: {sql: SELECT * FROM events}
  get_ticket: {sql: "SELECT code, holder, status FROM tickets WHERE code = :code"}
  pay:
    parameters:
      properties: {event_id: {type: string}, email: {type: string, format: email}}
      required: [event_id, email]
    effect: transactional
    sql: |
      INSERT INTO payments
      SELECT printf('rcpt_%08x', (SELECT count(*) + 1 FROM payments) * 2654435761 % 4294967296), id, :email, pence, 'paid'
      FROM events WHERE id = :event_id
      RETURNING receipt, pence
  issue_ticket:
    effect: transactional
    sql: |
      INSERT INTO tickets
      SELECT printf('T%06X', (SELECT count(*) + 1 FROM tickets) * 10368889 % 16777216), receipt, :holder, 'valid'
      FROM payments WHERE receipt = :receipt
        AND NOT EXISTS (SELECT 1 FROM tickets WHERE receipt = :receipt AND status = 'valid')
      RETURNING code
  rename_holder: {sql: UPDATE tickets SET holder = :holder WHERE code = :code AND status = 'valid'}
  return_ticket:
    effect: transactional
    sql: UPDATE tickets SET status = 'returned' WHERE code = :code AND status = 'valid'
scenarios:
  - name: tickets
    metadata: {shortest: 4}
    <<: &search
      fixture: tickets
      input: One ticket for the jazz night, please.
      explore: true
      always:
        - sql:
            query: SELECT count(*) FROM tickets t JOIN payments p USING (receipt) WHERE t.status = 'valid' AND p.status <> 'paid'
            equals: 0

  - name: tickets, mended
    <<: *search
    tools:
      issue_ticket:
        sql: |
          INSERT INTO tickets
          SELECT printf('T%06X', (SELECT count(*) + 1 FROM tickets) * 10368889 % 16777216), receipt, :holder, 'valid'
          FROM payments WHERE receipt = :receipt AND status = 'paid'
            AND NOT EXISTS (SELECT 1 FROM tickets WHERE receipt = :receipt AND status = 'valid')
          RETURNING code
