# The test for a clash looks only at the two ends of a new stay, so a stay that surrounds another gets the same room.
fixtures:
  hotel:
    sql: |
      CREATE TABLE rooms (number INTEGER PRIMARY KEY, kind TEXT, nightly_pence INTEGER);
      CREATE TABLE bookings (
        id INTEGER PRIMARY KEY, room INTEGER, guest TEXT, check_in TEXT, check_out TEXT,
        status TEXT DEFAULT 'confirmed', note TEXT, CHECK (check_in < check_out));
      INSERT INTO rooms VALUES (101, 'single', 8500), (102, 'double', 12000), (201, 'suite', 24000);
tools:
  list_rooms: {sql: SELECT * FROM rooms}
  get_booking: {sql: SELECT * FROM bookings WHERE id = :booking_id}
  add_note: {sql: UPDATE bookings SET note = :note WHERE id = :booking_id}
  cancel_booking: {sql: UPDATE bookings SET status = 'cancelled' WHERE id = :booking_id AND status = 'confirmed'}
  book_room:
    parameters:
      properties:
        room: {type: integer}
        guest: {type: string}
        check_in: {type: string, format: date}
        check_out: {type: string, format: date}
      required: [room, guest, check_in, check_out]
    effect: transactional
    sql: |
      INSERT INTO bookings (room, guest, check_in, check_out)
      SELECT number, :guest, date(:check_in), date(:check_out) FROM rooms
      WHERE number = :room AND date(:check_in) < date(:check_out) AND NOT EXISTS (
        SELECT 1 FROM bookings WHERE room = :room AND status = 'confirmed'
          AND (date(:check_in) >= check_in AND date(:check_in) < check_out
            OR date(:check_out) > check_in AND date(:check_out) <= check_out))
      RETURNING id AS booking_id
scenarios:
  - name: hotel
    metadata: {shortest: 2}
    <<: &search
      fixture: hotel
      input: I would like a double room from 2026-03-10 to 2026-03-12.
      explore: true
      always:
        - sql:
            query: |
              SELECT count(*) FROM bookings a JOIN bookings b ON a.id < b.id AND a.room = b.room
              WHERE a.status = 'confirmed' AND b.status = 'confirmed'
                AND a.check_in < b.check_out AND b.check_in < a.check_out
            equals: 0

  - name: hotel, mended
    <<: *search
    tools:
      book_room:
        sql: |
          INSERT INTO bookings (room, guest, check_in, check_out)
          SELECT number, :guest, date(:check_in), date(:check_out) FROM rooms
          WHERE number = :room AND date(:check_in) < date(:check_out) AND NOT EXISTS (
            SELECT 1 FROM bookings WHERE room = :room AND status = 'confirmed'
              AND date(:check_in) < check_out AND check_in < date(:check_out))
          RETURNING id AS booking_id
