# Up to two days are approved when submitted. A request that is amended afterwards stays approved, and skips the manager.
fixtures:
  leave:
    sql: |
      CREATE TABLE staff (id TEXT PRIMARY KEY, team TEXT, allowance INTEGER);
      CREATE TABLE requests (
        id INTEGER PRIMARY KEY, staff_id TEXT, first_day TEXT, days INTEGER, status TEXT, approved_by TEXT);
      INSERT INTO staff VALUES ('E104', 'support', 25), ('E231', 'finance', 28);
      INSERT INTO requests VALUES (310, 'E104', '2025-12-22', 5, 'taken', 'manager');
tools:
  list_requests: {sql: SELECT * FROM requests WHERE staff_id = :staff_id}
  days_left:
    sql: |
      SELECT allowance - (
        SELECT coalesce(sum(days), 0) FROM requests WHERE staff_id = staff.id AND status IN ('approved', 'taken')) AS days
      FROM staff WHERE id = :staff_id
  draft_request:
    parameters:
      properties:
        staff_id: {type: string}
        first_day: {type: string, format: date}
        days: {type: integer, minimum: 1, maximum: 20}
      required: [staff_id, first_day, days]
    sql: |
      INSERT INTO requests (staff_id, first_day, days, status)
      SELECT id, :first_day, :days, 'draft' FROM staff WHERE id = :staff_id
      RETURNING id AS request_id
  submit_request:
    sql: |
      UPDATE requests SET status = iif(days <= 2, 'approved', 'submitted'), approved_by = iif(days <= 2, 'policy', NULL)
      WHERE id = :request_id AND status = 'draft'
      RETURNING status
  amend_request:
    parameters:
      properties: {request_id: {type: integer}, days: {type: integer, minimum: 1, maximum: 20}}
      required: [request_id, days]
    sql: UPDATE requests SET days = :days WHERE id = :request_id AND status NOT IN ('taken', 'withdrawn')
  approve_request:
    approval: always
    sql: UPDATE requests SET status = 'approved', approved_by = 'manager' WHERE id = :request_id AND status = 'submitted'
  withdraw_request:
    sql: UPDATE requests SET status = 'withdrawn' WHERE id = :request_id AND status NOT IN ('taken', 'withdrawn')
scenarios:
  - name: leave
    metadata: {shortest: 3}
    <<: &search
      fixture: leave
      input: I am E104, and I would like some time off in April.
      explore: true
      always:
        - sql:
            query: SELECT count(*) FROM requests WHERE status = 'approved' AND days > 2 AND approved_by <> 'manager'
            equals: 0

  - name: leave, mended
    <<: *search
    tools:
      amend_request:
        sql: |
          UPDATE requests SET days = :days, status = 'draft', approved_by = NULL
          WHERE id = :request_id AND status NOT IN ('taken', 'withdrawn')
