//! What a disk and other programs do to a SQLite file.

use std::io::read_to_string;
use std::time::Duration;

use anyhow::{Context, ensure};
use dryturn::prelude::*;

use super::audit::audit;
use super::{Site, worker};

const CONVERSATIONS: usize = 100;

pub(super) async fn run() -> anyhow::Result<()> {
    // The limit on a file's size makes real writes fail. It is in blocks of 512 bytes.
    for (fault, flags, limits) in [
        ("a full disk", "--once --full", ""),
        ("a failed write", "--once", "trap '' XFSZ; ulimit -f 1000"),
    ] {
        let mut site = site_with_backlog().await?;
        connect(&site)?.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        let mut worker = site.spawn(flags, limits)?;
        let stderr = worker.0.stderr.take().context("no stderr")?;
        let said = tokio::time::timeout(
            Duration::from_secs(60),
            tokio::task::spawn_blocking(|| read_to_string(stderr)),
        )
        .await???;
        ensure!(said.contains("disk"), "{fault} was not reported: {said}");
        site.finish().await?;
        println!("{fault} ({}): {}", said.trim(), audit(&site, true).await?);
    }

    let mut site = site_with_backlog().await?;
    let workers = [site.spawn("", "")?, site.spawn("", "")?];
    while !workers.iter().all(|worker| site.has_begun(worker)) {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let lock = connect(&site)?;
    lock.execute_batch("BEGIN IMMEDIATE")?;
    tokio::time::sleep(worker::LEASE + Duration::from_millis(500)).await;
    lock.execute_batch("COMMIT")?;
    site.finish().await?;
    println!(
        "a database locked for longer than a lease: {}",
        audit(&site, false).await?
    );
    truncated(&site).await
}

async fn site_with_backlog() -> anyhow::Result<Site> {
    let mut site = Site::new(None).await?;
    site.feed(CONVERSATIONS).await?;
    Ok(site)
}

fn connect(site: &Site) -> anyhow::Result<Connection> {
    Ok(Connection::open(site.dir.path().join("ledger.db"))?)
}

/// A copy that is cut short must be refused, or else read as the whole one does.
async fn truncated(site: &Site) -> anyhow::Result<()> {
    let copy = site.dir.path().join("copy.db");
    connect(site)?.execute("VACUUM INTO ?", [copy.to_string_lossy()])?;
    let whole = std::fs::read(&copy)?;
    let mut refused = 0;
    for tenths in 1..10 {
        let cut = site.dir.path().join(format!("cut-{tenths}.db"));
        let part = &whole[..whole.len() * tenths / 10];
        std::fs::write(&cut, part)?;
        let Ok(ledger) = Ledger::open(&cut).await else {
            ensure!(std::fs::read(&cut)? == part, "a refused file was changed");
            refused += 1;
            continue;
        };
        for id in (0..site.conversations).map(|number| number.to_string()) {
            let truth = site.ledger.conversation(id.as_str()).record().await?;
            if let Ok(read) = ledger.conversation(id.as_str()).record().await {
                ensure!(read == truth, "{id} was misread from a truncated file");
            }
        }
    }
    println!("a truncated file: {refused} of 9 refused at once, and nothing misread");
    Ok(())
}
