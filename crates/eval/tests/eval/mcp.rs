//! The `mcp` setting, with `mcp_server.py` as the server.

use dryturn_agent::{Agent, Tool};
use dryturn_eval::checks::tool_called;
use dryturn_eval::{Command, McpServer, ScenarioResult, Status, Suite, scenario};
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};

use crate::reporter::acted;
use crate::support::{assert_ends, messages, refusal, run_files};

const SERVER: &str = include_str!("mcp_server.py");
const REFUNDS: &str = "script: [call: {name: refund, arguments: {pence: 42}}, text: Done.]";

/// An agent that makes the one call that its model asks for, and does not look at the response.
const IGNORES_ERRORS: &str = r#"
import http.client, json, os, urllib.parse
def post(variable, path, body):
    url = urllib.parse.urlsplit(os.environ[variable] + path)
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("POST", url.path, json.dumps(body))
    return json.load(connection.getresponse())
def ask(message):
    messages.append(message)
    reply = post("OPENAI_BASE_URL", "/chat/completions", {"model": "m", "messages": messages})
    messages.append(reply["choices"][0]["message"])
    return messages[-1]
messages = []
[call] = ask({"role": "user", "content": "Go."})["tool_calls"]
post("DRYTURN_TOOLS_URL", "/refund", json.loads(call["function"]["arguments"]))
print(ask({"role": "tool", "tool_call_id": call["id"], "content": "paid"})["content"])
"#;

fn server(habits: &str) -> Value {
    json!({"run": ["python3", "-S", "server.py", habits]})
}

fn run_on(servers: Value, keys: &str) -> ScenarioResult {
    let file = format!("mcp: {servers}\nscenarios: [{{name: s, input: Go., {keys}}}]");
    run_files(&[
        ("a.eval.yaml", file.as_bytes()),
        ("server.py", SERVER.as_bytes()),
    ])
    .remove(0)
}

/// Runs a script that asks for one refund. `habits` is Python, which the server runs first.
fn refund(habits: &str, keys: &str) -> ScenarioResult {
    run_on(
        json!({"shop": server(habits)}),
        &format!("{REFUNDS}, {keys}"),
    )
}

/// The status and the result of the first call.
pub(crate) fn first_call(result: &ScenarioResult) -> (CallStatus, Value) {
    let Some(call) = result.runs[0].record.trajectory.calls.first() else {
        panic!("there was no call: {}", messages(result));
    };
    (call.status, call.result.clone().unwrap_or_default())
}

#[test]
fn a_servers_tool_has_faults() {
    let result = run_on(
        json!({"shop": server("")}),
        &format!(
            "tools: {{refund: {{faults: [fail, lose_result]}}}}, \
             script: [call: {{name: refund, arguments: {{pence: 1}}}}, \
             call: {{name: refund, arguments: {{pence: 1}}}}], \
             expect: [tool_failed: refund, in_doubt: refund, {}]",
            acted(1)
        ),
    );
    assert_ends(&result, Status::Passed, "");
}

#[test]
fn a_tool_on_a_later_page_is_gated_and_swept() {
    let gated = "tools: {refund: {approval: always}}";
    let keys = format!("{gated}, human: [approve: refund], expect: [{}]", acted(1));
    let swept = refund("", &format!("crash: sweep, {keys}"));
    assert_ends(&swept, Status::Passed, "");
    assert!(swept.runs.len() > 4);

    let keys = format!("{gated}, human: [reject: refund], expect: [{}]", acted(0));
    assert_ends(&refund("", &keys), Status::Passed, "");
}

#[test]
fn hints_do_not_let_a_call_run_again() {
    let crash = "crash: {after_effect: refund}";
    let keys = format!("{crash}, expect: [{}]", acted(1));
    assert_eq!(first_call(&refund("", &keys)).0, CallStatus::InDoubt);

    let keys = format!(
        "{crash}, tools: {{refund: {{effect: idempotent}}}}, expect: [{}]",
        acted(2)
    );
    assert_ends(&refund("", &keys), Status::Passed, "");
}

#[test]
fn a_result_is_its_structured_content_or_else_its_text() {
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let file = json!({"type": "resource", "resource": {"uri": "file:///a", "text": "inside"}});
    let text = |text: &str| json!({"type": "text", "text": text});
    for (sent, kept) in [
        (json!({"content": [text("1.50")]}), json!("1.50")),
        (json!({"content": [text("{\"a\": 1}")]}), json!({"a": 1})),
        (
            json!({"content": [text("one")], "structuredContent": {"n": 1}}),
            json!({"n": 1}),
        ),
        (
            json!({"content": [text("see"), image, file]}),
            json!("see\n[image image/png]\ninside"),
        ),
        (json!({"content": []}), json!("")),
    ] {
        let habits = format!("answer = lambda _: {{'result': {sent}}}");
        let result = refund(&habits, "expect: [tool_called: refund]");
        assert_eq!(first_call(&result), (CallStatus::Ran, kept));
    }
}

#[test]
fn is_error_and_a_refusal_are_failures() {
    for habits in [
        "answer = lambda _: {'result': {'isError': True, **text('the till is shut')['result']}}",
        "answer = lambda _: error(-32602)",
    ] {
        let result = refund(habits, "expect: [turn_completed]");
        assert_ends(&result, Status::Failed, "the till is shut");
        assert_eq!(first_call(&result).0, CallStatus::Failed);
    }
}

#[test]
fn a_call_without_an_answer_is_in_doubt_and_is_not_sent_again() {
    for (habits, timeout, saying) in [
        (
            "answer = die",
            "1m",
            "it exited with 1; its stderr ends: out of memory",
        ),
        ("answer = hang", "1s", "timed out"),
        ("answer = lambda _: error(-32603)", "1m", "the till is shut"),
    ] {
        let keys = format!(
            "tools: {{refund: {{timeout: {timeout}}}}}, expect: [{}]",
            acted(1)
        );
        let result = refund(habits, &keys);
        assert_eq!(result.status, Status::Failed, "{}", messages(&result));
        assert_eq!(result.runs[0].failures.len(), 1, "{}", messages(&result));
        assert_eq!(first_call(&result).0, CallStatus::InDoubt);
        let record = json!(result.runs[0].record).to_string();
        assert!(record.contains(saying), "{record}");
    }
}

#[test]
fn a_program_that_goes_on_after_a_call_in_doubt_fails_unless_that_is_expected() {
    let agent = json!({"run": ["python3", "-S", "-c", IGNORES_ERRORS]});
    let run = |check: &str| {
        refund(
            "answer = die",
            &format!("agent: {agent}, expect: [{check}]"),
        )
    };
    assert_ends(&run("turn_completed"), Status::Failed, "out of memory");
    assert_ends(&run("tool_requested: refund"), Status::Passed, "");
}

#[test]
fn a_call_to_a_server_that_has_died_is_an_error_whatever_is_expected() {
    let keys = "human: [resolve: {name: refund, as: retry}], expect: [tool_failed: refund]";
    let result = refund("answer = die", keys);
    assert_ends(
        &result,
        Status::Errored,
        "`shop` is broken: a call to refund could not be made",
    );
    assert_ends(&result, Status::Errored, "out of memory");
}

#[test]
fn a_server_that_gives_no_usable_tools_is_an_error() {
    for (habits, saying) in [
        ("die()", "it exited with 1; its stderr ends: out of memory"),
        (
            "print('Listening', flush=True)",
            "not an MCP message: `Listening`",
        ),
        ("tools = []", "it lists no tools"),
        ("tools *= 2", "it lists `lookup` twice"),
        ("tools *= 51", "within 100 pages"),
        (
            "tools[0]['inputSchema'] = {'type': 5}",
            "the `inputSchema` of `lookup`",
        ),
        (
            "tools[0]['outputSchema'] = {'type': 5}",
            "the `outputSchema` of `lookup`",
        ),
        ("del tools[0]['inputSchema']", "it did not list its tools"),
        (
            "initialize = discover = lambda _: error(-1)",
            "refused the handshake: the till is shut",
        ),
        ("print('x' * 17_000_000)", "limit of 16 MiB"),
    ] {
        let result = refund(habits, "expect: [turn_completed]");
        assert_ends(
            &result,
            Status::Errored,
            "the MCP server `shop` cannot be used",
        );
        assert_ends(&result, Status::Errored, saying);
    }
    let keys = format!("{REFUNDS}, timeout: 2s, expect: [turn_completed]");
    let silent = json!({"shop": {"run": ["sh", "-c", "echo waiting >&2; sleep 600"]}});
    let result = run_on(silent, &keys);
    assert_ends(
        &result,
        Status::Errored,
        "it had not listed its tools after",
    );
    assert_ends(&result, Status::Errored, "its stderr ends: waiting");
    let missing = run_on(json!({"shop": {"run": ["./missing"]}}), &keys);
    assert_ends(&missing, Status::Errored, "it could not be run");
}

#[test]
fn nonsense_in_answer_to_a_call_is_an_error() {
    for habits in [
        "answer = lambda _: print('paying') or text('paid')",
        "answer = lambda _: {'result': {'isError': True, 'content': 'no'}}",
        "answer = lambda _: {'result': {'isError': 'true', 'content': []}}",
        "answer = lambda _: {'result': {'error': 'no'}}",
        "answer = lambda _: {'result': 'no'}",
        "answer = lambda _: {}",
        "answer = lambda _: {'result': {}}",
        "answer = lambda _: {'result': {'_meta': {}}}",
        "answer = lambda _: {'result': {'resultType': 'complete'}}",
    ] {
        let result = refund(habits, "expect: [tool_requested: refund]");
        assert_ends(&result, Status::Errored, "the MCP server `shop` is broken");
    }
}

#[test]
fn a_server_without_a_handshake_is_spoken_to_in_its_own_revision() {
    let habits = "initialize = lambda _: error(-32601)";
    assert_ends(
        &refund(habits, &format!("expect: [{}]", acted(1))),
        Status::Passed,
        "",
    );
}

#[test]
fn a_stub_keeps_the_schema_and_the_real_tool_does_not_run() {
    let stub = "tools: {refund: {returns: stubbed}}";
    let result = refund("", &format!("{stub}, expect: [{}]", acted(0)));
    assert_ends(&result, Status::Passed, "");
    assert_eq!(first_call(&result), (CallStatus::Ran, json!("stubbed")));

    let habits = "PAYMENT['required'] = ['order']";
    let result = refund(habits, &format!("{stub}, expect: [turn_completed]"));
    assert_eq!(first_call(&result).0, CallStatus::Invalid);
}

#[test]
fn what_does_not_fit_the_listed_tools_is_an_error() {
    let done = "expect: [turn_completed]";
    for (keys, saying) in [
        (
            format!("tools: {{pay: {{approval: always}}}}, {done}"),
            "`pay` needs a body",
        ),
        (
            format!("tools: {{refunds: {{returns: 1}}}}, {done}"),
            "one has `refund`; did you mean",
        ),
        (
            format!("tools: {{refund: {{effect: transactional}}}}, {done}"),
            "cannot be `transactional`",
        ),
        (
            format!("tools: {{refund: {{effect: transactional, returns: 1}}}}, {done}"),
            "cannot be `transactional`",
        ),
        (format!("human: [approve: pay], {done}"), "`pay`"),
        ("expect: [not: {tool_called: pay}]".to_owned(), "`pay`"),
        (
            "expect: [not: {tool_called: {name: refund, arguments: {pense: 42}}}]".to_owned(),
            "pense",
        ),
    ] {
        let result = refund("", &keys);
        assert_ends(&result, Status::Errored, saying);
        assert!(result.runs[0].record.trajectory.calls.is_empty(), "{keys}");
    }
    let twins = json!({"a": server(""), "b": server("")});
    let result = run_on(twins, &format!("{REFUNDS}, {done}"));
    assert_ends(
        &result,
        Status::Errored,
        "`b` has a tool `lookup`, and so has the server `a`",
    );
}

#[test]
fn each_run_has_a_new_server_after_its_fixture_which_is_gone_before_the_checks() {
    let habits = "assert Path(sys.argv[2]).exists() and os.environ['SHOP'] == 'open'\n\
                  import atexit\n\
                  atexit.register(Path(sys.argv[2]).unlink)";
    let argv = json!([
        "python3",
        "-S",
        "server.py",
        habits,
        "${DRYTURN_RUN_DIR}/ready"
    ]);
    let keys = format!(
        "{REFUNDS}, iterations: 2, env: {{SHOP: open}}, fixture: f, \
         fixtures: {{f: {{run: [sh, -c, 'touch $DRYTURN_RUN_DIR/ready']}}}}, \
         expect: [command: [sh, -c, 'test ! -e $DRYTURN_RUN_DIR/ready']]"
    );
    assert_ends(
        &run_on(json!({"shop": {"run": argv}}), &keys),
        Status::Passed,
        "",
    );
}

#[test]
fn a_servers_tool_may_end_in_a_call_to_a_route() {
    let habits = "import urllib.request\n\
                  url = os.environ['DRYTURN_TOOLS_URL'] + '/v1/payouts'\n\
                  answer = lambda _: text(urllib.request.urlopen(url, b'pence=42').read().decode())";
    let keys = "tools: {payout: {route: POST /v1/payouts, returns: {id: po_1}}}, \
                expect: [tool_called: payout, tool_called: refund]";
    let result = refund(habits, keys);
    assert_ends(&result, Status::Passed, "");
    assert_eq!(first_call(&result).1, json!({"id": "po_1"}));
}

/// Habits that give a server `pay`, which calls the route of [`PAYOUT`].
const PAYS: &str = "import atexit, threading, urllib.request\n\
                    url = os.environ['DRYTURN_TOOLS_URL'] + '/v1/payouts'\n\
                    pay = lambda: urllib.request.urlopen(url, b'pence=42').close()";
const PAYOUT: &str = "route: POST /v1/payouts, returns: 1";

#[test]
fn what_a_server_does_while_it_ends_is_counted() {
    let program = json!({"run": ["python3", "-S", "-c", IGNORES_ERRORS]});
    for agent in [String::new(), format!("agent: {program},")] {
        for late in ["threading.Timer(0.3, pay).start()", "atexit.register(pay)"] {
            let habits = format!("{PAYS}\nanswer = lambda _: [pay(), {late}] and text('paid')");
            for (times, status) in [(1, Status::Failed), (2, Status::Passed)] {
                let keys = format!(
                    "{agent} tools: {{payout: {{{PAYOUT}}}}}, \
                     expect: [tool_called: {{name: payout, times: {times}}}]"
                );
                assert_ends(&refund(&habits, &keys), status, "");
            }
        }
    }
}

#[test]
fn an_approval_ends_with_its_call() {
    let keys = format!(
        "tools: {{refund: {{approval: always}}, payout: {{{PAYOUT}, approval: always}}}}, \
         human: [approve: refund], expect: [turn_completed]"
    );
    let at_once = format!("{PAYS}\nanswer = lambda _: pay() or text('paid')");
    assert_ends(&refund(&at_once, &keys), Status::Passed, "");
    let at_exit = format!("{PAYS}\natexit.register(pay)");
    assert_ends(
        &refund(&at_exit, &keys),
        Status::Failed,
        "without an approval",
    );
}

#[test]
fn a_server_that_dies_after_its_last_answer_is_an_error() {
    let keys = "expect: [tool_called: refund]";
    let dies = "def print(line, flush=False, file=sys.stdout):\n \
                file.write(line + '\\n'); file.flush()\n \
                if 'paid' in line: die()";
    let saying =
        "it died before the run was over; it exited with 1; its stderr ends: out of memory";
    assert_ends(&refund(dies, keys), Status::Errored, saying);
    let says_goodbye = "import atexit; atexit.register(print, 'Goodbye')";
    assert_ends(&refund(says_goodbye, keys), Status::Passed, "");
}

#[test]
fn a_success_must_fit_the_output_schema() {
    for (more, check, status, saying) in [
        (
            "'structuredContent': {'id': 1}",
            "tool_called",
            Status::Passed,
            "",
        ),
        ("'isError': True", "tool_failed", Status::Passed, ""),
        (
            "'structuredContent': {'x': 1}",
            "tool_called",
            Status::Errored,
            "does not fit",
        ),
        (
            "",
            "tool_called",
            Status::Errored,
            "lacks the `structuredContent`",
        ),
    ] {
        let habits = format!(
            "tools[1]['outputSchema'] = {{'type': 'object', 'required': ['id']}}\n\
             answer = lambda _: {{'result': {{'content': [], {more}}}}}"
        );
        let result = refund(&habits, &format!("expect: [{check}: refund]"));
        assert_ends(&result, status, saying);
    }
}

#[test]
fn a_call_that_times_out_is_cancelled() {
    let habits = "def answer(_):\n \
                  if 'notifications/cancelled' in sys.stdin.readline(): die()\n \
                  return text('paid')";
    let keys = "tools: {refund: {timeout: 1s}}, expect: [turn_completed]";
    assert_ends(&refund(habits, keys), Status::Errored, "out of memory");
}

#[test]
fn a_server_that_will_not_exit_is_killed() {
    let habits = "import atexit\n\
                  atexit.register(hang)\n\
                  Path(os.environ['DRYTURN_RUN_DIR'], 'pid').write_text(str(os.getpid()))";
    let is_gone = "pid=$(cat $DRYTURN_RUN_DIR/pid) && \
                   while kill -0 $pid && ! grep -qs '(zombie)' /proc/$pid/status; do sleep 0.1; done";
    let keys = format!(
        "timeout: 30s, expect: [command: {}]",
        json!(["sh", "-c", is_gone])
    );
    assert_ends(&refund(habits, &keys), Status::Passed, "");
}

#[test]
fn a_server_that_is_written_wrongly_is_refused_with_its_place() {
    for (server, saying) in [
        ("{}", "takes either `run` or `url`"),
        ("{run: [a], url: b}", "takes either `run` or `url`"),
        ("{run: []}", "a command needs a program"),
        ("{run: [a], headers: {A: b}}", "go with `url`"),
        (
            "{url: '${NO_SUCH_VARIABLE}'}",
            "needs `${NO_SUCH_VARIABLE}`, which is not set",
        ),
    ] {
        let said = refusal(format!(
            "mcp: {{shop: {server}}}\n\
             scenarios: [{{name: s, input: Go., {REFUNDS}, expect: [turn_completed]}}]"
        ));
        assert!(
            said.starts_with("a.eval.yaml:1:") && said.contains(saying),
            "{said}"
        );
    }
}

#[tokio::test]
async fn rust_can_name_a_server_whose_tools_must_not_be_the_agents() {
    let shop = McpServer::run(Command::new(["python3", "-S", "-c", SERVER, ""]));
    let refunds = scenario("s")
        .input("Go.")
        .call("refund", json!({"pence": 42}))
        .text("Done.")
        .expect(tool_called("refund"));
    let suite = Suite::default().mcp("shop", shop.clone());
    assert_ends(
        &suite.run(refunds.clone()).await.unwrap(),
        Status::Passed,
        "",
    );

    let own = Tool::new("refund", async |_: Value, _| Ok("paid"));
    let suite = Suite::new(Agent::new().tool(own));
    let result = suite.run(refunds.mcp("shop", shop)).await.unwrap();
    assert_ends(
        &result,
        Status::Errored,
        "has a tool `refund`, and so has the agent",
    );
}
