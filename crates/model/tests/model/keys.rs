//! A key goes where it was meant for, and comes back from nowhere.

use dryturn_model::{ConnectError, HttpModel, ModelConfig, ModelProvider};

use crate::server::*;

const KEY: &str = "sk-planted-0123456789";

#[tokio::test]
async fn a_key_goes_only_to_its_own_endpoint() {
    let server = Server::start(vec![answer("Hi")]).await;
    let mut named = server.config();
    named.api_key_env = Some("MY_KEY".into());
    for (config, env, sent) in [
        (server.config(), vec![("OPENAI_API_KEY", KEY)], None),
        (
            named,
            vec![("MY_KEY", KEY), ("OPENAI_API_KEY", "sk-the-other-one")],
            Some("authorization: Bearer "),
        ),
        (
            ModelConfig::default(),
            vec![("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &server.url)],
            Some("authorization: Bearer "),
        ),
        (
            ModelConfig::default(),
            vec![
                ("ANTHROPIC_API_KEY", KEY),
                ("ANTHROPIC_BASE_URL", &server.url),
            ],
            Some("x-api-key: "),
        ),
    ] {
        let _ = ask(&connect(config, &env)).await;
        let (_, head) = server.requests().pop().unwrap();
        assert_eq!(
            head.lines().find(|line| line.contains("sk-")),
            sent.map(|header| format!("{header}{KEY}")).as_deref()
        );
    }
}

#[test]
fn without_its_key_a_model_is_unavailable_and_not_broken() {
    let mut named = ModelConfig::default();
    named.provider = Some(ModelProvider::OpenAi);
    named.base_url = Some("http://127.0.0.1:1".into());
    named.api_key_env = Some("MY_KEY".into());
    let mut by_name = ModelConfig::default();
    by_name.name = Some("claude-x".into());
    for config in [ModelConfig::default(), by_name, named] {
        assert!(matches!(
            HttpModel::with_env(config, &|_| Some(" ".into())),
            Err(ConnectError::NoKey(_))
        ));
    }
}

#[tokio::test]
async fn an_echoed_key_is_removed_however_it_is_spelt() {
    let chunk = |text: &str| {
        format!(
            "data: {{\"choices\": [{{\"delta\": {{\"content\": \"{text}\"}}, \"finish_reason\": \"stop\"}}]}}\n\n"
        )
    };
    let split = chunk(&KEY[..9]) + &chunk(&KEY[9..].replace('0', "\\u0030"));
    let late = format!("{}{KEY}", "x".repeat(485));
    let server = Server::start(vec![
        answer(KEY),
        send(200, "content-type: text/event-stream\r\n", &split),
        send(401, "", &late),
    ])
    .await;
    let mut config = server.config();
    config.api_key_env = Some("MY_KEY".into());
    let model = connect(config, &[("MY_KEY", KEY)]);
    for _ in 0..3 {
        let said = format!("{:?}", ask(&model).await);
        assert!(
            said.contains("[key removed]") && !said.contains("planted"),
            "{said}"
        );
    }
}
