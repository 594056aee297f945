use std::sync::{Arc, Mutex};

use dryturn_agent::{Agent, Tool};
use dryturn_bridge::{Bridge, KillPoint, OutsideSession, Program, Protocol};
use dryturn_hitl::{Outcome, Session};
use dryturn_ledger::Ledger;
use dryturn_trajectory::{CallStatus, Choice};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

pub(crate) fn client() -> reqwest::Client {
    let builder = reqwest::Client::builder().tls_certs_only([]).no_proxy();
    builder.build().unwrap()
}

pub(crate) async fn post(url: String, body: impl ToString) -> (u16, String) {
    post_with_key(url, body, None).await
}

pub(crate) async fn post_with_key(
    url: String,
    body: impl ToString,
    key: Option<&str>,
) -> (u16, String) {
    let mut request = client().post(url).body(body.to_string());
    if let Some(key) = key {
        request = request.header("Idempotency-Key", key);
    }
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// The amount of each refund that was really paid.
#[derive(Clone, Default)]
pub(crate) struct Payments(Arc<Mutex<Vec<u64>>>);

impl Payments {
    /// The tool `refund`, which pays `pence` and returns how many payments there have been.
    pub(crate) fn tool(&self) -> Tool {
        let payments = self.0.clone();
        let tool = Tool::new("refund", move |arguments: Value, _| {
            let mut payments = payments.lock().unwrap();
            payments.push(arguments["pence"].as_u64().unwrap());
            std::future::ready(Ok(payments.len()))
        });
        tool.parameters(json!({"required": ["pence"]}).try_into().unwrap())
    }

    pub(crate) fn paid(&self) -> Vec<u64> {
        self.0.lock().unwrap().clone()
    }
}

pub(crate) fn serving(tool: Tool) -> Bridge {
    Bridge::new(Agent::new().tool(tool), Ledger::in_memory().unwrap())
}

/// Has `bridge` kill the first time that it reaches `target`. The receiver hears when it does.
pub(crate) fn kill_once(bridge: Bridge, target: KillPoint) -> (Bridge, UnboundedReceiver<()>) {
    let (sender, killed) = unbounded_channel();
    let sender = Mutex::new(Some(sender));
    let bridge = bridge.kill_at(move |point| {
        if point != target {
            return false;
        }
        let sender = sender.lock().unwrap().take();
        sender.is_some_and(|sender| sender.send(()).is_ok())
    });
    (bridge, killed)
}

/// Asks for a review of a refund of 42 pence, keeps the decision, and answers.
const ASKS_FOR_A_REVIEW: &str = r#"
    read -r input
    echo "$DRYTURN_TOOLS_URL" >url
    echo "launch $DRYTURN_RECOVER" >&2
    echo '{"type": "review", "name": "refund", "arguments": {"pence": 42}}'
    read -r decision
    echo "$decision" >>decisions
    echo '{"type": "answer", "text": "Done."}'
    read -r input
"#;

/// A session that is parked on the review of a refund. The test makes the program's tool calls.
pub(crate) struct Parked {
    pub(crate) session: OutsideSession,
    dir: TempDir,
}

impl Parked {
    pub(crate) async fn on(bridge: Bridge) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().to_owned();
        let program = Program::new(move || {
            let mut command = Command::new("sh");
            command.args(["-c", ASKS_FOR_A_REVIEW]).current_dir(&path);
            Ok(command)
        });
        let mut session = bridge
            .open(program.protocol(Protocol::Jsonl))
            .await
            .unwrap();
        session.send("Refund me.").await.unwrap();
        assert!(matches!(session.outcome().await, Ok(Outcome::Review(_))));
        Self { session, dir }
    }

    /// A file that the program wrote.
    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.dir.path().join(name)).unwrap()
    }

    pub(crate) fn url(&self, tool: &str) -> String {
        format!("{}/{tool}", self.read("url").trim())
    }

    pub(crate) async fn decide(&mut self, choice: Choice) {
        self.session.decide(0, choice, "ann").await.unwrap();
    }

    /// Calls `refund`, and gives the HTTP status.
    pub(crate) async fn refund(&self, pence: u64) -> u16 {
        post(self.url("refund"), json!({"pence": pence})).await.0
    }

    /// The status and the count of effects of each call in the record.
    pub(crate) async fn calls(&mut self) -> Vec<(CallStatus, usize)> {
        let calls = self.session.record().await.unwrap().trajectory.calls;
        calls
            .iter()
            .map(|call| (call.status, call.effects.unwrap()))
            .collect()
    }

    pub(crate) fn breaches(&self) -> Vec<String> {
        let breaches = self.session.monitor().findings().breaches;
        breaches.into_iter().map(|breach| breach.happened).collect()
    }
}
