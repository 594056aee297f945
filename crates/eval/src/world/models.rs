//! Real models as a run gets them: under the plan's cost cap, and recorded or replayed.

use std::sync::{Arc, Mutex};

use dryturn_judge::{Ballot, Case, Criterion, Grader, async_trait};
use dryturn_model::{
    Budget, ConnectError, Embedder, HttpModel, Metered, Model, ModelConfig, RetryPolicy,
};
use dryturn_results::ScenarioResult;

use super::recording::{Recorded, Recording, Recordings, Role, unfinished};
use super::without_secrets::WithoutSecrets;
use crate::sync::lock;

/// A real model, as a scenario names it.
#[derive(Clone)]
pub(crate) enum ModelChoice {
    Http(Arc<ModelConfig>),
    Own(Arc<dyn Model>),
}

impl ModelChoice {
    /// How the built-in loop meets a fault of this model, or of a script in its place.
    pub(crate) fn retry_policy(&self) -> RetryPolicy {
        match self {
            Self::Http(config) => RetryPolicy::of(config),
            Self::Own(_) => RetryPolicy::of(&ModelConfig::default()),
        }
    }
}

impl Default for ModelChoice {
    fn default() -> Self {
        Self::Http(Arc::default())
    }
}

/// Why a real model, or a service that has its own, cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unavailable {
    #[error("it needs a real model, and the run is offline")]
    Offline,
    #[error("its service is on another machine, and the run is offline or a replay")]
    RemoteService,
    #[error("it needs a real model, and {0}")]
    NoKey(ConnectError),
    #[error("{0}")]
    Misconfigured(String),
}

impl Unavailable {
    /// Whether it only cannot be had here, as opposed to being set up wrongly.
    pub(crate) fn is_a_skip(&self) -> bool {
        matches!(self, Self::Offline | Self::RemoteService | Self::NoKey(_))
    }
}

/// What the runs of one plan share in order to reach real models.
pub(crate) struct ModelPool {
    offline: bool,
    budget: Option<Arc<Budget>>,
    recordings: Option<Recordings>,
    /// One client for each model, so that connections are used again.
    clients: Mutex<Vec<(ModelConfig, Arc<HttpModel>)>>,
}

impl ModelPool {
    pub(crate) fn new(
        offline: bool,
        max_cost: Option<f64>,
        recordings: Option<Recordings>,
    ) -> Self {
        Self {
            offline,
            budget: max_cost.map(Budget::new),
            recordings,
            clients: Mutex::default(),
        }
    }

    /// The real models of one run. A perturbed run names its `variation`.
    pub(crate) fn for_run(
        &self,
        scenario: &str,
        iteration: u32,
        variation: Option<&str>,
        vary: Vec<String>,
    ) -> RunModels<'_> {
        RunModels {
            pool: self,
            budget: self.budget.as_deref().map(Budget::share),
            recording: Arc::new(Recording::new(
                self.recordings.as_ref(),
                &dryturn_model::redact(scenario.to_owned()),
                iteration,
                variation,
                vary,
            )),
        }
    }

    /// Lets what was recorded of a concluded scenario replace its old recording, if it is whole.
    pub(crate) fn finish_recording(&self, result: &ScenarioResult) -> Result<(), String> {
        let Some(Recordings::Record(dir)) = &self.recordings else {
            return Ok(());
        };
        let name = dryturn_model::redact(result.name.clone());
        unfinished::finish(dir, &name, result).map_err(|cause| {
            format!(
                "its recording in {} could not be finished: {cause}",
                dir.display()
            )
        })
    }

    /// Why no more may be spent, once that is so.
    pub(crate) fn exhausted(&self) -> Option<String> {
        let refusal = self.budget.as_ref()?.allows_more().err()?;
        Some(refusal.to_string())
    }

    fn require_online(&self) -> Result<(), Unavailable> {
        if self.offline {
            Err(Unavailable::Offline)
        } else {
            Ok(())
        }
    }

    fn client(&self, config: &ModelConfig) -> Result<Arc<HttpModel>, Unavailable> {
        self.require_online()?;
        let mut clients = lock(&self.clients);
        if let Some((_, client)) = clients.iter().find(|(known, _)| known == config) {
            return Ok(client.clone());
        }
        let client = match HttpModel::new(config.clone()) {
            Ok(client) => Arc::new(client.with_secrets_in_replies()),
            Err(error @ ConnectError::NoKey(_)) => return Err(Unavailable::NoKey(error)),
            Err(error) => return Err(Unavailable::Misconfigured(error.to_string())),
        };
        clients.push((config.clone(), client.clone()));
        Ok(client)
    }
}

/// The real models of one run. A replay needs no key and spends nothing.
pub(crate) struct RunModels<'a> {
    pool: &'a ModelPool,
    budget: Option<Arc<Budget>>,
    pub(crate) recording: Arc<Recording>,
}

impl RunModels<'_> {
    /// The model that decides for the agent.
    pub(crate) fn for_agent(&self, choice: &ModelChoice) -> Result<Arc<dyn Model>, Unavailable> {
        self.model(choice, Role::Agent)
    }

    /// The model that grades.
    pub(crate) fn for_judge(&self, choice: &ModelChoice) -> Result<Arc<dyn Model>, Unavailable> {
        self.model(choice, Role::Judge)
    }

    /// The model that plays the user.
    pub(crate) fn for_user(&self, choice: &ModelChoice) -> Result<Arc<dyn Model>, Unavailable> {
        self.model(choice, Role::User)
    }

    fn model(&self, choice: &ModelChoice, role: Role) -> Result<Arc<dyn Model>, Unavailable> {
        let live = || -> Result<Arc<dyn Model>, Unavailable> {
            self.pool.require_online()?;
            let model: Arc<dyn Model> = match choice {
                ModelChoice::Http(config) => self.pool.client(config)?,
                ModelChoice::Own(model) => model.clone(),
            };
            Ok(match &self.budget {
                Some(budget) => Arc::new(Metered(budget.clone(), model)),
                None => model,
            })
        };
        let config = match choice {
            ModelChoice::Http(config) => Some(&**config),
            ModelChoice::Own(_) => None,
        };
        let recorded = Arc::new(Recorded::new(&self.recording, role, config, live)?);
        Ok(Arc::new(WithoutSecrets(recorded)))
    }

    /// A grader that may reach a model in ways of its own.
    pub(crate) fn grader(&self, grader: Arc<dyn Grader>) -> Result<Arc<dyn Grader>, Unavailable> {
        let live = || -> Result<Arc<dyn Grader>, Unavailable> {
            self.pool.require_online()?;
            Ok(match self.budget.clone() {
                Some(budget) => Arc::new(MeteredGrader { budget, grader }),
                None => grader,
            })
        };
        Ok(Arc::new(Recorded::new(
            &self.recording,
            Role::Judge,
            None,
            live,
        )?))
    }

    /// Refuses, if the run is offline.
    pub(crate) fn require_online(&self) -> Result<(), Unavailable> {
        self.pool.require_online()
    }

    /// Refuses, if the run is offline or a replay. What a service answers is not recorded.
    pub(crate) fn allow_remote_service(&self) -> Result<(), Unavailable> {
        if self.pool.offline || matches!(self.pool.recordings, Some(Recordings::Replay(_))) {
            return Err(Unavailable::RemoteService);
        }
        Ok(())
    }

    /// The model that makes embeddings.
    pub(crate) fn embedder(&self, config: &ModelConfig) -> Result<impl Embedder, Unavailable> {
        Recorded::new(
            &self.recording,
            Role::Judge,
            Some(config),
            || -> Result<Arc<dyn Embedder>, Unavailable> {
                let client = self.pool.client(config)?;
                Ok(match &self.budget {
                    Some(budget) => Arc::new(Metered(budget.clone(), client)),
                    None => client,
                })
            },
        )
    }

    /// Whether the cost cap refused one of this run's requests.
    pub(crate) fn hit_the_cost_cap(&self) -> bool {
        self.budget
            .as_ref()
            .is_some_and(|budget| budget.refusal().is_some())
    }
}

/// A grader that draws on the budget what its ballots say that they cost.
struct MeteredGrader {
    budget: Arc<Budget>,
    grader: Arc<dyn Grader>,
}

#[async_trait]
impl Grader for MeteredGrader {
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot {
        if let Err(refusal) = self.budget.admit() {
            return Err(refusal.to_string()).into();
        }
        let ballot = self.grader.vote(criterion, case).await;
        self.budget.charge(ballot.usage);
        ballot
    }
}
