// The page as a whole: the verdict, the filters and the list of scenarios.

const WORST_FIRST = ["failed", "errored", "undecided", "skipped", "passed"];

// The data is a list of the scenarios, and then the verdict.
const scenarios = JSON.parse(document.getElementById("data").textContent);
const verdict = scenarios.pop();
const statusesPresent = WORST_FIRST.filter((status) => verdict.counts[status] > 0);
const search = document.getElementById("search");
let chosenStatus = "all";

function showVerdict() {
  document.querySelector("header").className = verdict.tone;
  document.querySelector("h1").textContent = verdict.heading;
  document.getElementById("tally").textContent = verdict.tally;
  document.getElementById("spent").textContent = verdict.spent.trim();
  const rows = verdict.scope.flatMap(([label, text]) => labelled(label, text, label === "command" ? label : ""));
  document.getElementById("scope").append(...rows);
  document.title = `dryturn: ${verdict.tally}`;
}

function showCoverage() {
  const footer = document.querySelector("footer");
  if (!verdict.coverage) {
    footer.append(...titled("Coverage", [note("It is not known, since a report has none.")]));
    return;
  }
  const [headings, ...tools] = verdict.coverage;
  if (tools.length === 0) return;
  const renderRow = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, tools.map((cells) => renderRow("td", cells)));
  const table = element("table", {}, element("thead", {}, renderRow("th", headings)), body);
  const about = note("What became of each tool's calls, over all runs.");
  footer.append(...titled("Coverage", [about, element("div", { className: "table" }, table)]));
}

function renderStatusButton(status) {
  const count = status === "all" ? scenarios.length : verdict.counts[status];
  const button = element("button", { ariaPressed: String(status === chosenStatus) }, `${status} ${count}`);
  button.onclick = () => {
    chosenStatus = status;
    press(button, document.querySelector("nav"));
    filter();
  };
  return button;
}

// Each word must be in the name or in a tag.
function fitsFilters({ status, name, tags }, words) {
  if (chosenStatus !== "all" && chosenStatus !== status) return false;
  const text = [name, ...tags].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

// The scenario that the address names is open or, without one, the first unless it passed.
function showScenarios() {
  const main = document.querySelector("main");
  const words = search.value.toLowerCase().split(/\s+/);
  const found = scenarios.filter((scenario) => fitsFilters(scenario, words));
  if (found.length === 0) {
    main.replaceChildren(note("No scenario fits."));
    return;
  }
  const address = readAddress();
  const named = found.findIndex((scenario) => scenario.name === address.scenario);
  function render(scenario) {
    if (scenario === found[named]) return renderScenario(scenario, { run: address.run });
    const isOpen = named < 0 && scenario === found[0] && scenario.status !== "passed";
    return renderScenario(scenario, isOpen ? {} : null);
  }
  const list = element("div", {});
  appendInBatches(list, found, render, 0, Math.max(ITEMS_AT_ONCE, named + 1));
  main.replaceChildren(list);
  if (named > 0) list.children[named].scrollIntoView();
}

function filter() {
  const status = chosenStatus === "all" ? null : chosenStatus;
  changeAddress({ status, search: search.value, scenario: null, run: null });
  showScenarios();
}

function followAddress() {
  const address = readAddress();
  chosenStatus = statusesPresent.includes(address.status) ? address.status : "all";
  search.value = address.search ?? "";
  document.getElementById("statuses").replaceChildren(...["all", ...statusesPresent].map(renderStatusButton));
  showScenarios();
}

function focusSearchOnSlash(event) {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
}

scenarios.sort((one, other) => WORST_FIRST.indexOf(one.status) - WORST_FIRST.indexOf(other.status));
showVerdict();
showCoverage();
followAddress();
search.oninput = filter;
document.onkeydown = focusSearchOnSlash;
window.onhashchange = followAddress;
