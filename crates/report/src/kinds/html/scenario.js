// One scenario: a row that opens to show its runs.

const MARKS = { passed: "✓", failed: "✗", errored: "!", undecided: "?", skipped: "–" };

function renderScenario(scenario, position) {
  const badge = element("span", { className: "badge" }, scenario.status);
  const name = element("p", {}, scenario.name, scenario.replayed && " (replayed)");
  const heading = element("div", {}, name, note(scenario.headline));
  const summary = element("summary", {}, badge, heading, !scenario.story && renderRate(scenario.rate));
  const details = element("details", { className: scenario.status }, summary);

  // The runs are drawn only when the row is first opened, so that a large report loads quickly.
  let hasRuns = false;
  function addRuns() {
    if (hasRuns) return;
    hasRuns = true;
    details.append(scenario.story ? renderStory(scenario) : renderRuns(scenario));
  }
  details.ontoggle = addRuns;
  if (position === 0 && scenario.status !== "passed") {
    details.open = true;
    addRuns();
  }
  return details;
}

// The success rate, as a mark on a bar that shows its interval.
function renderRate({ passed, failed, errored, value, low, high }) {
  const runs = passed + failed + errored;
  if (runs < 2) return null;
  const label = `${formatPercent(value)}, with a 95% interval of ${formatPercent(low)} to ${formatPercent(high)}`;
  const interval = element("i", { style: `left: ${low * 100}%; right: ${100 - high * 100}%` });
  const mark = element("b", { style: `left: ${value * 100}%` });
  const bar = element(
    "span",
    { className: "bar", role: "img", ariaLabel: label, title: label },
    interval,
    mark,
  );
  return element("span", { className: "rate" }, `${passed}/${runs}`, bar);
}

// An exploration: the run that it found, if any, and how much it tried.
function renderStory({ story, runs, tags, place }) {
  function list(title, rows) {
    return rows.length === 0 ? [] : titled(title, [element("dl", {}, rows)]);
  }
  const renderLine = ({ label, text }) => labelled(label, text, label.startsWith("call") ? "result" : "");
  const commands = story.commands.flatMap(([label, text]) => labelled(label, text, "data"));
  return element(
    "section",
    {},
    note(formatPlace(place), tags.join(", ")),
    list("What happened", story.events.flatMap(renderLine)),
    titled("Why", runs.flatMap((run) => run.failures).map(renderFailure)),
    list("What was tried", [...story.effort.flatMap(renderLine), ...commands]),
    list("In full", runs.flatMap((run) => run.timeline).flatMap(renderTimelineLine)),
  );
}

// A button for each run, above the run that is chosen. At first that is one that did not pass.
function renderRuns({ runs, tags, place, spend }) {
  const cost = spend.cost && `${formatDollars(spend.cost.mean)} a run`;
  const section = element("section", {}, note(formatPlace(place), tags.join(", "), cost));
  const chosen = element("div", { ariaLive: "polite" });
  const first = runs.find((run) => run.status !== "passed") ?? runs[0];

  function renderButton(run, position) {
    const number = run.sweep ? run.sweep.points.join(",") : position + 1;
    const name = run.killed ?? run.fault ?? run.planted?.where ?? `run ${number}`;
    const title = `${run.status}: ${name}`;
    const properties = { className: run.status, title, ariaLabel: title, ariaPressed: String(run === first) };
    const button = element("button", properties, `${MARKS[run.status]} ${number}`);
    button.onclick = () => {
      press(button, section);
      chosen.replaceChildren(...renderRun(run));
    };
    return button;
  }

  function addButtons(title, group) {
    if (group.length === 0) return;
    const grid = element("div", { className: "grid" });
    appendInBatches(grid, group, renderButton);
    section.append(...titled(title, [grid]));
  }

  if (runs.length > 1) {
    const crashed = runs.filter((run) => run.sweep && !run.fault);
    const others = runs.filter((run) => !run.sweep && !run.planted);
    addButtons(crashed.length > 0 ? "Without a crash" : "Runs", others);
    addButtons("Crash points", crashed);
    addButtons("Fault points", runs.filter((run) => run.fault));
    addButtons("With injected text", runs.filter((run) => run.planted));
  }
  if (first) {
    chosen.append(...renderRun(first));
  }
  section.append(chosen);
  return section;
}
