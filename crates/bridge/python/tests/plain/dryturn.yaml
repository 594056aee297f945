env:
  SHOP_DB: ${DRYTURN_RUN_DIR}/ledger.db
fixtures:
  shop:
    sql: CREATE TABLE refunds (number TEXT, amount_pence INTEGER)
