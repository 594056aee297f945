//! The scripted model follows the conversation.

use dryturn_messages::{History, Message, Reply, Stop};
use dryturn_model::{Model, Request, ScriptedModel};
use serde_json::json;

#[tokio::test]
async fn the_same_history_gets_the_same_step_and_the_end_is_marked() {
    let model = ScriptedModel::new([Reply::call("ping", json!({})), Reply::text("Done.")]);
    let mut history = History::default();
    let first = model.reply(Request::new(&history)).await.unwrap();
    assert_eq!(first.calls[0].id, "call_0_0");
    assert_eq!(model.reply(Request::new(&history)).await.unwrap(), first);
    assert_eq!(model.unread(), [Reply::text("Done.")]);

    history.push(Message::Assistant(first));
    history.push(Message::Assistant(
        model.reply(Request::new(&history)).await.unwrap(),
    ));
    assert_eq!(
        model.reply(Request::new(&history)).await.unwrap().stop,
        Stop::EndOfScript
    );
    assert!(model.unread().is_empty());
}
