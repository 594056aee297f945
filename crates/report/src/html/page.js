const scenarios = JSON.parse(document.getElementById("data").textContent);
const verdict = scenarios.pop();
const $ = (selector) => document.querySelector(selector);
const ORDER = ["failed", "errored", "undecided", "skipped", "passed"];
const MARKS = { passed: "✓", failed: "✗", errored: "!", undecided: "?", skipped: "–" };
const PAGE = 200;

// Strings only ever become text nodes.
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

// Appends a page of items, and a button for the next.
function paged(into, items, render, from = 0) {
  const page = items.slice(from, from + PAGE).map((item, at) => render(item, from + at));
  into.append(...page);
  if (from) (page[0].querySelector("summary") ?? page[0]).focus();
  const left = items.length - from - PAGE;
  const onclick = ({ target }) => (target.remove(), paged(into, items, render, from + PAGE));
  if (left > 0) into.append(el("button", { className: "more", onclick }, `Show more (${left} left)`));
  return into;
}

function press(button, among) {
  for (const other of among.querySelectorAll("[aria-pressed=true]")) other.ariaPressed = "false";
  button.ariaPressed = "true";
}

const percent = (share) => `${(share * 100).toFixed(0)}%`;
const place = ({ file, line }) => (line ? `${file}:${line}` : file);
const dollars = (cost) => cost != null && `$${cost.toFixed(4)}`;
const dim = (...parts) => el("p", { className: "dim" }, parts.filter(Boolean).join(" · "));
const titled = (title, parts) => (parts.length ? [el("h2", {}, title), ...parts] : []);
const pair = (label, text, className = "") => (text ? [el("dt", {}, label), el("dd", { className }, text)] : []);

function rate({ passed, failed, errored, value, low, high }) {
  const runs = passed + failed + errored;
  if (runs < 2) return null;
  const label = `${percent(value)}, with a 95% interval of ${percent(low)} to ${percent(high)}`;
  const range = el("i", { style: `left: ${low * 100}%; right: ${100 - high * 100}%` });
  const bar = el("span", { className: "bar", role: "img", ariaLabel: label, title: label }, range, el("b", { style: `left: ${value * 100}%` }));
  return el("span", { className: "rate" }, `${passed}/${runs}`, bar);
}

function failure({ kind, always, expected, happened, place: at }) {
  const [label, tone] = { miss: ["but", "failed"], error: ["error", "errored"], skip: ["skipped", "skipped"] }[kind];
  const said = pair(label, happened, happened.includes("\n") ? "diff" : "");
  return el("dl", { className: `failure ${tone}` }, pair(always ? "always" : "expected", expected), said, pair("at", place(at), "dim"));
}

function grade({ criterion, passed, reason, model, usage }) {
  const said = passed == null ? "no verdict" : passed ? "passed" : "failed";
  const by = [model, dollars(usage?.cost)].filter(Boolean).join(" · ");
  return el("dl", {}, pair("check", criterion), pair(said, reason), pair("by", model && by, "dim"));
}

function line({ depth, label, text }) {
  const term = el("dt", { className: ["turn", "", "deep"][depth] }, depth ? label : `${label} ${text}`);
  return [term, el("dd", { className: label }, depth ? text : "")];
}

function run({ status, failures, killed, sweep, source, kept, ms, usage, grades, timeline }) {
  const tokens = usage && `${usage.input_tokens} tokens in, ${usage.output_tokens} out`;
  return [
    ...titled("Crash", killed ? [el("dl", {}, pair("killed", killed), pair("to fix", sweep?.advice))] : []),
    ...titled("Why", failures.map(failure)),
    ...titled("Judges", grades.map(grade)),
    ...titled("Timeline", timeline.length ? [el("dl", {}, timeline.flatMap(line))] : []),
    dim(status, `${ms.toFixed(1)} ms`, tokens, dollars(usage?.cost), source, kept && `kept in ${kept}`),
  ];
}

function body({ runs, tags, place: at, spend }) {
  const [section, shown] = [el("section", {}, dim(place(at), tags.join(", "), spend.cost && `${dollars(spend.cost.mean)} a run`)), el("div", { ariaLive: "polite" })];
  const first = runs.find(({ status }) => status !== "passed") ?? runs[0];
  const cell = (one, index) => {
    const number = one.sweep ? one.sweep.points.join(",") : index + 1;
    const title = `${one.status}: ${one.killed ?? `run ${number}`}`;
    const onclick = ({ target }) => (press(target, section), shown.replaceChildren(...run(one)));
    return el("button", { className: one.status, title, ariaLabel: title, ariaPressed: `${one === first}`, onclick }, `${MARKS[one.status]} ${number}`);
  };
  for (const [title, crashed] of [[runs.some(({ sweep }) => sweep) ? "Without a crash" : "Runs", false], ["Crash points", true]]) {
    const some = runs.filter(({ sweep }) => Boolean(sweep) === crashed);
    if (runs.length > 1 && some.length) section.append(...titled(title, [paged(el("div", { className: "grid" }), some, cell)]));
  }
  if (first) shown.append(...run(first));
  section.append(shown);
  return section;
}

function scenario(one, index) {
  const name = el("div", {}, el("p", {}, one.name, one.replayed && " (replayed)"), dim(one.headline));
  const details = el("details", { className: one.status }, el("summary", {}, el("span", { className: "badge" }, one.status), name, rate(one.rate)));
  const fill = () => details.childElementCount === 1 && details.append(body(one));
  details.ontoggle = fill;
  details.open = index === 0 && one.status !== "passed";
  if (details.open) fill();
  return details;
}

let wanted = "all";
function list() {
  const words = $("#search").value.toLowerCase();
  const fits = ({ status, name, tags }) => ["all", status].includes(wanted) && [name, ...tags].some((text) => text.toLowerCase().includes(words));
  const found = scenarios.filter(fits);
  $("main").replaceChildren(found.length ? paged(el("div", {}), found, scenario) : dim("No scenario fits."));
}

scenarios.sort((one, other) => ORDER.indexOf(one.status) - ORDER.indexOf(other.status));
const tone = ORDER.find((status) => verdict.counts[status]) ?? "skipped";
$("header").className = tone;
$("h1").textContent = verdict.blocks ? "Do not ship" : tone === "passed" ? "Every scenario passed" : "Nothing failed, but not all was checked";
$("#tally").textContent = verdict.tally;
$("#spent").textContent = verdict.spent.trim();
document.title = `dryturn: ${verdict.tally}`;
for (const status of ["all", ...ORDER.filter((status) => verdict.counts[status])]) {
  const onclick = ({ target }) => ((wanted = status), press(target, $("nav")), list());
  $("#statuses").append(el("button", { ariaPressed: `${status === wanted}`, onclick }, `${status} ${verdict.counts[status] ?? scenarios.length}`));
}
$("#search").oninput = list;
document.onkeydown = (event) => {
  if (event.key === "/" && event.target !== $("#search")) event.preventDefault(), $("#search").focus();
};
list();
