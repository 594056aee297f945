//! A provider on loopback, whose side of each connection the test plays by hand.

use std::sync::Arc;

use dryturn_model::{HttpModel, Model, ModelConfig, ModelProvider};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub(crate) const KEY: &str = "sk-upstream-0123456789";

pub(crate) struct Upstream(TcpListener);

/// A request that has reached the provider.
pub(crate) struct Asked {
    /// The request line and the headers.
    pub(crate) head: String,
    pub(crate) body: String,
    connection: BufReader<TcpStream>,
}

impl Upstream {
    pub(crate) async fn start() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.unwrap())
    }

    pub(crate) fn config(&self, provider: ModelProvider) -> ModelConfig {
        let mut config = ModelConfig::default();
        config.provider = Some(provider);
        config.base_url = Some(format!("http://{}", self.0.local_addr().unwrap()));
        config.api_key_env = Some("UPSTREAM_KEY".to_owned());
        config
    }

    pub(crate) async fn asked(&self) -> Asked {
        let mut connection = BufReader::new(self.0.accept().await.unwrap().0);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(connection.read_line(&mut head).await.unwrap(), 0);
        }
        let length = head
            .lines()
            .find_map(|it| it.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        connection.read_exact(&mut body).await.unwrap();
        Asked {
            head,
            body: String::from_utf8(body).unwrap(),
            connection,
        }
    }
}

/// The model as a run has it, with secrets left in its replies for the checks.
pub(crate) fn live(config: ModelConfig) -> Arc<dyn Model> {
    let env = |name: &str| (name == "UPSTREAM_KEY").then(|| KEY.to_owned());
    Arc::new(
        HttpModel::with_env(config, &env)
            .unwrap()
            .with_secrets_in_replies(),
    )
}

impl Asked {
    async fn write(&mut self, text: &str) {
        self.connection.write_all(text.as_bytes()).await.unwrap();
    }

    /// Sends the status and the headers. Each of `headers` ends its line.
    pub(crate) async fn begin(&mut self, status: u16, headers: &str) {
        let framing = "connection: close\r\ntransfer-encoding: chunked\r\n";
        self.write(&format!("HTTP/1.1 {status} X\r\n{headers}{framing}\r\n"))
            .await;
    }

    pub(crate) async fn chunk(&mut self, text: &str) {
        self.write(&format!("{:x}\r\n{text}\r\n", text.len())).await;
    }

    /// Sends the last of the body.
    pub(crate) async fn end(&mut self, text: &str) {
        self.write(&format!("{:x}\r\n{text}\r\n0\r\n\r\n", text.len()))
            .await;
    }
}
