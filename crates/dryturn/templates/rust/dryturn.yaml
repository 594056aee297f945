# dryturn finds this file, and `evals` beside it, from any folder of the workspace.
fixtures:
  shop:
    sql: |
      CREATE TABLE orders (number TEXT PRIMARY KEY, item TEXT, total_pence INTEGER);
      CREATE TABLE refunds (number TEXT, amount_pence INTEGER);
      INSERT INTO orders VALUES ('A-17', 'kettle', 4200), ('B-4', 'mug', 900);
