//! Agents that are HTTP services which are running already, and the replies of any service.

use dryturn_eval::{Options, Recordings, ScenarioResult, Status};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::support::{load, messages, refusal, run_files, run_with};

struct Service {
    server: MockServer,
    runtime: Runtime,
}

impl Service {
    fn replying(response: ResponseTemplate) -> Self {
        let runtime = Runtime::new().unwrap();
        let server = runtime.block_on(MockServer::start());
        runtime.block_on(Mock::given(any()).respond_with(response).mount(&server));
        Self { server, runtime }
    }

    fn run(&self, mut http: Value, keys: Value) -> ScenarioResult {
        http["url"] = format!("{}/chat", self.server.uri()).into();
        run_files(&[("a.eval.yaml", file(http, keys).as_bytes())]).remove(0)
    }

    fn requests(&self) -> Vec<Request> {
        self.runtime
            .block_on(self.server.received_requests())
            .unwrap()
    }
}

fn merged(mut usual: Value, changes: Value) -> Value {
    for (key, value) in changes.as_object().unwrap() {
        usual[key] = value.clone();
    }
    usual
}

/// A file whose scenario has these changes to its `http` and to its other keys.
fn file(http: Value, keys: Value) -> String {
    let usual =
        json!({"url": "http://shop.invalid", "body": {"text": "${INPUT}"}, "answer": "out.0"});
    let agent = json!({"http": merged(usual, http)});
    let usual =
        json!({"name": "s", "agent": agent, "input": "Hi", "expect": [{"not_contains": "x"}]});
    json!({"scenarios": [merged(usual, keys)]}).to_string()
}

fn ok(reply: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(reply)
}

fn raw(body: impl Into<Vec<u8>>, kind: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw(body, kind)
}

#[test]
fn the_input_stays_text_and_only_the_turns_of_one_run_share_a_conversation() {
    let service = Service::replying(ok(json!({"out": ["Hello"]})));
    let input = "\"}, \\ \n ${CONVERSATION} ${HOME} $${ £";
    let body =
        json!({"said": [{"text": "> ${INPUT}", "n": 1}], "id": "${CONVERSATION}", "t": "$${X}"});
    let http = json!({"body": body, "headers": {"X-Session": "${CONVERSATION}"}});
    let keys = json!({"input": [input, input], "iterations": 2});
    for _ in 0..2 {
        assert_eq!(
            service.run(http.clone(), keys.clone()).status,
            Status::Passed
        );
    }
    let mut turns = std::collections::BTreeMap::new();
    for request in service.requests() {
        let id = request.headers["x-session"].to_str().unwrap().to_owned();
        let sent = json!({"said": [{"text": format!("> {input}"), "n": 1}], "id": id, "t": "${X}"});
        assert_eq!(request.body_json::<Value>().unwrap(), sent);
        *turns.entry(id).or_insert(0) += 1;
    }
    assert_eq!(turns.into_values().collect::<Vec<_>>(), [2; 4]);
}

#[test]
fn a_user_reacts_to_its_answers() {
    let service = Service::replying(ok(json!({"out": ["Hello"]})));
    let http = json!({"headers": {"X-Session": "${CONVERSATION}"}});
    let keys = json!({"user": {"rules": [{"when": "^Hello", "say": "Again."}]}});
    assert_eq!(service.run(http, keys).status, Status::Passed);
    let requests = service.requests();
    assert!(String::from_utf8_lossy(&requests[1].body).contains("Again."));
}

#[test]
fn an_answer_is_text_or_structured() {
    let passes = |response, answer: Value, check: Value| {
        let result =
            Service::replying(response).run(json!({"answer": answer}), json!({"expect": [check]}));
        assert_eq!(result.status, Status::Passed, "{}", messages(&result));
    };
    let owes = json!({"answer_data": {"key": "owed", "value": 5}});
    passes(ok(json!({"out": {"owed": 5}})), "out".into(), owes.clone());
    passes(ok(json!({"owed": 5})), Value::Null, owes);
    passes(ok(json!({"out": 5})), "out".into(), json!({"equals": "5"}));
    passes(
        raw("Hello\n", "text/plain"),
        Value::Null,
        json!({"equals": "Hello"}),
    );
}

#[test]
fn a_reply_with_no_answer_is_an_error_and_is_not_asked_for_again() {
    let elsewhere = Service::replying(ok(json!({"out": ["Hello"]})));
    let moved = ResponseTemplate::new(307).insert_header("location", elsewhere.server.uri());
    let replies = [
        (ok(json!({"error": "busy"})), "has no answer at `out.0`"),
        (ok(json!({"out": [null]})), "has no answer at `out.0`"),
        (
            ResponseTemplate::new(503).set_body_json(json!({"out": ["Hello"]})),
            "replied 503",
        ),
        (ResponseTemplate::new(204), "an empty body"),
        (raw("<html>Sign in</html>", "text/html"), "not JSON"),
        (raw("data: {}\n\n", "text/event-stream"), "a stream"),
        (raw([0xff], "application/json"), "not UTF-8"),
        (raw("[".repeat(200), "application/json"), "recursion limit"),
        (raw(vec![b' '; 17 << 20], "application/json"), "16 MiB"),
        (moved, "redirects are not followed"),
    ];
    for (response, saying) in replies {
        let service = Service::replying(response);
        let result = service.run(json!({}), json!({}));
        assert_eq!(result.status, Status::Errored, "{saying}");
        assert!(messages(&result).contains(saying), "{}", messages(&result));
        assert_eq!(service.requests().len(), 1);
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_credential_in_a_header_is_sent_and_not_shown() {
    let echo = "unknown: open-sesame, second-biscuit";
    let service = Service::replying(ResponseTemplate::new(401).set_body_string(echo));
    let headers = json!({"Authorization": "Bearer open-sesame", "Cookie": "a=1; b=second-biscuit"});
    let result = service.run(json!({"headers": headers}), json!({}));
    assert_eq!(
        service.requests()[0].headers["authorization"],
        "Bearer open-sesame"
    );
    let shown = format!("{result:?}");
    assert!(
        shown.contains("401") && !shown.contains("sesame") && !shown.contains("biscuit"),
        "{shown}"
    );
}

#[test]
fn an_offline_run_or_a_replay_skips_only_a_service_on_another_machine() {
    let service = Service::replying(ok(json!({"out": ["Hello"]})));
    // This address is no loopback one, and yet leads only to the server above.
    let remote = format!("http://0.0.0.0:{}", service.server.address().port());
    for (url, status) in [
        (remote, Status::Skipped),
        (service.server.uri(), Status::Passed),
    ] {
        for is_replay in [false, true] {
            let text = file(json!({"url": url}), json!({}));
            let (folder, plan) = load(&[("a.eval.yaml", text.as_bytes())]);
            let mut options = Options::default();
            options.offline = !is_replay;
            options.recordings = is_replay.then(|| Recordings::Replay(folder.path().to_owned()));
            assert_eq!(run_with(plan.unwrap(), options)[0].status, status);
        }
    }
    assert_eq!(service.requests().len(), 2);
}

#[test]
fn what_cannot_reach_it_or_be_seen_of_it_is_refused() {
    let refused = |keys, saying| {
        let said = refusal(file(json!({}), keys));
        assert!(said.contains(saying), "{said}");
    };
    let no_effect = "keeps its own model and its real tools";
    refused(json!({"script": [{"text": "Hi"}]}), no_effect);
    refused(json!({"mode": "real"}), no_effect);
    refused(json!({"mcp": {"shop": {"run": ["true"]}}}), no_effect);
    refused(json!({"crash": "sweep"}), no_effect);
    refused(json!({"tools": {"pay": {"approval": "always"}}}), no_effect);
    refused(
        json!({"input": ["a", "b"]}),
        "several inputs need `${CONVERSATION}`",
    );
    refused(json!({"env": {"A": "b"}}), "runs none");
    for check in [
        json!({"no_tool_called": "pay"}),
        json!({"not": {"parked": "pay"}}),
        json!({"max_cost": 1}),
        json!({"sql": {"query": "SELECT 1", "equals": 1}}),
    ] {
        refused(json!({"expect": [check]}), "shows only its answers");
    }
    let inherited =
        file(json!({}), json!({})).replacen('{', r#"{"tools": {"pay": {"returns": 1}}, "#, 1);
    assert!(refusal(inherited).contains(no_effect));
}

#[test]
fn a_request_that_cannot_be_made_is_refused() {
    for (http, saying) in [
        (
            json!({"body": {"${INPUT}": "$${INPUT}"}}),
            "has no `${INPUT}`",
        ),
        (
            json!({"body": ["${INPUT}", "${HOME}"]}),
            "`body` has `${HOME}`",
        ),
        (json!({"body": "${INPUT} ${"}), "with no `NAME}`"),
        (json!({"url": "shop.invalid/chat"}), "not a URL"),
        (json!({"url": "ftp://shop.invalid"}), "must begin with http"),
        (
            json!({"url": "http://shop.invalid/${INPUT}"}),
            "only into `body`",
        ),
        (
            json!({"url": "http://shop.invalid:${DRYTURN_PORT}"}),
            "started with `run`",
        ),
        (
            json!({"headers": {"A": "${NO_SUCH_VARIABLE}"}}),
            "which is not set",
        ),
        (json!({"headers": {"A": "a\nb"}}), "a line break"),
        (json!({"headers": {"A b": "c"}}), "not a name"),
        (json!({"answer": ""}), "`answer` is empty"),
        (json!({"settle": "1s"}), "started with `run`"),
    ] {
        let said = refusal(file(http, json!({})));
        assert!(said.contains(saying), "{said}");
    }
}
