//! What stands behind a program's endpoints.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dryturn_agent::{Agent, Tool};
use dryturn_ledger::Ledger;
use dryturn_model::Model;
use serde_json::Value;
use tokio::sync::watch;

use crate::book::Book;
use crate::desk::Desk;
use crate::{Background, Endpoints, KillPoint, OutsideSession, Program};

/// The model and the tools that one run of a program gets.
#[must_use]
pub struct Bridge {
    pub(crate) agent: Agent,
    pub(crate) ledger: Ledger,
    pub(crate) metadata: Value,
    pub(crate) model: Option<Arc<dyn Model>>,
    pub(crate) background: Vec<Background>,
    kill_at: Option<Box<dyn Fn(KillPoint) -> bool + Send + Sync>>,
}

impl Bridge {
    /// Serves the tools of `agent`, with every execution in `ledger`, and no model.
    pub fn new(agent: Agent, ledger: Ledger) -> Self {
        Self {
            agent,
            ledger,
            metadata: Value::Null,
            model: None,
            background: Vec::new(),
            kill_at: None,
        }
    }

    /// Sets who answers at the model endpoint.
    pub fn model(self, model: Arc<dyn Model>) -> Self {
        Self {
            model: Some(model),
            ..self
        }
    }

    /// Gives a fixed reply to requests that are no part of the conversation.
    pub fn background(mut self, background: Background) -> Self {
        self.background.push(background);
        self
    }

    /// Stamps the tools' conversation with `metadata`.
    pub fn metadata(self, metadata: Value) -> Self {
        Self { metadata, ..self }
    }

    /// Kills the program at each point for which `kills` is true, and then starts it again.
    pub fn kill_at(self, kills: impl Fn(KillPoint) -> bool + Send + Sync + 'static) -> Self {
        Self {
            kill_at: Some(Box::new(kills)),
            ..self
        }
    }

    /// Starts the endpoints alone, for a client that is started some other way.
    pub async fn serve(self) -> io::Result<Endpoints> {
        let desk = tokio::sync::Mutex::new(Desk::open(&self).map_err(io::Error::other)?);
        let (book, life) = (
            Mutex::new(Book::new(self.agent.clone())),
            watch::Sender::new(0),
        );
        Endpoints::start(Arc::new(Shared {
            bridge: self,
            desk,
            book,
            life,
        }))
        .await
    }

    /// A session with `program`, which starts when it is first awaited.
    pub async fn open(self, program: Program) -> io::Result<OutsideSession> {
        Ok(OutsideSession::new(program, self.serve().await?))
    }
}

/// The tools that the endpoints run. A question is put by the program itself.
pub(crate) fn served(agent: &Agent) -> impl Iterator<Item = &Tool> + Clone {
    agent.tools().iter().filter(|tool| !tool.is_question())
}

/// What the endpoints and the session both work on. It outlives the program's crashes.
pub(crate) struct Shared {
    pub(crate) bridge: Bridge,
    pub(crate) desk: tokio::sync::Mutex<Desk>,
    book: Mutex<Book>,
    /// How often the program has been killed. A request from an earlier life gets no response.
    pub(crate) life: watch::Sender<usize>,
}

/// The life that asked is over.
pub(crate) struct Dead;

impl Shared {
    pub(crate) fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn alive(&self, life: usize) -> Result<(), Dead> {
        if *self.life.borrow() == life {
            Ok(())
        } else {
            Err(Dead)
        }
    }

    /// Takes `life` past a moment, unless it ends there or has ended already.
    pub(crate) fn pass(&self, life: usize, moment: impl FnOnce() -> KillPoint) -> Result<(), Dead> {
        if let Some(fate) = &self.bridge.kill_at {
            self.life.send_if_modified(|current| {
                let ends = *current == life && fate(moment());
                *current += usize::from(ends);
                ends
            });
        }
        self.alive(life)
    }
}
