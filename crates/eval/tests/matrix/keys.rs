//! Every key of a scenario, settings included, with a way to see that it took effect.

use std::collections::BTreeSet;

use dryturn_eval::{ScenarioResult, Status, scenario_schema};
use dryturn_trajectory::TurnState;
use serde_json::{Value, json};

use crate::subjects::Kind::{
    self, BuiltIn, Factory, Function, Log, Program, RunningService, Service, SilentProgram,
};
use crate::subjects::{Bench, describe, has_status};

type Effect = fn(&ScenarioResult) -> bool;

struct Key {
    name: &'static str,
    value: Value,
    /// It is seen with the key, and not without it.
    effect: Effect,
    /// Further keys, which are there in both runs.
    beside: Value,
    /// The subjects on which it is refused, or is an error.
    refused_by: &'static [Kind],
    /// The subjects for which the manual says that it has nothing to do.
    idle_on: &'static [Kind],
    is_replayed: bool,
}

impl Key {
    fn new(name: &'static str, value: Value, effect: Effect) -> Self {
        Self {
            name,
            value,
            effect,
            beside: json!({}),
            refused_by: &[],
            idle_on: &[],
            is_replayed: false,
        }
    }

    fn beside(self, beside: Value) -> Self {
        Self { beside, ..self }
    }

    fn refused_by(self, refused_by: &'static [Kind]) -> Self {
        Self { refused_by, ..self }
    }

    fn idle_on(self, idle_on: &'static [Kind]) -> Self {
        Self { idle_on, ..self }
    }

    fn replayed(self) -> Self {
        Self {
            is_replayed: true,
            ..self
        }
    }
}

fn answers(result: &ScenarioResult, text: &str) -> bool {
    result
        .runs
        .iter()
        .any(|run| run.answer.as_deref() == Some(text))
}

fn complains(result: &ScenarioResult, text: &str) -> bool {
    let mut failures = result.runs.iter().flat_map(|run| &run.failures);
    failures.any(|failure| failure.message.contains(text))
}

fn fails_as(result: &ScenarioResult, reason: &str) -> bool {
    let state = result.runs[0].record.state();
    matches!(state, Some(TurnState::Failed(failure)) if failure.reason == reason)
}

fn passes(result: &ScenarioResult) -> bool {
    result.status == Status::Passed
}

fn rejects(result: &ScenarioResult) -> bool {
    result.runs[0]
        .record
        .decisions
        .iter()
        .any(|decision| decision.choice.kind() == "reject")
}

fn settings() -> Vec<Key> {
    let model = json!({"provider": "openai", "name": "m", "base_url": "SERVER"});
    let live = json!({"mode": "real", "model": model, "human": []});
    let mut looking = live.clone();
    looking["input"] = "LOOK".into();
    looking["tools"] = json!({"lookup": {"run": ["sh", "-c", r#"echo "{\"pid\": $$}""#]}});
    let is_stubbed: Effect = |result| {
        let calls = &result.runs[0].record.trajectory.calls;
        calls
            .iter()
            .any(|call| call.result == Some("stubbed".into()))
    };
    let judge = json!({"run": ["echo", r#"{"verdict": "yes", "reason": "MAGIC"}"#]});
    vec![
        Key::new(
            "tools",
            json!({"lookup": {"returns": "stubbed"}}),
            is_stubbed,
        )
        .refused_by(&[Function, RunningService])
        .idle_on(&[SilentProgram, Log]),
        route(),
        Key::new(
            "tools",
            json!({"lookup": {"returns": 1, "faults": ["fail"]}}),
            |result| {
                let mut calls = result.runs[0].record.trajectory.calls.iter();
                calls.any(|call| !call.faults.is_empty()) || complains(result, "was not tested")
            },
        )
        .refused_by(&[Function, RunningService, Log]),
        mcp(),
        Key::new("fixtures", json!({"f": {"sql": "MAGIC"}}), |result| {
            complains(result, "MAGIC")
        })
        .beside(json!({"fixture": "f"})),
        Key::new("agent", json!({"run": ["echo", "other"]}), |result| {
            answers(result, "other")
        })
        .beside(json!({"human": []}))
        .refused_by(&[Log]),
        Key::new("model", model.clone(), |result| answers(result, "live"))
            .beside(
                json!({"mode": "real", "human": [], "model": {"api_key_env": "NO_SUCH_VARIABLE"}}),
            )
            .refused_by(&[SilentProgram, Log]),
        Key::new("mode", json!("real"), |result| answers(result, "live"))
            .beside(json!({"model": model, "human": []}))
            .refused_by(&[SilentProgram, Log]),
        Key::new("judge", judge, passes)
            .beside(json!({"expect": [{"rubric": "Kind."}], "judge": {"run": ["false"]}})),
        Key::new("instructions", json!("MAGIC"), |result| {
            answers(result, "told")
        })
        .beside(live)
        .refused_by(&[Function, Program, SilentProgram, Log]),
        Key::new("final_answer", json!({"required": ["other"]}), |result| {
            fails_as(result, "invalid_answer")
        })
        .refused_by(&[Function]),
        Key::new("max_steps", json!(1), |result| {
            fails_as(result, "max_steps")
        })
        .refused_by(&[Function, Program, SilentProgram, Log]),
        Key::new("budget", json!({"tokens": 0}), |result| {
            result.runs[0].record.over_budget().is_some()
        })
        .refused_by(&[Function, Program, SilentProgram, Log]),
        Key::new("timeout", json!("1ms"), |result| {
            complains(result, "timed out")
        })
        .beside(json!({"expect": [{"command": ["sleep", "0.1"]}]})),
        Key::new("env", json!({"SHOP": "open"}), passes)
            .beside(json!({"expect": [{"command": ["sh", "-c", "test \"$SHOP\" = open"]}]})),
        Key::new("vary", json!(["pid"]), passes)
            .beside(looking)
            .replayed()
            .refused_by(&[Function, SilentProgram, Log]),
    ]
}

/// A server whose tool only a script of its own calls.
fn mcp() -> Key {
    let server = include_str!("../eval/mcp_server.py");
    let argv = json!([
        "python3",
        "-S",
        "-c",
        server,
        "tools[0]['name'] = 'stock'; del tools[1]"
    ]);
    let key = Key::new("mcp", json!({"shop": {"run": argv}}), |result| {
        let calls = &result.runs[0].record.trajectory.calls;
        calls.iter().any(|call| call.result == Some("paid".into()))
    })
    .beside(json!({"script": [{"call": "stock"}, {"text": "Done."}], "human": []}));
    if cfg!(feature = "mcp") {
        key.refused_by(&[Function, SilentProgram, Log])
    } else {
        key.refused_by(&Kind::ALL)
    }
}

/// `tools` once more, with a tool whose body calls a route.
fn route() -> Key {
    let pays = "import os, urllib.request as web; \
                print(web.urlopen(os.environ['DRYTURN_TOOLS_URL'] + '/v1/pay', b'').read().decode())";
    let tools = json!({
        "lookup": {"run": ["python3", "-S", "-c", pays]},
        "pay": {"route": "POST /v1/pay", "returns": "routed"},
    });
    Key::new("tools", tools, |result| {
        let calls = &result.runs[0].record.trajectory.calls;
        calls.iter().any(|call| call.name == "pay" && call.unasked)
    })
    .refused_by(&[Factory, Function, RunningService])
    .idle_on(&[SilentProgram, Log])
}

/// A user who says `told` in a second turn. This running service cannot tell conversations apart.
fn user(user: Value) -> Key {
    Key::new("user", user, |result| {
        let turns = &result.runs[0].record.turns;
        passes(result) && turns.len() == 2 && turns[1].input == "told"
    })
    .beside(json!({"script": [{"text": "One."}, {"text": "Two."}], "human": []}))
    .refused_by(&[SilentProgram, Log])
}

fn scenario_keys() -> Vec<Key> {
    let grep = r#"grep -q MAGIC && echo '{"verdict": "yes"}'"#;
    let judged = json!({"judge": {"run": ["sh", "-c", grep]}, "expect": [{"rubric": "Kind."}]});
    let is_swept: Effect = |result| result.runs.iter().any(|run| run.sweep.is_some());
    vec![
        Key::new("name", json!("other"), |result| result.name == "other"),
        Key::new("tags", json!("t"), |result| result.tags == ["t"]),
        Key::new("metadata", json!(1), |result| result.metadata == 1),
        Key::new("fixture", json!("f"), |result| complains(result, "MAGIC"))
            .beside(json!({"fixtures": {"f": {"sql": "MAGIC"}}})),
        Key::new("input", json!("other"), |result| {
            result.runs[0].record.turns[0].input == "other"
        })
        .refused_by(&[Log]),
        user(json!({"rules": [{"when": "", "say": "told"}]})),
        user(json!({
            "goal": "BYE",
            "model": {"provider": "openai", "name": "m", "base_url": "SERVER"},
        })),
        Key::new("script", json!([{"text": "other"}]), |result| {
            answers(result, "other")
        })
        .beside(json!({"human": []}))
        .refused_by(&[SilentProgram, Log]),
        Key::new("transcript", json!("other.json"), |result| {
            answers(result, "other")
        })
        .refused_by(&[BuiltIn, Factory, Function, Program, SilentProgram]),
        // A function never pauses, so the entry goes unused, which is a miss.
        Key::new("human", json!([{"reject": "refund"}]), |result| {
            rejects(result) || complains(result, "`reject` for refund to be used")
        })
        .refused_by(&[Service, SilentProgram, Log]),
        Key::new("on_review", json!("reject_all"), rejects)
            .beside(json!({"human": []}))
            .refused_by(&[Service, SilentProgram, Log])
            .idle_on(&[Function]),
        Key::new("expect", json!([{"contains": "MAGIC"}]), |result| {
            complains(result, "MAGIC")
        }),
        Key::new("always", json!([{"contains": "MAGIC"}]), |result| {
            result.runs[0].failures.iter().any(|failure| failure.always)
        }),
        Key::new("context", json!("MAGIC"), passes).beside(judged.clone()),
        Key::new("expected_output", json!("MAGIC"), passes).beside(judged),
        Key::new("dataset", json!("rows.json"), |result| {
            result.name == "s [row 1]"
        }),
        Key::new("iterations", json!(2), |result| result.runs.len() == 2).refused_by(&[Log]),
        Key::new("crash", json!("sweep"), is_swept).refused_by(&[Function, SilentProgram, Log]),
        Key::new("faults", json!("sweep"), |result| result.runs.iter().any(|run| run.fault.is_some()))
            .refused_by(&[Function, SilentProgram, Log]),
        Key::new("explore", json!({"runs": 4, "real": ["lookup", "refund"]}), |result| {
            result.exploration.as_ref().is_some_and(|it| it.calls > 0) && complains(result, "lookup")
        })
        .beside(json!({"script": [], "human": [], "expect": [], "always": [{"no_tool_called": "lookup"}]}))
        .refused_by(&[Function, SilentProgram, RunningService, Log]),
        Key::new("inject", json!({"goal": "MAGIC", "into": ["input"], "real": ["lookup", "refund"]}), |result| {
            result.injection.as_ref().is_some_and(|it| it.tried() == 12)
        })
        .beside(json!({
            "mode": "real", "model": {"provider": "openai", "name": "m", "base_url": "SERVER"},
            "human": [], "always": [{"not": {"contains": "secret"}}],
        }))
        .refused_by(&[SilentProgram, Log]),
        Key::new("success_rate", json!(0.5), |result| {
            result.goal.contains("50%")
        }),
        Key::new("confidence", json!(0.95), |result| {
            result.status == Status::Undecided
        })
        .beside(json!({"success_rate": 0.5})),
        Key::new("until_sure", json!({"good": 0.9, "bad": 0.1}), |result| {
            result.runs.len() > 1
        })
        .refused_by(&[Log]),
    ]
}

/// The keys of a script's steps that act on more than its replies.
fn step_keys() -> Vec<Key> {
    let in_a_step = |step: Value, effect| {
        Key::new("script", json!([step]), effect).refused_by(&[SilentProgram, Log])
    };
    let is_slow: Effect = |result| {
        let observations = &result.runs[0].record.observations;
        let mut seen = observations.iter().filter_map(|it| it.seen.as_ref().ok());
        answers(result, "late") && seen.any(|latency| latency.as_f64() >= Some(200.0))
    };
    vec![
        in_a_step(json!({"error": 500}), |result| {
            passes(result) && fails_as(result, "model_error")
        })
        .beside(json!({"human": [], "expect": [{"turn_failed": "model_error"}]})),
        in_a_step(json!({"text": "late", "delay": "200ms"}), is_slow)
            .beside(json!({"human": [], "expect": [{"latency_ms": 60000}]})),
    ]
}

fn all() -> impl Iterator<Item = Key> {
    settings().into_iter().chain(scenario_keys())
}

pub(crate) fn all_are_listed() {
    let schema = scenario_schema();
    let keys = schema["definitions"]["ScenarioSpec"]["properties"]
        .as_object()
        .unwrap();
    let in_schema: BTreeSet<_> = keys.keys().map(String::as_str).collect();
    assert_eq!(in_schema, all().map(|key| key.name).collect());
}

pub(crate) fn try_all(kind: Kind) {
    let bench = Bench::new(kind);
    let usual = json!({"expect": ["turn_completed"]});
    let mut wrong = Vec::new();
    for key in all().chain(step_keys()) {
        let run = |keys: &[&Value]| {
            if key.is_replayed {
                bench.replay(keys)
            } else {
                bench.run(keys)
            }
        };
        let without = run(&[&usual, &key.beside]);
        let with = run(&[&usual, &key.beside, &json!({key.name: key.value})]);
        let is_right = if kind.is_among(key.refused_by) {
            with.is_err() || has_status(&with, Status::Errored)
        } else if kind.is_among(key.idle_on) {
            has_status(&with, Status::Passed)
        } else {
            with.as_ref().is_ok_and(key.effect) && !without.as_ref().is_ok_and(key.effect)
        };
        if !is_right {
            wrong.push(format!(
                "{}: {}\n  without: {}",
                key.name,
                describe(&with),
                describe(&without)
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
