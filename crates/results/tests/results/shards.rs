use dryturn_results::Shard;
use serde_json::json;

#[test]
fn a_shard_is_stored_as_it_is_typed() {
    for (text, numbers) in [("1/1", (1, 1)), ("2/3", (2, 3)), ("3/3", (3, 3))] {
        let shard: Shard = serde_json::from_value(json!(text)).unwrap();
        assert_eq!(shard.numbers(), numbers);
        assert_eq!(json!(shard), text);
    }
}

#[test]
fn a_part_that_does_not_exist_is_refused() {
    for text in ["0/3", "4/3", "1/0", "-1/3", "1/2/3", "2", "a/b", ""] {
        let why = Shard::try_from(text.to_owned()).unwrap_err();
        assert!(why.starts_with("expected I/N"), "{text}: {why}");
    }
}
