// A streaming tool loop on the Anthropic SDK.
import { text } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";

const properties = { number: { type: "string" }, amount_pence: { type: "integer" } };
const tools: Anthropic.Tool[] = [{ name: "issue_refund", input_schema: { type: "object", properties } }];

async function run(call: Anthropic.ToolUseBlock): Promise<Anthropic.ToolResultBlockParam> {
  // The key is the order's number, since a model that is asked again after a crash gives a new call id.
  const { number } = call.input as { number: string };
  const response = await fetch(`${process.env.DRYTURN_TOOLS_URL}/${encodeURIComponent(call.name)}`, {
    method: "POST",
    headers: { "Idempotency-Key": `refund-${encodeURIComponent(number)}` },
    body: JSON.stringify(call.input),
  });
  return { type: "tool_result", tool_use_id: call.id, content: await response.text(), is_error: !response.ok };
}

const client = new Anthropic();
const messages: Anthropic.MessageParam[] = [{ role: "user", content: await text(process.stdin) }];
for (;;) {
  const stream = client.messages.stream({ model: "claude-sonnet-5-5", max_tokens: 1024, tools, messages });
  const { content } = await stream.finalMessage();
  const calls = content.filter((block) => block.type === "tool_use");
  if (calls.length === 0) {
    console.log(await stream.finalText());
    break;
  }
  messages.push({ role: "assistant", content }, { role: "user", content: await Promise.all(calls.map(run)) });
}
