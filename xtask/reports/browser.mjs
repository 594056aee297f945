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

await open("shown");
assert.equal(await page.textContent("h1"), "Do not ship");
await shows("after issue_refund acted, before its result was stored");
await shoot("sweep");
await page.getByRole("button", { name: "passed: before input 1 was stored" }).click();
assert.equal(await page.locator(".failure").count(), 0);

await page.emulateMedia({ colorScheme: "dark" });
await page.keyboard.press("/");
await page.keyboard.type("POSTAGE");
assert.equal(await page.locator(SCENARIOS).count(), 1);
await shows("amount_pence: expected 395, got 4200");
await shoot("failing");

await page.emulateMedia({ colorScheme: "light" });
await open("good");
assert.equal(await page.textContent("h1"), "Every scenario passed");
await page.getByRole("img", { name: "100%, with a 95% interval of 84% to 100%" }).waitFor();
for (const key of ["/", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
await shows("It says plainly what was done.");
await shoot("passing");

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
await page.getByRole("button", { name: "Show more (9800 left)" }).click();
await shows("Show more (9600 left)");
console.log(`10,000 runs were opened and paged through in ${Date.now() - began} ms`);

assert.deepEqual(trouble, []);
await browser.close();
