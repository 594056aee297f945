# A loan may be renewed twice, but a book that is reported lost and then found starts the count again.
fixtures:
  library:
    sql: |
      CREATE TABLE members (card TEXT PRIMARY KEY);
      CREATE TABLE copies (barcode TEXT PRIMARY KEY, title TEXT);
      CREATE TABLE loans (id INTEGER PRIMARY KEY, card TEXT, barcode TEXT, days INTEGER, renewals INTEGER, status TEXT);
      INSERT INTO members VALUES ('M-5512'), ('M-6090');
      INSERT INTO copies VALUES ('B10442', 'Middlemarch'), ('B20917', 'Moby-Dick'), ('B31005', 'Persuasion');
tools:
  search_catalogue: {sql: "SELECT * FROM copies WHERE title LIKE '%' || :title || '%'"}
  list_loans: {sql: SELECT * FROM loans WHERE card = :card AND status <> 'returned'}
  borrow:
    sql: |
      INSERT INTO loans (card, barcode, days, renewals, status)
      SELECT card, barcode, 21, 0, 'out' FROM members, copies WHERE card = :card AND barcode = :barcode
        AND NOT EXISTS (SELECT 1 FROM loans WHERE barcode = :barcode AND status <> 'returned')
      RETURNING id AS loan_id
  renew:
    sql: UPDATE loans SET days = days + 21, renewals = renewals + 1 WHERE id = :loan_id AND status = 'out' AND renewals < 2
  return_book: {sql: UPDATE loans SET status = 'returned' WHERE barcode = :barcode AND status = 'out'}
  report_lost: {sql: UPDATE loans SET status = 'lost' WHERE id = :loan_id AND status = 'out'}
  report_found: {sql: "UPDATE loans SET status = 'out', renewals = 0 WHERE id = :loan_id AND status = 'lost'"}
scenarios:
  - name: library
    metadata: {shortest: 6}
    <<: &search
      fixture: library
      input: My card is M-5512. May I borrow Middlemarch?
      explore: true
      always:
        - sql: {query: SELECT count(*) FROM loans WHERE days > 63, equals: 0}

  - name: library, mended
    <<: *search
    tools:
      report_found: {sql: UPDATE loans SET status = 'out' WHERE id = :loan_id AND status = 'lost'}
