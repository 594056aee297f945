//! What real models say in one run: kept for `promote`, and recorded or replayed on request.

mod file;
mod recorded;
mod replay;
mod request;
mod results;
pub(super) mod unfinished;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use dryturn_messages::Reply;
use dryturn_model::{ModelError, redact_within};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(super) use recorded::{Recorded, Role};
pub(crate) use results::ToolOutput;

use crate::sync::lock;
use file::{Exchange, Stored};
use replay::Replay;

/// What to do with a folder of recordings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recordings {
    /// Write what real models and judges say to it.
    Record(PathBuf),
    /// Take what they say from it, and never call one.
    Replay(PathBuf),
}

/// One run's exchanges with real models.
pub(crate) struct Recording {
    mode: Mode,
    /// What the agent's model said, by the reply's position.
    replies: Mutex<BTreeMap<usize, Reply>>,
    /// How many requests to a live model have had no response.
    unanswered: AtomicUsize,
}

enum Mode {
    Off,
    Record {
        file: PathBuf,
        stored: Mutex<Stored>,
    },
    Replay(Mutex<Replay>),
}

impl Recording {
    /// `vary` names the fields of tools' results that may differ in a replay.
    pub(super) fn new(
        recordings: Option<&Recordings>,
        scenario: &str,
        iteration: u32,
        variation: Option<&str>,
        vary: Vec<String>,
    ) -> Self {
        let file_in = |dir| file::path(dir, scenario, iteration, variation);
        let mode = match recordings {
            None => Mode::Off,
            Some(Recordings::Record(dir)) => Mode::Record {
                file: unfinished::path(&file_in(dir)),
                stored: Mutex::new(Stored::new(scenario)),
            },
            Some(Recordings::Replay(dir)) => {
                Mode::Replay(Mutex::new(Replay::new(file_in(dir), vary)))
            }
        };
        Self {
            mode,
            replies: Mutex::default(),
            unanswered: AtomicUsize::new(0),
        }
    }

    /// Whether replies were taken from a file.
    pub(crate) fn was_replayed(&self) -> bool {
        matches!(&self.mode, Mode::Replay(replay) if lock(replay).has_begun())
    }

    /// Why a request could not be replayed, if one could not.
    pub(crate) fn miss(&self) -> Option<String> {
        let Mode::Replay(replay) = &self.mode else {
            return None;
        };
        lock(replay).miss.clone()
    }

    /// What the agent's model said, in order.
    pub(crate) fn replies(&self) -> Vec<Reply> {
        lock(&self.replies).values().cloned().collect()
    }

    /// Writes the recording, if one is being made, a model was asked and it always answered.
    pub(crate) fn save(&self) -> Result<(), String> {
        let Mode::Record { file, stored } = &self.mode else {
            return Ok(());
        };
        let stored = lock(stored);
        let is_whole = !stored.exchanges.is_empty() && self.unanswered.load(Ordering::Relaxed) == 0;
        let saved = if is_whole {
            stored.write(file)
        } else {
            unfinished::discard(file)
        };
        saved.map_err(|cause| format!("{} could not be written: {cause}", file.display()))
    }

    /// The results to show a judge. In its prompt they are prose, where no field can be found. So a
    /// replay compares them here, and shows the judge the recorded ones.
    pub(crate) fn results_for_judge(&self, results: Vec<ToolOutput>) -> Vec<ToolOutput> {
        let without_keys = || redact_within(results.clone()).unwrap_or_default();
        match &self.mode {
            Mode::Off => results,
            Mode::Record { stored, .. } => {
                lock(stored).judged_results = without_keys();
                results
            }
            Mode::Replay(replay) => {
                let recorded = lock(replay).judged_results(without_keys());
                recorded.unwrap_or(results)
            }
        }
    }

    /// The response of `model` to a request, from the file in a replay and else from `live`.
    async fn exchange<T: Serialize + DeserializeOwned>(
        &self,
        model: &Value,
        request: impl FnOnce() -> Value,
        live: Option<impl Future<Output = Result<T, ModelError>>>,
    ) -> Result<T, ModelError> {
        let without_keys = |value: Value| redact_within(value).unwrap_or_default();
        let stored_request = || without_keys(request::masked(request()));
        if let Mode::Replay(replay) = &self.mode {
            let model = without_keys(model.clone());
            return lock(replay)
                .take(&model, stored_request())
                .map_err(ModelError::Outage);
        }
        let live = live.ok_or_else(|| ModelError::Outage("there is no model".to_owned()))?;
        self.unanswered.fetch_add(1, Ordering::Relaxed);
        let response = live.await?;
        self.unanswered.fetch_sub(1, Ordering::Relaxed);
        if let Mode::Record { stored, .. } = &self.mode {
            let as_given = json!(response);
            let as_stored = without_keys(as_given.clone());
            lock(stored).exchanges.push(Exchange {
                model: without_keys(model.clone()),
                request: stored_request(),
                held_a_secret: as_stored != as_given,
                response: as_stored,
            });
        }
        Ok(response)
    }
}
