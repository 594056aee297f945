//! An effect at a route that a crash makes the agent skip.

use dryturn_eval::{ScenarioResult, Status};

use crate::support::{messages, run_files};

const FILE: &str = "
agent: {run: [python3, -S, agent.py]}
tools:
  refund: {route: POST /v1/refunds, returns: paid}
scenarios: [{name: s, input: Go., crash: sweep, expect: [contains: Refunded]}]
";

/// The sweep of an agent that asks for the refund if `condition` holds, and always says that it did.
fn sweep(condition: &str) -> ScenarioResult {
    let agent = format!(
        "import os, urllib.request as web\n\
         url = os.environ['DRYTURN_TOOLS_URL'] + '/v1/refunds'\n\
         if {condition}: web.urlopen(web.Request(url, b'amount=5', {{'Idempotency-Key': 'A'}}))\n\
         print('Refunded.')"
    );
    let files = [
        ("a.eval.yaml", FILE.as_bytes()),
        ("agent.py", agent.as_bytes()),
    ];
    run_files(&files).remove(0)
}

#[test]
fn a_refund_that_is_lost_in_a_crash_fails_the_sweep() {
    let result = sweep("'DRYTURN_RECOVER' not in os.environ");
    assert_eq!(result.status, Status::Failed);
    let said = messages(&result);
    assert!(said.contains("it ran 0 times"), "{said}");
}

#[test]
fn a_refund_that_is_sent_again_with_its_key_passes() {
    let result = sweep("True");
    assert_eq!(result.status, Status::Passed, "{}", messages(&result));
}
