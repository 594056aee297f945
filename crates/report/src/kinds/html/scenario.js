// One scenario: a row that opens to show its runs.

// `opened` is given if the row is open at first. Its `run` is the one to show, if not the usual one.
function renderScenario(scenario, opened) {
  const badge = element("span", { className: "badge" }, scenario.status);
  const name = element("p", {}, scenario.name, scenario.replayed && " (replayed)");
  const heading = element("div", {}, name, note(scenario.headline));
  const summary = element("summary", {}, badge, heading, scenario.rate && renderRate(scenario.rate));
  const details = element("details", { className: scenario.status }, summary);

  // The runs are drawn only when the row is first opened, so that a large report loads quickly.
  let hasRuns = false;
  let chosenRun = opened?.run ?? null;
  function addRuns() {
    if (hasRuns) return;
    hasRuns = true;
    details.append(scenario.story ? renderStory(scenario) : renderRuns(scenario, chosenRun, noteRun));
  }
  function noteRun(position) {
    chosenRun = position;
    changeAddress({ scenario: scenario.name, run: position });
  }
  details.ontoggle = addRuns;
  summary.onclick = () => {
    if (!details.open) {
      noteRun(chosenRun);
    } else if (readAddress().scenario === scenario.name) {
      changeAddress({ scenario: null, run: null });
    }
  };
  if (opened) {
    details.open = true;
    addRuns();
  }
  return details;
}

// The success rate, as a mark on a bar that shows its interval and any goal.
function renderRate({ fraction, label, value, low, high, goal }) {
  const interval = element("i", { style: `left: ${low * 100}%; right: ${100 - high * 100}%` });
  const mark = element("b", { style: `left: ${value * 100}%` });
  const goalMark = goal != null && element("u", { style: `left: ${goal * 100}%` });
  const properties = { className: "bar", role: "img", ariaLabel: label, title: label };
  return element("span", { className: "rate" }, fraction, element("span", properties, interval, goalMark, mark));
}

function renderCommands(commands) {
  return commands.flatMap(([label, text]) => labelled(label, text, "command"));
}

// An exploration: the run that it found, if any, and how much it tried.
function renderStory({ story, commands, runs, tags, place }) {
  const renderLine = ({ label, text }) => labelled(label, text, label.startsWith("call") ? "result" : "");
  const timeline = runs.flatMap((run) => run.timeline).flatMap(renderTimelineLine);
  return element(
    "section",
    {},
    note(formatPlace(place), tags.join(", ")),
    titledList("What happened", story.events.flatMap(renderLine)),
    titled("Why", runs.flatMap((run) => run.failures).map(renderFailure)),
    titledList("What was tried", [...story.effort.flatMap(renderLine), ...renderCommands(commands)]),
    titledList("Timeline", [...labelled("shrunk", story.shrunk, "marked"), ...timeline]),
  );
}

// A button for each run, above the run that is chosen. Unless `wanted` is a run's position, that is at
// first the one that says most about the verdict.
function renderRuns(scenario, wanted, onChoice) {
  const { runs, leading, commands, tags, place, spend } = scenario;
  const cost = spend.cost && `${formatDollars(spend.cost.mean)} a run`;
  const section = element("section", {}, note(formatPlace(place), tags.join(", "), cost));
  const shown = element("div", { ariaLive: "polite" });
  let chosen = runs[wanted] ? wanted : (leading ?? 0);

  function showChosen() {
    const run = runs[chosen];
    const address = formatAddress({ scenario: scenario.name, run: chosen });
    shown.replaceChildren(...renderRun(run, run.repeat ? [["repeat", run.repeat]] : commands, address));
  }

  function choose(position, button) {
    chosen = position;
    press(button, section);
    showChosen();
    onChoice(position);
  }

  function addGrid(title, belongs) {
    const positions = [...runs.keys()].filter((position) => belongs(runs[position]));
    if (positions.length === 0) return;
    const isChosen = (position) => position === chosen;
    section.append(...titled(title, renderGrid(runs, positions, { isChosen, choose })));
  }

  if (runs.length > 1) {
    const isPlain = (run) => !run.sweep && !run.planted;
    addGrid(runs.every(isPlain) ? "Runs" : "Clean runs", isPlain);
    addGrid("Crash points", (run) => run.sweep && !run.fault);
    addGrid("Fault points", (run) => run.sweep && run.fault);
    addGrid("With injected text", (run) => run.planted);
  }
  if (runs.length > 0) {
    showChosen();
  }
  section.append(shown);
  return section;
}
