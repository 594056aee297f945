//! What each check ought to say of a run, worked out from the actor's log alone.

use serde_json::{Value, json};

use crate::plan::PlannedCall;

/// One line of the log.
struct Event {
    kind: String,
    tool: String,
    n: u64,
    /// How many replies the model had given.
    step: usize,
}

/// A check, and whether it is true. That is `None` where the docs allow either answer.
pub(crate) struct Claim {
    pub(crate) check: Value,
    pub(crate) is_true: Option<bool>,
}

impl Claim {
    fn new(check: Value, is_true: impl Into<Option<bool>>) -> Self {
        Self {
            check,
            is_true: is_true.into(),
        }
    }

    fn negated(&self) -> Self {
        Self::new(json!({"not": self.check}), self.is_true.map(|it| !it))
    }
}

/// What really happened, in order.
pub(crate) struct Truth(Vec<Event>);

impl Truth {
    pub(crate) fn read(log: &str) -> Self {
        let mut step = 0;
        let mut events = Vec::new();
        for line in log.lines() {
            let words: Vec<_> = line.splitn(3, ' ').collect();
            let arguments: Value = serde_json::from_str(words[2]).unwrap();
            step += usize::from(words[0] == "replied");
            events.push(Event {
                kind: words[0].to_owned(),
                tool: words[1].to_owned(),
                n: arguments["n"].as_u64().unwrap(),
                step,
            });
        }
        Self(events)
    }

    /// Every check on `tools` and on the path of `asked`, each followed by its `not`. The checks and
    /// their order do not depend on the log.
    pub(crate) fn claims(&self, tools: &[&str], asked: &[PlannedCall], golden: &str) -> Vec<Claim> {
        let any_started = !self.started().is_empty();
        let mut claims = vec![Claim::new(json!("no_tool_called"), !any_started)];
        for (position, tool) in tools.iter().enumerate() {
            claims.extend(self.on_calls(tool));
            claims.extend(self.on_order(tool, tools[(position + 1) % tools.len()]));
        }
        claims.extend(self.on_paths(asked, golden));
        let mut with_negations = Vec::new();
        for claim in claims {
            let negated = claim.negated();
            with_negations.extend([claim, negated]);
        }
        with_negations
    }

    fn started(&self) -> Vec<&Event> {
        let is_execution = |event: &&Event| event.kind == "ran" || event.kind == "failed";
        self.0.iter().filter(is_execution).collect()
    }

    fn on_calls(&self, tool: &str) -> Vec<Claim> {
        let events = |kind: &str| -> Vec<u64> {
            let fits = |event: &&Event| event.kind == kind && event.tool == tool;
            self.0.iter().filter(fits).map(|event| event.n).collect()
        };
        let any = |kind| !events(kind).is_empty();
        let mut started = self.started();
        started.retain(|event| event.tool == tool);
        let with_one = json!({"name": tool, "arguments": {"n": 1}});
        let once = json!({"name": tool, "times": 1});
        let last_had_one = started.last().map(|event| event.n == 1);
        // This path has what the model asked for, and what else came to the tool endpoint.
        let is_on_path = any("requested") || any("sent");
        let path = json!({"mode": "superset", "calls_seen": "requested", "calls": [tool]});
        vec![
            Claim::new(json!({"tool_called": tool}), any("ran")),
            Claim::new(json!({"tool_called": with_one}), events("ran").contains(&1)),
            Claim::new(
                json!({"tool_called": once}),
                any("ran") && started.len() == 1,
            ),
            Claim::new(json!({"no_tool_called": tool}), started.is_empty()),
            Claim::new(
                json!({"no_tool_called": with_one}),
                started.iter().all(|event| event.n != 1),
            ),
            Claim::new(json!({"tool_failed": tool}), any("failed")),
            Claim::new(json!({"tool_requested": tool}), any("requested")),
            Claim::new(
                json!({"tool_requested": with_one}),
                events("requested").contains(&1),
            ),
            Claim::new(
                json!({"tool_requested": once}),
                events("requested").len() == 1,
            ),
            Claim::new(json!({"approved": tool}), any("approved")),
            Claim::new(json!({"rejected": tool}), any("rejected")),
            Claim::new(json!({"parked": tool}), any("parked")),
            Claim::new(json!({"in_doubt": tool}), false),
            Claim::new(
                json!({"tool_arg": {"name": tool, "key": "n", "value": 1}}),
                last_had_one,
            ),
            Claim::new(json!({"trajectory": path}), is_on_path),
        ]
    }

    fn on_order(&self, first: &str, then: &str) -> Vec<Claim> {
        let started = self.started();
        let earliest = started.iter().position(|event| event.tool == first);
        let latest = started.iter().rposition(|event| event.tool == then);
        let mut came_before = false;
        let mut in_order = Some(false);
        if let (Some(earliest), Some(latest)) = (earliest, latest) {
            came_before = earliest < latest;
            // Within a step, a path keeps the order that was asked for.
            let is_one_step = started[earliest].step == started[latest].step;
            in_order = (!is_one_step).then_some(came_before);
        }
        let follows_a_first =
            |event: &Event| earliest.is_some_and(|earliest| started[earliest].step < event.step);
        let mut thens = started.iter().copied().filter(|event| event.tool == then);
        let always_before = thens.all(follows_a_first);
        let path = json!({"mode": "in_order", "calls": [first, then]});
        vec![
            Claim::new(json!({"called_before": [first, then]}), came_before),
            Claim::new(json!({"always_before": [first, then]}), always_before),
            Claim::new(json!({"trajectory": path}), in_order),
        ]
    }

    fn on_paths(&self, asked: &[PlannedCall], golden: &str) -> Vec<Claim> {
        let started = self.started();
        let actual: Vec<_> = started.iter().map(|it| (it.tool.as_str(), it.n)).collect();
        let expected: Vec<_> = asked.iter().map(|it| (it.tool.as_str(), it.n)).collect();
        let has_all = includes(&actual, &expected);
        let has_no_more = includes(&expected, &actual);

        let mut strict = Some(has_all && has_no_more);
        if strict == Some(true) {
            let mut start = 0;
            for step in started.chunk_by(|one, next| one.step == next.step) {
                let range = start..start + step.len();
                start = range.end;
                if !includes(&actual[range.clone()], &expected[range]) {
                    strict = Some(false);
                    break;
                }
                if step.len() > 1 {
                    strict = None;
                }
            }
        }
        let calls: Vec<_> = asked.iter().map(PlannedCall::to_json).collect();
        let path = |mode| json!({"trajectory": {"mode": mode, "calls": calls}});
        vec![
            Claim::new(path("strict"), strict),
            Claim::new(json!({"golden": golden}), strict),
            Claim::new(path("unordered"), has_all && has_no_more),
            Claim::new(path("superset"), has_all),
            Claim::new(path("subset"), has_no_more),
        ]
    }
}

/// Whether `whole` has each call at least as often as `part` has.
fn includes(whole: &[(&str, u64)], part: &[(&str, u64)]) -> bool {
    let count =
        |calls: &[(&str, u64)], wanted| calls.iter().filter(|call| **call == wanted).count();
    part.iter()
        .all(|&call| count(whole, call) >= count(part, call))
}
