//! What real models say in one run: kept for `promote`, and recorded or replayed on request.

mod request;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use dryturn_hitl::async_trait;
use dryturn_messages::{Reply, Request};
use dryturn_model::{Embedder, Embeddings, Model, ModelError, redact_within};
use dryturn_text::{MAX_STORED_BYTES, read_text, read_versioned};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::folder::slug;
use crate::digest::digest;
use crate::sync::lock;

const VERSION: u32 = 1;

/// What to do with a folder of recordings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recordings {
    /// Write what real models and judges say to it.
    Record(PathBuf),
    /// Take what they say from it, and never call one.
    Replay(PathBuf),
}

/// A recording's file.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    scenario: String,
    exchanges: Vec<Exchange>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Exchange {
    request: Value,
    response: Value,
}

/// One run's exchanges with real models.
pub(crate) struct Recording {
    mode: Mode,
    /// What the agent's model said, by the reply's position.
    replies: Mutex<BTreeMap<usize, Reply>>,
}

enum Mode {
    Off,
    Record {
        file: PathBuf,
        exchanges: Mutex<Vec<Exchange>>,
    },
    Replay {
        file: PathBuf,
        progress: Mutex<Replay>,
    },
}

#[derive(Default)]
struct Replay {
    /// The exchanges that are yet to be used, once the file has been read.
    unused: Option<Vec<Exchange>>,
    miss: Option<String>,
}

impl Recording {
    pub(super) fn new(recordings: Option<&Recordings>, scenario: &str, iteration: u32) -> Self {
        let file_in = |dir: &Path| {
            let digest = digest(scenario).simple().to_string();
            dir.join(format!(
                "{}-{}/{iteration}.json",
                slug(scenario),
                &digest[..8]
            ))
        };
        let mode = match recordings {
            None => Mode::Off,
            Some(Recordings::Record(dir)) => Mode::Record {
                file: file_in(dir),
                exchanges: Mutex::default(),
            },
            Some(Recordings::Replay(dir)) => Mode::Replay {
                file: file_in(dir),
                progress: Mutex::default(),
            },
        };
        Self {
            mode,
            replies: Mutex::default(),
        }
    }

    /// Whether replies were taken from a file.
    pub(crate) fn was_replayed(&self) -> bool {
        matches!(&self.mode, Mode::Replay { progress, .. } if lock(progress).unused.is_some())
    }

    /// Why a request could not be replayed, if one could not.
    pub(crate) fn miss(&self) -> Option<String> {
        let Mode::Replay { progress, .. } = &self.mode else {
            return None;
        };
        lock(progress).miss.clone()
    }

    /// What the agent's model said, in order.
    pub(crate) fn replies(&self) -> Vec<Reply> {
        lock(&self.replies).values().cloned().collect()
    }

    /// Writes the recording, if one is being made and a model was asked.
    pub(crate) fn save(&self, scenario: &str) -> Result<(), String> {
        let Mode::Record { file, exchanges } = &self.mode else {
            return Ok(());
        };
        let exchanges = lock(exchanges).clone();
        if exchanges.is_empty() {
            return Ok(());
        }
        let stored = Stored {
            version: VERSION,
            scenario: scenario.to_owned(),
            exchanges,
        };
        write(file, &stored)
            .map_err(|cause| format!("{} could not be written: {cause}", file.display()))
    }

    /// The response to a request, from the file in a replay and else from `live`.
    async fn exchange<T: Serialize + DeserializeOwned>(
        &self,
        request: impl FnOnce() -> Value,
        live: Option<impl Future<Output = Result<T, ModelError>>>,
    ) -> Result<T, ModelError> {
        let stored_request = || redact_within(request::masked(request())).unwrap_or_default();
        if let Mode::Replay { file, progress } = &self.mode {
            let mut progress = lock(progress);
            return progress.take(file, &stored_request()).map_err(|why| {
                let miss = format!("{}: {why}", file.display());
                progress.miss = Some(miss.clone());
                ModelError(miss)
            });
        }
        let live = live.ok_or_else(|| ModelError("there is no model".to_owned()))?;
        let response = live.await?;
        if let Mode::Record { exchanges, .. } = &self.mode {
            lock(exchanges).push(Exchange {
                request: stored_request(),
                response: redact_within(json!(response)).unwrap_or_default(),
            });
        }
        Ok(response)
    }
}

fn write(file: &Path, stored: &Stored) -> std::io::Result<()> {
    if let Some(folder) = file.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(file, serde_json::to_vec_pretty(stored)?)
}

impl Replay {
    /// The recorded response to `request`. Each is used once, so that equal requests, such as a
    /// judge's votes, get their own.
    fn take<T: DeserializeOwned>(&mut self, file: &Path, request: &Value) -> Result<T, String> {
        let unused = match &mut self.unused {
            Some(unused) => unused,
            None => self.unused.insert(read(file)?),
        };
        if let Some(found) = unused
            .iter()
            .position(|exchange| exchange.request == *request)
        {
            let response = unused.remove(found).response;
            return serde_json::from_value(response).map_err(|cause| cause.to_string());
        }
        Err(match unused.first() {
            Some(next) => {
                let difference = request::difference(&next.request, request);
                format!("the request is not in the recording: {difference}")
            }
            None => "the run asks more of the model than was recorded".to_owned(),
        })
    }
}

fn read(file: &Path) -> Result<Vec<Exchange>, String> {
    if !file.exists() {
        return Err("this run was not recorded; make it with `--record`".to_owned());
    }
    let stored: Stored = read_versioned(&read_text(file, MAX_STORED_BYTES)?, VERSION)?;
    Ok(stored.exchanges)
}

/// Whose model it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Agent,
    Judge,
}

/// A model or an embedder whose exchanges go through a [`Recording`].
pub(super) struct Recorded<M: ?Sized> {
    recording: Arc<Recording>,
    role: Role,
    /// There is none in a replay.
    live: Option<Arc<M>>,
}

impl<M: ?Sized> Recorded<M> {
    /// `connect` is not called in a replay.
    pub(super) fn new<E>(
        recording: &Arc<Recording>,
        role: Role,
        connect: impl FnOnce() -> Result<Arc<M>, E>,
    ) -> Result<Self, E> {
        let live = match recording.mode {
            Mode::Replay { .. } => None,
            Mode::Off | Mode::Record { .. } => Some(connect()?),
        };
        Ok(Self {
            recording: recording.clone(),
            role,
            live,
        })
    }
}

#[async_trait]
impl Model for Recorded<dyn Model> {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let live = self.live.as_ref().map(|model| model.reply(request));
        let reply = self
            .recording
            .exchange(|| request::as_json(request), live)
            .await?;
        if self.role == Role::Agent {
            let mut kept = reply.clone();
            kept.native = None;
            lock(&self.recording.replies).insert(request.history.replies(), kept);
        }
        Ok(reply)
    }
}

#[async_trait]
impl Embedder for Recorded<dyn Embedder> {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        let live = self.live.as_ref().map(|embedder| embedder.embed(texts));
        self.recording
            .exchange(|| json!({"embed": texts}), live)
            .await
    }
}
