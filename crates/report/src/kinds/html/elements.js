// Building blocks for the page. The script files are joined into one module and share their names.

const ITEMS_AT_ONCE = 200;

// Strings only ever become text nodes. Children that are null, false or empty are left out.
function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children.flat().filter((child) => child || child === 0));
  return created;
}

// Appends the next batch of items, and a button for the batch after it.
function appendInBatches(parent, items, render, start = 0) {
  const end = start + ITEMS_AT_ONCE;
  const batch = items.slice(start, end).map((item, offset) => render(item, start + offset));
  parent.append(...batch);
  if (start > 0) {
    // The button that had the focus is gone.
    const firstControl = batch[0].querySelector("summary") ?? batch[0];
    firstControl.focus();
  }
  if (end < items.length) {
    const more = element("button", { className: "more" }, `Show more (${items.length - end} left)`);
    more.onclick = () => {
      more.remove();
      appendInBatches(parent, items, render, end);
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

// A row of a definition list, or nothing if there is no text.
function labelled(label, text, className = "") {
  if (!text) return [];
  return [element("dt", {}, label), element("dd", { className }, text)];
}

function formatPercent(share) {
  return `${(share * 100).toFixed(0)}%`;
}

function formatPlace({ file, line }) {
  return line ? `${file}:${line}` : file;
}

function formatDollars(cost) {
  return cost == null ? null : `$${cost.toFixed(4)}`;
}
