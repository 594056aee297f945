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

use crate::world::{lock, slug};

const VERSION: u32 = 1;

/// What to do with a folder of recordings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recordings {
    /// Write what real models and judges say to it.
    Record(PathBuf),
    /// Take what they say from it, and never call one.
    Replay(PathBuf),
}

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

pub(crate) struct Tape {
    /// With the run's own file in place of the folder.
    file: Option<Recordings>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Those that were made, or those that are yet to be replayed once the file has been read.
    exchanges: Option<Vec<Exchange>>,
    miss: Option<String>,
    /// The agent's model's, by position.
    replies: BTreeMap<usize, Reply>,
}

impl Tape {
    pub(crate) fn new(
        recordings: Option<&Recordings>,
        scenario: &str,
        iteration: u32,
    ) -> Arc<Self> {
        let within = |dir: &Path| {
            let digest = crate::digest(scenario).simple().to_string();
            dir.join(format!(
                "{}-{}/{iteration}.json",
                slug(scenario),
                &digest[..8]
            ))
        };
        let file = recordings.map(|recordings| match recordings {
            Recordings::Record(dir) => Recordings::Record(within(dir)),
            Recordings::Replay(dir) => Recordings::Replay(within(dir)),
        });
        Arc::new(Self {
            file,
            state: Mutex::default(),
        })
    }

    pub(crate) fn replays(&self) -> bool {
        matches!(self.file, Some(Recordings::Replay(_)))
    }

    pub(crate) fn was_replayed(&self) -> bool {
        self.replays() && lock(&self.state).exchanges.is_some()
    }

    /// Why a request could not be replayed, if one could not.
    pub(crate) fn miss(&self) -> Option<String> {
        lock(&self.state).miss.clone()
    }

    pub(crate) fn replies(&self) -> Vec<Reply> {
        lock(&self.state).replies.values().cloned().collect()
    }

    /// Writes the recording, if one is being made and a model was asked.
    pub(crate) fn save(&self, scenario: &str) -> Result<(), String> {
        let Some(Recordings::Record(file)) = &self.file else {
            return Ok(());
        };
        let Some(exchanges) = lock(&self.state).exchanges.take() else {
            return Ok(());
        };
        let stored = Stored {
            version: VERSION,
            scenario: scenario.to_owned(),
            exchanges,
        };
        let json = serde_json::to_vec_pretty(&stored).map_err(std::io::Error::from);
        let folder = std::fs::create_dir_all(crate::file::folder_of(file));
        let written = folder.and(json).and_then(|json| std::fs::write(file, json));
        written.map_err(|cause| format!("{} could not be written: {cause}", file.display()))
    }

    async fn exchange<T: Serialize + DeserializeOwned>(
        &self,
        request: impl FnOnce() -> Value,
        live: Option<impl Future<Output = Result<T, ModelError>>>,
    ) -> Result<T, ModelError> {
        let request = || redact_within(request::masked(request())).unwrap_or_default();
        match (&self.file, live) {
            (Some(Recordings::Replay(file)), _) => {
                let state = &mut *lock(&self.state);
                let replayed = replay(file, &mut state.exchanges, &request());
                replayed.map_err(|why| {
                    ModelError(
                        state
                            .miss
                            .insert(format!("{}: {why}", file.display()))
                            .clone(),
                    )
                })
            }
            (_, None) => Err(ModelError("there is no model".to_owned())),
            (None, Some(live)) => live.await,
            (Some(Recordings::Record(_)), Some(live)) => {
                let response = live.await?;
                let exchange = Exchange {
                    request: request(),
                    response: redact_within(json!(response)).unwrap_or_default(),
                };
                lock(&self.state)
                    .exchanges
                    .get_or_insert_default()
                    .push(exchange);
                Ok(response)
            }
        }
    }
}

/// Each exchange is used once, so that equal requests, such as a judge's votes, get their own replies.
fn replay<T: DeserializeOwned>(
    file: &Path,
    unused: &mut Option<Vec<Exchange>>,
    request: &Value,
) -> Result<T, String> {
    let unused = match unused {
        Some(unused) => unused,
        None if !file.exists() => {
            return Err("this run was not recorded; make it with `--record`".to_owned());
        }
        None => unused.insert(
            read_versioned::<Stored>(&read_text(file, MAX_STORED_BYTES)?, VERSION)?.exchanges,
        ),
    };
    match unused
        .iter()
        .position(|exchange| exchange.request == *request)
    {
        Some(found) => {
            serde_json::from_value(unused.remove(found).response).map_err(|cause| cause.to_string())
        }
        None => Err(match unused.first() {
            Some(next) => format!(
                "the request is not in the recording: {}",
                request::difference(&next.request, request)
            ),
            None => "the run asks more of the model than was recorded".to_owned(),
        }),
    }
}

/// A model or an embedder behind a tape. There is none in a replay.
pub(crate) struct Taped<M: ?Sized> {
    pub(crate) tape: Arc<Tape>,
    pub(crate) live: Option<Arc<M>>,
    /// Whether it is the agent's model, and not a judge.
    pub(crate) acts: bool,
}

#[async_trait]
impl Model for Taped<dyn Model> {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let live = self.live.as_ref().map(|model| model.reply(request));
        let reply = self
            .tape
            .exchange(|| request::as_json(request), live)
            .await?;
        if self.acts {
            lock(&self.tape.state).replies.insert(
                request.history.replies(),
                Reply {
                    native: None,
                    ..reply.clone()
                },
            );
        }
        Ok(reply)
    }
}

#[async_trait]
impl Embedder for Taped<dyn Embedder> {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        let live = self.live.as_ref().map(|embedder| embedder.embed(texts));
        self.tape.exchange(|| json!({"embed": texts}), live).await
    }
}
