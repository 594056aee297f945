env:
  SHOP_DB: ${DRYTURN_RUN_DIR}/ledger.db
  CHECKPOINTS_DB: ${DRYTURN_RUN_DIR}/checkpoints.db
fixtures:
  shop:
    sql: CREATE TABLE refunds (number TEXT, amount_pence INTEGER, key TEXT UNIQUE)
