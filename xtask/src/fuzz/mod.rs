//! `cargo xtask fuzz`: seeded damage to good inputs, fed to every parser of ours. None may panic or hang.

mod damage;
mod exploring;
mod routes;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anyhow::ensure;
use dryturn::eval::{FailureKind, KeptRun, Plan, read_rows};
use dryturn::messages::wire::{Api, Incoming};
use dryturn::prelude::*;
use dryturn::trajectory::{
    Answer, Call, CallStatus, CallsSeen, Expected, Record, Trajectory, Turn, TurnState, import,
};
use fastrand::Rng;

use self::damage::damage;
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
const APIS: [Api; 4] = [Api::Chat, Api::Responses, Api::Messages, Api::Gemini];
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

struct Fuzzer {
    rounds: usize,
    random: Rng,
    watchdog: Sender<String>,
}

impl Fuzzer {
    /// Feeds damaged samples to `accepts`, which says whether the parser took its input.
    fn feed(
        &mut self,
        parser: &str,
        samples: &[String],
        accepts: impl Fn(&str) -> bool,
    ) -> anyhow::Result<()> {
        let mut accepted = 0;
        for sample in samples.iter().cycle().take(self.rounds) {
            let mut input = sample.clone();
            for _ in 0..self.random.u8(1..4) {
                input = damage(&input, &mut self.random);
            }
            self.watchdog
                .send(format!("{parser}: no end on {input:?}"))?;
            match catch_unwind(AssertUnwindSafe(|| accepts(&input))) {
                Ok(true) => accepted += 1,
                Ok(false) => {}
                Err(_) => anyhow::bail!("{parser}: a panic on {input:?}"),
            }
        }
        println!(
            "{parser}: {accepted} of {} were still accepted",
            self.rounds
        );
        ensure!(accepted > 0, "the damage never got past the first check");
        Ok(())
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let mut fuzzer = Fuzzer {
        rounds: args.rounds,
        random: Rng::with_seed(args.seed),
        watchdog: watchdog(),
    };
    wire_formats(&mut fuzzer, &args.transcripts)?;
    checks(&mut fuzzer)?;
    routes::run(&mut fuzzer)?;
    exploring::run(&mut fuzzer)?;
    timelines(&mut fuzzer)?;
    files(&mut fuzzer)
}

/// The text of a file that ships with the `dryturn` crate.
fn sample(file: &str) -> std::io::Result<String> {
    std::fs::read_to_string(crate::root().join("crates/dryturn").join(file))
}

fn wire_formats(fuzzer: &mut Fuzzer, more_transcripts: &[PathBuf]) -> anyhow::Result<()> {
    let reply = Reply::text("So.").and_call("refund", json!({"pence": 42}));
    let mut requests = Vec::new();
    let mut responses = Vec::new();
    for api in APIS {
        for stream in [false, true] {
            let body = request(api, 1, stream).to_string();
            if let Ok(incoming) = Incoming::read(api, &body) {
                responses.push(incoming.respond(&reply));
            }
            requests.push(body);
        }
    }
    let mut transcripts = FORMATS.map(|(_, write)| write(2).to_string()).to_vec();
    transcripts.extend_from_slice(&responses);
    for file in more_transcripts {
        transcripts.push(std::fs::read_to_string(file)?);
    }

    fuzzer.feed("transcripts", &transcripts, |text| import(text).is_ok())?;
    fuzzer.feed("requests", &requests, |text| {
        let mut accepted = false;
        for api in APIS {
            if let Ok(incoming) = Incoming::read(api, text) {
                accepted |= !incoming.respond(&reply).is_empty();
            }
        }
        accepted
    })?;
    fuzzer.feed("responses", &responses, |text| {
        let mut accepted = false;
        for api in APIS {
            accepted |= api.reply_from_json(text).is_ok();
            accepted |= api.reply_from_events(text).is_ok();
        }
        accepted
    })
}

fn checks(fuzzer: &mut Fuzzer) -> anyhow::Result<()> {
    let trajectory: Trajectory = request(Api::Chat, 1, false).to_string().parse()?;
    let arguments =
        json!({"pence": {"$gt": 1, "$lte": 50}, "to": {"$regex": "^a"}, "x": [1, "$any"]});
    let patterns = json!(["a", {"name": "refund", "arguments": arguments}]).to_string();
    let golden = sample("tests/stored/1/golden.json")?;
    fuzzer.feed("patterns and goldens", &[patterns, golden], |text| {
        Expected::from_json(text, CallsSeen::Started)
            .is_ok_and(|expected| expected.compare(&trajectory).is_ok())
    })?;
    let verdict = r#"{"verdict": "yes", "score": 0.5, "reason": "So."}"#;
    fuzzer.feed("verdicts", &[verdict.to_owned()], |text| {
        dryturn::judge::Verdict::parse(text).is_ok()
    })?;
    let prices = "£1,250.00, €12,50, 99p, $5k, GBP 999 or 1.2 million pounds on 2026-07-26";
    fuzzer.feed("prices", &[prices.to_owned()], passes_price_check)
}

/// A result that is JSON in text, which a timeline lays out.
fn timelines(fuzzer: &mut Fuzzer) -> anyhow::Result<()> {
    let inner = json!({"rows": [[], {}, "a\nb", 1e300]}).to_string();
    let result = json!({"body": inner, "é": [null, "\""]}).to_string();
    fuzzer.feed("results in timelines", &[result], |text| {
        let mut call = Call::new("lookup", json!({})).with_status(CallStatus::Ran);
        call.result = Some(text.into());
        let mut record = Record::default();
        record.turns.push(Turn::new("Hi.", TurnState::Running));
        record.trajectory.calls.push(call);
        let mut written = Vec::new();
        let is_written = dryturn::report::write_timeline(&mut written, &record).is_ok();
        is_written && String::from_utf8_lossy(&written).contains("JSON in text")
    })
}

fn passes_price_check(text: &str) -> bool {
    let turn = Turn::new(
        text,
        TurnState::Completed {
            answer: Answer::from_text(text),
        },
    );
    let record = Record::new(vec![turn], Trajectory::default());
    let Some(failure) = no_hallucinated_price().failure(&record) else {
        return true;
    };
    // A check turns its own panic into an error.
    assert!(failure.kind != FailureKind::Error);
    false
}

fn files(fuzzer: &mut Fuzzer) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let saved = |name: &str, text: &str| {
        let path = scratch.path().join(name);
        std::fs::write(&path, text).map(|()| path)
    };
    let loads = |text: &str| {
        saved("a.eval.yaml", text)
            .is_ok_and(|file| Plan::load(&[Suite::default()], &[file]).is_ok())
    };

    let dataset = "Title\n\ninput,order\n\"a, \"\"b\"\"\nc\",007\r\né,\n";
    fuzzer.feed("datasets", &[dataset.to_owned()], |text| {
        saved("rows.csv", text).is_ok_and(|file| read_rows(&file, &["input"]).is_ok())
    })?;
    let scenarios = sample("templates/dryturn.yaml")? + &sample("templates/refunds.yaml")?;
    fuzzer.feed("scenario files", &[scenarios], loads)?;
    let every_key = include_str!("every_key.yaml").to_owned();
    fuzzer.feed("agents, users and searches", &[every_key], loads)?;
    let template = "scenarios: [{name: '{{a}}', dataset: t.json, input: 'So {{ b|json }}', \
                    script: [text: '{{a}}'], expect: [regex: '^{{a}}']}]";
    saved("t.json", r#"[{"a": "é(", "b": "[1]"}]"#)?;
    fuzzer.feed("templates", &[template.to_owned()], loads)?;
    let kept_run = sample("tests/stored/1/runs/paid/run.json")?;
    fuzzer.feed("kept runs", &[kept_run], |text| {
        saved("run.json", text).is_ok() && KeptRun::read(scratch.path()).is_ok()
    })?;
    let report = sample("tests/stored/1/report.json")?;
    fuzzer.feed("reports", &[report], |text| {
        saved("r.json", text).is_ok_and(|file| renders(&file))
    })
}

/// Whether a stored report can be read, and written again in other formats.
fn renders(file: &Path) -> bool {
    use dryturn::report::{Html, Junit, Markdown, Reporter, Stored};
    let mut reports: [Box<dyn Reporter>; 3] = [
        Box::new(Html::new(Vec::new(), Default::default())),
        Box::new(Junit::new(Vec::new(), Default::default())),
        Box::new(Markdown::new(Vec::new(), Default::default())),
    ];
    let Ok(stored) = Stored::read(file) else {
        return false;
    };
    for result in stored.results() {
        let Ok(result) = result else {
            return false;
        };
        for report in &mut reports {
            if report.scenario(&result).is_err() {
                return false;
            }
        }
    }
    true
}
