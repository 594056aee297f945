//! The rules of a turn's budget, as pure functions of the rows.

use dryturn_messages::{Stop, Usage};
use dryturn_trajectory::{Choice, OverBudget, Spent, Timestamp, TurnBudget, TurnState};

use crate::error::Result;
use crate::{LedgerError, Rows};

impl Rows {
    /// What the last turn has spent, its sub-agents included.
    pub fn spent(&self) -> Spent {
        let steps = self
            .turn()
            .map_or(&[][..], |turn| &self.steps[turn.first_step..]);
        let usages = steps
            .iter()
            .filter(|step| step.reply.stop != Stop::EndOfScript)
            .map(|step| step.reply.usage);
        Spent {
            usage: Usage::sum([Some(Usage::NONE)].into_iter().chain(usages)),
            time_ms: self.turn().map_or(0, |turn| turn.worked_ms),
        }
    }

    /// `budget`, as people have raised it for the last turn.
    fn raised(&self, mut budget: TurnBudget) -> TurnBudget {
        let latest_first = self.decisions.iter().rev();
        for decision in latest_first.take_while(|it| it.turn + 1 == self.turns.len()) {
            if let Choice::RaiseBudget { budget: raised } = decision.choice {
                budget = budget.raised_to(raised);
            }
        }
        budget
    }

    /// Parks the turn, with no deadline, if it has used up `budget`. Says whether it did.
    pub(crate) fn park_if_over(&mut self, budget: TurnBudget) -> bool {
        let Some(over_budget) = OverBudget::of(self.raised(budget), self.spent()) else {
            return false;
        };
        self.set_state(TurnState::Parked, Timestamp::NEVER);
        if let Some(turn) = self.turns.last_mut() {
            turn.over_budget = Some(Box::new(over_budget));
        }
        true
    }

    pub(crate) fn raise_budget(
        &mut self,
        budget: TurnBudget,
        by: &str,
        now: Timestamp,
    ) -> Result<()> {
        let Some(over_budget) = self.turn().and_then(|turn| turn.over_budget.as_deref()) else {
            return Err(LedgerError::NotOverBudget);
        };
        over_budget
            .admits(budget)
            .map_err(LedgerError::InvalidBudget)?;
        self.log(Choice::RaiseBudget { budget }, None, by, now);
        self.set_state(TurnState::Queued, now);
        Ok(())
    }
}
