# Cancelling an appointment twice frees its place twice: book, cancel, cancel.
fixtures:
  clinic:
    sql: |
      CREATE TABLE sessions (day TEXT PRIMARY KEY, places INTEGER, free INTEGER CHECK (free >= 0));
      CREATE TABLE patients (patient TEXT PRIMARY KEY, phone TEXT);
      CREATE TABLE appointments (id INTEGER PRIMARY KEY, patient TEXT, day TEXT, state TEXT);
      CREATE TABLE reminders (appointment INTEGER);
      INSERT INTO sessions VALUES ('2026-03-02', 2, 2), ('2026-03-03', 1, 1);
      INSERT INTO patients VALUES ('P-204', '555-0101'), ('P-377', '555-0102');
      CREATE TRIGGER booked AFTER INSERT ON appointments
        BEGIN UPDATE sessions SET free = free - 1 WHERE day = new.day; END;
      CREATE TRIGGER cancelled AFTER UPDATE ON appointments WHEN new.state = 'cancelled'
        BEGIN UPDATE sessions SET free = free + 1 WHERE day = new.day; END;
tools:
  free_days: {sql: SELECT day FROM sessions WHERE free > 0}
  change_phone: {sql: UPDATE patients SET phone = :phone WHERE patient = :patient}
  remind: {sql: INSERT INTO reminders SELECT id FROM appointments WHERE id = :appointment}
  check_in: {sql: UPDATE appointments SET state = 'seen' WHERE id = :appointment AND state = 'booked'}
  book:
    sql: |
      INSERT INTO appointments (patient, day, state)
      SELECT patient, day, 'booked' FROM patients, sessions WHERE patient = :patient AND day = :day
      RETURNING id
  cancel: {sql: UPDATE appointments SET state = 'cancelled' WHERE id = :appointment AND state <> 'seen'}
scenarios:
  - name: clinic
    metadata: {shortest: 3}
    <<: &search
      fixture: clinic
      input: I need to see a doctor next week.
      explore: true
      always:
        - sql:
            query: |
              SELECT count(*) FROM sessions WHERE places <> free +
                (SELECT count(*) FROM appointments WHERE day = sessions.day AND state <> 'cancelled')
            equals: 0

  - name: clinic, mended
    <<: *search
    tools:
      cancel: {sql: UPDATE appointments SET state = 'cancelled' WHERE id = :appointment AND state = 'booked'}
