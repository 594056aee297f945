//! `cargo xtask fuzz`: seeded damage to good inputs, fed to every parser of ours. None may panic or hang.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anyhow::ensure;
use dryturn::eval::{FailureKind, KeptRun, Plan, read_rows};
use dryturn::messages::wire::{Api, Incoming};
use dryturn::prelude::*;
use dryturn::trajectory::{Answer, CallsSeen, Expected, Record, Turn, TurnState, import};
use fastrand::Rng;

use crate::transcripts::{FORMATS, request};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many damaged inputs each parser gets
    #[arg(long, default_value_t = 2000)]
    rounds: usize,
    /// Chooses the damage
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Further transcripts to damage
    transcripts: Vec<PathBuf>,
}

/// A parser that takes this long over one small input has hung.
const HUNG: Duration = Duration::from_secs(30);
const APIS: [Api; 3] = [Api::Chat, Api::Responses, Api::Messages];
const AWKWARD: [&str; 20] = [
    "null",
    "[]",
    "{}",
    "\"\"",
    "-1",
    "0",
    "1e308",
    "18446744073709551615",
    "true",
    "[null]",
    "[{}]",
    "\"é✓\"",
    "\"{{\"",
    "\"$any\"",
    "\"",
    "\n",
    ",",
    "é",
    "£",
    "99999999999999999999999999999999",
];

/// Replaces one value of a JSON text, or else one short stretch of any text.
fn damage(text: &str, random: &mut Rng) -> String {
    let awkward = AWKWARD[random.usize(..AWKWARD.len())];
    if let (Ok(mut json), Ok(new), true) = (
        serde_json::from_str(text),
        serde_json::from_str(awkward),
        random.bool(),
    ) {
        replace(&mut json, new, random);
        return json.to_string();
    }
    let words: Vec<&str> = text
        .split_inclusive([',', ':', ' ', '\n', '{', '[', '"'])
        .collect();
    let (at, other) = (
        random.usize(..=words.len()),
        random.choice(words.iter().copied()).unwrap_or_default(),
    );
    let (kept_to, rest) = (
        words[..at].concat(),
        words[(at + random.usize(..3)).min(words.len())..].concat(),
    );
    let ending = words
        .get(at)
        .filter(|_| random.bool())
        .and_then(|word| word.get(word.len() - 1..));
    [
        &*kept_to,
        if random.bool() { awkward } else { other },
        ending.unwrap_or_default(),
        &rest,
    ]
    .concat()
}

fn replace(json: &mut Value, new: Value, random: &mut Rng) {
    let inside: Vec<&mut Value> = match json {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    match random.choice(inside).filter(|_| random.u8(..6) > 0) {
        Some(inner) => replace(inner, new, random),
        None => *json = new,
    }
}

fn requests() -> Vec<(Api, String)> {
    let both = |api| [false, true].map(|stream| (api, request(api, 1, stream).to_string()));
    APIS.into_iter().flat_map(both).collect()
}

/// Ends the process with the last thing that it was sent, if nothing follows that in time.
fn watchdog() -> Sender<String> {
    let (sender, received) = channel();
    std::thread::spawn(move || {
        let mut last = String::new();
        loop {
            match received.recv_timeout(HUNG) {
                Ok(next) => last = next,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        eprintln!("{last}");
        std::process::exit(1);
    });
    sender
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let (scratch, mut random) = (tempfile::tempdir()?, Rng::with_seed(args.seed));
    let watch = watchdog();
    let mut fuzz = |parser: &str, samples: Vec<String>, read: &dyn Fn(&str) -> bool| {
        let mut accepted = 0;
        for sample in samples.iter().cycle().take(args.rounds) {
            let input =
                (0..random.u8(1..4)).fold(sample.clone(), |text, _| damage(&text, &mut random));
            watch.send(format!("{parser}: no end on {input:?}"))?;
            let outcome = catch_unwind(AssertUnwindSafe(|| read(&input)));
            accepted += usize::from(
                outcome.map_err(|_| anyhow::anyhow!("{parser}: a panic on {input:?}"))?,
            );
        }
        println!(
            "{parser}: {accepted} of {} were still accepted",
            args.rounds
        );
        ensure!(accepted > 0, "the damage never got past the first check");
        Ok(())
    };
    let kept =
        |file: &str| std::fs::read_to_string(crate::root().join("crates/dryturn").join(file));
    let saved = |name: &str, text: &str| {
        Some(scratch.path().join(name)).filter(|path| std::fs::write(path, text).is_ok())
    };
    let loads = |text: &str| {
        saved("a.eval.yaml", text)
            .is_some_and(|file| Plan::load(&[Suite::default()], &[file]).is_ok())
    };
    let reply = Reply::text("So.").and_call("refund", json!({"pence": 42}));
    let asked: Vec<String> = requests().into_iter().map(|(_, body)| body).collect();
    let answered: Vec<String> = requests()
        .iter()
        .flat_map(|(api, body)| Incoming::read(*api, body))
        .map(|asked| asked.respond(&reply))
        .collect();
    let logs = args
        .transcripts
        .iter()
        .map(std::fs::read_to_string)
        .collect::<Result<Vec<_>, _>>()?;
    let formats = FORMATS.map(|(_, write)| write(2).to_string());
    let path: dryturn::trajectory::Trajectory = asked[0].parse()?;

    fuzz(
        "transcripts",
        [&formats[..], &answered, &logs].concat(),
        &|text| import(text).is_ok(),
    )?;
    fuzz("requests", asked, &|text| {
        APIS.into_iter()
            .flat_map(|api| Incoming::read(api, text))
            .map(|asked| asked.respond(&reply).len())
            .sum::<usize>()
            > 0
    })?;
    fuzz("responses", answered, &|text| {
        APIS.into_iter()
            .flat_map(|api| [api.reply_from_json(text), api.reply_from_events(text)])
            .flatten()
            .count()
            > 0
    })?;
    let patterns = json!(["a", {"name": "refund", "arguments": {"pence": {"$gt": 1, "$lte": 50}, "to": {"$regex": "^a"}, "x": [1, "$any"]}}]);
    fuzz(
        "patterns and goldens",
        vec![patterns.to_string(), kept("tests/stored/1/golden.json")?],
        &|text| {
            Expected::from_json(text, CallsSeen::Started)
                .is_ok_and(|expected| expected.compare(&path).is_ok())
        },
    )?;
    fuzz(
        "verdicts",
        vec![r#"{"verdict": "yes", "score": 0.5, "reason": "So."}"#.to_owned()],
        &|text| dryturn::judge::Verdict::parse(text).is_ok(),
    )?;
    fuzz(
        "prices",
        vec!["£1,250.00, €12,50, 99p, $5k, GBP 999 or 1.2 million pounds on 2026-07-26".to_owned()],
        &|text| {
            let turn = Turn {
                input: text.to_owned(),
                steps: Vec::new(),
                state: TurnState::Completed {
                    answer: Answer::from_text(text),
                },
            };
            let failure = no_hallucinated_price().failure(&Record {
                turns: vec![turn],
                ..Record::default()
            });
            // A check turns its own panic into an error.
            assert!(
                failure
                    .as_ref()
                    .is_none_or(|failure| failure.kind != FailureKind::Error)
            );
            failure.is_none()
        },
    )?;
    fuzz(
        "datasets",
        vec!["Title\n\ninput,order\n\"a, \"\"b\"\"\nc\",007\r\né,\n".to_owned()],
        &|text| saved("rows.csv", text).is_some_and(|file| read_rows(&file, &["input"]).is_ok()),
    )?;
    fuzz(
        "scenario files",
        vec![kept("templates/dryturn.yaml")? + &kept("templates/refunds.yaml")?],
        &loads,
    )?;
    let template = "scenarios: [{name: '{{a}}', dataset: t.json, input: 'So {{ b|json }}', script: [text: '{{a}}'], expect: [regex: '^{{a}}']}]";
    std::fs::write(
        scratch.path().join("t.json"),
        r#"[{"a": "é(", "b": "[1]"}]"#,
    )?;
    fuzz("templates", vec![template.to_owned()], &loads)?;
    fuzz(
        "kept runs",
        vec![kept("tests/stored/1/runs/paid/run.json")?],
        &|text| saved("run.json", text).is_some() && KeptRun::read(scratch.path()).is_ok(),
    )?;
    fuzz(
        "reports",
        vec![kept("tests/stored/1/report.json")?],
        &|text| saved("r.json", text).is_some_and(|file| render(&file)),
    )
}

fn render(file: &Path) -> bool {
    use dryturn::report::{Html, Junit, Markdown, Reporter, Stored};
    let mut reports: [Box<dyn Reporter>; 3] = [
        Box::new(Html::new(Vec::new())),
        Box::new(Junit::new(Vec::new())),
        Box::new(Markdown::new(Vec::new())),
    ];
    Stored::read(file).is_ok_and(|stored| {
        let mut shown = |result| {
            reports
                .iter_mut()
                .all(|report| report.scenario(&result).is_ok())
        };
        stored.results().all(|result| result.is_ok_and(&mut shown))
    })
}
