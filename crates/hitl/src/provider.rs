//! One case, from a named fixture to an answer, through the session that production uses.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use dryturn_text::no_such;
use dryturn_trajectory::Record;

use crate::driver::DEFAULT_TIMEOUT;
use crate::{Deadline, DriveError, Driver, OneShot, Policy, Session, Shot};

type Pending<T> = Pin<Box<dyn Future<Output = Result<T, String>> + Send>>;
/// One of the user's async functions, with its error as text.
type Callback<In, Out> = Arc<dyn Fn(In) -> Pending<Out> + Send + Sync>;

fn callback<In, Out, E: Display, F>(
    function: impl Fn(In) -> F + Send + Sync + 'static,
) -> Callback<In, Out>
where
    F: Future<Output = Result<Out, E>> + Send + 'static,
{
    Arc::new(move |input| {
        let pending = function(input);
        Box::pin(async move { pending.await.map_err(|error| error.to_string()) })
    })
}

/// Runs cases on your own agent. Each gets a fresh `World` from a fixture, and a fresh session.
///
/// ```
/// use dryturn_hitl::Provider;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = async |_input: String, stock: u32| Ok::<_, String>(format!("We have {stock}."));
/// let provider = Provider::one_shot(agent).fixture("sold out", async || Ok::<_, String>(0));
///
/// let record = provider.run("sold out", "Any kettles?").await?;
/// assert_eq!(record.text(), "We have 0.");
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Provider<World> {
    factory: Callback<World, Box<dyn Session>>,
    fixtures: BTreeMap<String, Callback<(), World>>,
    policy: Policy,
    timeout: Duration,
}

/// A case that did not complete.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{error}")]
#[non_exhaustive]
pub struct ProviderError {
    /// Why not.
    pub error: DriveError,
    /// What had happened by then.
    pub record: Box<Record>,
}

impl<World: 'static> Provider<World> {
    /// A provider whose sessions come from your factory. It approves reviews and answers no question.
    pub fn new<S: Session + 'static, E: Display, F>(
        factory: impl Fn(World) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<S, E>> + Send + 'static,
    {
        let factory = callback(move |world| {
            let opening = factory(world);
            async move {
                let session: Box<dyn Session> = Box::new(opening.await?);
                Ok::<_, E>(session)
            }
        });
        Self {
            factory,
            fixtures: BTreeMap::new(),
            policy: Policy::default(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// A provider for an agent that production calls as a function of its input.
    pub fn one_shot<T: Into<Shot>, E: Display, F>(
        function: impl Fn(String, World) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        World: Clone + Send,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        Self::new(move |world: World| {
            let function = function.clone();
            let session = OneShot::new(move |input| function(input, world.clone()));
            std::future::ready(Ok::<_, String>(session))
        })
    }

    /// Adds a named way to set up a world.
    pub fn fixture<E: Display, F>(
        mut self,
        name: impl Into<String>,
        set_up: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<World, E>> + Send + 'static,
    {
        self.fixtures
            .insert(name.into(), callback(move |()| set_up()));
        self
    }

    /// Sets what is decided at each pause.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Sets how long a case may take. The default is two minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long a case may take.
    pub fn case_timeout(&self) -> Duration {
        self.timeout
    }

    /// Drives one case to completion. The record has its answer, trajectory, usage and audit log.
    pub async fn run(&self, fixture: &str, input: &str) -> Result<Record, ProviderError> {
        let deadline = Deadline::after(self.timeout);
        let not_begun = |error| ProviderError {
            error,
            record: Box::default(),
        };
        let session = match deadline.guard(self.open(fixture)).await {
            Ok(Ok(session)) => session,
            Ok(Err(error)) => return Err(not_begun(error)),
            Err(stopped) => return Err(not_begun(stopped.into())),
        };
        // The deadline limits the whole case, so the driver needs no limit of its own.
        let mut driver = Driver::new(session).timeout(Duration::MAX);
        let conversation = async {
            driver.send(input).await?;
            driver.run_to_completion(&self.policy).await
        };
        let error = match deadline.guard(conversation).await {
            Ok(Ok(record)) => return Ok(record),
            Ok(Err(error)) => error,
            Err(stopped) => stopped.into(),
        };
        let record = Box::new(driver.partial_record().await);
        Err(ProviderError { error, record })
    }

    /// Sets up the fixture of this name, and opens a session on it.
    async fn open(&self, fixture: &str) -> Result<Box<dyn Session>, DriveError> {
        let Some(set_up) = self.fixtures.get(fixture) else {
            let known = self.fixtures.keys().map(String::as_str);
            return Err(DriveError::Broken(no_such("fixture", fixture, known)));
        };
        let world = set_up(()).await.map_err(DriveError::Broken)?;
        (self.factory)(world).await.map_err(DriveError::Broken)
    }
}

impl<World> Clone for Provider<World> {
    fn clone(&self) -> Self {
        Self {
            factory: self.factory.clone(),
            fixtures: self.fixtures.clone(),
            policy: self.policy.clone(),
            timeout: self.timeout,
        }
    }
}
