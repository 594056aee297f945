//! What a whole command spent, and what it covered.

use std::fmt;

use dryturn_results::{Coverage, ScenarioResult};
use dryturn_trajectory::Usage;

/// The agent's usage, and apart from it the judges' and the simulated users', over the runs for
/// which each is known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub(crate) agent: Option<Usage>,
    pub(crate) judges: Option<Usage>,
    pub(crate) users: Option<Usage>,
}

impl Totals {
    pub(crate) fn add(&mut self, result: &ScenarioResult) {
        for run in &result.runs {
            add_if_known(&mut self.agent, run.record.trajectory.usage);
            add_if_known(&mut self.judges, run.judge_usage);
            add_if_known(&mut self.users, run.user_usage);
        }
    }
}

/// The coverage of a whole command. It is not known if a stored report lacks its part.
pub(crate) struct TotalCoverage(Option<Coverage>);

impl Default for TotalCoverage {
    fn default() -> Self {
        Self(Some(Coverage::default()))
    }
}

impl TotalCoverage {
    pub(crate) fn add(&mut self, more: Option<&Coverage>) {
        let Some(more) = more else {
            self.0 = None;
            return;
        };
        if let Some(total) = &mut self.0 {
            total.add(more);
        }
    }

    pub(crate) fn known(&self) -> Option<&Coverage> {
        self.0.as_ref()
    }
}

fn add_if_known(total: &mut Option<Usage>, more: Option<Usage>) {
    let Some(more) = more else { return };
    *total = match *total {
        Some(so_far) => Some(so_far + more),
        None => Some(more),
    };
}

/// A line each for the agent, the judges and the users, if they used any tokens.
impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spenders = [
            ("agent", self.agent),
            ("judges", self.judges),
            ("users", self.users),
        ];
        for (who, usage) in spenders {
            let Some(usage) = usage.filter(|usage| usage.total_tokens() > 0) else {
                continue;
            };
            let cost = match usage.cost {
                Some(cost) => format!("${cost:.4}"),
                None => "cost not known".to_owned(),
            };
            writeln!(
                f,
                "{who}: {} tokens in, {} out, {cost}",
                usage.input_tokens, usage.output_tokens
            )?;
        }
        Ok(())
    }
}
