use dryturn_messages::{History, Message, ModelFault, Reply, Request, Stop, ToolCall};
use dryturn_model::Model;
use futures_util::FutureExt;
use serde_json::json;

use super::{Script, ScriptPlayer, Step};

/// A step is `WHEN:TEXT` or `TEXT`. One whose text begins with `call` calls a tool as well.
fn player(steps: &[&str]) -> ScriptPlayer {
    let mut script = Script::default();
    for step in steps {
        let (when, text) = match step.split_once(':') {
            Some((when, text)) => (Some(when.to_owned()), text),
            None => (None, *step),
        };
        let mut reply = Reply::text(text);
        if text.starts_with("call") {
            reply.calls.push(ToolCall::new(text, "tool", json!({})));
        }
        script.push(Step {
            when,
            ..reply.into()
        });
    }
    ScriptPlayer::new(script)
}

#[derive(Clone)]
struct Asker {
    prompt: &'static str,
    history: History,
}

fn asker(prompt: &'static str, input: &str) -> Asker {
    let mut history = History::default();
    history.push(Message::User(input.to_owned()));
    Asker { prompt, history }
}

impl Asker {
    /// Asks, and forgets the reply.
    fn peek(&self, player: &ScriptPlayer) -> Reply {
        let mut request = Request::new(&self.history);
        request.instructions = self.prompt;
        player.reply(request).now_or_never().unwrap().unwrap()
    }

    fn ask(&mut self, player: &ScriptPlayer) -> String {
        let reply = self.peek(player);
        self.history.push(Message::Assistant(reply.clone()));
        reply.text
    }
}

#[test]
fn steps_with_when_go_to_their_own_agent_in_whichever_order_they_ask() {
    let player = player(&["call", "tax:call a", "tax:a", "post:b", "done"]);
    let mut main = asker("desk", "Go.");
    let mut tax = asker("You do tax.", "Go.");
    assert_eq!(main.ask(&player), "call");
    assert_eq!(asker("You do post.", "Go.").ask(&player), "b");
    assert_eq!(main.ask(&player), "done");
    assert_eq!(main.peek(&player).stop, Stop::EndOfScript);
    assert_eq!(player.awaited_prompt().as_deref(), Some("tax"));
    assert_eq!([tax.ask(&player), tax.ask(&player)], ["call a", "a"]);
    assert_eq!(player.unread(), 0);
}

#[test]
fn a_retry_gets_the_same_calls_under_new_ids_but_a_repeated_question_gets_the_next_step() {
    let player = player(&["call", "one", "two"]);
    let main = asker("", "Go.");
    let first = main.peek(&player);
    let again = main.peek(&player);
    assert_eq!(again.script_step, first.script_step);
    assert_ne!(again.calls[0].id, first.calls[0].id);
    let question = asker("", "Well?");
    let answers = [(); 3].map(|()| question.peek(&player).text);
    assert_eq!(answers, ["one", "two", "two"]);
}

#[test]
fn after_a_crash_each_agent_goes_on_from_what_it_still_has() {
    let player = player(&["earlier", "call sub", "call a", "a", "call b", "done"]);
    let mut main = asker("desk", "Go.");
    main.ask(&player);
    player.begin_turn();
    main.ask(&player);
    let delegating = main.clone();
    let mut sub = asker("sub", "Go.");
    sub.ask(&player);
    sub.ask(&player);
    main.ask(&player);

    let mut reworded = delegating.clone();
    reworded.history.push(Message::User("You crashed.".into()));
    let mut reprompted = main.clone();
    reprompted.prompt = "desk, later";
    for (survivor, next) in [
        (main, "done"),
        (reprompted, "done"),
        (delegating, "call b"),
        (reworded, "call b"),
        (asker("sub", "Again."), "call a"),
        (asker("desk", "Again."), "call sub"),
        (asker("another", "Again."), "call sub"),
    ] {
        player.note_crash(next == "done" && player.unread() == 0);
        assert_eq!(survivor.peek(&player).text, next);
    }
}

#[test]
fn a_crash_takes_each_lane_back_by_itself() {
    let player = player(&["call", "tax:call a", "tax:a", "post:b", "done"]);
    let mut main = asker("desk", "Go.");
    let mut tax = asker("tax", "Go.");
    main.ask(&player);
    tax.ask(&player);
    asker("post", "Go.").ask(&player);
    player.note_crash(false);
    assert_eq!(asker("post, later", "Go.").ask(&player), "b");
    assert_eq!(tax.ask(&player), "a");
    assert_eq!(main.ask(&player), "done");
}

#[test]
fn a_reply_that_was_lost_is_unread_again() {
    for (was_lost, unread) in [(true, 1), (false, 0)] {
        let player = player(&["done"]);
        asker("", "Go.").ask(&player);
        player.note_crash(was_lost);
        assert_eq!(player.unread(), unread);
    }
}

#[test]
fn a_last_error_repeats_only_for_the_agent_whose_steps_it_ends() {
    let step = |when: Option<&str>, step: Step| Step {
        when: when.map(str::to_owned),
        ..step
    };
    let player = ScriptPlayer::new(Script::from(vec![
        step(Some("tax"), ModelFault::Disconnect.into()),
        step(Some("post"), Reply::text("sent").into()),
        step(None, Reply::text("a").into()),
        step(None, ModelFault::Garbage.into()),
    ]));
    let ask = |prompt| {
        let history = History::default();
        let mut request = Request::new(&history);
        request.instructions = prompt;
        match player.reply(request).now_or_never().unwrap() {
            Ok(reply) => reply.text,
            Err(fault) => fault.to_string().rsplit(' ').next().unwrap().to_owned(),
        }
    };
    assert_eq!(["tax", "tax"].map(ask), ["disconnect", "disconnect"]);
    assert_eq!(["post", "desk", "desk"].map(ask), ["sent", "a", "garbage"]);
    assert_eq!(
        ["tax", "post", "desk"].map(ask),
        ["disconnect", "sent", "garbage"]
    );
    assert!(!player.has_ended());
}
