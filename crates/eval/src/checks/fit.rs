//! Refusing a check whose verdict the built-in loop's set-up has settled before any run.

use dryturn_agent::Agent;

use super::check::Check;
use super::needs::Needs;

impl Check {
    /// Fails if it is about a limit that `agent` lacks, or a tool that the agent it names lacks.
    pub(crate) fn fits(&self, agent: &Agent) -> Result<(), String> {
        let budget = agent.turn_budget();
        match self.needs {
            Needs::Budget(None) if budget.is_unlimited() => {
                Err("`over_budget` needs a `budget`".to_owned())
            }
            Needs::Budget(Some(limit)) if !budget.has(limit) => {
                Err(format!("`over_budget` needs a `budget` of {limit}"))
            }
            // A model may ask for a tool that its agent lacks.
            Needs::Requests => Ok(()),
            _ => self.fits_its_agent(agent),
        }
    }

    fn fits_its_agent(&self, outermost: &Agent) -> Result<(), String> {
        let Some(name) = self
            .of_agent
            .as_ref()
            .filter(|_| outermost.has_sub_agents())
        else {
            return Ok(());
        };
        let Some(agent) = outermost.agent_named(name) else {
            return Ok(());
        };
        let is_lacking = |tool: &&String| agent.tools().iter().all(|it| it.spec().name != **tool);
        match self.tools.iter().find(is_lacking) {
            Some(tool) => Err(format!(
                "the agent {name} has no tool `{tool}` of its own, and `agent` leaves out its \
                 sub-agents' calls; name the agent that has the tool, or none"
            )),
            None => Ok(()),
        }
    }
}
