//! What the runs of one plan share: real models, the budget, and emptied stores.

use std::sync::{Arc, Mutex};

use dryturn_judge::{Ballot, Case, Criterion, Grader, Judge, Prompt, Verdict, async_trait};
use dryturn_ledger::SqliteStore;
use dryturn_model::{
    Budget, ConnectError, Embedder, HttpModel, Metered, Model, ModelConfig, ModelProvider,
};
use serde_json::json;

use crate::command::Exit;
use crate::tape::{Tape, Taped};
use crate::world::lock;
use crate::{Command, FailureKind, Options, World};

const DEFAULT_EMBEDDINGS: &str = "text-embedding-3-small";

/// The model of a live scenario.
#[derive(Clone)]
pub(crate) enum ModelChoice {
    Http(Arc<ModelConfig>),
    Own(Arc<dyn Model>),
}

/// Who grades a scenario's judged checks.
#[derive(Clone)]
pub(crate) enum JudgeChoice {
    Http {
        config: Arc<ModelConfig>,
        votes: usize,
        embeddings: Option<String>,
    },
    Command {
        command: Command,
        votes: usize,
    },
    Own(Judge),
}

impl Default for JudgeChoice {
    fn default() -> Self {
        Self::Http {
            config: Arc::default(),
            votes: 1,
            embeddings: None,
        }
    }
}

/// Why there is no model: a skip if it cannot be had here, an error if it is set up wrongly.
pub(crate) type Unavailable = (FailureKind, String);

pub(crate) struct Services {
    pub(crate) options: Options,
    pub(crate) budget: Option<Arc<Budget>>,
    pub(crate) spares: Mutex<Vec<SqliteStore>>,
    /// One client for each model, so that connections are used again.
    clients: Mutex<Vec<(ModelConfig, Arc<HttpModel>)>>,
}

impl Services {
    pub(crate) fn new(options: Options) -> Self {
        Self {
            budget: options.max_cost.map(Budget::new),
            options,
            spares: Mutex::default(),
            clients: Mutex::default(),
        }
    }

    fn online(&self) -> Result<(), Unavailable> {
        if self.options.offline {
            Err((
                FailureKind::Skip,
                "it needs a real model, and the run is offline".to_owned(),
            ))
        } else {
            Ok(())
        }
    }

    fn client(&self, config: &ModelConfig) -> Result<Arc<HttpModel>, Unavailable> {
        self.online()?;
        let mut clients = lock(&self.clients);
        if let Some((_, client)) = clients.iter().find(|(known, _)| known == config) {
            return Ok(client.clone());
        }
        let client = Arc::new(HttpModel::new(config.clone()).map_err(|error| match error {
            ConnectError::NoKey(_) => (
                FailureKind::Skip,
                format!("it needs a real model, and {error}"),
            ),
            ConnectError::Invalid(why) => (FailureKind::Error, why),
        })?);
        clients.push((config.clone(), client.clone()));
        Ok(client)
    }

    fn metered(&self, model: Arc<dyn Model>) -> Arc<dyn Model> {
        self.budget
            .clone()
            .map_or(model.clone(), |budget| Arc::new(Metered(budget, model)))
    }

    /// The agent's model if it `acts`, and else a judge's. A replay needs no key and spends nothing.
    pub(crate) fn model(
        &self,
        choice: &ModelChoice,
        tape: &Arc<Tape>,
        acts: bool,
    ) -> Result<Arc<dyn Model>, Unavailable> {
        let live = match choice {
            _ if tape.replays() => None,
            ModelChoice::Http(config) => Some(self.metered(self.client(config)?)),
            ModelChoice::Own(model) => Some(self.online().map(|()| self.metered(model.clone()))?),
        };
        Ok(Arc::new(Taped {
            tape: tape.clone(),
            live,
            acts,
        }))
    }

    pub(crate) fn judge(
        &self,
        choice: &JudgeChoice,
        world: &Arc<World>,
    ) -> Result<Judge, Unavailable> {
        Ok(match choice {
            JudgeChoice::Http { config, votes, .. } => {
                Judge::model(self.model(&ModelChoice::Http(config.clone()), &world.tape, false)?)
                    .votes(*votes)
            }
            JudgeChoice::Command { command, votes } => {
                Judge::new(Arc::new(ByCommand(command.clone(), world.clone()))).votes(*votes)
            }
            JudgeChoice::Own(judge) => judge.clone(),
        })
    }

    pub(crate) fn embedder(
        &self,
        choice: &JudgeChoice,
        tape: &Arc<Tape>,
    ) -> Result<impl Embedder, Unavailable> {
        let live = (!tape.replays())
            .then(|| self.live_embedder(choice))
            .transpose()?;
        Ok(Taped {
            tape: tape.clone(),
            live,
            acts: false,
        })
    }

    /// The judge's own server if it can have embeddings, and else OpenAI's.
    fn live_embedder(&self, choice: &JudgeChoice) -> Result<Arc<dyn Embedder>, Unavailable> {
        let (server, name) = match choice {
            JudgeChoice::Http {
                config, embeddings, ..
            } => (
                Some(config).filter(|config| config.provider == Some(ModelProvider::OpenAi)),
                embeddings.as_deref(),
            ),
            _ => (None, None),
        };
        let server = server
            .map(|config| ModelConfig::clone(config))
            .unwrap_or_default();
        let name = Some(name.unwrap_or(DEFAULT_EMBEDDINGS).to_owned());
        let client = self.client(&ModelConfig {
            provider: Some(ModelProvider::OpenAi),
            name,
            price: None,
            ..server
        })?;
        Ok(match self.budget.clone() {
            Some(budget) => Arc::new(Metered(budget, client)),
            None => client,
        })
    }
}

/// A program that reads the criterion, the case and the prompt as JSON, and prints a verdict.
struct ByCommand(Command, Arc<World>);

#[async_trait]
impl Grader for ByCommand {
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot {
        let asked =
            json!({"criterion": criterion, "case": case, "prompt": Prompt::new(criterion, case)});
        let output = self
            .0
            .run(&self.1, None, format!("{asked}\n").as_bytes())
            .await;
        let verdict = output.and_then(|output| match output.exit {
            Exit::Success => Verdict::parse(&output.stdout),
            _ => Err(format!("the judge {}: {output}", self.0)),
        });
        verdict.into()
    }
}
