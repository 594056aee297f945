// The page as a whole: the verdict, the filters and the list of scenarios.

const WORST_FIRST = ["failed", "errored", "undecided", "skipped", "passed"];

// The data is a list of the scenarios, and then the verdict.
const scenarios = JSON.parse(document.getElementById("data").textContent);
const verdict = scenarios.pop();
const statusesPresent = WORST_FIRST.filter((status) => verdict.counts[status] > 0);
const search = document.getElementById("search");
let chosenStatus = "all";

function showVerdict() {
  const worst = statusesPresent[0] ?? "skipped";
  let heading = "Nothing failed, but not all was checked";
  if (verdict.blocks) {
    heading = "Do not ship";
  } else if (worst === "passed") {
    heading = "Every scenario passed";
  }
  document.querySelector("header").className = worst;
  document.querySelector("h1").textContent = heading;
  document.getElementById("tally").textContent = verdict.tally;
  document.getElementById("spent").textContent = verdict.spent.trim();
  document.title = `dryturn: ${verdict.tally}`;
}

function addStatusButton(status, count) {
  const button = element("button", { ariaPressed: String(status === chosenStatus) }, `${status} ${count}`);
  button.onclick = () => {
    chosenStatus = status;
    press(button, document.querySelector("nav"));
    showScenarios();
  };
  document.getElementById("statuses").append(button);
}

function fitsFilters({ status, name, tags }, searched) {
  if (chosenStatus !== "all" && chosenStatus !== status) return false;
  return [name, ...tags].some((text) => text.toLowerCase().includes(searched));
}

function showScenarios() {
  const main = document.querySelector("main");
  const searched = search.value.toLowerCase();
  const found = scenarios.filter((scenario) => fitsFilters(scenario, searched));
  if (found.length === 0) {
    main.replaceChildren(note("No scenario fits."));
    return;
  }
  const list = element("div", {});
  appendInBatches(list, found, renderScenario);
  main.replaceChildren(list);
}

function focusSearchOnSlash(event) {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
}

scenarios.sort((one, other) => WORST_FIRST.indexOf(one.status) - WORST_FIRST.indexOf(other.status));
showVerdict();
addStatusButton("all", scenarios.length);
for (const status of statusesPresent) {
  addStatusButton(status, verdict.counts[status]);
}
search.oninput = showScenarios;
document.onkeydown = focusSearchOnSlash;
showScenarios();
