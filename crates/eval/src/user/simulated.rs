//! A user who is played by a model.

use std::sync::Arc;

use dryturn_hitl::{Choice, Outcome, Question, async_trait};
use dryturn_messages::{Reply, Request, Stop, Usage};
use dryturn_model::{Model, ModelConfig, redact};
use dryturn_results::{Failure, Place};
use dryturn_text::{counted, quoted};

use super::dialogue::Dialogue;
use super::reacting::{ReactingUser, Speaker, UserError};
use super::{marker, prompt, question};
use crate::world::ModelChoice;

const DEFAULT_MAX_TURNS: usize = 20;

/// A user who is played by a model. It sees the agent's answers and questions, and nothing else.
///
/// ```
/// use std::sync::Arc;
///
/// use dryturn_eval::checks::turn_completed;
/// use dryturn_eval::{SimulatedUser, Suite, scenario};
/// use dryturn_messages::Reply;
/// use dryturn_model::ScriptedModel;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// // A script stands in for the real model that would play the customer.
/// let player = ScriptedModel::new([Reply::text("Refund A-17, quickly."), Reply::text("###STOP###")]);
/// let customer = SimulatedUser::new("Get your money back for order A-17.")
///     .persona("You are in a hurry.")
///     .max_turns(8)
///     .played_by(Arc::new(player));
/// let refund = scenario("a refund").user(customer).text("Done.").expect(turn_completed());
///
/// let result = Suite::default().run(refund).await?;
/// assert_eq!(result.runs[0].record.turns[0].input, "Refund A-17, quickly.");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct SimulatedUser {
    goal: String,
    persona: Option<String>,
    pub(crate) model: Option<ModelChoice>,
    max_turns: usize,
}

impl SimulatedUser {
    /// A user who wants `goal`, which also holds all the facts that it knows.
    pub fn new(goal: impl Into<String>) -> Self {
        Self {
            goal: goal.into(),
            persona: None,
            model: None,
            max_turns: DEFAULT_MAX_TURNS,
        }
    }

    /// Says who it is, and how it talks.
    pub fn persona(mut self, persona: impl Into<String>) -> Self {
        self.persona = Some(persona.into());
        self
    }

    /// Sets the model that plays it. The default is the scenario's.
    pub fn model(mut self, config: ModelConfig) -> Self {
        self.model = Some(ModelChoice::Http(Arc::new(config)));
        self
    }

    /// Has a model of your own play it.
    pub fn played_by(mut self, model: Arc<dyn Model>) -> Self {
        self.model = Some(ModelChoice::Own(model));
        self
    }

    /// Sets how many messages and answers it may take before the run fails. The default is 20.
    pub fn max_turns(self, max_turns: usize) -> Self {
        Self { max_turns, ..self }
    }

    /// Checks its settings, in a scenario that has this many `inputs` written out.
    pub(super) fn verify(&self, inputs: usize) -> Result<(), String> {
        if let Some(ModelChoice::Http(config)) = &self.model {
            config.verify()?;
        }
        if self.goal.trim().is_empty() {
            return Err("the `goal` of `user` is blank".to_owned());
        }
        if self.max_turns < inputs.max(1) {
            return Err("`max_turns` must be at least 1, and count each `input`".to_owned());
        }
        Ok(())
    }

    /// All of it but a model given in Rust, as text to be hashed.
    pub(super) fn description(&self) -> String {
        let config = match &self.model {
            Some(ModelChoice::Http(config)) => Some(config),
            _ => None,
        };
        format!("{:?}", (&self.goal, &self.persona, config, self.max_turns))
    }

    /// It in one run of the scenario that is written at `scenario`.
    pub(crate) fn start<'a>(&self, scenario: &'a Place, model: Arc<dyn Model>) -> ReactingUser<'a> {
        let persona = self.persona.as_deref().filter(|it| !it.trim().is_empty());
        ReactingUser::new(ModelSpeaker {
            scenario,
            model,
            instructions: prompt::instructions(&self.goal, persona),
            max_turns: self.max_turns,
            usages: Vec::new(),
            has_stopped: false,
            ran_out_of_turns: false,
        })
    }
}

struct ModelSpeaker<'a> {
    scenario: &'a Place,
    model: Arc<dyn Model>,
    instructions: String,
    max_turns: usize,
    /// One for each reply of the model.
    usages: Vec<Option<Usage>>,
    /// Whether it has written the marker.
    has_stopped: bool,
    ran_out_of_turns: bool,
}

/// Why a reply cannot be used. It completes the sentence "the reply …".
type Fault = String;

impl ModelSpeaker<'_> {
    /// What `read` makes of the model's words, of which there are none if it only stops. A reply that
    /// cannot be used is asked for once more.
    async fn ask<T>(
        &mut self,
        dialogue: &Dialogue,
        note: &str,
        read: impl Fn(Option<String>) -> Result<T, Fault> + Send + Sync,
    ) -> Result<T, UserError> {
        let mut note = note.to_owned();
        let mut is_a_retry = false;
        loop {
            let reply = self.reply(dialogue, &note).await?;
            match words_of(&reply).and_then(&read) {
                Ok(read) => {
                    self.has_stopped = marker::is_in(&reply.text);
                    return Ok(read);
                }
                Err(fault) if is_a_retry => return Err(UserError::Unusable(fault)),
                Err(fault) => note += &prompt::try_again(&fault),
            }
            is_a_retry = true;
        }
    }

    async fn reply(&mut self, dialogue: &Dialogue, note: &str) -> Result<Reply, UserError> {
        let history = prompt::history(dialogue, note);
        let mut request = Request::new(&history);
        request.instructions = &self.instructions;
        let reply = self.model.reply(request).await?;
        self.usages.push(reply.usage);
        Ok(reply)
    }
}

/// The words in `reply` that are for the agent. There are none if it has only the marker.
fn words_of(reply: &Reply) -> Result<Option<String>, Fault> {
    let fault = match reply.stop {
        Stop::CutOff => "was cut off",
        Stop::Refused => "was a refusal",
        _ if !reply.calls.is_empty() => "called a tool, though a user has none",
        _ if reply.text.trim().is_empty() => "was empty",
        // The agent must not learn a key from a server that repeats it.
        _ if marker::is_in(&reply.text) => return Ok(marker::words_beside(&reply.text).map(redact)),
        _ => return Ok(Some(redact(reply.text.trim().to_owned()))),
    };
    Err(fault.to_owned())
}

#[async_trait]
impl Speaker for ModelSpeaker<'_> {
    async fn next_input(&mut self, dialogue: &Dialogue) -> Result<Option<String>, UserError> {
        if self.has_stopped {
            return Ok(None);
        }
        let turns_taken = dialogue.turns_taken();
        let read = |words: Option<String>| match words {
            None if turns_taken == 0 => {
                Err("ended the conversation before anything was said".to_owned())
            }
            words => Ok(words),
        };
        // At the limit it is still asked, since it may only want to stop.
        let words = self.ask(dialogue, "", read).await?;
        self.ran_out_of_turns = words.is_some() && turns_taken >= self.max_turns;
        // Last words reach the agent even past the limit.
        Ok(words.filter(|_| self.has_stopped || !self.ran_out_of_turns))
    }

    async fn answer(
        &mut self,
        dialogue: &Dialogue,
        asked: &Question,
    ) -> Result<Option<Choice>, UserError> {
        if dialogue.turns_taken() >= self.max_turns {
            self.ran_out_of_turns = true;
            return Ok(None);
        }
        // A user who has left declines, so that the agent can finish its turn.
        let declined = || asked.allow_cancel.then_some(Choice::Cancel);
        if self.has_stopped {
            return Ok(declined());
        }
        let read = |words: Option<String>| {
            let Some(words) = words else {
                return Ok(declined());
            };
            match question::answer_in(&words, asked) {
                Some(choice) => Ok(Some(choice)),
                None => Err(format!("({}) was not an option", quoted(words))),
            }
        };
        self.ask(dialogue, &prompt::how_to_answer(asked), read)
            .await
    }

    fn miss(&self, last: &Outcome) -> Option<Failure> {
        if self.ran_out_of_turns {
            let turns = counted(self.max_turns, "turn");
            let expected = format!("the user to be done within {turns} (`max_turns`)");
            return Some(Failure::miss(self.scenario, expected, "it was not"));
        }
        if self.usages.is_empty() {
            let expected = "the simulated user to take part";
            let happened = format!("the run ended before that, at {last}");
            return Some(Failure::miss(self.scenario, expected, happened));
        }
        None
    }

    fn usage(&self) -> Option<Usage> {
        Usage::sum(self.usages.iter().copied())
    }
}
