//! The first stage: start the subject in a prepared world, and hold the conversation.

use std::sync::Arc;
use std::time::{Duration, Instant};

use dryturn_agent::Agent;
use dryturn_hitl::{Driver, SessionError};
use dryturn_model::Model;

use super::acted::Acted;
use super::context::Run;
use super::converse::Conversation;
use super::error::RunError;
use super::prepare::Servers;
use super::tool_faults::agent_with_faults;
use super::users::Users;
use crate::scenario::unknown_tools;
use crate::subject::{Opened, ToolsKnown};
use crate::user::{ListedUser, ReactingUser};
use crate::world::{ModelClient, ScriptPlayer, Stage};

/// Lets the subject act if its world could be `prepared`, with `live_model` in place of the script
/// if there is one.
pub(super) async fn act(
    run: &Run<'_>,
    prepared: Result<(), RunError>,
    servers: &Servers<'_>,
    live_model: Option<Arc<dyn Model>>,
    users: &mut Users<'_>,
) -> Acted {
    let scenario = &run.case.scenario;
    run.trial.begin(run.case, run.world);
    let live_model = live_model.or_else(|| run.trial.model());
    let folder = || run.world.dir_with_scratch();
    let script = match run.trial.script() {
        Some(script) => Ok(script),
        None => scenario.script.in_folder(folder),
    };
    let player = match script {
        Ok(script) => Arc::new(ScriptPlayer::new(script)),
        Err(cause) => {
            return Acted {
                error: Some(SessionError::Broken(cause.to_string()).into()),
                ..Acted::default()
            };
        }
    };
    let is_scripted = live_model.is_none() && scenario.has_model();
    let model = live_model.unwrap_or_else(|| player.clone());
    let script = is_scripted.then_some(player);

    let mut acted = Acted::default();
    let opened = match prepared {
        Ok(()) => run.in_time(open(run, model, script.clone())).await,
        Err(error) => Err(error),
    };
    match opened {
        Ok((opened, agent)) => {
            drive(
                run,
                opened,
                &agent,
                servers,
                script.as_deref(),
                users,
                &mut acted,
            )
            .await
        }
        Err(error) => acted.error = Some(error),
    }
    acted.record.trajectory.sight = run.subject.sight(&acted.record);
    acted.faults = run.world.faults();
    acted
}

/// Holds the conversation, and fills in `acted` as far as it gets.
async fn drive(
    run: &Run<'_>,
    opened: Opened,
    agent: &Agent,
    servers: &Servers<'_>,
    script: Option<&ScriptPlayer>,
    users: &mut Users<'_>,
    acted: &mut Acted,
) {
    let scenario = &run.case.scenario;
    let mut driver = Driver::new(opened.session).timeout(Duration::MAX);
    let to_the_end = async {
        let began = Instant::now();
        let listed = ListedUser::new(&scenario.place, &users.inputs, &users.human);
        let mut user = run.trial.user(listed);
        let conversation = Conversation {
            scenario,
            world: run.world,
            script,
            user: &mut *user,
            reacting: users.reacting.as_mut(),
            driver: &mut driver,
        };
        acted.unplayed = conversation.hold().await?;
        let users_time = users.reacting.as_ref().map(ReactingUser::time_taken);
        let waiting = driver.session().start_up() + users_time.unwrap_or_default();
        let real_time = began.elapsed().saturating_sub(waiting);
        acted.latency = real_time.saturating_add(run.world.skipped());
        // It must not go on acting while the checks look.
        driver.session().close().await;
        // What a server does at a route while it ends belongs in the record.
        servers.stop().await;
        if let Some(monitor) = &opened.monitor {
            monitor.close_routes().await;
        }
        Ok(driver.record().await?)
    };
    match run.in_time(to_the_end).await {
        Ok(record) => {
            acted.record = record;
            acted.session = Some(driver);
        }
        Err(error) => {
            acted.record = driver.partial_record().await;
            acted.error = Some(error);
            // This kills a program that would not stop.
            drop(driver);
        }
    }
    agent.add_faults_to(&mut acted.record);
    if let Some(monitor) = opened.monitor {
        monitor.add_calls(&mut acted.record);
        acted.findings = monitor.findings();
    }
}

/// Starts the subject under the trial's perturbation. Also gives the agent that it was handed.
async fn open(
    run: &Run<'_>,
    model: Arc<dyn Model>,
    script: Option<Arc<ScriptPlayer>>,
) -> Result<(Opened, Agent), RunError> {
    let scenario = &run.case.scenario;
    let stage = Stage {
        world: run.world.clone(),
        agent: agent_with_faults(run.case, run.world).attach(run.world.clone()),
        model,
        has_model: scenario.has_model(),
        script,
        routes: run.case.routes.clone(),
        gathers_model_input: run.case.reads_model_input(),
        metadata: scenario.metadata.clone(),
    };
    let perturbation = run.trial.perturbation();
    let mut stage = perturbation.clone().wrap_stage(stage);
    // A program brings its own client, and meets faults at the model endpoint.
    let needs_a_client = stage.has_model && !run.subject.abilities().is_outside;
    let policy = run.case.setup.model().retry_policy();
    let client = needs_a_client.then(|| ModelClient::install(&mut stage, policy));
    let agent = stage.agent.clone();
    let mut opened = run.subject.open(stage, perturbation).await?;
    if let Some(client) = client {
        opened.session = client.watch(opened.session);
    }
    if run.subject.abilities().tools_known == ToolsKnown::WhenOpened
        && let Some(tools) = opened.session.tools()
        && let Some(unknown) = unknown_tools(scenario, tools.iter().map(String::as_str))
            .into_iter()
            .next()
    {
        return Err(RunError::UnknownTool(unknown));
    }
    Ok((opened, agent))
}
