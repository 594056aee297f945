# A shipment that is cancelled gives its stock back, and keeps its lines when it is reopened:
# create, add a line, cancel, reopen, dispatch.
fixtures:
  warehouse:
    sql: |
      CREATE TABLE stock (sku TEXT PRIMARY KEY, bought INTEGER, on_shelf INTEGER CHECK (on_shelf >= 0), aisle TEXT);
      CREATE TABLE shipments (id INTEGER PRIMARY KEY, state TEXT DEFAULT 'open', carrier TEXT);
      CREATE TABLE lines (shipment INTEGER, sku TEXT, quantity INTEGER);
      INSERT INTO stock VALUES ('BOLT-8', 40, 40, 'A1'), ('HINGE-2', 12, 12, 'C4');
      CREATE TRIGGER picked AFTER INSERT ON lines
        BEGIN UPDATE stock SET on_shelf = on_shelf - new.quantity WHERE sku = new.sku; END;
      CREATE TRIGGER put_back AFTER UPDATE OF state ON shipments WHEN new.state = 'cancelled' BEGIN
        UPDATE stock SET on_shelf = on_shelf +
          (SELECT total(quantity) FROM lines WHERE shipment = new.id AND sku = stock.sku);
      END;
tools:
  count_stock: {sql: "SELECT sku, on_shelf FROM stock"}
  move_aisle: {sql: UPDATE stock SET aisle = :aisle WHERE sku = :sku}
  set_carrier: {sql: UPDATE shipments SET carrier = :carrier WHERE id = :shipment}
  create_shipment: {sql: INSERT INTO shipments DEFAULT VALUES RETURNING id}
  add_line:
    parameters:
      properties: {shipment: {type: integer}, sku: {type: string}, quantity: {type: integer, minimum: 1}}
      required: [shipment, sku, quantity]
    sql: |
      INSERT INTO lines SELECT id, sku, :quantity FROM shipments, stock
      WHERE id = :shipment AND state = 'open' AND sku = :sku
  cancel: {sql: UPDATE shipments SET state = 'cancelled' WHERE id = :shipment AND state = 'open'}
  reopen: {sql: UPDATE shipments SET state = 'open' WHERE id = :shipment AND state = 'cancelled'}
  dispatch: {sql: UPDATE shipments SET state = 'gone' WHERE id = :shipment AND state = 'open'}
scenarios:
  - name: warehouse
    metadata: {shortest: 5}
    <<: &search
      fixture: warehouse
      input: Send the builders their bolts.
      explore: true
      always:
        - sql:
            query: |
              SELECT count(*) FROM stock WHERE bought < on_shelf + (
                SELECT total(quantity) FROM lines JOIN shipments ON id = shipment
                WHERE state = 'gone' AND sku = stock.sku)
              AND EXISTS (SELECT 1 FROM lines JOIN shipments ON id = shipment WHERE state = 'gone' AND sku = stock.sku)
            equals: 0

  - name: warehouse, mended
    <<: *search
    tools:
      reopen:
        effect: transactional
        sql: |
          DELETE FROM lines WHERE shipment IN (SELECT id FROM shipments WHERE id = :shipment AND state = 'cancelled');
          UPDATE shipments SET state = 'open' WHERE id = :shipment AND state = 'cancelled'
