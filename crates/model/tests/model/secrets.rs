//! What counts as a secret, and how one is removed. Secrets belong to the process, so each test has its own.

use dryturn_model::{
    DUMMY_KEY, dummy_for, keep_secret, keep_variable_secret, redact, redact_bytes, redact_within,
};
use serde_json::{Value, json};

fn clean(text: &str) -> String {
    redact(text.to_owned())
}

#[test]
fn credentials_are_withheld_and_settings_are_not() {
    let credentials = "GROQ_API_KEY AZURE_OPENAI_KEY GEMINI_API_KEY_2 HF_TOKEN npm_token \
        AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK \
        GOOGLE_APPLICATION_CREDENTIALS SECRET_KEY_BASE PGPASSWORD MYSQL_PWD DB_PASS";
    for name in credentials.split(' ') {
        assert_eq!(dummy_for(name, "x").as_deref(), Some(DUMMY_KEY), "{name}");
    }
    let settings = "MAX_TOKENS TOKENIZERS_PARALLELISM PWD OLDPWD HF_TOKEN_FILE SSH_AUTH_SOCK \
        SORT_KEY LOOKUP_KEY EOS_TOKEN OAUTH_TOKEN_URL DB_SECRET_NAME PATH SSH_ASKPASS";
    for name in settings.split(' ') {
        assert_eq!(dummy_for(name, "some/setting"), None, "{name}");
    }
    for value in ["", "4096", "true"] {
        assert_eq!(dummy_for("USE_TOKEN", value), None, "{value}");
    }
    assert!(dummy_for("STRIPE_KEY", "rk_4f9a8b7c6d5e4f3a").is_some());
}

#[test]
fn a_url_loses_only_its_password() {
    for template in [
        "postgres://app:PW@db:5432/shop?sslmode=require",
        "redis://:PW@one,redis://:PW@two",
        "host=db password=PW user=app",
        "Server=db;Password=PW;",
    ] {
        let dummy = dummy_for("DATABASE", &template.replace("PW", "p%40ss"));
        assert_eq!(dummy, Some(template.replace("PW", DUMMY_KEY)));
    }
    assert_eq!(dummy_for("HOME_PAGE", "https://host:8080/a@b"), None);
}

#[test]
fn a_common_word_is_removed_only_where_it_is_the_password() {
    keep_variable_secret("DATABASE_URL", "postgres://app:postgres@db/shop");
    keep_variable_secret("PGPASSWORD", "admin");
    assert_eq!(
        clean("The admin runs postgres://app:postgres@db with PGPASSWORD=admin."),
        "The admin runs postgres://app:[key removed]@db with PGPASSWORD=[key removed]."
    );
}

#[test]
fn a_secret_is_found_however_it_is_spelt() {
    keep_variable_secret("SHOP_SECRET", "wJal/r\"Xü+7 K\\MD");
    for spelling in [
        "wJal/r\"Xü+7 K\\MD",
        r#"wJal/r\"Xü+7 K\\MD"#,
        r#"wJal\/r\"Xü+7 K\\MD"#,
        r#"wJal/r\"X\u00fc+7 K\\MD"#,
        r#"wJal/r\\\"Xü+7 K\\\\MD"#,
        "wJal%2Fr%22X%C3%BC%2B7%20K%5CMD",
        "wJal%2Fr%22X%C3%BC%2B7+K%5CMD",
    ] {
        let nested = redact_within(json!({spelling: [format!("a {spelling} b")]}));
        assert_eq!(
            nested,
            Some(json!({"[key removed]": ["a [key removed] b"]}))
        );
    }
}

#[test]
fn what_a_cut_leaves_is_removed_and_a_shared_prefix_is_not() {
    let key = "sk-ant-api03-Zq8mV2xL9tR4bN7cW1yK5hD3fG6jP0sA";
    keep_secret(key);
    for kept in 8..key.len() {
        let end = &key[key.len() - kept..];
        assert_eq!(
            clean(&format!("a {}… b", &key[..kept])),
            "a [key removed]… b"
        );
        assert_eq!(clean(&format!("a …{end} b")), "a …[key removed] b");
    }
    assert_eq!(clean(&format!("a {}", &key[..20])), "a [key removed]");
    let ordinary = "Keys begin with sk-ant-api03-";
    assert_eq!(clean(ordinary), ordinary);
}

#[test]
fn json_stays_json_and_binary_keeps_its_length() {
    keep_secret("73519246");
    let stored = br#"{"pin": 73519246, "other": 1735192460}"#;
    let read: Value = serde_json::from_slice(&redact_bytes(stored)).unwrap();
    assert_eq!(read, json!({"pin": "[key removed]", "other": 1735192460}));
    assert_eq!(*redact_bytes(b"\xa873519246\0"), *b"\xa8********\0");
}

#[test]
fn a_token_in_a_header_or_as_a_urls_user_is_a_secret_and_a_name_is_not() {
    let templates = [
        "Authorization=Bearer%20KEY,team=shop",
        "Authorization: Bearer KEY",
        "api-key=KEY",
        "https://KEY@errors.example/42",
        "https://KEY:@pay.example",
        "nats://KEY@queue",
    ];
    for (number, template) in templates.into_iter().enumerate() {
        let key = format!("7c1e9b04d2aa63f8e{number}");
        let value = template.replace("KEY", &key);
        assert_eq!(
            dummy_for("SETTING", &value),
            Some(template.replace("KEY", DUMMY_KEY))
        );
        keep_variable_secret("SETTING", &value);
        assert_eq!(clean(&key), "[key removed]", "{template}");
    }
    for value in [
        "ssh://git@host/a",
        "postgres://reader_2024@db",
        "Accept bearer tokens",
        "token=/run/secrets/token1",
    ] {
        assert_eq!(dummy_for("SETTING", value), None, "{value}");
    }
}
