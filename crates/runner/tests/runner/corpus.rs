//! Published outcomes, which are not part of the repository.

use std::collections::BTreeMap;

use dryturn_runner::Rate;

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn the_airline_outcomes_give_the_papers_figures() {
    let text = std::fs::read_to_string(
        std::env::var("DRYTURN_CORPUS").unwrap() + "/tau-bench/outcomes.csv",
    )
    .unwrap();
    let mut tasks = BTreeMap::<_, Rate>::new();
    for row in text
        .lines()
        .skip(1)
        .map(|line| line.split(',').collect::<Vec<_>>())
    {
        let rate = tasks.entry(row[0]).or_default();
        *(if ["1", "1.0", "true", "pass"].contains(&row[2]) {
            &mut rate.passed
        } else {
            &mut rate.failed
        }) += 1;
    }
    let means = Rate::mean_by_k(&tasks.into_values().collect::<Vec<_>>(), Rate::pass_hat_k);
    assert_eq!(
        means
            .iter()
            .map(|mean| format!("{mean:.3}"))
            .collect::<Vec<_>>(),
        ["0.420", "0.273", "0.220", "0.200"]
    );
}
