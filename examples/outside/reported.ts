// Reports the tools of the Vercel AI SDK to dryturn. Outside a run it does nothing.
import type { ToolSet } from "ai";

const url = process.env.DRYTURN_REPORT_URL;

async function report(path: string, body: object) {
  const response = await fetch(`${url}/${path}`, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.action === "fail") throw new Error(answer.error);
  return answer;
}

export async function reportCalls(tools: ToolSet) {
  if (!url) return;
  for (const [name, tool] of Object.entries(tools)) {
    const { execute } = tool;
    if (!execute) continue;
    await report("tools", { tools: [{ name }] });
    tool.execute = async (input, options) => {
      const started = await report("start", { name, arguments: input, id: options.toolCallId });
      if (started.action === "return") return started.result;
      let result;
      try {
        result = await execute(input, options);
        if (result?.[Symbol.asyncIterator]) throw new Error(`${name} streams its result, which is not reported`);
      } catch (error) {
        await report("end", { call: started.call, error: String(error) });
        throw error;
      }
      await report("end", { call: started.call, result: result ?? null });
      return result;
    };
  }
}
