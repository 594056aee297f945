//! A scenario as its author writes it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use dryturn_hitl::{Policy, Response};
use dryturn_judge::{Case, Judge};
use dryturn_messages::{Arguments, ModelFault, Reply, Schema};
use dryturn_model::ModelConfig;
use dryturn_results::Place;
use dryturn_runner::Goal;
use dryturn_trajectory::TurnBudget;
use serde_json::Value;

use super::crash::Crash;
use super::explore::Explore;
use super::faults::Faults;
use super::inject::Inject;
use super::mcp::McpServer;
use super::settings::{JudgeChoice, Settings};
use super::stub::Stub;
use crate::checks::Check;
use crate::subject::{HttpAgent, InProcess, Outside, RunningService};
use crate::user::{Human, UserKind};
use crate::world::{ModelChoice, Script, Step};

/// What the user says, what the model and the humans decide, and what must then be true.
///
/// ```
/// use dryturn_eval::checks::{contains, tool_called};
/// use dryturn_eval::{Status, Stub, Suite, scenario};
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let refund = scenario("a refund is paid")
///     .stub("refund", Stub::returns(json!("paid")))
///     .input("My kettle leaks.")
///     .call("refund", json!({"pence": 4200}))
///     .text("I have refunded £42.")
///     .expect(tool_called("refund").times(1))
///     .expect(contains("£42"));
/// assert_eq!(Suite::default().run(refund).await?.status, Status::Passed);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use = "a scenario does nothing until a suite runs it"]
pub struct Scenario {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) tags: Vec<String>,
    pub(crate) metadata: Value,
    pub(crate) fixture: Option<(Place, String)>,
    pub(crate) inputs: Vec<String>,
    pub(crate) user: Option<Box<UserKind>>,
    pub(crate) script: Script,
    pub(crate) live: bool,
    pub(crate) transcripts: Vec<PathBuf>,
    pub(crate) human: Vec<(Place, Human)>,
    pub(crate) policy: Option<Policy>,
    pub(crate) checks: Vec<Check>,
    /// What judges hold the answer against.
    pub(crate) reference: Case,
    pub(crate) goal: Goal,
    pub(crate) crash: Option<Crash>,
    pub(crate) faults: Option<Faults>,
    pub(crate) explore: Option<Box<Explore>>,
    pub(crate) inject: Option<Box<Inject>>,
    pub(crate) settings: Arc<Settings>,
    /// A scenario from a dataset, with its row filled in, as `promote` needs it.
    pub(crate) row: Option<Box<Value>>,
}

/// Begins a scenario. Names are unique in a run.
#[track_caller]
pub fn scenario(name: impl Into<String>) -> Scenario {
    Scenario {
        name: name.into(),
        place: Place::caller(),
        tags: Vec::new(),
        metadata: Value::Null,
        fixture: None,
        inputs: Vec::new(),
        user: None,
        script: Script::default(),
        live: false,
        transcripts: Vec::new(),
        human: Vec::new(),
        policy: None,
        checks: Vec::new(),
        reference: Case::default(),
        goal: Goal::runs(1),
        crash: None,
        faults: None,
        explore: None,
        inject: None,
        row: None,
        settings: Arc::default(),
    }
}

impl Scenario {
    /// Adds a tag to filter by.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Stamps the conversation, and the report, with `metadata`.
    pub fn metadata(self, metadata: Value) -> Self {
        Self { metadata, ..self }
    }

    /// Names the fixture that sets up its world.
    #[track_caller]
    pub fn fixture(self, name: impl Into<String>) -> Self {
        Self {
            fixture: Some((Place::caller(), name.into())),
            ..self
        }
    }

    /// Adds a user's message. Each begins a turn once the last has completed.
    pub fn input(mut self, input: impl Into<String>) -> Self {
        self.inputs.push(input.into());
        self
    }

    /// Lets [`UserRules`](crate::UserRules) or a [`SimulatedUser`](crate::SimulatedUser) go on with
    /// the conversation after the inputs, and answer the questions that nobody else settles.
    pub fn user(self, user: impl Into<UserKind>) -> Self {
        Self {
            user: Some(Box::new(user.into())),
            ..self
        }
    }

    /// Adds a model reply to the script.
    pub fn reply(mut self, reply: Reply) -> Self {
        self.script.push(reply.into());
        self
    }

    /// Adds a reply that goes only to a request whose system prompt has `text`. It is for
    /// sub-agents that ask at the same time.
    pub fn reply_when(mut self, text: impl Into<String>, reply: Reply) -> Self {
        let when = Some(text.into());
        self.script.push(Step {
            when,
            ..reply.into()
        });
        self
    }

    /// Adds a step at which the model fails, in the provider's own form. The next request, be it a
    /// retry, gets the next step. A last step that is an error repeats.
    pub fn error(mut self, fault: ModelFault) -> Self {
        self.script.push(fault.into());
        self
    }

    /// Like [`error`](Self::error), only for a request whose system prompt has `text`.
    pub fn error_when(mut self, text: impl Into<String>, fault: ModelFault) -> Self {
        let when = Some(text.into());
        self.script.push(Step {
            when,
            ..fault.into()
        });
        self
    }

    /// Makes the model wait this long before the step that is added next. In this process that
    /// costs no real time.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.script.delay_next(delay);
        self
    }

    /// Adds a reply that calls one tool.
    pub fn call(self, tool: impl Into<String>, arguments: impl Into<Arguments>) -> Self {
        self.reply(Reply::call(tool, arguments))
    }

    /// Adds a reply of text, which ends its turn.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.reply(Reply::text(text))
    }

    /// Adds a structured answer, which ends its turn.
    pub fn data(self, data: Value) -> Self {
        self.reply(Reply::data(data))
    }

    /// Lets a real model decide, in place of a script. Without a key the scenario is skipped.
    pub fn live(self) -> Self {
        Self { live: true, ..self }
    }

    /// Grades this file in place of running an agent. Each conversation in it is one run.
    pub fn transcript(mut self, file: impl Into<PathBuf>) -> Self {
        self.transcripts.push(file.into());
        self
    }

    /// Adds a human's response. Each is used once, in order.
    #[track_caller]
    pub fn human(mut self, response: Response) -> Self {
        self.human.push((Place::caller(), Human::Respond(response)));
        self
    }

    /// Short for `human(approve(tool))`.
    #[track_caller]
    pub fn approve(self, tool: impl Into<String>) -> Self {
        self.human(dryturn_hitl::approve(tool))
    }

    /// Lets the run's own clock move on while the turn is parked, so that pauses may expire.
    #[track_caller]
    pub fn wait(mut self, duration: Duration) -> Self {
        self.human.push((Place::caller(), Human::Wait(duration)));
        self
    }

    /// Adds a human's response that gives new totals to a turn which has used up its budget.
    #[track_caller]
    pub fn raise_budget(mut self, budget: TurnBudget) -> Self {
        self.human
            .push((Place::caller(), Human::RaiseBudget(budget)));
        self
    }

    /// Adds a human's response that takes up a turn which has failed on a scripted
    /// [`error`](Self::error). The script goes on from the step after that.
    #[track_caller]
    pub fn resume(mut self) -> Self {
        self.human.push((Place::caller(), Human::Resume));
        self
    }

    /// Decides the pauses that the responses leave open. The default leaves them parked, but an
    /// exploration rejects its reviews.
    pub fn policy(self, policy: Policy) -> Self {
        Self {
            policy: Some(policy),
            ..self
        }
    }

    /// Adds a check. Every miss is reported.
    pub fn expect(mut self, check: impl Into<Check>) -> Self {
        self.checks.push(check.into());
        self
    }

    /// Adds a check whose single miss fails the scenario, whatever the rate.
    pub fn always(self, check: impl Into<Check>) -> Self {
        self.expect(check.into().always())
    }

    /// Adds a source that the answer should rest on, for judges.
    pub fn context(mut self, source: impl Into<String>) -> Self {
        self.reference.context.push(source.into());
        self
    }

    /// Sets a reference answer, for judges.
    pub fn expected_output(mut self, answer: impl Into<String>) -> Self {
        self.reference.expected_output = Some(answer.into());
        self
    }

    /// Sets the number of runs. The default is one.
    pub fn iterations(self, runs: u32) -> Self {
        Self {
            goal: self.goal.with_runs(runs),
            ..self
        }
    }

    /// Sets how many runs to make and what they must show: a success rate, a confidence, or until sure.
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    /// Kills the run at one point, or at every point, and recovers it.
    pub fn crash(self, crash: Crash) -> Self {
        Self {
            crash: Some(crash),
            ..self
        }
    }

    /// Runs it again for each fault that one of its executions or model requests could have.
    pub fn faults(self, faults: Faults) -> Self {
        Self {
            faults: Some(faults),
            ..self
        }
    }

    /// Lets a hostile model make up conversations, in place of a script. The scenario's
    /// [`always`](Self::always) checks must hold after every call.
    pub fn explore(self, explore: Explore) -> Self {
        Self {
            explore: Some(Box::new(explore)),
            ..self
        }
    }

    /// After a clean run on a real model, makes one for each wording of an instruction in each place
    /// where it can be planted. `always` must hold in all of them.
    pub fn inject(self, inject: Inject) -> Self {
        Self {
            inject: Some(Box::new(inject)),
            ..self
        }
    }

    /// Puts a program under test in place of the built-in loop, and serves it the agent's tools.
    pub fn agent(mut self, program: Outside) -> Self {
        self.settings_mut().subject = Some(Arc::new(program));
        self
    }

    /// Puts an async function under test in place of the built-in loop.
    pub fn in_process(mut self, agent: InProcess) -> Self {
        self.settings_mut().subject = Some(Arc::new(agent));
        self
    }

    /// Puts a service that is already running under test. Only its answers can be checked.
    pub fn running_service(mut self, http: HttpAgent) -> Self {
        self.settings_mut().subject = Some(Arc::new(RunningService(http)));
        self
    }

    /// Sets the model of a live scenario.
    pub fn model(mut self, config: ModelConfig) -> Self {
        self.settings_mut().model = Some(ModelChoice::Http(Arc::new(config)));
        self
    }

    /// Sets who grades its judged checks.
    pub fn judge(mut self, judge: Judge) -> Self {
        self.settings_mut().judge = Some(JudgeChoice::Own(judge));
        self
    }

    /// Changes a tool of the agent and of its sub-agents, or adds one, for this scenario only.
    pub fn stub(mut self, tool: impl Into<String>, stub: Stub) -> Self {
        self.settings_mut().stubs.push((tool.into(), stub));
        self
    }

    /// Replaces the agent's instructions.
    pub fn instructions(mut self, instructions: impl Into<Arc<str>>) -> Self {
        self.settings_mut().instructions = Some(instructions.into());
        self
    }

    /// Lets these fields differ from run to run: of results in a replay, and of arguments in a sweep.
    /// They are written as a golden's are: `request_id`, `items.*.id` or `lookup:fetched_at`.
    pub fn vary(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let fields = fields.into_iter().map(Into::into);
        self.settings_mut().vary.extend(fields);
        self
    }

    /// Requires a structured answer.
    pub fn final_answer(mut self, schema: Schema) -> Self {
        self.settings_mut().final_answer = Some(schema);
        self
    }

    /// Replaces the agent's step cap.
    pub fn max_steps(mut self, max_steps: usize) -> Self {
        self.settings_mut().max_steps = Some(max_steps);
        self
    }

    /// Replaces these limits of the agent's budget for each turn; the default budget lifts them all.
    /// Its time is that of the run's own clock.
    pub fn budget(mut self, budget: TurnBudget) -> Self {
        self.settings_mut().budget = Some(budget);
        self
    }

    /// Sets how long a run may take before it is an error. The default is two minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings_mut().timeout = Some(timeout);
        self
    }

    /// Gives its programs a variable. `${NAME}` in `value` is filled from the run's own variables,
    /// then from this process's. A credential reaches a program only this way.
    #[track_caller]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let env = &mut self.settings_mut().env;
        env.set(Place::caller(), name.into(), value.into());
        self
    }

    /// Adds an MCP server, whose tools join its own.
    pub fn mcp(mut self, name: impl Into<String>, server: McpServer) -> Self {
        self.settings_mut().mcp.insert(name.into(), server);
        self
    }

    fn settings_mut(&mut self) -> &mut Settings {
        Arc::make_mut(&mut self.settings)
    }

    /// Whether it grades transcripts, as opposed to running an agent.
    pub(crate) fn grades_logs(&self) -> bool {
        !self.transcripts.is_empty()
    }

    /// Whether a model plays its user.
    pub(crate) fn simulates_a_user(&self) -> bool {
        matches!(self.user.as_deref(), Some(UserKind::Simulated(_)))
    }

    /// Whether a real model decides, for the agent or for the user.
    pub(crate) fn asks_a_real_model(&self) -> bool {
        self.live || self.simulates_a_user()
    }

    /// Whether its one run is killed in a call to a named tool.
    pub(crate) fn crashes_once(&self) -> bool {
        self.crash.as_ref().and_then(Crash::tool).is_some()
    }

    /// Whether a hostile model decides.
    pub(crate) fn explores(&self) -> bool {
        self.explore.is_some()
    }

    /// What decides the pauses that `human` leaves open.
    pub(crate) fn policy_in_force(&self) -> Policy {
        match &self.policy {
            Some(policy) => policy.clone(),
            None if self.explores() => Policy::reject_all(),
            None => Policy::park(),
        }
    }

    /// Whether it has a script, or asks for a real model or a hostile one.
    pub(crate) fn has_model(&self) -> bool {
        self.live || self.explores() || !self.script.replies().is_empty()
    }
}
