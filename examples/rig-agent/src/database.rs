//! The shop's SQLite database.

use std::path::Path;

use sqlx::SqlitePool;
use sqlx::sqlite::SqliteConnectOptions;

/// The changes to its schema, in order.
pub const MIGRATIONS: [&str; 2] = [
    include_str!("../migrations/1_tables.sql"),
    include_str!("../migrations/2_one_refund_for_an_order.sql"),
];

/// Opens the database in `data_dir`, which is made if there is none.
pub async fn open(data_dir: &Path) -> sqlx::Result<SqlitePool> {
    let options = SqliteConnectOptions::new()
        .filename(data_dir.join("shop.db"))
        .create_if_missing(true);
    SqlitePool::connect_with(options).await
}
