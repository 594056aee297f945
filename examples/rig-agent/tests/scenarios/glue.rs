//! All that it takes to put the agent under dryturn.

use dryturn::prelude::AgentHandle;
use rig_core::providers::openai::OpenAIConfig;
use rig_core::tool::{DynamicTool, ToolExecutionError, ToolOutput};

pub async fn agent(run: AgentHandle) -> anyhow::Result<String> {
    let database = rig_shop::database::open(run.dir()).await?;
    let openai = OpenAIConfig::new("any key").with_base_url(run.openai_url());
    let tools = rig_shop::tools(&database)?.into_iter();
    rig_shop::answer(openai.client(), tools.map(|it| wrap(&run, it)), run.input()).await
}

fn wrap(run: &AgentHandle, tool: DynamicTool) -> DynamicTool {
    let spec = tool.definition();
    let wrapper = run.tool(spec.name.as_str());
    DynamicTool::new(spec.name, spec.description, spec.parameters, move |json| {
        let tool = tool.clone();
        let body = |json| async move { tool.execute(json).await.map(|it| it.render()) };
        let call = wrapper.call(json, body);
        Box::pin(async {
            let result = call.await.map(ToolOutput::text);
            result.map_err(|error| error.into_own(ToolExecutionError::other))
        })
    })
}
