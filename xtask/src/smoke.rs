//! `cargo xtask smoke`: our three clients against a real server that we did not write.
//!
//! It tests the wire and not the model, which is so small that it calls a tool only at temperature
//! 0 and after two worked examples.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, ensure};
use dryturn::eval::{FailureKind, Options, Plan};
use dryturn::judge::{Judge, async_trait};
use dryturn::messages::wire::Api;
use dryturn::messages::{History, Message};
use dryturn::model::{HttpModel, Model, ModelConfig, ModelError, Request, ScriptedModel};
use dryturn::prelude::*;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A GGUF file of a small chat model, such as SmolLM2-135M-Instruct
    model: PathBuf,

    /// llama.cpp's server
    #[arg(long, default_value = "llama-server")]
    server: PathBuf,
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Plays the worked examples, then lets the real model go on.
struct Primed {
    examples: ScriptedModel,
    real: Arc<HttpModel>,
}

#[async_trait]
impl Model for Primed {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        if self.examples.unread().is_empty() {
            self.real.reply(request).await
        } else {
            self.examples.reply(request).await
        }
    }
}

/// Shows the real model one verdict first, since the server enforces a schema only for Chat.
struct PrimedJudge(Arc<HttpModel>);

#[async_trait]
impl Model for PrimedJudge {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let example = Message::Assistant(Reply::text(
            r#"{"reason": "It is.", "verdict": "yes", "score": 1}"#,
        ));
        let asked = request.history.messages();
        let mut history = History::default();
        for message in asked.iter().chain([&example]).chain(asked) {
            history.push(message.clone());
        }
        let mut primed = request;
        primed.history = &history;
        self.0.reply(primed).await
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?
        .local_addr()?
        .port();
    let mut command = Command::new(&args.server);
    command
        .arg("--model")
        .arg(&args.model)
        .arg("--chat-template-file")
        .arg(crate::root().join("xtask/src/smoke.jinja"))
        .args(["--port", &port.to_string()]);
    command
        .args([
            "--host",
            "127.0.0.1",
            "--ctx-size",
            "2048",
            "--parallel",
            "1",
            "--jinja",
            "--offline",
        ])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let _server = Server(
        command
            .spawn()
            .with_context(|| format!("{} could not be started", args.server.display()))?,
    );
    tokio::runtime::Runtime::new()?.block_on(async {
        for (api, path) in [
            (Api::Chat, "/v1"),
            (Api::Responses, "/v1"),
            (Api::Messages, ""),
        ] {
            for stream in [false, true] {
                let base_url = Some(format!("http://127.0.0.1:{port}{path}"));
                let params = [("temperature".to_owned(), json!(0))].into_iter().collect();
                // The retries also wait for the server to load its model.
                let mut config = ModelConfig::default();
                config.api = Some(api);
                config.name = Some("local".into());
                config.base_url = base_url;
                config.stream = stream;
                config.params = params;
                config.max_tokens = Some(200);
                config.retries = Some(6);
                let said = try_client(Arc::new(HttpModel::new(config)?))
                    .await
                    .with_context(|| format!("{api:?}, stream: {stream}"))?;
                println!("{api:?}, stream: {stream}: {said}");
            }
        }
        Ok(())
    })
}

/// Runs one scenario with a tool call and a judged check, and says what came of it.
async fn try_client(model: Arc<HttpModel>) -> anyhow::Result<String> {
    let mut hello = History::default();
    hello.push(Message::User("Hello.".to_owned()));
    ensure!(
        model.reply(Request::new(&hello)).await?.usage.is_some(),
        "a reply has no usage"
    );

    let examples = ["Oslo", "Lima"].map(|city| {
        [
            Reply::call("get_weather", json!({"city": city})),
            Reply::text(format!("It is sunny in {city}.")),
        ]
    });
    let schema = Schema::try_from(
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}),
    )
    .map_err(anyhow::Error::msg)?;
    let mut case = scenario("weather").live();
    for city in ["Oslo", "Lima", "Paris"] {
        case = case.input(format!("What is the weather in {city}?"));
    }
    let case = case.stub(
        "get_weather",
        Stub::returns(json!("sunny"))
            .parameters(schema)
            .description("Gives the weather in a city."),
    );
    let case = case
        .expect(
            tool_called("get_weather")
                .with(json!({"city": "Paris"}))
                .times(1),
        )
        .expect(contains("Paris"));
    let primed = Primed {
        examples: ScriptedModel::new(examples.concat()),
        real: model.clone(),
    };
    let suite = Suite::new(Agent::new().without_tool("ask_user"))
        .model(Arc::new(primed))
        .judge(Judge::model(Arc::new(PrimedJudge(model))));

    let mut runs = Vec::new();
    let plan = Plan::of(
        &suite,
        [case.expect(rubric("The answer is about the weather."))],
    )?;
    let mut options = Options::default();
    options.keep_failures = false;
    plan.run(options, std::future::pending(), |result| runs = result.runs)
        .await;
    let run = runs.pop().context("there was no run")?;
    let failures = &run.failures;
    let grade = run
        .grades()
        .next()
        .with_context(|| format!("there was no grade: {failures:#?}"))?;
    // Whether so small a judge passes or fails the answer is beside the point.
    let misses_by_the_judge = usize::from(grade.passed == Some(false));
    let only_misses = failures
        .iter()
        .all(|failure| failure.kind == FailureKind::Miss);
    ensure!(
        only_misses && failures.len() == misses_by_the_judge,
        "{failures:#?}"
    );
    Ok(format!(
        "called the tool and answered {:?}; the judge's verdict was to pass: {:?}",
        run.record.text(),
        grade.passed
    ))
}
