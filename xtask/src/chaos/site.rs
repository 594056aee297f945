//! A ledger under chaos, with its customers and an operator who looks up what really happened.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::ensure;
use dryturn::ledger::{Listing, OpenTurn, Search, Store, Work};
use dryturn::prelude::*;
use dryturn::trajectory::Timestamp;
use tempfile::TempDir;

use super::worker::{self, URL};
use super::workload::EFFECTS;
use super::{WORKERS, Worker};

pub(super) struct Site {
    pub(super) dir: TempDir,
    pub(super) ledger: Ledger,
    store: std::sync::Arc<dyn Store>,
    url: Option<String>,
    /// How many conversations have begun. Their ids are their numbers, from 0.
    pub(super) conversations: usize,
    log: File,
    unread: String,
    /// The idempotency key of each time that a (conversation, tool) acted.
    effects: HashMap<(String, String), Vec<String>>,
}

impl Site {
    pub(super) async fn new(url: Option<String>) -> anyhow::Result<Self> {
        let dir = TempDir::new()?;
        let store = worker::store(dir.path(), url.as_deref()).await?;
        store
            .work(Work::script("CREATE TABLE refunds (id TEXT)"))
            .await?
            .map_err(anyhow::Error::msg)?;
        File::create(dir.path().join(EFFECTS))?;
        let log = File::open(dir.path().join(EFFECTS))?;
        let ledger = Ledger::new(store.clone()).with_lease(worker::LEASE);
        Ok(Self {
            dir,
            ledger,
            store,
            url,
            conversations: 0,
            log,
            unread: String::new(),
            effects: HashMap::new(),
        })
    }

    /// Starts a worker with these flags, after these shell commands if there are any.
    pub(super) fn spawn(&self, flags: &str, limits: &str) -> anyhow::Result<Worker> {
        let xtask = std::env::current_exe()?;
        let mut command = if limits.is_empty() {
            Command::new(xtask)
        } else {
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &format!("{limits}; exec \"$0\" \"$@\"")])
                .arg(xtask);
            shell
        };
        command
            .arg("chaos-worker")
            .arg(self.dir.path())
            .args(flags.split_whitespace())
            .env("RUST_BACKTRACE", "0");
        if let Some(url) = &self.url {
            command.env(URL, url);
        }
        if flags.contains("--once") {
            command.stderr(Stdio::piped());
        }
        Ok(Worker(command.spawn()?))
    }

    /// The idempotency key of each time that `tool` acted in a conversation.
    pub(super) fn keys_used(&self, conversation: &str, tool: &str) -> &[String] {
        match self
            .effects
            .get(&(conversation.to_owned(), tool.to_owned()))
        {
            Some(keys) => keys,
            None => &[],
        }
    }

    pub(super) fn has_begun(&self, worker: &Worker) -> bool {
        self.dir
            .path()
            .join(format!("{}.begun", worker.0.id()))
            .exists()
    }

    /// Begins conversations until so many wait for a worker.
    pub(super) async fn feed(&mut self, backlog: usize) -> anyhow::Result<()> {
        for _ in self.ledger.runnable(backlog).await?.len()..backlog {
            self.ledger
                .conversation(self.conversations.to_string())
                .begin_turn("Refund me.")
                .await?;
            self.conversations += 1;
        }
        Ok(())
    }

    pub(super) fn read_effects(&mut self) -> anyhow::Result<()> {
        self.log.read_to_string(&mut self.unread)?;
        // A line that has no end yet is left for the next time.
        let complete = self.unread.rfind('\n').map_or(0, |end| end + 1);
        let lines: String = self.unread.drain(..complete).collect();
        for line in lines.lines() {
            let [id, tool, key] = line.split(' ').collect::<Vec<_>>()[..] else {
                anyhow::bail!("a torn line: {line}")
            };
            self.effects
                .entry((id.to_owned(), tool.to_owned()))
                .or_default()
                .push(key.to_owned());
        }
        Ok(())
    }

    pub(super) async fn settle_doubts(&mut self) -> anyhow::Result<()> {
        // Doubts have no deadline, so they come after all the reviews.
        let doubts = OpenTurn {
            due: Timestamp::NEVER,
            conversation: String::new(),
        };
        for mut conversation in self.ledger.waiting(Some(doubts), 64).await?.conversations {
            // A turn that waits for a higher budget has no deadline either.
            let Some(call) = conversation.rows().blockers().first().copied().cloned() else {
                continue;
            };
            self.read_effects()?;
            let acted = !self
                .keys_used(conversation.id(), &call.call.name)
                .is_empty();
            let truth = if acted {
                Resolution::Ran {
                    result: json!("done"),
                }
            } else {
                Resolution::NeverActed
            };
            conversation
                .decide(call.index, Choice::Resolve(truth), "operator")
                .await?;
        }
        Ok(())
    }

    /// Lets healthy workers finish every turn. One that they cannot is stuck.
    pub(super) async fn finish(&mut self) -> anyhow::Result<()> {
        let _workers = (0..WORKERS)
            .map(|_| self.spawn("", ""))
            .collect::<anyhow::Result<Vec<_>>>()?;
        let began = Instant::now();
        let any = |listing| Search {
            listing,
            due_by: Timestamp::NEVER,
            after: None,
            limit: 1,
        };
        let mut quiet = 0;
        // A turn can move from one kind to another between the searches.
        while quiet < 3 {
            let open = [
                self.store.search(any(Listing::Parked)).await?,
                self.store.search(any(Listing::Runnable)).await?,
                self.store.search(any(Listing::Resumable)).await?,
            ]
            .concat();
            ensure!(
                began.elapsed() < Duration::from_secs(120),
                "turns are stuck: {open:?}"
            );
            quiet = if open.is_empty() { quiet + 1 } else { 0 };
            self.settle_doubts().await?;
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.read_effects()
    }
}
