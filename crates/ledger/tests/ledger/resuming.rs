use dryturn_trajectory::TurnFailure;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn of_a_resume_and_a_new_message_at_once_only_one_is_taken() {
    // On a file, each load and each commit gives the other its chance.
    let folder = tempfile::tempdir().unwrap();
    let on_a_file = dryturn_ledger::Ledger::open(folder.path().join("ledger.db")).await;
    for ledger in [shop().await.0, on_a_file.unwrap()] {
        for number in 0..10 {
            let id = number.to_string();
            let mut resumer = begun(&ledger, &id).await;
            let mut lease = resumer.claim().await.unwrap().unwrap();
            let outage = TurnFailure::new(TurnFailure::MODEL_ERROR, "down");
            lease.end(Err(outage)).unwrap();
            lease.commit().await.unwrap();

            let mut sender = ledger.conversation(id.as_str());
            let (resumed, sent) = if number % 2 == 0 {
                tokio::join!(resumer.resume("ops"), sender.begin_turn("Hello?"))
            } else {
                let (sent, resumed) =
                    tokio::join!(sender.begin_turn("Hello?"), resumer.resume("ops"));
                (resumed, sent)
            };
            assert_ne!(resumed.is_ok(), sent.is_ok());
            let turns = &sender.refresh().await.unwrap().turns;
            assert_eq!(
                turns.iter().filter(|turn| !turn.state.is_final()).count(),
                1
            );
        }
    }
}
