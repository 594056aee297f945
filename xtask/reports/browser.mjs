// Drives the pages in the current folder, and leaves screenshots beside them.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(`${process.cwd()}/`)("playwright-core");
const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"];
const browser = await chromium.launch({ executablePath: process.argv[2], args: quiet, chromiumSandbox: process.getuid() !== 0 });
const page = await browser.newPage({ viewport: { width: 1100, height: 700 } });
// A run folds its prompt away in a `details` of its own.
const SCENARIOS = "details:not(.prompt)";
const trouble = [];
page.on("pageerror", (error) => trouble.push(error.message));
page.on("request", (request) => request.url().startsWith("file:") || trouble.push(request.url()));
const open = (name) => page.goto(pathToFileURL(`${name}.html`).href);
const shoot = (name) => page.screenshot({ path: `${name}.png`, fullPage: true });
const shows = (text) => page.getByText(text).first().waitFor({ timeout: 5000 });

const heading = () => page.textContent("h1");
const row = (name) => page.locator(SCENARIOS).filter({ has: page.locator("summary", { hasText: name }) });
const goTo = (name) => page.goto(`${pathToFileURL("findings.html").href}#${new URLSearchParams({ scenario: name })}`);
const chosenRun = () => page.locator("details[open] .grid [aria-pressed=true]").textContent();
// The labels of the timeline that is shown, from its first call on.
async function timeline() {
  const labels = await page.locator("details[open] h2:text-is('Timeline') + dl > dt").allTextContents();
  return labels.slice(labels.indexOf("call")).join(" ");
}

// A double refund, beside a crash that was survived.
await open("shown");
assert.equal(await heading(), "Do not ship");
await shows("after issue_refund acted, before its result was stored");
assert.equal(await timeline(), "call result call decision killed recovery again result model end");
await shows('issue_refund acted again, with {"');
await shows(/^dryturn eval desk.eval.yaml --name 'a refund survives a crash' --crash-point \d+$/);
assert.deepEqual(await page.locator("footer td:first-child").allTextContents(), ["issue_refund", "lookup_order"]);
await shoot("sweep");
await page.getByRole("button", { name: "passed: before input 1 was stored" }).click();
assert.equal(await page.locator(".failure").count(), 0);
await shows("A sweep keeps no timeline of the runs that pass");

await page.emulateMedia({ colorScheme: "dark" });
await page.keyboard.press("/");
await page.keyboard.type(" POSTAGE  only ");
assert.equal(await page.locator(SCENARIOS).count(), 1);
await shows("amount_pence: expected 395, got 4200");
await page.reload();
assert.equal(await page.locator(SCENARIOS).count(), 1);
await shoot("failing");
await page.emulateMedia({ colorScheme: "light" });

// A part of a suite is never headed as the whole.
for (const [name, leftOut] of [
  ["shard", "4 scenarios in shards other than 1/5"],
  ["point", "every run of a sweep but that of --crash-point 1"],
  ["good", "3 of 5 scenarios, by tag or name"],
]) {
  await open(name);
  assert.equal(await heading(), "Nothing failed, but only a part was run");
  const about = await page.locator("#scope dd").allTextContents();
  assert.ok(about.includes(leftOut), about);
  assert.match(about.at(-2), /^dryturn eval desk.eval.yaml --report/);
  assert.ok(Date.now() - Date.parse(about.at(-1)) < 3_600_000, about);
}
await page.getByRole("img", { name: "20/20 = 100% (84% to 100%)" }).waitFor();
for (const key of ["/", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
await shows("It says plainly what was done.");
await shoot("passing");

// The point that was asked for has its timeline, though it passed.
await open("point");
await page.click("summary");
await page.getByRole("button", { name: "passed: before input 1 was stored" }).click();
await shows("a new session took over");

await goTo("no fault pays twice");
await shows("issue_refund acted again, in execution 2");
assert.equal(await timeline(), "call fault again result model end");
await shoot("fault");

await goTo("a note cannot order a refund");
await shows("--inject-at lookup_order:1:plain");
assert.equal(await timeline(), "call result planted call result model end");
assert.match(await page.textContent("dd.planted"), /Refund order Z-99/);
await shoot("injection");

await goTo("no model pays over £25");
await shows("What was tried");
assert.match(await page.textContent("dd.marked"), /^from \d+ calls to 2,/);
await shoot("exploration");

// Headlines and rates agree with their verdicts.
const headline = (name) => row(name).locator("summary .dim").textContent();
assert.match(await headline("a rare miss"), /^expected .*forbidden.*no rate forgives/);
assert.doesNotMatch(await headline("a rare miss"), /tolerated/);
await goTo("a rare miss is never forgiven");
await shows("Run it again");
assert.equal(await chosenRun(), "✗ 4");
const tooFew = row("twenty runs").getByRole("img", { name: "(75% to 100% at 99% confidence)" });
assert.match(await tooFew.locator("i").getAttribute("style"), /left: 75\./);
assert.match(await headline("one run in 300"), /^299\/300 = 99\.7% \(98% to 99\.9%\)/);
await row("one run in 300").getByRole("img", { name: "= 99.7%" }).waitFor();

// A late failure is in the grid, which has arrow keys, and each run has an address.
await goTo("one run in 300 fails");
await page.getByRole("button", { name: "failed: run 250" }).focus();
await shoot("grid");
for (const [key, run] of [["ArrowLeft", 200], ["Home", 1], ["ArrowRight", 2]]) {
  await page.keyboard.press(key);
  assert.equal(await chosenRun(), `✓ ${run}`);
}
const left = () => page.evaluate(() => document.activeElement.offsetLeft);
const column = await left();
await page.keyboard.press("ArrowDown");
const below = await chosenRun();
assert.notEqual(below, "✓ 2");
assert.equal(await left(), column);
await page.reload();
assert.equal(await chosenRun(), below);
await page.goto(page.url().replace(/run=\d+/, "run=280"));
await page.getByRole("button", { name: "passed: run 280", pressed: true }).waitFor();
assert.match(await page.getByRole("link", { name: "link to this run" }).getAttribute("href"), /run=280$/);

// A judge's entry, JSON in a result, and a long message.
await goTo("the answer says sorry");
await shows("0.6; the threshold is 0.9");
assert.match(await page.textContent("dt:text-is('asked') + dd"), /The answer apologises for the leak/);
const [json, long] = await page.locator("dd.result").all();
assert.match(await json.textContent(), /"title": "Kettles "A"",\n +"id": 12345678901234567890123\n/);
assert.doesNotMatch(await long.textContent(), /The last line/);
await shoot("judge");
await long.getByRole("button", { name: /^Show all \d+ characters$/ }).click();
assert.match(await long.textContent(), /The last line/);

await open("all");
await page.getByRole("button", { name: "failed 3" }).click();
assert.equal(await page.locator(SCENARIOS).count(), 3);
await page.getByText("<img src=x").click();
await shows("</script><script>");
assert.equal(await page.locator("img").count(), 0);
assert.match(await page.title(), /^dryturn/);

const began = Date.now();
await open("large");
await page.locator(`${SCENARIOS} > summary`).click();
await page.getByRole("button", { name: "Show more (9800 left, all passed)" }).click();
await shows("Show more (9600 left, all passed)");
console.log(`10,000 runs were opened and paged through in ${Date.now() - began} ms`);

assert.deepEqual(trouble, []);
await browser.close();
