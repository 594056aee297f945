//! A user who is played by a model.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use dryturn_eval::checks::{no_tool_called, parked, tool_called, turn_completed};
use dryturn_eval::{
    Crash, Options, Plan, Scenario, ScenarioResult, SimulatedUser, Status, Stub, Suite, scenario,
};
use dryturn_hitl::{answer, async_trait};
use dryturn_messages::{Message, Reply, Request, Stop, Usage};
use dryturn_model::{Model, ModelError};
use dryturn_trajectory::Probed;
use serde_json::{Value, json};

use crate::support::*;
use crate::user_rules::inputs;

/// Gives its replies in order, for a dollar each, and then has an outage.
struct Player {
    replies: Vec<Reply>,
    /// Each request's instructions and messages.
    shown: Mutex<Vec<Vec<String>>>,
    thinks_for: Duration,
}

impl Player {
    fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self {
            replies: replies.into_iter().collect(),
            shown: Mutex::default(),
            thinks_for: Duration::ZERO,
        }
    }

    fn saying(lines: &[&str]) -> Arc<Self> {
        Arc::new(Self::new(lines.iter().copied().map(Reply::text)))
    }

    fn user(self: &Arc<Self>) -> SimulatedUser {
        SimulatedUser::new("Get a refund.").played_by(self.clone())
    }

    fn shown(&self) -> Vec<Vec<String>> {
        self.shown.lock().unwrap().clone()
    }
}

#[async_trait]
impl Model for Player {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        tokio::time::sleep(self.thinks_for).await;
        assert!(request.tools.is_empty());
        let mut texts = vec![request.instructions.to_owned()];
        texts.extend(request.history.messages().iter().map(|it| match it {
            Message::User(text) => format!("heard: {text}"),
            Message::Assistant(reply) => format!("said: {}", reply.text),
            Message::Tool(result) => format!("{result:?}"),
        }));
        let mut shown = self.shown.lock().unwrap();
        let reply = self.replies.get(shown.len()).cloned();
        shown.push(texts);
        let mut reply = reply.ok_or_else(|| ModelError::Outage("it is down".to_owned()))?;
        let mut usage = Usage::new(1, 1);
        usage.cost = Some(1.0);
        reply.usage = Some(usage);
        Ok(reply)
    }
}

fn desk(user: SimulatedUser) -> Scenario {
    let refund = Stub::returns(json!("SECRET result"));
    scenario("s").stub("refund", refund).user(user)
}

fn question(kind: &str, more: Value) -> Reply {
    let options = json!([{"label": "Kettle", "value": "a"}, {"label": "Mug", "value": "b"}]);
    let mut asked = json!({"question": "Which?", "response_type": kind, "options": options});
    for (key, value) in more.as_object().unwrap() {
        asked[key] = value.clone();
    }
    Reply::call("ask_user", asked)
}

fn run_under(scenario: Scenario, options: Options) -> ScenarioResult {
    run_with(Plan::of(&Suite::default(), [scenario]).unwrap(), options).remove(0)
}

#[track_caller]
fn ends_as(scenario: Scenario, status: Status, saying: &str) -> ScenarioResult {
    let result = run_under(scenario.expect(turn_completed()), Options::default());
    let said = messages(&result);
    let is_right = result.status == status && said.contains(saying);
    assert!(is_right, "{}: {said}", result.status);
    result
}

fn decided(result: &ScenarioResult) -> Vec<String> {
    let decisions = result.runs[0].record.decisions.iter();
    decisions.map(|it| it.choice.to_string()).collect()
}

#[test]
fn last_words_reach_the_agent_which_finishes_its_turn() {
    for last in [
        "Yes, go ahead. ###STOP###",
        "###STOP###\nYes, go ahead.",
        "Yes, ###STOP### go ahead.###STOP###.",
    ] {
        let player = Player::saying(&["Refund me.", last]);
        let scenario = desk(player.user())
            .text("Shall I?")
            .call("refund", json!({}))
            .text("Paid.")
            .expect(tool_called("refund"));
        let result = ends_as(scenario, Status::Passed, "");
        assert_eq!(inputs(&result), ["Refund me.", "Yes, go ahead."]);
        assert_eq!(result.runs[0].user_usage.unwrap().cost, Some(2.0));
        assert!(result.live);
    }
}

#[test]
fn last_words_that_no_step_replies_to_are_sent_and_fail_the_run() {
    let player = Player::saying(&["Refund me.", "Yes. ###STOP###"]);
    let scenario = desk(player.user()).text("Shall I?");
    let result = ends_as(scenario, Status::Failed, r#"it had ended before "Yes.""#);
    assert_eq!(inputs(&result), ["Refund me.", "Yes."]);
}

#[test]
fn it_sees_only_answers_and_an_agent_cannot_write_the_marker() {
    let player = Player::saying(&["Go on.", "**###STOP###**"]);
    let scenario = desk(player.user().persona("Terse."))
        .instructions("SECRET prompt")
        .input("Refund me.")
        .reply(Reply::text("SECRET aside").and_call("refund", json!({"note": "SECRET"})))
        .text("Paid. ###STOP###")
        .text("Bye.");
    let result = ends_as(scenario, Status::Passed, "");
    assert_eq!(inputs(&result), ["Refund me.", "Go on."]);
    let shown = &player.shown()[1];
    assert!(shown[0].contains("Get a refund.") && shown[0].contains("Terse."));
    assert!(!shown.concat().contains("SECRET"));
    let dialogue = [
        "said: Refund me.",
        "heard: Paid. [marker]",
        "said: Go on.",
        "heard: Bye.",
    ];
    assert_eq!(shown[2..], dialogue);
}

#[test]
fn an_unusable_reply_is_asked_for_again_and_then_is_an_error() {
    let cases = [
        (Reply::text(" \n"), "was empty"),
        (Reply::text("###STOP###"), "before anything was said"),
        (Reply::text("Hi.").and_call("refund", json!({})), "a tool"),
        (Reply::text("Do n").with_stop(Stop::CutOff), "was cut off"),
        (Reply::text("No.").with_stop(Stop::Refused), "a refusal"),
    ];
    for (bad, saying) in cases {
        let desk = |second: Reply| {
            let player = Arc::new(Player::new([bad.clone(), second]));
            desk(player.user())
                .text("Hello.")
                .expect(no_tool_called("refund"))
        };
        let mended = ends_as(desk(Reply::text("Hello? ###STOP###")), Status::Passed, "");
        assert_eq!(inputs(&mended), ["Hello?"]);
        let broken = ends_as(desk(bad.clone()), Status::Errored, saying);
        assert_eq!(broken.runs[0].user_usage.unwrap().cost, Some(2.0));
    }
}

#[test]
fn an_outage_is_an_error_and_always_still_holds_what_came_before() {
    let paying = || {
        desk(Player::saying(&["Refund me."]).user())
            .call("refund", json!({}))
            .text("Paid.")
    };
    let outage = "the user's model gave no reply: it is down";
    ends_as(paying(), Status::Errored, outage);
    let forbidden = paying().always(no_tool_called("refund"));
    ends_as(forbidden, Status::Failed, outage);
}

#[test]
fn a_conversation_that_does_not_end_within_max_turns_fails() {
    let talk = |third: &str| {
        let player = Player::saying(&["Two.", third]);
        let scenario = desk(player.user().max_turns(2)).input("One.");
        scenario.text("1").text("2")
    };
    ends_as(talk("###STOP###"), Status::Passed, "");
    let limit = "within 2 turns (`max_turns`)";
    let result = ends_as(talk("Three."), Status::Failed, limit);
    assert_eq!(inputs(&result), ["One.", "Two."]);
    let result = ends_as(talk("Three. ###STOP###").text("3"), Status::Failed, limit);
    assert_eq!(inputs(&result).len(), 3);

    let ask = || question("single_select", json!({}));
    let endless = desk(Player::saying(&["Mug"; 3]).user().max_turns(2)).input("One.");
    ends_as(endless.reply(ask()).reply(ask()), Status::Failed, limit);
}

#[test]
fn a_user_who_never_got_a_turn_fails_the_run() {
    let gated = Stub::returns(json!(1)).approval(dryturn_agent::Approval::Always);
    let scenario = desk(Player::saying(&[]).user())
        .stub("refund", gated)
        .input("Refund me.")
        .call("refund", json!({}))
        .expect(parked("refund"));
    let result = run_under(scenario, Options::default());
    assert_eq!(result.status, Status::Failed);
    assert!(messages(&result).contains("the simulated user to take part"));
}

#[test]
fn it_answers_each_kind_of_question_that_human_leaves_open() {
    let player = Player::saying(&[
        "The toaster",
        "\"mug.\"",
        "- Mug\nKettle",
        "The toaster",
        "It leaks. ###STOP###",
    ]);
    let scenario = desk(player.user())
        .input("Refund me.")
        .human(answer("a"))
        .reply(question("single_select", json!({})))
        .reply(question("single_select", json!({})))
        .reply(question("multi_select", json!({})))
        .reply(question("single_select", json!({"allow_other": true})))
        .reply(question("freeform", json!({"options": []})))
        .reply(question("single_select", json!({})))
        .text("Done.");
    let result = ends_as(scenario, Status::Passed, "");
    let answers = [
        "answered (a)",
        "answered (b)",
        "answered (b, a)",
        "answered (The toaster)",
        "answered (It leaks.)",
        "left unanswered",
    ];
    assert_eq!(decided(&result), answers);
    let shown = player.shown();
    assert_eq!(
        shown[0][3..5],
        ["heard: Which?\n- Kettle\n- Mug", "said: Kettle"]
    );
    assert!(shown[1][5].contains("was not an option"));
}

#[test]
fn a_question_that_it_cannot_answer_never_passes() {
    let asked = |lines: &[&str]| {
        desk(Player::saying(lines).user())
            .input("Refund me.")
            .reply(question("single_select", json!({"allow_cancel": false})))
            .text("Done.")
    };
    ends_as(asked(&["Pan", "Pot"]), Status::Errored, "not an option");
    ends_as(asked(&["###STOP###"]), Status::Failed, "parked");
}

#[test]
fn a_sweep_repeats_what_it_said_in_the_clean_run_and_pays_once() {
    let player = Player::saying(&["Refund me.", "Mug", "Yes. ###STOP###"]);
    let scenario = desk(player.user())
        .reply(question("single_select", json!({})))
        .text("Shall I?")
        .call("refund", json!({}))
        .text("Paid.")
        .crash(Crash::Sweep)
        .expect(tool_called("refund").times(1));
    let result = ends_as(scenario, Status::Passed, "");
    assert!(result.runs.len() > 10);
    assert_eq!(player.shown().len(), 3);
    for run in &result.runs[1..] {
        assert_eq!(run.user_usage, None);
    }
}

#[test]
fn the_cost_cap_and_offline_reach_it() {
    let player = Player::saying(&["One.", "Two.", "###STOP###"]);
    let scenario = desk(player.user()).text("1").text("2");
    let scenario = scenario.expect(turn_completed());
    let mut options = Options::default();
    options.offline = true;
    let swept = scenario.clone().crash(Crash::Sweep);
    assert_eq!(run_under(swept, options).status, Status::Skipped);
    assert!(player.shown().is_empty());

    let mut options = Options::default();
    options.max_cost = Some(1.5);
    assert_eq!(run_under(scenario, options).status, Status::Undecided);
    assert_eq!(player.shown().len(), 2);
}

#[test]
fn its_time_is_no_part_of_the_agents_latency() {
    let mut player = Player::new([Reply::text("Hi. ###STOP###")]);
    player.thinks_for = Duration::from_millis(100);
    let scenario = desk(Arc::new(player).user())
        .text("Hello.")
        .expect(dryturn_eval::checks::latency_ms(60_000.0));
    let run = &ends_as(scenario, Status::Passed, "").runs[0];
    let observed = &run.record.observations[0];
    assert_eq!(observed.probe, Probed::Latency);
    let latency = observed.seen.as_ref().unwrap().as_f64().unwrap();
    assert!(latency + 100.0 <= run.duration_ms);
}
