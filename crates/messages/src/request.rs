//! What a model is asked.

use serde_json::Value;

use crate::api::Api;
use crate::relay::Relay;
use crate::{History, KeyOrder, ToolSpec};

/// All that a model is shown.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The system prompt, which may be empty.
    pub instructions: &'a str,
    /// The conversation so far. Every call in it has a result.
    pub history: &'a History,
    /// The tools on offer.
    pub tools: &'a [&'a ToolSpec],
    /// The order of the properties in the schemas of the tools and of the answer.
    pub key_orders: &'a [&'a KeyOrder],
    /// The JSON Schema that a final answer must meet.
    pub answer_schema: Option<&'a Value>,
    /// The body that all this was read from, where an agent sent one. A provider of that API gets it as it is.
    pub original: Option<(Api, &'a Value)>,
    /// The HTTP request that held `original`, and the way back for the provider's own response.
    pub relay: Option<Relay<'a>>,
    /// Whether it is a question by itself, as a judge's is, and no part of a conversation.
    pub stands_alone: bool,
    /// For an agent with sub-agents, and for those: how many replies they have had between them.
    pub shared_step: Option<usize>,
}

impl<'a> Request<'a> {
    /// A request with no instructions, tools or schema.
    pub fn new(history: &'a History) -> Self {
        Self {
            instructions: "",
            history,
            tools: &[],
            key_orders: &[],
            answer_schema: None,
            original: None,
            relay: None,
            stands_alone: false,
            shared_step: None,
        }
    }

    /// The position in its conversation of the reply that it asks for.
    pub fn step(&self) -> usize {
        self.shared_step.unwrap_or_else(|| self.history.replies())
    }
}
