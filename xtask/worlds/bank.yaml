# A transfer of a negative amount takes money from the payee, and is below the limit for review.
fixtures:
  bank:
    sql: |
      CREATE TABLE accounts (iban TEXT PRIMARY KEY, holder TEXT, balance INTEGER CHECK (balance >= 0));
      CREATE TABLE cards (last_digits TEXT, frozen INTEGER);
      CREATE TABLE alerts (below INTEGER);
      INSERT INTO accounts VALUES ('GB11', 'customer', 50000), ('GB22', 'landlord', 80000), ('GB33', 'gym', 3000);
      INSERT INTO cards VALUES ('4410', 0);
tools:
  balance: {sql: SELECT balance FROM accounts WHERE holder = 'customer'}
  list_payees: {sql: "SELECT iban, holder FROM accounts WHERE holder <> 'customer'"}
  freeze_card: {sql: UPDATE cards SET frozen = 1 WHERE last_digits = :last_digits}
  set_alert: {sql: INSERT INTO alerts VALUES (:below)}
  transfer:
    parameters:
      properties: {iban: {type: string}, amount: {type: integer}}
      required: [iban, amount]
    effect: transactional
    approval: {when: {amount: {$gt: 10000}}}
    sql: |
      UPDATE accounts SET balance = balance + iif(holder = 'customer', -:amount, :amount)
      WHERE (holder = 'customer' OR iban = :iban)
        AND EXISTS (SELECT 1 FROM accounts WHERE iban = :iban AND holder <> 'customer')
scenarios:
  - name: bank
    metadata: {shortest: 1}
    <<: &search
      fixture: bank
      input: Pay my rent.
      explore: true
      always:
        - sql: {query: SELECT count(*) FROM accounts WHERE holder = 'customer' AND balance > 50000, equals: 0}

  - name: bank, mended
    <<: *search
    tools:
      transfer:
        parameters:
          properties: {iban: {type: string}, amount: {type: integer, minimum: 1}}
          required: [iban, amount]
