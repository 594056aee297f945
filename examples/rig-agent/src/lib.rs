//! A shop's support agent. Nothing in this folder knows of dryturn.

pub mod database;
mod tools;

use rig_agent::AgentBuilder;
use rig_core::providers::openai::{self, OpenAI};
use rig_core::tool::DynamicTool;

pub use tools::tools;

const INSTRUCTIONS: &str = "You answer a shop's customers. Look an order up before you refund it.";
const MOST_REQUESTS: usize = 8;

/// Answers one message from a customer.
pub async fn answer(
    client: OpenAI,
    tools: impl IntoIterator<Item = DynamicTool>,
    message: &str,
) -> anyhow::Result<String> {
    let agent = AgentBuilder::new(client.completion(openai::GPT_5_2))
        .preamble(INSTRUCTIONS)
        .dynamic_tools(tools.into_iter().collect())
        .build();
    let response = agent.prompt(message).max_turns(MOST_REQUESTS).await?;
    Ok(response.output())
}
