//! A user who replies by rules, and needs no model.

use std::sync::Arc;

use dryturn_hitl::{Choice, Outcome, Question, async_trait};
use dryturn_results::{Failure, LoadError, Place};
use dryturn_text::quoted;
use dryturn_trajectory::compile_regex;
use regex::Regex;

use super::dialogue::Dialogue;
use super::reacting::{ReactingUser, Speaker, UserError};
use super::{marker, question};
use crate::checks::composed;

/// A user who replies by rules, once the scenario's inputs have been sent.
///
/// ```
/// use dryturn_eval::checks::contains;
/// use dryturn_eval::{Suite, UserRules, scenario};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let customer = UserRules::new()
///     .rule("(?i)order number", "It is A-17.")
///     .rule("(?i)shall I", "Yes, go ahead.");
/// let refund = scenario("a refund")
///     .input("My kettle leaks.")
///     .user(customer)
///     .text("What is your order number?")
///     .text("Thank you.")
///     .expect(contains("Thank you"));
///
/// let result = Suite::default().run(refund).await?;
/// assert_eq!(result.runs[0].record.turns[1].input, "It is A-17.");
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct UserRules(Vec<Rule>);

#[derive(Clone)]
struct Rule {
    place: Place,
    /// One that does not compile is reported when its scenario is loaded.
    when: Result<Arc<Regex>, String>,
    say: String,
}

impl UserRules {
    /// A user with no rules yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule. The first unused one whose regular expression `when` matches the agent's answer
    /// or question gives the reply. With none, the conversation ends.
    #[track_caller]
    pub fn rule(self, when: &str, say: impl Into<String>) -> Self {
        self.rule_at(Place::caller(), when, say.into())
    }

    pub(crate) fn rule_at(mut self, place: Place, when: &str, say: String) -> Self {
        let when = compile_regex(&composed(when));
        self.0.push(Rule { place, when, say });
        self
    }

    /// All that is wrong with the rules of the scenario that is written at `scenario`.
    pub(super) fn errors(&self, scenario: &Place) -> Vec<LoadError> {
        if self.0.is_empty() {
            return vec![scenario.error("`user` needs at least one entry in `rules`")];
        }
        self.0.iter().filter_map(Rule::error).collect()
    }

    /// All of it, as text to be hashed.
    pub(super) fn description(&self) -> String {
        let rules = self.0.iter().map(|rule| (&rule.when, &rule.say));
        format!("{:?}", rules.collect::<Vec<_>>())
    }

    /// It in one run of the scenario that is written at `scenario`. If it `needs_a_match`, a run in
    /// which no rule matches fails.
    pub(crate) fn start<'a>(
        &'a self,
        scenario: &'a Place,
        needs_a_match: bool,
    ) -> ReactingUser<'a> {
        ReactingUser::new(RuleSpeaker {
            scenario,
            unused: self.0.iter().collect(),
            needs_a_match,
            misfit: None,
        })
    }
}

impl Rule {
    fn error(&self) -> Option<LoadError> {
        let why = match &self.when {
            Err(why) => why,
            Ok(_) if self.say.trim().is_empty() => "a rule's `say` is blank",
            Ok(_) if marker::is_in(&self.say) => {
                "only a simulated user ends with the stop marker; rules end when none matches"
            }
            Ok(_) => return None,
        };
        Some(self.place.error(why))
    }
}

struct RuleSpeaker<'a> {
    scenario: &'a Place,
    unused: Vec<&'a Rule>,
    /// Whether a rule has yet to match, or else the run fails.
    needs_a_match: bool,
    /// The miss of a rule that matched a question and could not answer it.
    misfit: Option<Failure>,
}

impl<'a> RuleSpeaker<'a> {
    /// Uses up the first rule that matches what the agent has just said.
    fn take_rule(&mut self, dialogue: &Dialogue) -> Option<&'a Rule> {
        let heard = composed(dialogue.last_heard()?);
        let matches = |rule: &&Rule| rule.when.as_ref().is_ok_and(|it| it.is_match(&heard));
        let position = self.unused.iter().position(matches)?;
        self.needs_a_match = false;
        Some(self.unused.remove(position))
    }
}

#[async_trait]
impl Speaker for RuleSpeaker<'_> {
    async fn next_input(&mut self, dialogue: &Dialogue) -> Result<Option<String>, UserError> {
        Ok(self.take_rule(dialogue).map(|rule| rule.say.clone()))
    }

    async fn answer(
        &mut self,
        dialogue: &Dialogue,
        asked: &Question,
    ) -> Result<Option<Choice>, UserError> {
        let Some(rule) = self.take_rule(dialogue) else {
            return Ok(None);
        };
        let choice = question::answer_in(&rule.say, asked);
        if choice.is_none() {
            let expected = format!(
                "{} to answer the question that its rule matched",
                quoted(&rule.say)
            );
            let happened = format!("it is not an option of {asked}");
            self.misfit = Some(Failure::miss(&rule.place, expected, happened));
        }
        Ok(choice)
    }

    fn miss(&self, last: &Outcome) -> Option<Failure> {
        if !self.needs_a_match {
            return self.misfit.clone();
        }
        let happened = format!("none did: the run ended at {last}");
        let expected = "a rule of `user` to match";
        Some(Failure::miss(self.scenario, expected, happened))
    }
}
