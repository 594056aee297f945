//! A user's conversation with a session.

use dryturn_hitl::{Choice, DriveError, Driver, Outcome, Session};
use dryturn_results::Failure;
use dryturn_text::{counted, quoted};
use dryturn_trajectory::TurnFailure;

use super::error::RunError;
use crate::scenario::Scenario;
use crate::user::{Move, ReactingUser, User};
use crate::world::{ScriptPlayer, World};

pub(super) struct Conversation<'a, 'u> {
    pub(super) scenario: &'a Scenario,
    pub(super) world: &'a World,
    /// The model, if it plays a script.
    pub(super) script: Option<&'a ScriptPlayer>,
    pub(super) user: &'a mut dyn User,
    /// The scenario's `user`, who takes over where the other leaves off.
    pub(super) reacting: Option<&'a mut ReactingUser<'u>>,
    pub(super) driver: &'a mut Driver<Box<dyn Session>>,
}

impl Conversation<'_, '_> {
    /// Goes on until the user is done or the agent cannot. Returns the parts of the scenario that
    /// never happened.
    pub(super) async fn hold(mut self) -> Result<Vec<Failure>, RunError> {
        let mut misses = Vec::new();
        let mut last = None;
        while let Some(input) = self.user.next_input(last.as_ref()).await {
            let outcome = last.insert(self.turn(&input, &mut misses).await?);
            if let Some(obstacle) = self.obstacle_after(outcome) {
                misses.extend(self.user.unsent(&obstacle));
                break;
            }
        }
        if misses.is_empty() {
            self.react(&mut last, &mut misses).await?;
        }
        if let Some(last) = last {
            misses.extend(self.reacting.as_ref().and_then(|user| user.miss(&last)));
            misses.extend(self.unread_script(&last));
            misses.extend(self.user.unused(&last));
        }
        Ok(misses)
    }

    /// Takes the turns that the reacting user begins, for as long as the `last` has completed.
    async fn react(
        &mut self,
        last: &mut Option<Outcome>,
        misses: &mut Vec<Failure>,
    ) -> Result<(), RunError> {
        while matches!(last, None | Some(Outcome::Completed(_)))
            && let Some(user) = &mut self.reacting
            && let Some(mut input) = user.next_input().await?
        {
            self.user.alter_input(&mut input);
            let script_had_ended = self.script.is_some_and(ScriptPlayer::has_ended);
            *last = Some(self.turn(&input, misses).await?);
            // The words have reached the agent, but no model has decided anything about them.
            if script_had_ended {
                let expected = "the script to have a reply to each of the user's messages";
                let happened = format!("it had ended before {}", quoted(&input));
                misses.push(Failure::miss(&self.scenario.place, expected, happened));
                break;
            }
        }
        Ok(())
    }

    /// Why no turn can follow one that came to rest at `outcome`, if none can.
    fn obstacle_after(&self, outcome: &Outcome) -> Option<String> {
        if !matches!(outcome, Outcome::Completed(_)) {
            return Some(format!("the run stopped at {outcome}"));
        }
        self.script?
            .has_ended()
            .then(|| "the script ended".to_owned())
    }

    /// A miss if the last turn completed before the script did.
    fn unread_script(&self, last: &Outcome) -> Option<Failure> {
        let script = self.script?;
        let unread = script.unread();
        if unread == 0 || !matches!(last, Outcome::Completed(_)) {
            return None;
        }
        let mut happened = format!(
            "the last turn completed with {} unread",
            counted(unread, "step")
        );
        if let Some(text) = script.awaited_prompt() {
            happened += &format!(
                "; the next is for a system prompt that has {}",
                quoted(text)
            );
        }
        Some(Failure::miss(
            &self.scenario.place,
            "the whole script to be read",
            happened,
        ))
    }

    /// Takes one turn to its end, or to a pause that nobody settles.
    async fn turn(&mut self, input: &str, misses: &mut Vec<Failure>) -> Result<Outcome, RunError> {
        if let Some(script) = self.script {
            script.begin_turn();
        }
        if let Some(user) = &mut self.reacting {
            user.note_input(input);
        }
        let mut outcome = self.driver.send(input).await?;
        while self.may_go_on(&outcome).await? {
            match self.settle(&outcome).await? {
                Pause::Settled(next) => outcome = next,
                Pause::LeftOpen => break,
                Pause::Refused(miss) => {
                    misses.push(miss);
                    break;
                }
            }
        }
        if let Some(user) = &mut self.reacting {
            user.note_outcome(&outcome);
        }
        Ok(outcome)
    }

    /// Whether a person could move the turn on from `outcome`. It is an error if the turn has failed
    /// for a reason that says nothing about the agent.
    async fn may_go_on(&mut self, outcome: &Outcome) -> Result<bool, RunError> {
        let Outcome::Error(failure) = outcome else {
            return Ok(outcome.is_pause());
        };
        match failure.reason.as_str() {
            TurnFailure::UNKNOWN_USAGE => Err(RunError::UnknownUsage(failure.detail.clone())),
            TurnFailure::MODEL_ERROR if self.driver.record().await?.gave_up_on_a_model_fault() => {
                Ok(true)
            }
            TurnFailure::MODEL_ERROR => Err(RunError::Model(failure.detail.clone())),
            _ => Ok(false),
        }
    }

    /// Makes the user's next move at `pause`.
    async fn settle(&mut self, pause: &Outcome) -> Result<Pause, RunError> {
        let next_move = self.user.next_move(pause).await;
        if let Some(user) = &mut self.reacting {
            user.note_move(pause, &next_move);
        }
        let next = match next_move {
            Move::Decide { call, choice } => self.driver.decide(pause, call, choice).await,
            Move::DecideTurn(choice) => {
                // A step that failed the turn is not given again, not even after a crash.
                if choice == Choice::Resume
                    && let Some(script) = self.script
                {
                    script.begin_turn();
                }
                self.driver.decide_turn(choice).await
            }
            Move::Wait(duration) => {
                self.world.clock().advance(duration);
                self.driver.await_outcome().await
            }
            Move::FollowPolicy => return self.follow_policy(pause).await,
        };
        match next {
            Ok(next) => Ok(Pause::Settled(next)),
            Err(DriveError::Refused(why)) => Ok(Pause::Refused(self.user.move_refused(why))),
            Err(error) => Err(error.into()),
        }
    }

    async fn follow_policy(&mut self, pause: &Outcome) -> Result<Pause, RunError> {
        let policy = self.scenario.policy_in_force();
        match self.driver.follow(pause, &policy).await {
            Ok(next) => Ok(Pause::Settled(next)),
            Err(DriveError::Unhandled(_)) => self.ask_the_user(pause).await,
            Err(why @ (DriveError::Refused(_) | DriveError::Endless(_))) => {
                let expected = "the policy to settle every pause";
                Ok(Pause::Refused(Failure::miss(
                    &self.scenario.place,
                    expected,
                    why.to_string(),
                )))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Lets the reacting user answer a question. It decides no other kind of pause.
    async fn ask_the_user(&mut self, pause: &Outcome) -> Result<Pause, RunError> {
        if let Some(user) = &mut self.reacting
            && let Outcome::Question(questions) = pause
            && let Some(question) = questions.first()
            && let Some(choice) = user.answer(question).await?
        {
            let next = self.driver.decide(pause, question.call, choice).await?;
            return Ok(Pause::Settled(next));
        }
        Ok(Pause::LeftOpen)
    }
}

/// What became of a pause.
enum Pause {
    /// The turn went on to this outcome.
    Settled(Outcome),
    LeftOpen,
    /// The decision could not be made, which is this miss.
    Refused(Failure),
}
