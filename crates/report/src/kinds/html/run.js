// One run: where it crashed, why it failed, what judges said, and its timeline.

const FAILURE_KINDS = {
  miss: { label: "but", status: "failed" },
  error: { label: "error", status: "errored" },
  skip: { label: "skipped", status: "skipped" },
};

// The lines of a timeline that tell what was done to the run, and what that made it do.
const MARKED_LINES = ["killed", "recovery", "fault", "planted", "again"];

const NO_TIMELINE =
  "A sweep keeps no timeline of the runs that pass, since it may have thousands. " +
  "The command above makes this run alone, and keeps it: add --report html=FILE.";

function renderRun(run, commands, address) {
  const advice = labelled("to fix", run.sweep?.advice);
  const parts = [];
  if (run.killed) {
    parts.push(...titledList("Crash", [...labelled("killed", run.killed), ...advice]));
  }
  if (run.fault) {
    parts.push(...titledList("Fault", [...labelled("fault", run.fault), ...advice]));
  }
  if (run.planted) {
    const { where, text } = run.planted;
    parts.push(...titledList("Injected text", [...labelled("planted", where), ...labelled("as", text, "result")]));
  }
  parts.push(...titled("Why", run.failures.map(renderFailure)));
  parts.push(...titled("Judges", run.grades.map(renderGrade)));
  parts.push(...titledList("Run it again", renderCommands(commands)));
  parts.push(...titledList("Timeline", run.timeline.flatMap(renderTimelineLine)));
  if (run.timeline.length === 0 && run.repeat && run.status === "passed") {
    parts.push(...titled("Timeline", [element("p", {}, NO_TIMELINE)]));
  }
  const time = `${run.ms.toFixed(1)} ms`;
  const tokens = run.usage && `${run.usage.input_tokens} tokens in, ${run.usage.output_tokens} out`;
  const resumed = run.resumed ? "resumed" : null;
  const kept = run.kept && `kept in ${run.kept}`;
  const facts = note(run.status, time, tokens, formatDollars(run.usage?.cost), run.source, resumed, kept);
  facts.append(" · ", element("a", { href: address }, "link to this run"));
  parts.push(facts);
  return parts;
}

function renderFailure({ kind, always, expected, happened, place }) {
  const { label, status } = FAILURE_KINDS[kind];
  const hasSeveralLines = happened.includes("\n");
  return element(
    "dl",
    { className: `failure ${status}` },
    labelled(always ? "always" : "expected", expected),
    labelled(label, happened, hasSeveralLines ? "diff" : ""),
    labelled("at", formatPlace(place), "dim"),
  );
}

function renderGrade({ criterion, question, passed, reason, score, model, usage }) {
  let verdict = "no verdict";
  if (passed != null) {
    verdict = passed ? "passed" : "failed";
  }
  const grade = element(
    "dl",
    {},
    labelled("check", criterion),
    labelled("asked", question),
    labelled(verdict, reason || "It gave no reason."),
    labelled("score", score),
  );
  if (model) {
    const cost = formatDollars(usage?.cost);
    grade.append(...labelled("by", cost ? `${model} · ${cost}` : model, "dim"));
  }
  return grade;
}

// Depth 0 is a turn's heading, 1 is what happened in the turn, and 2 is what became of a call.
function renderTimelineLine({ depth, label, text, prompt }) {
  if (depth === 0) {
    return [element("dt", { className: "turn" }, `${label} ${text}`), element("dd", { className: label })];
  }
  const kind = MARKED_LINES.includes(label) ? `marked ${label}` : label;
  const className = depth === 2 ? `deep ${kind}` : kind;
  const content = prompt == null ? folded(text) : renderPrompt(text, verdict.prompts[prompt]);
  return [element("dt", { className }, label), element("dd", { className: kind }, content)];
}

// A system prompt or a list of tools, folded under its summary.
function renderPrompt(summary, whole) {
  const text = Array.isArray(whole) ? whole.map(formatTool).join("\n\n") : whole;
  return element("details", { className: "prompt" }, element("summary", {}, summary), text);
}

function formatTool({ name, description, parameters }) {
  return [name, description, parameters && JSON.stringify(parameters)].filter(Boolean).join("\n");
}
