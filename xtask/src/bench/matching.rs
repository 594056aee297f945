//! Matching and diffs.

use dryturn::trajectory::{CallsSeen, Expected, Mode, Trajectory};
use serde_json::{Value, json};

use super::rig::{Figure, Rig, print_growth, timed};

/// `count` OpenAI messages with a call each, over ten tools, as the peer's script makes them.
fn transcript(count: usize, shuffled: bool, arguments: impl Fn(usize) -> Value) -> String {
    // A prime stride visits every position once.
    let order = (0..count).map(|at| if shuffled { at * 7919 % count } else { at });
    let message = |(at, n): (usize, usize)| {
        let function =
            json!({"name": format!("tool_{}", n % 10), "arguments": arguments(n).to_string()});
        json!({"role": "assistant", "content": "", "tool_calls": [{"id": format!("c{at}"), "type": "function", "function": function}]})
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
    let theirs =
        |seconds: Option<f64>| seconds.map(|seconds| ("agentevals", Figure { seconds, mib: None }));
    let ten = theirs(
        peer.as_ref()
            .and_then(|peer| Some(1.0 / peer["throughput"]["unordered"]["per_s"].as_f64()?)),
    );

    let (actual, reference) = (
        transcript(10, true, distinct),
        transcript(10, false, distinct),
    );
    let (captured, expected) = (actual.parse()?, unordered(&reference)?);
    timed(|| Ok(expected.matches(&captured)?))?.print("Match 10 calls, already captured", ten);
    timed(|| Ok(expected.matches(&actual.parse()?)?))?
        .print("Match 10 calls, the transcript from JSON text", ten);
    timed(|| Ok(unordered(&reference)?.matches(&actual.parse()?)?))?
        .print("Match 10 calls, both sides from JSON text", ten);

    rig.write("actual.json", transcript(5000, true, distinct))?;
    rig.write("expected.json", transcript(5000, false, distinct))?;
    let ours = rig.dryturn(
        &[
            "match",
            "actual.json",
            "expected.json",
            "--mode",
            "unordered",
        ],
        0,
    )?;
    ours.print(
        "`dryturn match`, 5,000 shuffled calls (the peer's figure leaves out its start-up)",
        theirs(peer.and_then(|peer| peer["unordered"]["5000"]["wall_s"].as_f64())),
    );

    growth(rig, "distinct", distinct, false)?;
    growth(rig, "equal", |_| json!({"id": 1}), false)?;
    growth(rig, "wildcard", distinct, true)
}

/// One call is missing, so there is a diff to make.
fn growth(rig: &Rig, kind: &str, arguments: fn(usize) -> Value, wild: bool) -> anyhow::Result<()> {
    let (mut cached, mut captured, mut processes) = (Vec::new(), Vec::new(), Vec::new());
    for count in [10_000, 100_000] {
        let actual = transcript(count, true, arguments);
        let reference = match wild {
            true => (0..=count)
                .map(|n| format!("tool_{}", n % 10))
                .collect::<Value>()
                .to_string(),
            false => transcript(count + 1, false, arguments),
        };
        let copy = |_| {
            let expected =
                Expected::from_json(&reference, CallsSeen::Started).map_err(anyhow::Error::msg)?;
            anyhow::Ok((
                expected.mode(Mode::Unordered),
                actual.parse::<Trajectory>()?,
            ))
        };
        let copies = (0..100_000 / count)
            .map(copy)
            .collect::<Result<Vec<_>, _>>()?;
        // Ten copies in turn fill the processor's cache as one of ten times the size does.
        for (figures, copies) in [(&mut cached, &copies[..1]), (&mut captured, &copies[..])] {
            let mut in_turn = copies.iter().cycle();
            let differs = |(expected, actual): &(Expected, _)| expected.compare(actual);
            figures.push(timed(|| {
                Ok(matches!(in_turn.next().map(differs), Some(Ok(Some(_)))))
            })?);
        }
        rig.write("actual.json", actual)?;
        rig.write("expected.json", reference)?;
        processes.push(rig.dryturn(
            &[
                "match",
                "actual.json",
                "expected.json",
                "--mode",
                "unordered",
            ],
            1,
        )?);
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
