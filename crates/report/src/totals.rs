//! What a whole command spent.

use std::fmt;

use dryturn_results::ScenarioResult;
use dryturn_trajectory::Usage;

/// The agent's usage, and apart from it the judges'.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub(crate) agent: Tally,
    pub(crate) judges: Tally,
}

/// A sum over the runs whose usage is known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally(Option<Usage>);

impl Totals {
    pub(crate) fn add(&mut self, result: &ScenarioResult) {
        for run in &result.runs {
            self.agent.add(run.record.trajectory.usage);
            self.judges.add(run.judge_usage);
        }
    }
}

impl Tally {
    fn add(&mut self, usage: Option<Usage>) {
        self.0 = self
            .0
            .into_iter()
            .chain(usage)
            .reduce(|sum, more| sum + more);
    }

    pub(crate) fn sum(self) -> Option<Usage> {
        self.0
    }
}

/// A line for each that spent anything.
impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (who, tally) in [("agent", self.agent), ("judges", self.judges)] {
            if let Some(usage) = tally.0.filter(|usage| usage.total_tokens() > 0) {
                let cost = usage
                    .cost
                    .map_or("cost not known".to_owned(), |cost| format!("${cost:.4}"));
                writeln!(
                    f,
                    "{who}: {} tokens in, {} out, {cost}",
                    usage.input_tokens, usage.output_tokens
                )?;
            }
        }
        Ok(())
    }
}
