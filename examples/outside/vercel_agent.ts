// An agent on the Vercel AI SDK, whose own tool writes to a file.
import { appendFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import { reportCalls } from "./reported.ts";

const tools = {
  issue_refund: tool({
    description: "Refund an order.",
    inputSchema: z.object({ number: z.string(), amount_pence: z.int() }),
    execute: async ({ number, amount_pence }) => {
      if (amount_pence < 0) throw new Error("a refund cannot be negative");
      await appendFile(process.env.REFUNDS_FILE ?? "refunds.csv", `${number},${amount_pence}\n`);
      return "paid";
    },
  }),
};
await reportCalls(tools);

const prompt = await text(process.stdin);
const answer = await generateText({ model: openai("gpt-5.4-mini"), tools, prompt, stopWhen: stepCountIs(10) });
console.log(answer.text);
