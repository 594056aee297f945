//! Standing answers to pauses that are not the point of a case.

use std::any::type_name_of_val;
use std::fmt;
use std::sync::Arc;

use dryturn_trajectory::{Choice, Resolution};

use crate::{Doubt, Outcome, Question, Review};

/// What to decide at one kind of pause.
#[derive(Clone)]
struct Rule<T> {
    /// The compiler's name for the closure, which tells one built-in policy from another.
    name: &'static str,
    decide: Arc<dyn Fn(&T) -> Choice + Send + Sync>,
}

impl<T> Rule<T> {
    fn new(decide: impl Fn(&T) -> Choice + Send + Sync + 'static) -> Self {
        Self {
            name: type_name_of_val(&decide),
            decide: Arc::new(decide),
        }
    }
}

impl<T> fmt::Debug for Rule<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// What to decide at each kind of pause. A kind without a rule is left open.
///
/// ```
/// use dryturn_hitl::{Choice, Driver, Policy};
/// # use dryturn_hitl::{Outcome, Record, Review, ReviewChoice, Session, SessionError, async_trait};
/// # #[derive(Default)]
/// # struct AsksToRefund(Option<Choice>);
/// # #[async_trait]
/// # impl Session for AsksToRefund {
/// #     async fn send(&mut self, _: &str) -> Result<(), SessionError> { Ok(()) }
/// #     async fn outcome(&mut self) -> Result<Outcome, SessionError> {
/// #         let arguments = serde_json::json!({"pence": 4200});
/// #         let allowed = ReviewChoice::ALL.into();
/// #         let review = Review { call: 0, tool: "refund".into(), arguments, allowed, schema: None };
/// #         Ok(if self.0.is_some() { Outcome::Completed(None) } else { Outcome::Review(vec![review]) })
/// #     }
/// #     async fn decide(&mut self, _: usize, choice: Choice, _: &str) -> Result<(), SessionError> {
/// #         self.0 = Some(choice);
/// #         Ok(())
/// #     }
/// #     async fn record(&mut self) -> Result<Record, SessionError> { Ok(Record::default()) }
/// # }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let small_only = Policy::park().on_review(|review| match review.arguments["pence"].as_u64() {
///     Some(..=2500) => Choice::Approve,
///     _ => Choice::Reject { reason: None },
/// });
///
/// // This session asks to refund 4200 pence, and keeps the decision.
/// let mut driver = Driver::new(AsksToRefund::default());
/// driver.send("Refund me.").await?;
/// driver.run_to_completion(&small_only).await?;
/// assert_eq!(driver.session().0, Some(Choice::Reject { reason: None }));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Policy {
    on_review: Option<Rule<Review>>,
    on_question: Option<Rule<Question>>,
    on_doubt: Option<Rule<Doubt>>,
}

impl Policy {
    /// Decides nothing.
    pub fn park() -> Self {
        Self {
            on_review: None,
            on_question: None,
            on_doubt: None,
        }
    }

    /// Approves every review. This is the default: questions have no right answer in general.
    pub fn approve_all() -> Self {
        Self::park().on_review(|_| Choice::Approve)
    }

    /// Rejects every review.
    pub fn reject_all() -> Self {
        Self::park().on_review(|_| Choice::Reject { reason: None })
    }

    /// Decides each gated call with `rule`.
    pub fn on_review(self, rule: impl Fn(&Review) -> Choice + Send + Sync + 'static) -> Self {
        Self {
            on_review: Some(Rule::new(rule)),
            ..self
        }
    }

    /// Answers each question with `rule`.
    pub fn on_question(self, rule: impl Fn(&Question) -> Choice + Send + Sync + 'static) -> Self {
        Self {
            on_question: Some(Rule::new(rule)),
            ..self
        }
    }

    /// Settles each call in doubt with `rule`.
    pub fn on_doubt(self, rule: impl Fn(&Doubt) -> Resolution + Send + Sync + 'static) -> Self {
        Self {
            on_doubt: Some(Rule::new(move |doubt: &Doubt| Choice::Resolve(rule(doubt)))),
            ..self
        }
    }

    /// Whether it leaves every pause open.
    pub fn decides_nothing(&self) -> bool {
        self.on_review.is_none() && self.on_question.is_none() && self.on_doubt.is_none()
    }

    /// The choice for the first call that waits.
    pub(crate) fn choose(&self, outcome: &Outcome) -> Option<(usize, Choice)> {
        match outcome {
            Outcome::Review(reviews) => {
                let rule = self.on_review.as_ref()?;
                let review = reviews.first()?;
                Some((review.call, (rule.decide)(review)))
            }
            Outcome::Question(questions) => {
                let rule = self.on_question.as_ref()?;
                let question = questions.first()?;
                Some((question.call, (rule.decide)(question)))
            }
            Outcome::InDoubt(doubts) => {
                let rule = self.on_doubt.as_ref()?;
                let doubt = doubts.first()?;
                Some((doubt.call, (rule.decide)(doubt)))
            }
            _ => None,
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::approve_all()
    }
}
