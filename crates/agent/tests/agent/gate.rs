use dryturn_agent::{Agent, Approval, Cleared, Effect, Refusal, Tool, ToolError};
use dryturn_ledger::{Ledger, Objection, ReviewState};
use dryturn_messages::Arguments;
use dryturn_trajectory::{CallStatus, Choice};
use serde_json::{Value, json};

use crate::support::logging;

fn clear(agent: &Agent, tool: &str, arguments: &str) -> Result<Cleared, Refusal> {
    let arguments = Arguments::parse(arguments);
    agent
        .gate()
        .clear(tool, &arguments, ReviewState::NotAsked, [].iter())
}

#[test]
fn only_a_valid_call_to_a_tool_with_a_body_is_cleared() {
    let schema = json!({"required": ["pence"]}).try_into().unwrap();
    let agent = Agent::new().tool(logging("pay").0.parameters(schema));
    assert!(clear(&agent, "pay", r#"{"pence": 1}"#).is_ok());
    for tool in ["pey", "ask_user"] {
        assert!(matches!(
            clear(&agent, tool, "{}"),
            Err(Refusal::NoSuchTool(_))
        ));
    }
    for arguments in ["{}", "["] {
        assert!(matches!(
            clear(&agent, "pay", arguments),
            Err(Refusal::InvalidArguments(_))
        ));
    }
}

#[test]
fn a_call_is_cleared_only_as_its_review_allows() {
    use Approval::{Always, Never, Once};
    use Objection::{ApprovalUsed, NotApproved, OtherArguments, Rejected};
    use ReviewState::{NotAsked, Pending};

    let same = Arguments::parse(r#"{"pence": 1}"#);
    let other = Arguments::parse(r#"{"pence": 2}"#);
    let decided = |choice, arguments| ReviewState::Decided { choice, arguments };
    let reject = Choice::Reject { reason: None };
    let over = |limit| Approval::when(move |call: Value| call["pence"].as_u64() > Some(limit));
    // The tool's rule, this call's review, an earlier approval, and the objection.
    let cases = [
        (Never, NotAsked, None, None),
        (Never, NotAsked, Some(&same), None),
        (Never, Pending, None, Some(NotApproved)),
        (Never, decided(&reject, &same), None, Some(Rejected)),
        (Always, NotAsked, None, Some(NotApproved)),
        (Always, NotAsked, Some(&other), Some(NotApproved)),
        (Always, NotAsked, Some(&same), Some(ApprovalUsed)),
        (Always, decided(&Choice::Approve, &same), None, None),
        (
            Always,
            decided(&Choice::Approve, &other),
            None,
            Some(OtherArguments),
        ),
        (Once, NotAsked, Some(&same), None),
        (Once, NotAsked, Some(&other), Some(NotApproved)),
        (Once, decided(&reject, &same), Some(&same), Some(Rejected)),
        (over(0), NotAsked, None, Some(NotApproved)),
        (over(1), NotAsked, None, None),
    ];
    for (number, (approval, review, earlier, objection)) in cases.into_iter().enumerate() {
        let agent = Agent::new().tool(logging("pay").0.approval(approval));
        let approved = earlier.iter().map(|earlier| earlier.object().unwrap());
        let cleared = agent.gate().clear("pay", &same, review, approved);
        assert_eq!(
            cleared.err(),
            objection.map(Refusal::Forbidden),
            "case {number}"
        );
    }
}

#[tokio::test]
async fn an_approved_call_runs_without_a_second_review_and_is_stored() {
    let (tool, log) = logging("pay");
    let agent = Agent::new().tool(tool.approval(Approval::Always));
    let ledger = Ledger::in_memory().unwrap();
    let arguments = Arguments::parse(r#"{"pence": 1}"#);
    let review = ReviewState::Decided {
        choice: &Choice::Approve,
        arguments: &arguments,
    };
    let cleared = agent.gate().clear("pay", &arguments, review, [].iter());
    let mut executor = agent.executor(ledger.conversation("c")).unwrap();
    executor.run(cleared.unwrap()).await.unwrap();

    assert_eq!(*log.lock().unwrap(), [json!({"pence": 1})]);
    let record = ledger.conversation("c").record().await.unwrap();
    assert_eq!(record.trajectory.calls[0].status, CallStatus::Ran);
    assert!(record.turns[0].state.is_final());
}

#[tokio::test]
async fn each_effect_mode_ends_a_broken_call_its_own_way_and_the_next_call_runs() {
    let lost = Tool::new("pay", async |_: Value, _| {
        Err::<(), _>(ToolError::in_doubt("no response"))
    });
    let undone = Tool::transactional("pay", |_: Value, _, _| Err::<(), _>(ToolError::new("no")));
    for (tool, status, executions, effects) in [
        (lost.clone(), CallStatus::InDoubt, 1, 1),
        (lost.effect(Effect::Idempotent), CallStatus::Failed, 3, 1),
        (undone, CallStatus::Failed, 1, 0),
    ] {
        let agent = Agent::new().tool(tool);
        let conversation = Ledger::in_memory().unwrap().conversation("c");
        let mut executor = agent.executor(conversation).unwrap();
        for index in 0..2 {
            let cleared = clear(&agent, "pay", "{}").unwrap();
            let row = executor.run(cleared).await.unwrap();
            assert_eq!(row.index, index);
            assert_eq!(row.status(), status);
            assert_eq!(row.executions.len(), executions);
            assert_eq!(row.effects(), effects);
        }
    }
}

#[tokio::test]
async fn a_tool_is_told_how_many_calls_came_before() {
    let counter = Tool::new("count", async |_: Value, context| Ok(context.earlier_calls));
    let agent = Agent::new().tool(counter);
    let conversation = Ledger::in_memory().unwrap().conversation("c");
    let mut executor = agent.executor(conversation).unwrap();
    for earlier in 0..3 {
        let cleared = clear(&agent, "count", "{}").unwrap();
        let row = executor.run(cleared).await.unwrap();
        assert_eq!(row.result, Some(json!(earlier)));
    }
}
