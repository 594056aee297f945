//! `cargo xtask chaos`: real workers, really killed, with effects counted outside the ledger.

mod audit;
mod faults;
mod site;
mod worker;

use std::process::Child;
use std::time::{Duration, Instant};

use anyhow::ensure;

use site::Site;
pub(crate) use worker::{WorkerArgs, work};

const WORKERS: usize = 4;
/// How many turns are kept waiting for a worker.
const BACKLOG: usize = 16;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many workers to kill
    #[arg(long, default_value_t = 200)]
    kills: usize,
    /// Use a throwaway PostgreSQL server in place of a SQLite file
    #[arg(long)]
    postgres: bool,
    /// Chooses the points and the times of the kills
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let server = args
        .postgres
        .then(crate::postgres::Server::start)
        .transpose()?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let (began, mut site) = (Instant::now(), Site::new(server.as_ref().map(|server| server.url.clone())).await?);
        let (at_points, at_times) = kill(&mut site, args).await?;
        site.finish().await?;
        let audited = audit::audit(&site, false).await?;
        println!("{} kills ({at_points} at seeded points, {at_times} at random times) in {:.0?}: {audited}", at_points + at_times, began.elapsed());
        if server.is_none() { faults::run().await } else { Ok(()) }
    })
}

/// Killed when it is dropped.
struct Worker(Child);

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Keeps four workers racing until enough have died. Half kill themselves at a seeded point around
/// a commit; the others are killed a random time after they have begun to work.
async fn kill(site: &mut Site, args: &Args) -> anyhow::Result<(usize, usize)> {
    let (mut random, mut workers, mut at_points, mut at_times) =
        (fastrand::Rng::with_seed(args.seed), Vec::new(), 0, 0);
    while at_points + at_times < args.kills {
        while workers.len() < WORKERS {
            let by_itself = random.bool();
            let worker = site.spawn(
                &if by_itself {
                    format!("--die-at {}", random.usize(1..=24))
                } else {
                    String::new()
                },
                "",
            )?;
            workers.push((
                worker,
                (!by_itself).then(|| Duration::from_micros(random.u64(..30_000))),
                None::<Instant>,
            ));
        }
        site.feed(BACKLOG).await?;
        site.settle_doubts().await?;
        for position in (0..workers.len()).rev() {
            let (worker, lifetime, began) = &mut workers[position];
            if let Some(status) = worker.0.try_wait()? {
                ensure!(
                    std::os::unix::process::ExitStatusExt::signal(&status) == Some(9),
                    "a worker ended with {status}"
                );
                at_points += 1;
            } else if lifetime.is_some_and(|lifetime| {
                site.has_begun(worker)
                    && began.get_or_insert_with(Instant::now).elapsed() >= lifetime
            }) {
                at_times += 1;
            } else {
                continue;
            }
            workers.swap_remove(position);
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok((at_points, at_times))
}
