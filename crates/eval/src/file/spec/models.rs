//! `model` and `judge`.

use std::num::NonZeroUsize;
use std::sync::Arc;

use dryturn_messages::wire::Api;
use dryturn_model::{ModelConfig, ModelProvider, Price};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::LoadError;
use crate::file::yaml::{At, Source};
use crate::scenario::JudgeChoice;
use crate::world::ModelChoice;

/// A real model, or for a judge a program.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelSpec {
    /// Whose API it speaks. The default is whichever has a key.
    provider: Option<ModelProvider>,
    /// The model's name.
    name: Option<String>,
    /// For `openai`: `chat` or `responses`. The default is `responses` at OpenAI's own host, else `chat`.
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

/// The keys that only a judge has.
struct JudgeKeys {
    votes: Option<NonZeroUsize>,
    embeddings: Option<String>,
    run: Option<At<Vec<String>>>,
}

/// Parts the keys into a verified model and those that only a judge has.
fn split(spec: At<Box<ModelSpec>>, source: &Source) -> Result<(ModelConfig, JudgeKeys), LoadError> {
    let place = source.place(&spec);
    let spec = *spec.value;
    let mut config = ModelConfig::default();
    config.provider = spec.provider;
    config.name = spec.name;
    config.api = spec.api;
    config.base_url = spec.base_url;
    config.api_key_env = spec.api_key_env;
    config.stream = spec.stream;
    config.max_tokens = spec.max_tokens;
    config.timeout = spec.timeout.map(|text| source.duration(text)).transpose()?;
    config.retries = spec.retries;
    config.price = spec.price;
    config.params = spec.params;
    config.verify().map_err(|why| place.error(why))?;
    let judge = JudgeKeys {
        votes: spec.votes,
        embeddings: spec.embeddings,
        run: spec.run,
    };
    Ok((config, judge))
}

pub(super) fn model(spec: At<Box<ModelSpec>>, source: &Source) -> Result<ModelChoice, LoadError> {
    if spec.value.votes.is_some() || spec.value.embeddings.is_some() || spec.value.run.is_some() {
        return Err(source
            .place(&spec)
            .error("`votes`, `embeddings` and `run` are for a `judge`"));
    }
    let (config, _) = split(spec, source)?;
    Ok(ModelChoice::Http(Arc::new(config)))
}

pub(super) fn judge(spec: At<Box<ModelSpec>>, source: &Source) -> Result<JudgeChoice, LoadError> {
    let place = source.place(&spec);
    let (config, judge) = split(spec, source)?;
    let votes = judge.votes.map_or(1, NonZeroUsize::get);
    let Some(argv) = judge.run else {
        return Ok(JudgeChoice::Http {
            config: Arc::new(config),
            votes,
            embeddings: judge.embeddings,
        });
    };
    if config != ModelConfig::default() {
        return Err(place.error("a judge is a model or a `run`, not both"));
    }
    Ok(JudgeChoice::Command {
        command: source.command(argv)?,
        votes,
    })
}
