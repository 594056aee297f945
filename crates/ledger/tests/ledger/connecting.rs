//! A Postgres server that does not answer.

use std::net::TcpListener;

use dryturn_ledger::PostgresStore;

/// The clock is paused, so it leaps to whichever limit is set.
#[tokio::test(start_paused = true)]
async fn a_silent_server_is_an_error_within_the_connect_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    for (options, seconds) in [("", 10), ("?connect_timeout=3", 3)] {
        let began = tokio::time::Instant::now();
        let url = format!("postgres://ada:hunter2@{address}/shop{options}");
        let error = PostgresStore::connect(&url)
            .await
            .err()
            .unwrap()
            .to_string();
        assert_eq!(began.elapsed().as_secs(), seconds);
        assert!(
            error.contains(&format!("did not answer within {seconds}s")),
            "{error}"
        );
        assert!(!error.contains("hunter2"), "{error}");
    }
}
