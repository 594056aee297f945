//! Warm starts: forking a run from an interpreter that has loaded the agent's libraries.

mod launch;
mod server;

use std::sync::{Arc, Mutex, PoisonError};

use tokio::process::Command;

use crate::process::{Group, Pipes};
use launch::Setup;
use server::Server;

/// Each holds all of an agent's libraries in memory. The least recently used makes room.
const MOST_SERVERS: usize = 8;

/// A server for each setup, the most recently used last.
#[derive(Default)]
pub(super) struct Servers(Mutex<Vec<(Setup, Arc<Server>)>>);

impl Servers {
    /// Forks what `command` would start, unless it has to start cold.
    pub(super) async fn fork(&self, command: &Command, url: &str) -> Option<(Group, Pipes)> {
        let (setup, per_run) = Setup::of(command, url);
        // A server that has ended stays listed, and refuses at once.
        self.server_for(setup)?.fork(&per_run).await.ok()
    }

    fn server_for(&self, setup: Setup) -> Option<Arc<Server>> {
        let mut servers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let server = match servers.iter().position(|(known, _)| *known == setup) {
            Some(position) => servers.remove(position).1,
            None => Arc::new(Server::start(&setup).ok()?),
        };
        if servers.len() == MOST_SERVERS {
            servers.remove(0);
        }
        servers.push((setup, server.clone()));
        Some(server)
    }
}
