//! Votes, and the grade that they add up to.

use std::sync::Arc;

use dryturn_messages::Usage;
use dryturn_model::Model;
use serde::{Deserialize, Serialize};

use crate::grader::{ByClosure, ByModel};
use crate::{Case, Criterion, Grader, PROMPT_VERSION, Polarity, Verdict};

/// A grader, and how many votes it casts.
///
/// ```
/// use std::sync::Arc;
///
/// use dryturn_judge::{Case, Criterion, Judge};
/// use dryturn_messages::Reply;
/// use dryturn_model::ScriptedModel;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let judge = |says| Judge::model(Arc::new(ScriptedModel::new([Reply::text(says)])));
/// let apology = Criterion::rubric("The answer apologises.");
/// let case = Case::new("My kettle leaks.", "Buy another.");
///
/// let clear = judge(r#"{"verdict": "no", "reason": "There is no apology."}"#);
/// assert_eq!(clear.grade(&apology, &case).await.passed(), Ok(false));
/// assert!(judge("Hard to say.").grade(&apology, &case).await.passed().is_err());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Judge {
    grader: Arc<dyn Grader>,
    votes: usize,
}

/// What a judge made of a case, with all that it takes to audit that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
#[non_exhaustive]
pub struct Grade {
    /// The criterion's name.
    pub criterion: String,
    /// Whether it passed, if that was decided.
    pub passed: Option<bool>,
    /// The reason of a vote on the winning side, or else why there is no grade.
    pub reason: String,
    /// What the judge was asked, with any rubric.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The score of the vote that gave the reason, from 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The least merit that passes, if the score was held to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    /// Whether the question asks about a fault, so that the merit is 1 less the score.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scores_a_fault: bool,
    /// The model that judged.
    pub model: Option<String>,
    /// The version of the prompt.
    pub prompt_version: u32,
    /// The votes that were cast.
    pub votes: Vec<Vote>,
    /// What they cost between them.
    pub usage: Option<Usage>,
}

/// One vote, as it was counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Vote {
    /// Whether it was for a pass, if it could be counted.
    pub passed: Option<bool>,
    /// What the judge said, if that could be read.
    pub verdict: Option<Verdict>,
    /// Why it could not be counted.
    pub error: Option<String>,
}

impl Vote {
    fn new(verdict: Result<Verdict, String>, criterion: &Criterion) -> Self {
        let passed = match &verdict {
            Ok(verdict) => verdict.passes(criterion),
            Err(why) => Err(why.clone()),
        };
        Self {
            passed: passed.as_ref().ok().copied(),
            verdict: verdict.ok(),
            error: passed.err(),
        }
    }
}

impl Grade {
    /// Whether it passed, or why nobody knows.
    pub fn passed(&self) -> Result<bool, &str> {
        self.passed.ok_or(&self.reason)
    }

    /// Asserts that it passed.
    #[track_caller]
    pub fn assert(&self) {
        assert!(
            self.passed == Some(true),
            "`{}` did not pass: {}",
            self.criterion,
            self.reason
        );
    }
}

impl Judge {
    /// A judge of one vote by any grader.
    pub fn new(grader: Arc<dyn Grader>) -> Self {
        Self { grader, votes: 1 }
    }

    /// A judge of one vote by a model.
    pub fn model(model: Arc<dyn Model>) -> Self {
        Self::new(Arc::new(ByModel(model)))
    }

    /// A judge of one vote by a closure.
    pub fn from_fn(
        grader: impl Fn(&Criterion, &Case) -> Result<Verdict, String> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Arc::new(ByClosure(grader)))
    }

    /// Sets the number of votes. A grade needs more than half of them, cast or not, and voting
    /// stops once the result is certain.
    pub fn votes(self, votes: usize) -> Self {
        Self { votes, ..self }
    }

    /// Who casts its votes.
    pub fn grader(&self) -> &Arc<dyn Grader> {
        &self.grader
    }

    /// How many votes it may cast.
    pub fn most_votes(&self) -> usize {
        self.votes
    }

    /// Asks the question of `criterion` about `case`, and counts the votes.
    pub async fn grade(&self, criterion: &Criterion, case: &Case) -> Grade {
        let mut grade = Grade {
            criterion: criterion.name.clone(),
            question: Some(criterion.question.clone()),
            threshold: criterion.threshold,
            scores_a_fault: criterion.polarity == Polarity::NoPasses,
            prompt_version: PROMPT_VERSION,
            usage: Some(Usage::NONE),
            ..Grade::default()
        };
        if let Err(reason) = criterion.verify(case) {
            return Grade { reason, ..grade };
        }
        while self.majority_is_possible(&grade.votes) {
            let ballot = self.grader.vote(criterion, case).await;
            grade.model = ballot.model.or(grade.model);
            grade.usage = Usage::sum([grade.usage, ballot.usage]);
            let vote = Vote::new(ballot.verdict, criterion);
            grade.votes.push(vote.clone());
            if let Some(side) = vote.passed
                && let Some(verdict) = vote.verdict
                && votes_for(side, &grade.votes) == self.majority()
            {
                grade.passed = Some(side);
                grade.score = verdict.score;
                grade.threshold = verdict.threshold(criterion);
                grade.reason = verdict.reason;
                return grade;
            }
        }
        grade.reason = self.why_undecided(&grade.votes);
        grade
    }

    fn majority(&self) -> usize {
        self.votes / 2 + 1
    }

    /// Whether the leading side would have a majority if it got all the votes not yet cast.
    fn majority_is_possible(&self, cast: &[Vote]) -> bool {
        let leading = votes_for(true, cast).max(votes_for(false, cast));
        let remaining = self.votes - cast.len();
        leading + remaining >= self.majority()
    }

    fn why_undecided(&self, cast: &[Vote]) -> String {
        let errors: Vec<&str> = cast
            .iter()
            .filter_map(|vote| vote.error.as_deref())
            .collect();
        let tally = format!(
            "no majority of {} votes: {} to pass, {} to fail, {} unusable",
            self.votes,
            votes_for(true, cast),
            votes_for(false, cast),
            errors.len(),
        );
        match errors.first() {
            Some(error) if self.votes == 1 => (*error).to_owned(),
            Some(error) => format!("{tally} ({error})"),
            None => tally,
        }
    }
}

fn votes_for(passed: bool, votes: &[Vote]) -> usize {
    votes
        .iter()
        .filter(|vote| vote.passed == Some(passed))
        .count()
}
