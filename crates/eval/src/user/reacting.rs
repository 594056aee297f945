//! A user who takes over where a scenario's `input` and `human` leave off.

use std::time::{Duration, Instant};

use dryturn_hitl::{Choice, Outcome, Question, async_trait};
use dryturn_messages::Usage;
use dryturn_model::ModelError;
use dryturn_results::{Failure, UserAnswer};

use super::dialogue::{Dialogue, Line};
use super::{Move, question};

/// Chooses a user's words. It is shown the dialogue and nothing else of the run.
#[async_trait]
pub(super) trait Speaker: Send {
    /// The message that begins the next turn, or `None` to end the conversation.
    async fn next_input(&mut self, dialogue: &Dialogue) -> Result<Option<String>, UserError>;

    /// Its answer to `question`, with which the dialogue ends, or `None` to leave that open.
    async fn answer(
        &mut self,
        dialogue: &Dialogue,
        question: &Question,
    ) -> Result<Option<Choice>, UserError>;

    /// The miss to report if it had no part in a run that ended at `last`, or could not finish.
    fn miss(&self, last: &Outcome) -> Option<Failure>;

    /// What it spent, if that is known.
    fn usage(&self) -> Option<Usage> {
        None
    }
}

/// The user could not go on. That says nothing about the agent.
#[derive(Debug, thiserror::Error)]
pub(crate) enum UserError {
    #[error("the user's model gave no reply: {0}")]
    Outage(#[from] ModelError),
    /// It completes the sentence "its reply …".
    #[error("the user's model was asked twice, and its last reply {0}")]
    Unusable(String),
}

/// A [`Speaker`] in one run, with what it has seen and said.
pub(crate) struct ReactingUser<'a> {
    speaker: Box<dyn Speaker + 'a>,
    dialogue: Dialogue,
    /// How many entries of `human` have been used.
    entries_used: usize,
    answers: Vec<UserAnswer>,
    time_taken: Duration,
}

impl<'a> ReactingUser<'a> {
    pub(super) fn new(speaker: impl Speaker + 'a) -> Self {
        Self {
            speaker: Box::new(speaker),
            dialogue: Dialogue::default(),
            entries_used: 0,
            answers: Vec::new(),
            time_taken: Duration::ZERO,
        }
    }

    /// A turn has begun with `input`, whoever chose it.
    pub(crate) fn note_input(&mut self, input: &str) {
        self.dialogue.push(Line::User(input.to_owned()));
    }

    /// A turn has come to rest at `outcome`.
    pub(crate) fn note_outcome(&mut self, outcome: &Outcome) {
        if let Outcome::Completed(answer) = outcome {
            let text = answer.as_ref().map(|answer| answer.text.clone());
            self.dialogue.push(Line::Agent(text.unwrap_or_default()));
        }
    }

    /// The scenario's `human` has made a move at `pause`, which may have answered a question.
    pub(crate) fn note_move(&mut self, pause: &Outcome, made: &Move) {
        if !matches!(made, Move::FollowPolicy) {
            self.entries_used += 1;
        }
        if let Move::Decide { call, choice } = made
            && let Outcome::Question(questions) = pause
            && let Some(asked) = questions.iter().find(|asked| asked.call == *call)
        {
            self.dialogue.push(Line::Agent(question::shown(asked)));
            let words = question::in_words(choice, asked);
            self.dialogue.push(Line::User(words));
        }
    }

    /// The message that begins the next turn, or `None` to end the conversation.
    pub(crate) async fn next_input(&mut self) -> Result<Option<String>, UserError> {
        let began = Instant::now();
        let input = self.speaker.next_input(&self.dialogue).await;
        self.time_taken += began.elapsed();
        input
    }

    /// Its answer to a question that nobody else has settled, or `None` to leave that open.
    pub(crate) async fn answer(&mut self, asked: &Question) -> Result<Option<Choice>, UserError> {
        self.dialogue.push(Line::Agent(question::shown(asked)));
        let began = Instant::now();
        let choice = self.speaker.answer(&self.dialogue, asked).await?;
        self.time_taken += began.elapsed();
        if let Some(choice) = &choice {
            let words = question::in_words(choice, asked);
            self.dialogue.push(Line::User(words));
            let answer = UserAnswer::new(choice.clone(), self.entries_used);
            self.answers.push(answer);
        }
        Ok(choice)
    }

    /// The miss to report if it had no part in a run that ended at `last`, or could not finish.
    pub(crate) fn miss(&self, last: &Outcome) -> Option<Failure> {
        self.speaker.miss(last)
    }

    /// How long it has kept the agent waiting.
    pub(crate) fn time_taken(&self) -> Duration {
        self.time_taken
    }

    /// What it spent, if that is known.
    pub(crate) fn usage(&self) -> Option<Usage> {
        self.speaker.usage()
    }

    /// Its answers to questions, oldest first.
    pub(crate) fn into_answers(self) -> Vec<UserAnswer> {
        self.answers
    }
}
