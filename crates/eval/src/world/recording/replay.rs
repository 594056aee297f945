//! Finding a run's requests in its recording.

use std::path::PathBuf;

use dryturn_model::redact_within;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::file::{Exchange, Stored};
use super::request::difference;
use super::results::{self, ToolOutput};
use super::unfinished;
use crate::vary::mask_ids_and_times;

/// How far one run has got through its recording.
pub(super) struct Replay {
    file: PathBuf,
    vary: Vec<String>,
    /// The recording, once it has been read, without the exchanges that have been used. Their
    /// requests have the varying fields masked.
    unused: Option<Stored>,
    /// Why the first request that could not be replayed could not.
    pub(super) miss: Option<String>,
}

impl Replay {
    pub(super) fn new(file: PathBuf, vary: Vec<String>) -> Self {
        Self {
            file,
            vary,
            unused: None,
            miss: None,
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.unused.is_some()
    }

    /// The recorded response of `model` to `request`. Each is used once, so that equal requests,
    /// such as a judge's votes, get their own.
    pub(super) fn take<T: DeserializeOwned>(
        &mut self,
        model: &Value,
        request: Value,
    ) -> Result<T, String> {
        self.find(model, request)
            .and_then(|response| serde_json::from_value(response).map_err(|why| why.to_string()))
            .map_err(|why| self.note_miss(&why))
    }

    /// The results that a judge was shown, if they are `now` apart from the fields that may vary.
    pub(super) fn judged_results(&mut self, mut now: Vec<ToolOutput>) -> Option<Vec<ToolOutput>> {
        let recorded = self.unused().ok()?.judged_results.clone();
        // The judge's request shows what else differs.
        if recorded.len() != now.len() {
            return None;
        }
        let mut then = recorded.clone();
        for output in then.iter_mut().chain(&mut now) {
            output.mask(&self.vary);
        }
        if then == now {
            return Some(recorded);
        }
        let difference = difference(&json!({"calls": then}), &json!({"calls": now}));
        let advice = results::advice(&then, &now);
        self.note_miss(&format!(
            "the judge is shown other results than were recorded: {difference}{advice}"
        ));
        None
    }

    fn note_miss(&mut self, why: &str) -> String {
        let miss = format!("{}: {why}", self.file.display());
        self.miss.get_or_insert_with(|| miss.clone());
        miss
    }

    fn unused(&mut self) -> Result<&mut Stored, String> {
        let stored = match self.unused.take() {
            Some(stored) => stored,
            None => self.read()?,
        };
        Ok(self.unused.insert(stored))
    }

    fn read(&self) -> Result<Stored, String> {
        unfinished::require_none(&self.file)?;
        let mut stored = Stored::read(&self.file)?;
        for exchange in &mut stored.exchanges {
            // It may hold a value that was not yet known to be a secret when it was recorded.
            exchange.request = redact_within(exchange.request.take()).unwrap_or_default();
            results::mask_in(&mut exchange.request, &self.vary);
        }
        Ok(stored)
    }

    fn find(&mut self, model: &Value, mut request: Value) -> Result<Value, String> {
        let mut model = model;
        if self.unused()?.is_version_1() {
            model = &Value::Null;
            mask_ids_and_times(&mut request);
        }
        results::mask_in(&mut request, &self.vary);
        let exchanges = &mut self.unused()?.exchanges;
        let found = exchanges
            .iter()
            .position(|exchange| exchange.request == request && exchange.model == *model);
        match found {
            Some(position) if exchanges[position].held_a_secret => Err(
                "the recorded reply held a secret, which was removed, so checks cannot see what the \
                 model said; keep the secret from the model, and record again"
                    .to_owned(),
            ),
            Some(position) => Ok(exchanges.remove(position).response),
            None => Err(why_none_matches(exchanges, model, request)),
        }
    }
}

fn why_none_matches(unused: &[Exchange], model: &Value, mut request: Value) -> String {
    if let Some(same) = unused.iter().find(|exchange| exchange.request == request) {
        let difference = difference(&json!({"model": same.model}), &json!({"model": model}));
        return format!("another model was recorded: {difference}; make it again with `--record`");
    }
    let Some(next) = unused.first() else {
        return "the run asks more of the model than was recorded".to_owned();
    };
    let difference = difference(&next.request, &request);
    let then = results::take_from(&mut next.request.clone());
    let advice = results::advice(&then, &results::take_from(&mut request));
    format!("the request is not in the recording: {difference}{advice}")
}
