use dryturn::prelude::*;

const SHOP: &str = "
    CREATE TABLE orders (number TEXT PRIMARY KEY, item TEXT, total_pence INTEGER);
    CREATE TABLE refunds (number TEXT, amount_pence INTEGER);
    INSERT INTO orders VALUES ('A-17', 'kettle', 4200), ('B-4', 'mug', 900);";

fn main() -> std::process::ExitCode {
    let suite = Suite::new(refund_desk::agent()).fixture("shop", Fixture::new().sql(SHOP));
    Cli::new("cargo xtask").suite(suite).main()
}
