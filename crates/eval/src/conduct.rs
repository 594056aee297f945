//! Playing the user and the humans of a scenario against a session.

use dryturn_hitl::{DriveError, Driver, Outcome, Session};
use dryturn_model::ScriptedModel;
use dryturn_text::counted;
use dryturn_trajectory::TurnFailure;

use crate::scenario::Human;
use crate::{Failure, Place, Scenario, World};

/// Sends the inputs and makes the decisions. Returns the parts of the scenario that never happened,
/// or the error that ended the run.
pub(crate) async fn conduct<S: Session>(
    scenario: &Scenario,
    script: Option<&ScriptedModel>,
    world: &World,
    driver: &mut Driver<S>,
) -> Result<Vec<Failure>, Failure> {
    let mut conductor = Conductor {
        scenario,
        world,
        driver,
        human: &scenario.human,
        misses: Vec::new(),
    };
    let mut last = None;
    for (sent, input) in scenario.inputs.iter().enumerate() {
        let obstacle = match &last {
            Some(Outcome::Completed(_))
                if script.is_some_and(|script| script.unread().is_empty()) =>
            {
                Some("the script ended".to_owned())
            }
            None | Some(Outcome::Completed(_)) => None,
            Some(outcome) => Some(format!("the run stopped at {outcome}")),
        };
        if let Some(obstacle) = obstacle {
            let left = counted(scenario.inputs.len() - sent, "input");
            conductor.misses.push(Failure::miss(
                &scenario.place,
                "every input to be sent",
                format!("{obstacle} with {left} left"),
            ));
            break;
        }
        last = Some(conductor.turn(input).await?);
    }
    let Conductor {
        human, mut misses, ..
    } = conductor;
    let Some(last) = last else { return Ok(misses) };
    if matches!(last, Outcome::Completed(_))
        && let Some(script) = script
        && !script.unread().is_empty()
    {
        let left = counted(script.unread().len(), "step");
        misses.push(Failure::miss(
            &scenario.place,
            "the whole script to be read",
            format!("the last turn completed with {left} unread"),
        ));
    }
    misses.extend(human.iter().map(|(place, entry)| {
        Failure::miss(
            place,
            to_be_used(entry),
            format!("it went unused: the run ended at {last}"),
        )
    }));
    Ok(misses)
}

fn to_be_used(entry: &Human) -> String {
    match entry {
        Human::Respond(response) => format!("{response} to be used"),
        Human::Wait(duration) => {
            format!(
                "a pause in which to wait {}",
                humantime::format_duration(*duration)
            )
        }
    }
}

struct Conductor<'a, S> {
    scenario: &'a Scenario,
    world: &'a World,
    driver: &'a mut Driver<S>,
    /// The entries that are yet to be used.
    human: &'a [(Place, Human)],
    misses: Vec<Failure>,
}

impl<S: Session> Conductor<'_, S> {
    /// Takes one turn as far as the scenario says how to.
    async fn turn(&mut self, input: &str) -> Result<Outcome, Failure> {
        let broken = |error: DriveError| Failure::error(&self.scenario.place, error);
        let mut outcome = self.driver.send(input).await.map_err(broken)?;
        while outcome.is_pause() {
            let (used, next) = self.decide(&outcome).await;
            outcome = match (next, used) {
                (Ok(next), _) => next,
                (Err(DriveError::Unhandled(_)), _) => break,
                (Err(DriveError::Refused(why)), Some((place, entry))) => {
                    self.misses
                        .push(Failure::miss(&place, to_be_used(&entry), why));
                    break;
                }
                (Err(stopped @ (DriveError::Refused(_) | DriveError::Endless(_))), _) => {
                    self.misses.push(Failure::miss(
                        &self.scenario.place,
                        "the policy to settle every pause",
                        stopped.to_string(),
                    ));
                    break;
                }
                (Err(error), _) => return Err(broken(error)),
            };
        }
        match outcome {
            // An outage says nothing about the agent, even where `turn_failed` is expected.
            Outcome::Error(failure) if failure.reason == TurnFailure::MODEL_ERROR => {
                Err(Failure::error(
                    &self.scenario.place,
                    format!("the model gave no reply: {}", failure.detail),
                ))
            }
            rest => Ok(rest),
        }
    }

    /// Uses the next entry if it is for this pause, and else the policy.
    async fn decide(
        &mut self,
        pause: &Outcome,
    ) -> (Option<(Place, Human)>, Result<Outcome, DriveError>) {
        let next = match self.human.first() {
            Some((_, Human::Wait(duration))) => {
                self.world.clock().advance(*duration);
                self.driver.await_outcome().await
            }
            Some((_, Human::Respond(response)))
                if let Some((call, choice)) = response.address(pause) =>
            {
                self.driver.decide(pause, call, choice).await
            }
            _ => return (None, self.driver.follow(pause, &self.scenario.policy).await),
        };
        (self.human.split_off_first().cloned(), next)
    }
}
