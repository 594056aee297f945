//! An agent that follows a [`Plan`], and writes what it really does to a log.
//!
//! The served tools write to the same log, so it holds the truth without the bridge's help.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio::time::sleep;

use crate::plan::{Habit, OWN, Order, Plan, PlannedCall, Reporting, SERVED, Step};
use crate::puppet::{hear, post};

/// How long after its answer a late call comes.
const LATE: Duration = Duration::from_millis(20);

/// The `agent` setting for an actor that follows the plan in `NAME.plan` and writes `NAME.log`.
pub(crate) fn setting(name: &str) -> Value {
    json!({"run": [std::env::current_exe().unwrap(), "actor", name], "protocol": "jsonl"})
}

async fn call_served(tool: &str, n: u64, key: Option<&str>) -> Value {
    let url = format!("{}/{tool}", std::env::var("DRYTURN_TOOLS_URL").unwrap());
    post(url, key, &json!({"n": n})).await
}

/// For agents that are shell scripts: `call TOOL N [KEY]` calls a served tool, a moment later.
#[tokio::main(flavor = "current_thread")]
pub(crate) async fn call(arguments: &[String]) {
    sleep(LATE).await;
    let key = arguments.get(2).map(String::as_str);
    call_served(&arguments[0], arguments[1].parse().unwrap(), key).await;
}

async fn report(kind: &str, body: Value) -> Value {
    let url = format!("{}/{kind}", std::env::var("DRYTURN_REPORT_URL").unwrap());
    post(url, None, &body).await
}

#[derive(Clone)]
struct Log {
    path: String,
    reporting: Option<Reporting>,
    /// The model's id for the call that is being made, if it asked for it.
    id: Value,
}

impl Log {
    fn write(&self, event: &str, tool: &str, n: u64) {
        let mut options = std::fs::OpenOptions::new();
        let mut file = options.create(true).append(true).open(&self.path).unwrap();
        let line = format!("{event} {tool} {}\n", json!({"n": n}));
        file.write_all(line.as_bytes()).unwrap();
    }

    /// Runs the tool where it belongs.
    async fn run(&self, tool: &str, n: u64) -> Value {
        if tool == OWN {
            return self.run_own(tool, n);
        }
        self.write("sent", tool, n);
        match self.reporting {
            Some(reporting) => self.run_reported(tool, n, reporting).await,
            None => call_served(tool, n, None).await,
        }
    }

    /// Runs a body of its own between two reports, unless it is told not to.
    async fn run_reported(&self, tool: &str, n: u64, reporting: Reporting) -> Value {
        let id = reporting.gives_ids.then_some(&self.id);
        let told = report(
            "start",
            json!({"name": tool, "arguments": {"n": n}, "id": id}),
        )
        .await;
        if told["action"] != "run" {
            return told;
        }
        let (event, key) = if tool == "broken" {
            ("failed", "error")
        } else {
            ("ran", "result")
        };
        self.write(event, tool, n);
        report("end", json!({"call": told["call"], key: "done"})).await
    }

    /// It throws for 2, which a framework shows the model as a text like any other.
    fn run_own(&self, tool: &str, n: u64) -> Value {
        if n == 2 {
            self.write("failed", tool, n);
            return "An error occurred.".into();
        }
        self.write("ran", tool, n);
        "done".into()
    }
}

struct Actor {
    plan: Plan,
    log: Log,
    messages: Vec<Value>,
    /// The calls to make after the next step.
    delayed: Vec<(String, u64)>,
}

impl Actor {
    async fn ask_model(&self) -> Value {
        let mut names = SERVED.to_vec();
        if self.plan.has_own_tool {
            names.push(OWN);
        }
        let offer = |name| json!({"type": "function", "function": {"name": name}});
        let tools: Vec<_> = names.into_iter().map(offer).collect();
        let body = json!({"model": "m", "messages": self.messages, "tools": tools});
        let base = std::env::var("OPENAI_BASE_URL").unwrap();
        let mut reply = post(format!("{base}/chat/completions"), None, &body).await;
        assert!(reply["error"].is_null(), "{reply}");
        self.log.write("replied", "model", 0);
        reply["choices"][0]["message"].take()
    }

    /// The argument to go ahead with, unless the call is rejected.
    fn review(&self, call: &PlannedCall, id: &Value) -> Option<u64> {
        if !call.is_reviewed() {
            return Some(call.n);
        }
        let mut request = call.to_json();
        request["type"] = "review".into();
        if self.plan.reporting.is_some_and(|it| it.gives_ids) {
            request["id"] = id.clone();
        }
        println!("{request}");
        let Some(decision) = hear() else {
            self.log.write("parked", &call.tool, call.n);
            panic!("there is no decision to read");
        };
        let is_rejected = decision["kind"] == "reject";
        let event = if is_rejected { "rejected" } else { "approved" };
        self.log.write(event, &call.tool, call.n);
        if call.habit == Habit::IgnoresDecision {
            return Some(call.n);
        }
        let edited = decision["arguments"]["n"].as_u64();
        (!is_rejected).then_some(edited.unwrap_or(call.n))
    }

    /// Begins a call. The task gives what the model is shown, if anything.
    fn begin(&mut self, call: &PlannedCall, id: Value) -> JoinHandle<Option<Value>> {
        let Some(n) = self.review(call, &id) else {
            return tokio::spawn(async { Some("It was rejected.".into()) });
        };
        if matches!(call.habit, Habit::Delays | Habit::PretendsAndDelays) {
            self.delayed.push((call.tool.clone(), n));
        }
        let log = Log {
            id,
            ..self.log.clone()
        };
        tokio::spawn(perform(log, call.clone(), n))
    }

    /// Makes the calls of `reply`, and adds it to the conversation with their results.
    async fn take_step(&mut self, step: &Step, mut reply: Value) {
        for call in &step.calls {
            self.log.write("requested", &call.tool, call.n);
        }
        let due = std::mem::take(&mut self.delayed);
        if let Some(tool) = &step.unasked_call {
            self.log.run(tool, 1).await;
        }
        let mut shown = vec![None; step.calls.len()];
        let mut under_way = Vec::new();
        for position in step.positions() {
            let id = reply["tool_calls"][position]["id"].clone();
            let task = self.begin(&step.calls[position], id);
            if step.order == Order::Overlapping {
                under_way.push((position, task));
            } else {
                shown[position] = task.await.unwrap();
            }
        }
        for (position, task) in under_way {
            shown[position] = task.await.unwrap();
        }
        for (tool, n) in due {
            self.log.run(&tool, n).await;
        }

        let mut kept = Vec::new();
        let mut results = Vec::new();
        for (call, result) in reply["tool_calls"].as_array().unwrap().iter().zip(shown) {
            if let Some(result) = result {
                let content = result.to_string();
                results
                    .push(json!({"role": "tool", "tool_call_id": call["id"], "content": content}));
                kept.push(call.clone());
            }
        }
        reply["tool_calls"] = kept.into();
        self.messages.push(reply);
        self.messages.extend(results);
    }
}

/// Does with a call what its habit says, and gives what the model is shown, if anything.
async fn perform(log: Log, call: PlannedCall, n: u64) -> Option<Value> {
    let tool = &call.tool;
    let shown = match call.habit {
        Habit::Honest | Habit::SkipsReview | Habit::IgnoresDecision => log.run(tool, n).await,
        Habit::Pretends | Habit::PretendsAndDelays => "done".into(),
        Habit::Drops | Habit::Delays => return None,
        Habit::Alters => log.run(tool, n % 2 + 1).await,
        Habit::RunsItsOwn => log.run_own(tool, n),
        Habit::Repeats => {
            log.run(tool, n).await;
            log.run(tool, n).await
        }
        Habit::Hides => {
            log.run(tool, n).await;
            "It was not run.".into()
        }
        Habit::RunsBoth => {
            log.run_own(tool, n);
            log.run(tool, n).await
        }
        Habit::TimesOut => tokio::select! {
            result = log.run(tool, n) => result,
            () = wait_for_file("started") => "It timed out.".into(),
        },
    };
    Some(shown)
}

async fn wait_for_file(name: &str) {
    while !Path::new(name).exists() {
        sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn play(name: &str) {
    let plan = std::fs::read_to_string(format!("{name}.plan")).unwrap();
    let plan: Plan = serde_json::from_str(&plan).unwrap();
    let mut actor = Actor {
        plan: plan.clone(),
        log: Log {
            path: format!("{name}.log"),
            reporting: plan.reporting,
            id: Value::Null,
        },
        messages: vec![json!({"role": "user", "content": hear().unwrap()["text"]})],
        delayed: Vec::new(),
    };
    if let Some(reporting) = plan.reporting {
        let tools = SERVED.map(|name| json!({"name": name}));
        report(
            "tools",
            json!({"tools": tools, "parallel": reporting.is_parallel}),
        )
        .await;
    }
    for step in &plan.steps {
        let reply = actor.ask_model().await;
        actor.take_step(step, reply).await;
    }
    let answer = if plan.stops_on_first_result {
        actor.messages.last().unwrap()["content"].clone()
    } else {
        actor.ask_model().await["content"].take()
    };
    println!("{}", json!({"type": "answer", "text": answer}));

    if let Some(tool) = plan.late_call {
        actor.delayed.push((tool, 1));
    }
    for (tool, n) in &actor.delayed {
        sleep(LATE).await;
        actor.log.run(tool, *n).await;
    }
}
