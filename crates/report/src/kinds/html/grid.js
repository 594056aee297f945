// A grid of buttons, one for each run of a group. It is one stop of the Tab key, and has arrow keys.

const MARKS = { passed: "✓", failed: "✗", errored: "!", undecided: "?", skipped: "–" };

// `positions` are the group's places in `runs`. The chosen run is always drawn.
function renderGrid(runs, positions, { isChosen, choose }) {
  const grid = element("div", { className: "grid", role: "toolbar", ariaLabel: "Runs" });
  const more = element("button", { className: "more" });
  const buttons = new Map();
  let batches = 1;

  function renderButton(position, number) {
    const run = runs[position];
    const label = run.sweep ? run.sweep.points.join(",") : number;
    const title = `${run.status}: ${run.killed ?? run.fault ?? run.planted?.where ?? `run ${label}`}`;
    const properties = { className: run.status, title, ariaLabel: title, ariaPressed: String(isChosen(position)) };
    const button = element("button", { ...properties, tabIndex: -1 }, `${MARKS[run.status]} ${label}`);
    button.onclick = () => {
      setTabStop(grid, button);
      choose(position, button);
    };
    return button;
  }

  // Runs that did not pass have batches of their own, so that none hides behind those that passed.
  function draw() {
    const room = { passed: batches * ITEMS_AT_ONCE, other: batches * ITEMS_AT_ONCE };
    const shown = [];
    let otherLeft = 0;
    positions.forEach((position, index) => {
      const kind = runs[position].status === "passed" ? "passed" : "other";
      room[kind] -= 1;
      if (room[kind] >= 0 || isChosen(position) || buttons.has(position)) {
        if (!buttons.has(position)) buttons.set(position, renderButton(position, index + 1));
        shown.push(buttons.get(position));
      } else if (kind === "other") {
        otherLeft += 1;
      }
    });
    grid.replaceChildren(...shown);
    setTabStop(grid, shown.find((button) => button.ariaPressed === "true") ?? shown[0]);
    const left = positions.length - shown.length;
    const which = otherLeft > 0 ? `${otherLeft} of which did not pass` : "all passed";
    more.textContent = `Show more (${left} left, ${which})`;
    more.hidden = left === 0;
  }

  more.onclick = () => {
    batches += 1;
    draw();
    if (more.hidden) grid.lastChild.focus();
  };
  grid.onkeydown = moveInGrid;
  draw();
  return [grid, more];
}

function setTabStop(grid, button) {
  const earlier = grid.querySelector("[tabindex='0']");
  if (earlier) earlier.tabIndex = -1;
  button.tabIndex = 0;
}

function moveInGrid(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const { target: button, currentTarget: grid } = event;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const buttons = [...grid.children];
  const here = buttons.indexOf(button);
  const there = {
    ArrowLeft: here - 1,
    ArrowRight: here + 1,
    ArrowUp: here - columns,
    ArrowDown: here + columns,
    Home: 0,
    End: buttons.length - 1,
  }[event.key];
  if (there === undefined) return;
  event.preventDefault();
  buttons[there]?.focus();
  buttons[there]?.click();
}
