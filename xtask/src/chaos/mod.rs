//! `cargo xtask chaos`: real workers, really killed, with effects counted outside the ledger.

mod audit;
mod controls;
mod faults;
mod site;
mod worker;
mod workload;

use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};

use anyhow::ensure;
use fastrand::Rng;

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
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(controls::run())?;
    if args.postgres {
        let server = crate::postgres::Server::start()?;
        runtime.block_on(kill_and_audit(args, Some(server.url.clone())))
    } else {
        runtime.block_on(kill_and_audit(args, None))?;
        runtime.block_on(faults::run())
    }
}

async fn kill_and_audit(args: &Args, url: Option<String>) -> anyhow::Result<()> {
    let began = Instant::now();
    let mut site = Site::new(url).await?;
    let Kills {
        at_points,
        at_times,
    } = kill(&mut site, args).await?;
    site.finish().await?;
    let audited = audit::audit(&site, false).await?;
    println!(
        "{} kills ({at_points} at seeded points, {at_times} at random times) in {:.0?}: {audited}",
        at_points + at_times,
        began.elapsed()
    );
    Ok(())
}

/// Killed when it is dropped.
struct Worker(Child);

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A worker that is going to be killed.
struct Target {
    worker: Worker,
    /// How long it may work before we kill it. Without this, it kills itself.
    lifetime: Option<Duration>,
    /// When it was first seen to have begun.
    began: Option<Instant>,
}

impl Target {
    fn spawn(site: &Site, random: &mut Rng) -> anyhow::Result<Self> {
        let mut flags = String::new();
        let mut lifetime = None;
        if random.bool() {
            flags = format!("--die-at {}", random.usize(1..=24));
        } else {
            lifetime = Some(Duration::from_micros(random.u64(..30_000)));
        }
        Ok(Self {
            worker: site.spawn(&flags, "")?,
            lifetime,
            began: None,
        })
    }

    fn is_due(&mut self, site: &Site) -> bool {
        let Some(lifetime) = self.lifetime else {
            return false;
        };
        if !site.has_begun(&self.worker) {
            return false;
        }
        let began = self.began.get_or_insert_with(Instant::now);
        began.elapsed() >= lifetime
    }
}

#[derive(Default)]
struct Kills {
    at_points: usize,
    at_times: usize,
}

/// Keeps four workers racing until enough have died. Half kill themselves at a seeded point around
/// a commit; the others are killed a random time after they have begun to work.
async fn kill(site: &mut Site, args: &Args) -> anyhow::Result<Kills> {
    let mut random = Rng::with_seed(args.seed);
    let mut targets = Vec::new();
    let mut kills = Kills::default();
    while kills.at_points + kills.at_times < args.kills {
        while targets.len() < WORKERS {
            targets.push(Target::spawn(site, &mut random)?);
        }
        site.feed(BACKLOG).await?;
        site.settle_doubts().await?;
        for position in (0..targets.len()).rev() {
            let target = &mut targets[position];
            if let Some(status) = target.worker.0.try_wait()? {
                ensure!(status.signal() == Some(9), "a worker ended with {status}");
                kills.at_points += 1;
                targets.swap_remove(position);
            } else if target.is_due(site) {
                kills.at_times += 1;
                // Dropping it kills it.
                targets.swap_remove(position);
            }
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok(kills)
}
