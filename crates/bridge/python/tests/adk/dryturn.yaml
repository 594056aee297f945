agent: {python: "quick_start:root_agent"}
env:
  SHOP_DB: ${DRYTURN_RUN_DIR}/ledger.db
  SESSIONS_DB: ${DRYTURN_RUN_DIR}/sessions.db
fixtures:
  shop: {sql: "CREATE TABLE refunds (number TEXT, pence INTEGER)"}
  payouts: {sql: "CREATE TABLE payouts (call TEXT PRIMARY KEY, pence INTEGER)"}
