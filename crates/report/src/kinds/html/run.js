// One run: where it crashed, why it failed, what judges said, and its timeline.

const FAILURE_KINDS = {
  miss: { label: "but", status: "failed" },
  error: { label: "error", status: "errored" },
  skip: { label: "skipped", status: "skipped" },
};

function renderRun(run) {
  const parts = [];
  if (run.killed) {
    const crash = element("dl", {}, labelled("killed", run.killed), labelled("to fix", run.sweep?.advice));
    parts.push(...titled("Crash", [crash]));
  }
  if (run.fault) {
    const fault = element("dl", {}, labelled("fault", run.fault), labelled("to fix", run.sweep?.advice));
    parts.push(...titled("Fault", [fault]));
  }
  if (run.planted) {
    const { where, text, point } = run.planted;
    const rows = [labelled("planted", where), labelled("as", text, "result"), labelled("repeat", `--inject-at ${point}`, "data")];
    parts.push(...titled("Injected text", [element("dl", {}, rows.flat())]));
  }
  parts.push(...titled("Why", run.failures.map(renderFailure)));
  parts.push(...titled("Judges", run.grades.map(renderGrade)));
  if (run.timeline.length > 0) {
    const timeline = element("dl", {}, run.timeline.flatMap(renderTimelineLine));
    parts.push(...titled("Timeline", [timeline]));
  }
  const time = `${run.ms.toFixed(1)} ms`;
  const tokens = run.usage && `${run.usage.input_tokens} tokens in, ${run.usage.output_tokens} out`;
  const resumed = run.resumed ? "resumed" : null;
  const kept = run.kept && `kept in ${run.kept}`;
  parts.push(note(run.status, time, tokens, formatDollars(run.usage?.cost), run.source, resumed, kept));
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

function renderGrade({ criterion, passed, reason, model, usage }) {
  let verdict = "no verdict";
  if (passed != null) {
    verdict = passed ? "passed" : "failed";
  }
  const grade = element("dl", {}, labelled("check", criterion), labelled(verdict, reason));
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
  const className = depth === 2 ? "deep" : "";
  const content = prompt == null ? text : renderPrompt(text, verdict.prompts[prompt]);
  return [element("dt", { className }, label), element("dd", { className: label }, content)];
}

// A system prompt or a list of tools, folded under its summary.
function renderPrompt(summary, whole) {
  const text = Array.isArray(whole) ? whole.map(formatTool).join("\n\n") : whole;
  return element("details", { className: "prompt" }, element("summary", {}, summary), text);
}

function formatTool({ name, description, parameters }) {
  return [name, description, parameters && JSON.stringify(parameters)].filter(Boolean).join("\n");
}
