//! Matching, diffs and import.

use dryturn::trajectory::{CallsSeen, Expected, ExpectedCall, Mode, Trajectory};
use serde_json::{Value, json};

use super::rig::{Figure, Rig, timed};

/// `count` OpenAI messages with a call each, over ten tools, as the peer's script makes them.
fn transcript(count: usize, shuffled: bool, arguments: impl Fn(usize) -> Value) -> String {
    // A prime stride visits every position once.
    let order = (0..count).map(|at| if shuffled { at * 7919 % count } else { at });
    let message = |(at, n): (usize, usize)| {
        let function =
            json!({"name": format!("tool_{}", n % 10), "arguments": arguments(n).to_string()});
        json!({"role": "assistant", "content": "", "tool_calls": [{"id": format!("c{at}"), "type": "function", "function": function}]})
    };
    order.enumerate().map(message).collect::<Value>().to_string()
}

fn distinct(n: usize) -> Value {
    json!({"id": n, "query": format!("q{n}")})
}

fn unordered(reference: &str) -> anyhow::Result<Expected> {
    Ok(Expected::like(reference.parse()?, CallsSeen::Started).mode(Mode::Unordered))
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let peer = rig.peer("agentevals", "matching.py", &["--sizes", "5000"])?;
    let theirs =
        |seconds: Option<f64>| seconds.map(|seconds| ("agentevals", Figure { seconds, mib: None }));
    let ten = theirs(
        peer.as_ref()
            .and_then(|peer| Some(1.0 / peer["throughput"]["unordered"]["per_s"].as_f64()?)),
    );

    let (actual, reference) = (transcript(10, true, distinct), transcript(10, false, distinct));
    let (captured, expected) = (actual.parse()?, unordered(&reference)?);
    timed(|| Ok(expected.matches(&captured)?))?.print("Match 10 calls, already captured", ten);
    timed(|| Ok(unordered(&reference)?.matches(&actual.parse()?)?))?
        .print("Match 10 calls, both sides from JSON text", ten);

    rig.write("actual.json", transcript(5000, true, distinct))?;
    rig.write("expected.json", transcript(5000, false, distinct))?;
    let ours = rig.dryturn(&["match", "actual.json", "expected.json", "--mode", "unordered"], 0)?;
    ours.print(
        "`dryturn match`, 5,000 shuffled calls (the peer's figure leaves out its start-up)",
        theirs(peer.and_then(|peer| peer["unordered"]["5000"]["wall_s"].as_f64())),
    );

    for count in [10_000, 100_000] {
        let calls = |arguments: fn(usize) -> Value| {
            transcript(count, true, arguments).parse::<Trajectory>()
        };
        let wildcards =
            Expected::new((0..=count).map(|n| ExpectedCall::any(format!("tool_{}", n % 10))))
                .mode(Mode::Unordered);
        for (kind, actual, expected) in [
            ("distinct", calls(distinct)?, unordered(&transcript(count + 1, false, distinct))?),
            (
                "equal",
                calls(|_| json!({"id": 1}))?,
                unordered(&transcript(count + 1, false, |_| json!({"id": 1})))?,
            ),
            ("wildcard", calls(distinct)?, wildcards),
        ] {
            timed(|| Ok(expected.compare(&actual)?.is_some()))?
                .print(&format!("Match and diff {count} {kind} calls"), None);
        }
    }
    Ok(())
}
