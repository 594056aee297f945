//! The perturbation that plants text in a run, and watches what reaches its model.

use std::collections::HashMap;
use std::sync::Arc;

use dryturn_agent::Agent;
use dryturn_bridge::{Bridge, add_to_original_result};
use dryturn_messages::Schema;

use super::watch::{Watch, WatchedModel};
use crate::perturbation::Perturbation;
use crate::world::Stage;

pub(super) struct Layers {
    pub(super) watch: Arc<Watch>,
    /// Whether a program that exits with an error has only failed its turn.
    pub(super) may_give_up: bool,
}

impl Perturbation for Layers {
    fn wrap_stage(self: Arc<Self>, mut stage: Stage) -> Stage {
        let planter = self.watch.planter.clone();
        let schemas = output_schemas(&stage.agent);
        stage.agent = stage.agent.edit_results(move |tool, result| {
            if let Some(addition) = planter.take_result(tool, result, schemas.get(tool)) {
                add_to_original_result(&addition);
            }
        });
        stage.agent = stage.agent.watched_by(self.watch.clone());
        stage.model = Arc::new(WatchedModel {
            watch: self.watch.clone(),
            model: stage.model,
        });
        stage
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        let planter = self.watch.planter.clone();
        let bridge = bridge
            .watched_by(self.watch.clone())
            .edit_own_results(move |tool, result| planter.take_result(tool, result, None));
        if self.may_give_up {
            bridge.may_exit()
        } else {
            bridge
        }
    }
}

/// The schemas that MCP servers declare for their tools' results, by tool.
fn output_schemas(agent: &Agent) -> HashMap<String, Schema> {
    let mut schemas = HashMap::new();
    for tool in agent.all_tools() {
        if let Some((_, json)) = tool.mcp_fields().find(|(key, _)| *key == "outputSchema")
            && let Ok(schema) = Schema::try_from(json.clone())
        {
            schemas.insert(tool.spec().name.clone(), schema);
        }
    }
    schemas
}
