use dryturn_results::{Status, Summary};
use serde_json::json;

#[test]
fn only_a_pass_or_a_skip_lets_a_deploy_through() {
    for (status, word, blocks) in [
        (Status::Passed, "passed", false),
        (Status::Failed, "failed", true),
        (Status::Errored, "errored", true),
        (Status::Undecided, "undecided", true),
        (Status::Skipped, "skipped", false),
    ] {
        assert_eq!(status.to_string(), word);
        assert_eq!(status.blocks(), blocks, "{status}");
        let mut summary = Summary::default();
        summary.add(status);
        assert_eq!(json!(summary)[word], 1);
        assert_eq!(summary.blocks(), blocks, "{status}");
    }
}
