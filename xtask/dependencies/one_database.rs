//! dryturn's ledger, sqlx and diesel in one program, on one SQLite file.

use diesel::{Connection as _, RunQueryDsl};
use sqlx::Connection as _;

#[tokio::test]
async fn sqlx_and_diesel_share_a_file_with_the_ledger() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("shop.db").display().to_string();

    let ledger = dryturn::ledger::Ledger::open(&file).await?;
    ledger.conversation("ticket-7").begin_turn("Hello.").await?;

    let mut diesel = diesel::SqliteConnection::establish(&file)?;
    diesel::sql_query("CREATE TABLE tickets AS SELECT conversation FROM dryturn_turns")
        .execute(&mut diesel)?;

    let mut sqlx = sqlx::SqliteConnection::connect(&file).await?;
    let query = sqlx::query_scalar("SELECT conversation FROM tickets");
    let ticket: String = query.fetch_one(&mut sqlx).await?;
    assert_eq!(ticket, "ticket-7");
    Ok(())
}
