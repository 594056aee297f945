//! The kinds of subject, each acting out one story: look an order up, refund it, and answer.

use std::collections::BTreeSet;
use std::path::Path;

use dryturn_agent::{Agent, Approval, Body, Effect, Tool};
use dryturn_eval::{InProcess, Options, Plan, Recordings, ScenarioResult, Stage, Status, Suite};
use dryturn_hitl::OneShot;
use dryturn_ledger::Work;
use dryturn_messages::{History, Message, Request};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use wiremock::matchers::{body_string_contains, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::in_process;

pub(crate) const ANSWER: &str = r#"{"owed": "£99"}"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    BuiltIn,
    /// A factory that opens the agent that it is handed.
    Factory,
    /// A factory whose function only asks the model for its answer.
    Function,
    /// A program that uses the endpoints.
    Program,
    /// A program that only prints its answer.
    SilentProgram,
    /// A Python function that does as `Program` does.
    Python,
    /// An async function that does as `Program` does, with tools of its own.
    InProcess,
    /// A service that does as `Program` does, but cannot pause.
    Service,
    /// A service that only gives its answer.
    RunningService,
    Log,
}

impl Kind {
    pub(crate) const ALL: [Self; 10] = [
        Self::BuiltIn,
        Self::Factory,
        Self::Function,
        Self::Program,
        Self::SilentProgram,
        Self::Python,
        Self::InProcess,
        Self::Service,
        Self::RunningService,
        Self::Log,
    ];

    /// Whether it, or the kind whose limits it shares, is one of `kinds`.
    pub(crate) fn is_among(self, kinds: &[Self]) -> bool {
        let like = match self {
            Self::Python | Self::InProcess | Self::Service => Self::Program,
            Self::RunningService => Self::SilentProgram,
            other => other,
        };
        kinds.contains(&self) || kinds.contains(&like)
    }

    /// Its file in `src/subject`.
    fn file(self) -> &'static str {
        match self {
            Self::BuiltIn => "built_in.rs",
            Self::Factory | Self::Function => "factory.rs",
            Self::Program | Self::SilentProgram => "program.rs",
            Self::Python => "python.rs",
            Self::InProcess => "in_process.rs",
            Self::Service => "http.rs",
            Self::RunningService => "running_service.rs",
            Self::Log => "log.rs",
        }
    }

    fn suite(self) -> Suite {
        let returning = |name, result: Value| {
            let body = Body::work(move |_, _| Work::done(Ok(result.clone())));
            Tool::untyped(name, body).effect(Effect::Idempotent)
        };
        let approval = match self {
            Self::Service => Approval::Never,
            _ => Approval::Always,
        };
        let agent = Agent::new()
            .tool(returning("lookup", json!({"total_pence": 4200})))
            .tool(returning("refund", json!("paid")).approval(approval));
        let suite = Suite::new(agent);
        match self {
            Self::Factory => suite.session(async |stage: Stage| stage.open()),
            Self::Function => suite.session(async |stage: Stage| {
                Ok(OneShot::new(move |input| answer(stage.clone(), input)))
            }),
            Self::InProcess => Suite::default().in_process(InProcess::new(in_process::answer)),
            _ => suite,
        }
    }

    /// The keys of a scenario in which it acts out the story.
    fn story(self) -> Value {
        let usage = json!({"input_tokens": 5, "output_tokens": 5, "cost": 1});
        let last = json!({"data": serde_json::from_str::<Value>(ANSWER).unwrap(), "usage": usage});
        let mut story = json!({
            "input": "Refund me.",
            "script": [
                {"call": "lookup", "usage": usage},
                {"call": {"name": "refund", "arguments": {"pence": 4200}}, "usage": usage},
                last,
            ],
            "human": [{"approve": "refund"}],
        });
        match self {
            Self::BuiltIn | Self::Factory | Self::InProcess => story,
            Self::Program => {
                let this = std::env::current_exe().unwrap();
                story["agent"] = json!({"run": [this, "agent"], "protocol": "jsonl"});
                story
            }
            Self::Python => {
                story["agent"] = json!({"python": "agent:answer"});
                story
            }
            Self::Service => {
                let url = "http://127.0.0.1:${DRYTURN_PORT}";
                let http = json!({"url": url, "body": "${INPUT}", "settle": "0s"});
                story["agent"] = json!({"run": ["python3", "service.py"], "http": http});
                story["human"] = json!([]);
                story
            }
            Self::RunningService => {
                let http = json!({"url": "SERVER/service", "body": "${INPUT}"});
                json!({"input": "Refund me.", "agent": {"http": http}})
            }
            Self::Function => json!({"input": "Refund me.", "script": [last]}),
            Self::SilentProgram => {
                json!({"input": "Refund me.", "agent": {"run": ["echo", ANSWER]}})
            }
            Self::Log => json!({"transcript": "log.json"}),
        }
    }
}

async fn answer(stage: Stage, input: String) -> Result<String, String> {
    let mut history = History::default();
    history.push(Message::User(input));
    let reply = stage.model.reply(Request::new(&history)).await;
    reply
        .map(|reply| reply.whole_text())
        .map_err(|why| why.to_string())
}

pub(crate) fn all_are_listed() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/subject")).unwrap();
    let files = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let is_shared = |file: &str| matches!(file, "mod.rs" | "bridged.rs");
    let kinds: BTreeSet<_> = files.filter(|file| !is_shared(file)).collect();
    assert_eq!(
        kinds,
        Kind::ALL
            .iter()
            .map(|kind| kind.file().to_owned())
            .collect()
    );
}

/// A project in which one kind of subject is run, with a server that stands in for real models.
pub(crate) struct Bench {
    kind: Kind,
    folder: TempDir,
    server: MockServer,
    runtime: Runtime,
}

impl Bench {
    pub(crate) fn new(kind: Kind) -> Self {
        let runtime = Runtime::new().unwrap();
        let folder = TempDir::new().unwrap();
        write_files(folder.path());
        Self {
            kind,
            folder,
            server: runtime.block_on(model_server()),
            runtime,
        }
    }

    /// Runs the story with these further keys, or says why it does not load. `SERVER` in them stands
    /// for the model server's URL.
    pub(crate) fn run(&self, keys: &[&Value]) -> Result<ScenarioResult, String> {
        self.run_with(keys, None)
    }

    /// Like `run`, twice: the result is that of replaying the first run.
    pub(crate) fn replay(&self, keys: &[&Value]) -> Result<ScenarioResult, String> {
        let recordings = TempDir::new().unwrap();
        self.run_with(keys, Some(Recordings::Record(recordings.path().to_owned())))?;
        self.run_with(keys, Some(Recordings::Replay(recordings.path().to_owned())))
    }

    fn run_with(
        &self,
        keys: &[&Value],
        recordings: Option<Recordings>,
    ) -> Result<ScenarioResult, String> {
        let mut scenario = self.kind.story();
        scenario["name"] = "s".into();
        for (key, value) in keys.iter().flat_map(|keys| keys.as_object().unwrap()) {
            scenario[key] = value.clone();
        }
        let text = json!({"scenarios": [scenario]})
            .to_string()
            .replace("SERVER", &self.server.uri());
        let file = self.folder.path().join("a.eval.yaml");
        std::fs::write(&file, text).unwrap();
        let plan =
            Plan::load(&[self.kind.suite()], &[file]).map_err(|errors| errors.to_string())?;

        let mut options = Options::default();
        options.keep = Some(self.folder.path().join("kept"));
        options.recordings = recordings;
        let mut results = Vec::new();
        self.runtime
            .block_on(plan.run(options, std::future::pending(), |result| {
                results.push(result)
            }));
        Ok(results.remove(0))
    }
}

/// The status of a scenario that loaded, with its failures, or why it did not load.
pub(crate) fn describe(outcome: &Result<ScenarioResult, String>) -> String {
    match outcome {
        Ok(result) => {
            let failures = result.runs.iter().flat_map(|run| &run.failures);
            let messages: Vec<_> = failures.map(|failure| failure.message.as_str()).collect();
            format!("{}: {}", result.status, messages.join("; "))
        }
        Err(why) => format!("not loaded: {why}"),
    }
}

pub(crate) fn has_status(outcome: &Result<ScenarioResult, String>, status: Status) -> bool {
    outcome.as_ref().is_ok_and(|result| result.status == status)
}

fn write_files(folder: &Path) {
    let call = |name, arguments| {
        let call = json!({"id": name, "function": {"name": name, "arguments": arguments}});
        json!({"role": "assistant", "tool_calls": [call]})
    };
    let result = |name| json!({"role": "tool", "tool_call_id": name, "content": "ok"});
    let log = |answer| {
        json!([
            {"role": "user", "content": "Refund me."},
            call("lookup", "{}"),
            result("lookup"),
            call("refund", r#"{"pence": 4200}"#),
            result("refund"),
            {"role": "assistant", "content": answer},
        ])
    };
    let files = [
        ("log.json", log(ANSWER)),
        ("other.json", log("other")),
        ("golden.json", json!({"version": 1, "calls": []})),
        ("rows.json", json!([{"n": 1}])),
    ];
    for (name, json) in files {
        std::fs::write(folder.join(name), json.to_string()).unwrap();
    }
    std::fs::write(folder.join("agent.py"), include_str!("agent.py")).unwrap();
    std::fs::write(folder.join("service.py"), include_str!("service.py")).unwrap();
}

/// It says `told` to a request with `MAGIC` in it, looks up once for `LOOK`, and else says `live`.
/// As a user with the goal `BYE` it says `told` and stops.
/// Its embeddings have nothing in common. At `/service` it is an agent.
async fn model_server() -> MockServer {
    let saying = |message: Value| {
        let reply =
            json!({"model": "m", "choices": [{"message": message, "finish_reason": "stop"}]});
        ResponseTemplate::new(200).set_body_json(reply)
    };
    let text = |text: &str| saying(json!({"role": "assistant", "content": text}));
    let lookup =
        json!({"id": "1", "type": "function", "function": {"name": "lookup", "arguments": "{}"}});
    let vectors =
        json!({"data": [{"index": 0, "embedding": [1, 0]}, {"index": 1, "embedding": [0, 1]}]});
    let mocks = [
        Mock::given(path("/service"))
            .respond_with(ResponseTemplate::new(200).set_body_json(ANSWER)),
        Mock::given(path("/embeddings"))
            .respond_with(ResponseTemplate::new(200).set_body_json(vectors)),
        Mock::given(body_string_contains("BYE")).respond_with(text("told ###STOP###")),
        Mock::given(body_string_contains("MAGIC")).respond_with(text("told")),
        Mock::given(body_string_contains("tool_call_id")).respond_with(text("live")),
        Mock::given(body_string_contains("LOOK"))
            .respond_with(saying(json!({"role": "assistant", "tool_calls": [lookup]}))),
        Mock::given(path("/chat/completions")).respond_with(text("live")),
    ];
    let server = MockServer::start().await;
    for mock in mocks {
        mock.mount(&server).await;
    }
    server
}
