agent: {python: "quickstart:agent"}
env: {SHOP_DB: "${DRYTURN_RUN_DIR}/ledger.db"}
fixtures:
  shop: {sql: "CREATE TABLE refunds (order_id TEXT, pence INTEGER)"}
