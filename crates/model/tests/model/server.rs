//! A server that misbehaves to order.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use dryturn_messages::{History, Reply, Request};
use dryturn_model::{HttpModel, Model, ModelConfig, ModelProvider};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::Instant;

#[derive(Clone)]
pub(crate) enum Act {
    /// Writes these bytes so many at a time, and closes.
    Send(String, usize),
    /// Writes these, and then says nothing.
    Stall(String),
}

pub(crate) fn http(status: u16, headers: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
        body.len()
    )
}

pub(crate) fn send(status: u16, headers: &str, body: &str) -> Act {
    Act::Send(http(status, headers, body), usize::MAX)
}

pub(crate) fn answer(text: &str) -> Act {
    let usage = serde_json::json!({"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}});
    send(
        200,
        "",
        &serde_json::json!({"choices": [{"message": {"content": text}}], "usage": usage})
            .to_string(),
    )
}

pub(crate) struct Server {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<(Instant, String)>>>,
    bodies: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Plays `acts` in order, and the last one for ever.
    pub(crate) async fn start(acts: Vec<Act>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
            bodies: Arc::default(),
        };
        let requests = server.requests.clone();
        let bodies = server.bodies.clone();
        tokio::spawn(async move {
            let mut stalled = Vec::new();
            let last = acts.last().unwrap();
            for act in acts.iter().chain(std::iter::repeat(last)) {
                let (socket, _) = listener.accept().await.unwrap();
                socket.set_nodelay(true).unwrap();
                let mut socket = BufReader::new(socket);
                let (head, body) = read_request(&mut socket).await;
                bodies.lock().unwrap().push(body);
                requests.lock().unwrap().push((Instant::now(), head));
                match act {
                    Act::Send(bytes, piece) => {
                        for piece in bytes.as_bytes().chunks(*piece) {
                            socket.write_all(piece).await.unwrap();
                            tokio::task::yield_now().await;
                        }
                    }
                    Act::Stall(bytes) => {
                        socket.write_all(bytes.as_bytes()).await.unwrap();
                        stalled.push(socket);
                    }
                }
            }
        });
        server
    }

    /// When each request came, and its head.
    pub(crate) fn requests(&self) -> Vec<(Instant, String)> {
        self.requests.lock().unwrap().clone()
    }

    pub(crate) fn bodies(&self) -> Vec<String> {
        self.bodies.lock().unwrap().clone()
    }

    pub(crate) fn config(&self) -> ModelConfig {
        let timeout = Some(Duration::from_secs(60));
        let mut config = ModelConfig::default();
        config.provider = Some(ModelProvider::OpenAi);
        config.name = Some("local".into());
        config.base_url = Some(self.url.clone());
        config.retries = Some(1);
        config.timeout = timeout;
        config
    }
}

/// Reads a whole request, and returns its head and its body.
async fn read_request(socket: &mut BufReader<TcpStream>) -> (String, String) {
    let mut head = String::new();
    while socket.read_line(&mut head).await.unwrap() > "\r\n".len() {}
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "))
        .unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    socket.read_exact(&mut body).await.unwrap();
    (head, String::from_utf8(body).unwrap())
}

pub(crate) fn connect(config: ModelConfig, env: &[(&str, &str)]) -> HttpModel {
    HttpModel::with_env(config, &|name| {
        env.iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| (*value).to_owned())
    })
    .unwrap()
}

pub(crate) async fn ask(model: &impl Model) -> Result<Reply, String> {
    model
        .reply(Request::new(&History::default()))
        .await
        .map_err(|error| error.to_string())
}
