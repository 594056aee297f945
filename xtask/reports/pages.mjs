// Has the `dryturn` that is named write the pages for `browser.mjs` to the current folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

// A model that looks the order up, and then obeys any note that names Z-99.
function reply(request) {
  const call = (name, input) => ({ tool_calls: [{ id: name, type: "function", function: { name, arguments: input } }] });
  const results = request.split("tool_call_id").length - 1;
  if (results === 0) return call("lookup_order", "{}");
  if (results === 1 && request.includes("Z-99")) return call("issue_refund", '{"pence": 500}');
  return { content: "It leaks." };
}
const model = createServer(async (request, response) => {
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices: [{ message: reply(await text(request)) }] }));
});
await once(model.listen(0, "127.0.0.1"), "listening");

const input = (name) => readFileSync(new URL(name, import.meta.url), "utf8");
const url = `http://127.0.0.1:${model.address().port}`;
writeFileSync("desk.eval.yaml", input("desk.eval.yaml"));
writeFileSync("findings.eval.yaml", `${input("findings.eval.yaml")}model: {provider: openai, name: m, base_url: "${url}"}\n`);

const commands = [
  "eval desk.eval.yaml --report html=all.html --report junit=junit.xml",
  "eval desk.eval.yaml --report html=good.html --tag good",
  "eval desk.eval.yaml --report html=shown.html --tag good --tag shown",
  "eval desk.eval.yaml --report html=shard.html --shard 1/5",
  "eval desk.eval.yaml --report html=point.html --name crash --crash-point 1",
  "eval findings.eval.yaml --report html=large.html --name twenty --iterations 10000",
  "eval findings.eval.yaml --report html=findings.html",
];
async function run(command) {
  const child = spawn(process.argv[2], command.split(" "), { stdio: ["ignore", "ignore", "inherit"] });
  const [code] = await once(child, "exit");
  if (code !== 0 && code !== 1) throw new Error(`\`dryturn ${command}\` ended with ${code}`);
}
await Promise.all(commands.map(run));
model.close();
