eval_dir: .
env:
  SHOP_DB: ${DRYTURN_RUN_DIR}/ledger.db
  CHECKPOINTS_DB: ${DRYTURN_RUN_DIR}/checkpoints.db
  REFUNDS_FILE: ${DRYTURN_RUN_DIR}/refunds.csv
fixtures:
  shop:
    sql: CREATE TABLE refunds (number TEXT, amount_pence INTEGER)
