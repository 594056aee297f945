use dryturn_bridge::process::{Exit, Finished, last_words, run};
use tokio::process::Command;

async fn shell(script: &str) -> Finished {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    run(command, b"input").await.unwrap()
}

#[tokio::test]
async fn it_says_how_a_program_ended_and_what_it_wrote() {
    for (script, shown) in [
        ("true", "it exited with 0"),
        ("cat", "it exited with 0: input"),
        ("cat; echo wrong >&2; exit 3", "it exited with 3: wrong"),
        ("kill -9 $$", "it died of signal: 9 (SIGKILL)"),
        (
            "yes",
            "it was stopped: it wrote more than the limit of 16 MiB",
        ),
    ] {
        assert_eq!(shell(script).await.to_string(), shown);
    }
}

#[tokio::test]
async fn a_background_process_that_holds_the_pipes_is_not_waited_for() {
    let finished = shell("(sleep 600; echo late) & echo ready").await;
    assert_eq!(finished.exit, Exit::Success);
    assert_eq!(finished.stdout, "ready\n");
}

#[test]
fn only_the_end_of_long_output_is_shown() {
    let output = format!("{}end\n", "é".repeat(5000));
    let shown = last_words(&output);
    assert!(shown.starts_with("…é") && shown.ends_with("éend"));
    assert_eq!(shown.chars().count(), 2002);
}
