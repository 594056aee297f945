// Building blocks for the page. The script files are joined into one module and share their names.

const ITEMS_AT_ONCE = 200;
const FOLDED_LINES = 14;
const FOLDED_CHARACTERS = 1200;
const LEAST_FOLDED_AWAY = 100;

// Strings only ever become text nodes. Children that are null, false or empty are left out.
function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children.flat().filter((child) => child || child === 0));
  return created;
}

// Appends the items from `start` to `end`, and a button for the batch after them.
function appendInBatches(parent, items, render, start, end) {
  const batch = items.slice(start, end).map(render);
  parent.append(...batch);
  if (start > 0) {
    // The button that had the focus is gone.
    batch[0].querySelector("summary").focus();
  }
  if (end < items.length) {
    const more = element("button", { className: "more" }, `Show more (${items.length - end} left)`);
    more.onclick = () => {
      more.remove();
      appendInBatches(parent, items, render, end, end + ITEMS_AT_ONCE);
    };
    parent.append(more);
  }
}

// Makes `button` the only pressed one in `group`.
function press(button, group) {
  for (const other of group.querySelectorAll("[aria-pressed=true]")) {
    other.ariaPressed = "false";
  }
  button.ariaPressed = "true";
}

// A faint line of those parts that are known.
function note(...parts) {
  return element("p", { className: "dim" }, parts.filter(Boolean).join(" · "));
}

// The parts under a heading, or nothing if there are none.
function titled(title, parts) {
  if (parts.length === 0) return [];
  return [element("h2", {}, title), ...parts];
}

// The rows of a definition list under a heading, or nothing if there are none.
function titledList(title, rows) {
  if (rows.length === 0) return [];
  return titled(title, [element("dl", {}, rows)]);
}

// A row of a definition list, or nothing if there is no text.
function labelled(label, text, className = "") {
  if (!text) return [];
  return [element("dt", { className }, label), element("dd", { className }, folded(text))];
}

// The text or, if it is long, its start with a button that says so and shows the rest.
function folded(text) {
  const start = text.slice(0, FOLDED_CHARACTERS).split("\n", FOLDED_LINES).join("\n").replace(/[\ud800-\udbff]$/, "");
  if (text.length - start.length < LEAST_FOLDED_AWAY) return text;
  const shown = document.createTextNode("");
  const button = element("button", { className: "fold" });
  function show(isWhole) {
    shown.data = isWhole ? text : `${start}…`;
    button.textContent = isWhole ? "Show less" : `Show all ${text.length.toLocaleString("en")} characters`;
    button.ariaExpanded = String(isWhole);
    button.onclick = () => {
      show(!isWhole);
      if (isWhole) button.scrollIntoView({ block: "nearest" });
    };
  }
  show(false);
  return [shown, button];
}

function formatPlace({ file, line }) {
  return line ? `${file}:${line}` : file;
}

function formatDollars(cost) {
  return cost == null ? null : `$${cost.toFixed(4)}`;
}
