//! Work that a function starts and does not wait for.

use std::io;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use dryturn_eval::Status::{Errored, Failed, Passed};
use dryturn_eval::checks::{contains, no_tool_called, parked};
use dryturn_eval::{AgentHandle, Crash, InProcess};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::desk::{asking, has_paid, pay, run};
use crate::support::assert_ends;

/// Long enough for the answer to come first. The verdicts are the same if it does not.
const A_WHILE: Duration = Duration::from_millis(50);

fn pay_42(run: &AgentHandle) -> io::Result<Value> {
    pay(run.dir(), &json!({"pence": 42}))
}

/// An agent that only does `start`, and answers at once.
fn starting(start: fn(AgentHandle)) -> InProcess {
    InProcess::new(move |run| async move {
        start(run);
        io::Result::Ok("Done.")
    })
}

#[test]
fn a_task_that_outlives_the_last_answer_is_waited_for() {
    let agent = starting(|run| {
        let refund = run.tool("refund");
        tokio::spawn(async move {
            tokio::time::sleep(A_WHILE).await;
            refund.call((), |()| async { pay_42(&run) }).await
        });
    });
    let result = run(asking(agent).expect(no_tool_called("refund")));
    assert_ends(&result, Failed, "refund");
}

#[test]
fn so_is_a_blocking_task() {
    let agent = starting(|run| {
        tokio::task::spawn_blocking(move || {
            std::thread::sleep(A_WHILE);
            pay_42(&run)
        });
    });
    assert_ends(&run(asking(agent).expect(has_paid(&[]))), Failed, "[42]");
}

#[test]
fn a_task_that_never_ends_is_an_error_unless_it_is_declared() {
    let agent = starting(|_| drop(tokio::spawn(std::future::pending::<()>())));
    let undeclared = run(asking(agent.clone()).expect(contains("Done")));
    assert_ends(&undeclared, Errored, "had 1 task left");
    let declared = asking(agent.settle(Duration::ZERO)).expect(contains("Done"));
    assert_ends(&run(declared), Passed, "");
}

#[test]
fn a_task_may_wait_for_a_decision_in_a_parked_turn() {
    let agent = InProcess::new(async |run: AgentHandle| {
        let _named = run.tool("refund");
        tokio::spawn(async move { run.review("refund", ()).await.kind() }).await
    });
    assert_ends(&run(asking(agent).expect(parked("refund"))), Passed, "");
}

#[test]
fn a_crash_drops_the_tasks_and_gives_them_no_time_to_tidy_up() {
    let agent = InProcess::new(async |run: AgentHandle| {
        if run.is_recovering() {
            return Ok("Done.");
        }
        let note = run.tool("note");
        let (_alive, gone) = oneshot::channel::<()>();
        tokio::spawn(async move {
            let _ = gone.await;
            pay_42(&run)
        });
        let noted = note.call((), async |()| io::Result::Ok(())).await;
        noted.map(|()| "It never crashed.")
    });
    let crashed = asking(agent).crash(Crash::AfterEffect("note".into()));
    let result = run(crashed.expect(contains("Done")).expect(has_paid(&[])));
    assert_ends(&result, Passed, "");
}

#[test]
fn code_that_blocks_is_a_timeout() {
    let (release, blocked) = mpsc::channel::<()>();
    let blocked = Arc::new(Mutex::new(blocked));
    let agent = InProcess::new(move |_| {
        let _ = blocked.lock().unwrap().recv();
        async { io::Result::Ok("Done.") }
    });
    let result = run(asking(agent).timeout(A_WHILE).expect(contains("Done")));
    assert_ends(&result, Errored, "timed out");
    drop(release);
}
