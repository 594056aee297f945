//! Matching and diffs.

use dryturn::trajectory::{CallsSeen, Expected, Mode, Trajectory};
use serde_json::{Value, json};

use super::figure::{Figure, print_growth, timed};
use super::rig::Rig;

const MATCH: [&str; 5] = [
    "match",
    "actual.json",
    "expected.json",
    "--mode",
    "unordered",
];

/// `count` OpenAI messages with a call each, over ten tools, as the peer's script makes them.
fn transcript(count: usize, shuffled: bool, arguments: impl Fn(usize) -> Value) -> String {
    // A prime stride visits every position once.
    let order = (0..count).map(|at| if shuffled { at * 7919 % count } else { at });
    let message = |(at, n): (usize, usize)| {
        let function =
            json!({"name": format!("tool_{}", n % 10), "arguments": arguments(n).to_string()});
        let call = json!({"id": format!("c{at}"), "type": "function", "function": function});
        json!({"role": "assistant", "content": "", "tool_calls": [call]})
    };
    order
        .enumerate()
        .map(message)
        .collect::<Value>()
        .to_string()
}

fn distinct(n: usize) -> Value {
    json!({"id": n, "query": format!("q{n}")})
}

fn unordered(reference: &str) -> anyhow::Result<Expected> {
    Ok(Expected::like(reference.parse()?, CallsSeen::Started).mode(Mode::Unordered))
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let peer = rig.peer("agentevals", "matching.py", &["--sizes", "5000"])?;
    let theirs = |seconds: f64| ("agentevals", Figure::of_seconds(seconds));
    let printed = peer.unwrap_or_default();
    let matches_a_second = printed["throughput"]["unordered"]["per_s"].as_f64();
    let ten = matches_a_second.map(|rate| theirs(1.0 / rate));

    let actual = transcript(10, true, distinct);
    let reference = transcript(10, false, distinct);
    let captured = actual.parse()?;
    let expected = unordered(&reference)?;
    timed(|| Ok(expected.matches(&captured)?))?.print("Match 10 calls, already captured", ten);
    timed(|| Ok(expected.matches(&actual.parse()?)?))?
        .print("Match 10 calls, the transcript from JSON text", ten);
    timed(|| Ok(unordered(&reference)?.matches(&actual.parse()?)?))?
        .print("Match 10 calls, both sides from JSON text", ten);

    rig.write("actual.json", transcript(5000, true, distinct))?;
    rig.write("expected.json", transcript(5000, false, distinct))?;
    let ours = rig.dryturn(&MATCH, 0)?;
    ours.print(
        "`dryturn match`, 5,000 shuffled calls (the peer's figure leaves out its start-up)",
        printed["unordered"]["5000"]["wall_s"].as_f64().map(theirs),
    );

    growth(rig, "distinct", distinct, false)?;
    growth(rig, "equal", |_| json!({"id": 1}), false)?;
    growth(rig, "wildcard", distinct, true)
}

/// The time of one comparison, taking the pairs in turn. Each must find a difference.
fn time_diffs(pairs: &[(Expected, Trajectory)]) -> anyhow::Result<Figure> {
    let mut in_turn = pairs.iter().cycle();
    timed(|| match in_turn.next() {
        Some((expected, actual)) => Ok(expected.compare(actual)?.is_some()),
        None => Ok(false),
    })
}

/// One call is missing, so there is a diff to make.
fn growth(rig: &Rig, kind: &str, arguments: fn(usize) -> Value, wild: bool) -> anyhow::Result<()> {
    let mut cached = Vec::new();
    let mut captured = Vec::new();
    let mut processes = Vec::new();
    for count in [10_000, 100_000] {
        let actual = transcript(count, true, arguments);
        let reference = if wild {
            let names: Value = (0..=count).map(|n| format!("tool_{}", n % 10)).collect();
            names.to_string()
        } else {
            transcript(count + 1, false, arguments)
        };
        // Ten copies in turn fill the processor's cache as one of ten times the size does.
        let mut copies = Vec::new();
        for _ in 0..100_000 / count {
            let expected =
                Expected::from_json(&reference, CallsSeen::Started).map_err(anyhow::Error::msg)?;
            copies.push((expected.mode(Mode::Unordered), actual.parse()?));
        }
        cached.push(time_diffs(&copies[..1])?);
        captured.push(time_diffs(&copies)?);
        rig.write("actual.json", actual)?;
        rig.write("expected.json", reference)?;
        processes.push(rig.dryturn(&MATCH, 1)?);
    }
    print_growth(
        &format!("`dryturn match` and diff, 10,000 and 100,000 {kind} calls"),
        &processes,
    );
    print_growth("The same in the library, already captured", &captured);
    print_growth(
        "The same, with the 10,000 still in the processor's cache",
        &cached,
    );
    Ok(())
}
