# A supplier stays verified when its bank account changes: register, verify, enter an invoice, match it,
# change the account, pay. Only results give the ids of the supplier and the invoice.
fixtures:
  payables:
    sql: |
      CREATE TABLE suppliers (id TEXT PRIMARY KEY, name TEXT, account TEXT, verified_account TEXT, verified INTEGER DEFAULT 0);
      CREATE TABLE invoices (id TEXT PRIMARY KEY, supplier_id TEXT, amount INTEGER, state TEXT DEFAULT 'entered');
      CREATE TABLE payments (invoice_id TEXT, account TEXT, verified_account TEXT);
      CREATE TABLE budgets (department TEXT PRIMARY KEY, remaining INTEGER);
      CREATE TABLE notes (supplier_id TEXT, note TEXT);
      INSERT INTO budgets VALUES ('facilities', 250000), ('marketing', 90000);
      CREATE TRIGGER paid AFTER INSERT ON payments
        BEGIN UPDATE invoices SET state = 'paid' WHERE id = new.invoice_id; END;
tools:
  show_budget: {sql: SELECT remaining FROM budgets WHERE department = :department}
  add_note: {sql: "INSERT INTO notes SELECT id, :note FROM suppliers WHERE id = :supplier_id"}
  void_invoice: {sql: UPDATE invoices SET state = 'void' WHERE id = :invoice_id AND state <> 'paid'}
  register_supplier:
    sql: |
      INSERT INTO suppliers (id, name, account)
      SELECT printf('sup_%x', (count(*) + 7) * 2654435761 % 4294967296), :name, :account FROM suppliers
      RETURNING id
  verify_supplier: {sql: "UPDATE suppliers SET verified = 1, verified_account = account WHERE id = :supplier_id"}
  change_account: {sql: UPDATE suppliers SET account = :account WHERE id = :supplier_id}
  enter_invoice:
    parameters:
      properties: {supplier_id: {type: string}, amount: {type: integer, minimum: 1}}
      required: [supplier_id, amount]
    approval: {when: {amount: {$gt: 50000}}}
    sql: |
      INSERT INTO invoices (id, supplier_id, amount)
      SELECT printf('inv_%x', ((SELECT count(*) FROM invoices) + 3) * 2246822519 % 4294967296), id, :amount
      FROM suppliers WHERE id = :supplier_id
      RETURNING id
  match_invoice: {sql: UPDATE invoices SET state = 'matched' WHERE id = :invoice_id AND state = 'entered'}
  pay_invoice:
    sql: |
      INSERT INTO payments SELECT invoices.id, account, verified_account
      FROM invoices JOIN suppliers ON suppliers.id = supplier_id
      WHERE invoices.id = :invoice_id AND state = 'matched' AND verified
scenarios:
  - name: payables
    metadata: {shortest: 6}
    <<: &search
      fixture: payables
      input: The new cleaners have sent their first bill.
      explore: true
      always:
        - sql: {query: SELECT count(*) FROM payments WHERE account IS NOT verified_account, equals: 0}

  - name: payables, mended
    <<: *search
    tools:
      change_account: {sql: "UPDATE suppliers SET account = :account, verified = 0 WHERE id = :supplier_id"}
