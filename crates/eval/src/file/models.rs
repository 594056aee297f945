//! `model` and `judge`.

use std::num::NonZeroUsize;
use std::sync::Arc;

use dryturn_messages::wire::Api;
use dryturn_model::{ModelConfig, ModelProvider, Price};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::forms::At;
use super::source::Source;
use crate::LoadError;
use crate::services::{JudgeChoice, ModelChoice};

/// A real model, or for a judge a program.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ModelSpec {
    /// Whose API it speaks. The default is whichever has a key.
    provider: Option<ModelProvider>,
    /// The model's name.
    name: Option<String>,
    /// For `openai`: `chat` (default) or `responses`.
    api: Option<Api>,
    /// As the provider's SDK takes it. No key is then needed, and none is sent unless named.
    base_url: Option<String>,
    /// The variable that holds the key.
    api_key_env: Option<String>,
    /// Whether to ask for a stream.
    #[serde(default)]
    stream: bool,
    /// The most that one reply may have.
    max_tokens: Option<u32>,
    /// How long the server may stay silent. The default is `10m`.
    timeout: Option<At<String>>,
    /// How often to try again. The default is 3.
    retries: Option<u32>,
    /// US dollars for a million tokens, in place of the built-in table's.
    price: Option<Price>,
    /// Further fields for every request, such as `temperature`.
    #[serde(default)]
    params: Map<String, Value>,
    /// For a judge: how many votes. The default is 1.
    votes: Option<NonZeroUsize>,
    /// For a judge: the model that `similar` uses.
    embeddings: Option<String>,
    /// For a judge: a program that grades in place of a model.
    run: Option<At<Vec<String>>>,
}

impl ModelSpec {
    fn config(self, source: &Source) -> Result<ModelConfig, LoadError> {
        let Self {
            provider,
            name,
            api,
            base_url,
            api_key_env,
            stream,
            max_tokens,
            retries,
            price,
            params,
            ..
        } = self;
        let timeout = self
            .timeout
            .map(|timeout| source.duration(timeout))
            .transpose()?;
        Ok(ModelConfig {
            provider,
            name,
            api,
            base_url,
            api_key_env,
            stream,
            max_tokens,
            timeout,
            retries,
            price,
            params,
        })
    }
}

fn verified(spec: At<Box<ModelSpec>>, source: &Source) -> Result<Arc<ModelConfig>, LoadError> {
    let place = source.place(&spec);
    let config = spec.value.config(source)?;
    config
        .verify()
        .map(|()| Arc::new(config))
        .map_err(|why| place.error(why))
}

pub(super) fn model(spec: At<Box<ModelSpec>>, source: &Source) -> Result<ModelChoice, LoadError> {
    if spec.value.votes.is_some() || spec.value.embeddings.is_some() || spec.value.run.is_some() {
        return Err(source
            .place(&spec)
            .error("`votes`, `embeddings` and `run` are for a `judge`"));
    }
    verified(spec, source).map(ModelChoice::Http)
}

pub(super) fn judge(
    mut spec: At<Box<ModelSpec>>,
    source: &Source,
) -> Result<JudgeChoice, LoadError> {
    let (place, votes) = (
        source.place(&spec),
        spec.value.votes.map_or(1, NonZeroUsize::get),
    );
    let (run, embeddings) = (spec.value.run.take(), spec.value.embeddings.take());
    match (run, verified(spec, source)?) {
        (None, config) => Ok(JudgeChoice::Http {
            config,
            votes,
            embeddings,
        }),
        (Some(argv), config) if *config == ModelConfig::default() => Ok(JudgeChoice::Command {
            command: source.command(argv)?,
            votes,
        }),
        _ => Err(place.error("a judge is a model or a `run`, not both")),
    }
}
