//! How an agent that is an HTTP service is asked.

use std::time::Duration;

use dryturn_bridge::{ENDPOINT_VARIABLES, PORT_VARIABLE, TurnRequest};
use serde_json::Value;
use uuid::Uuid;

use crate::command::Command;
use crate::world::{
    fill_before_a_run, fill_text, keep_header_secret, keep_secret_of, names_in, outside_values_of,
};

const INPUT: &str = "INPUT";
const CONVERSATION: &str = "CONVERSATION";

const DEFAULT_SETTLE: Duration = Duration::from_secs(1);
/// Stands for a run's port while the settings are checked.
const SOME_PORT: u16 = 54_321;

/// The request that gives a service each input, and the place of the answer in its reply.
///
/// ```
/// use dryturn_eval::checks::contains;
/// use dryturn_eval::{Command, HttpAgent, Outside, Status, Suite, scenario};
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let staging = wiremock::MockServer::start().await;
/// # let reply = wiremock::ResponseTemplate::new(200).set_body_json(json!({"reply": "Hello."}));
/// # wiremock::Mock::given(wiremock::matchers::path("/chat")).respond_with(reply).mount(&staging).await;
/// let body = json!({"message": "${INPUT}", "session": "${CONVERSATION}"});
///
/// let chat = HttpAgent::new("http://127.0.0.1:${DRYTURN_PORT}/chat", body.clone()).answer("reply");
/// let server = Command::new(["uvicorn", "app:app", "--port", "${DRYTURN_PORT}"]);
/// let started = scenario("started for each run").agent(Outside::service(server, chat));
///
/// let chat = HttpAgent::new(format!("{}/chat", staging.uri()), body).answer("reply");
/// let running = scenario("already running").running_service(chat).input("Hi.").expect(contains("Hello"));
/// assert_eq!(Suite::default().run(running).await?.status, Status::Passed);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct HttpAgent {
    url: String,
    body: Value,
    answer: Option<String>,
    headers: Vec<(String, String)>,
    settle: Option<Duration>,
}

impl HttpAgent {
    /// POSTs `body` to `url`, with `${INPUT}` and `${CONVERSATION}` filled into its strings. The URL
    /// may hold `${CONVERSATION}` and any variable.
    pub fn new(url: impl Into<String>, body: Value) -> Self {
        let url = url.into();
        keep_secret_of("url", &url);
        Self {
            url,
            body,
            answer: None,
            headers: Vec::new(),
            settle: None,
        }
    }

    /// Takes the answer from a path such as `choices.0.text`. By default it is the whole reply.
    pub fn answer(mut self, path: impl Into<String>) -> Self {
        self.answer = Some(path.into());
        self
    }

    /// Adds a header, whose value is filled as the URL is. A credential in it is kept secret.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let name = name.into();
        let value = value.into();
        keep_header_secret(&name, &value);
        self.headers.push((name, value));
        self
    }

    /// Sets how long a service that is started must leave the endpoints alone, after its last
    /// reply, before it is asked to end. The default is a second.
    pub fn settle(mut self, quiet: Duration) -> Self {
        self.settle = Some(quiet);
        self
    }

    pub(super) fn time_to_settle(&self) -> Duration {
        self.settle.unwrap_or(DEFAULT_SETTLE)
    }

    /// Whether the service is told to which conversation a request belongs.
    pub(super) fn names_the_conversation(&self) -> bool {
        let mut templates = self.url_and_headers().chain(strings(&self.body));
        templates.any(|template| names_in(template).contains(&CONVERSATION))
    }

    /// What it takes from dryturn's environment, as text to be hashed.
    pub(super) fn outside_values(&self) -> Vec<String> {
        let templates = self.url_and_headers();
        templates.flat_map(|it| outside_values_of("", it)).collect()
    }

    /// Checks it as the way to a service that `command` starts.
    pub(crate) fn verify_started(&self, command: &Command) -> Result<(), String> {
        let port = SOME_PORT.to_string();
        let mut variables = ENDPOINT_VARIABLES
            .map(|(name, _)| (name, "http://127.0.0.1"))
            .to_vec();
        variables.push((PORT_VARIABLE, &port));
        command
            .filled(|argument| {
                fill_before_a_run(argument, &variables).map_err(|why| format!("`run` {why}"))
            })
            .map(drop)?;
        self.example(&variables)?.require_port(SOME_PORT)
    }

    /// Checks it as the way to a service that is running already, and gives a request like a run's.
    pub(super) fn verify_running(&self) -> Result<TurnRequest, String> {
        if self.settle.is_some() {
            return Err("`settle` is for a service that is started with `run`".to_owned());
        }
        self.example(&[])
    }

    fn example(&self, variables: &[(&str, &str)]) -> Result<TurnRequest, String> {
        self.verify_body()?;
        if self
            .url_and_headers()
            .any(|it| names_in(it).contains(&INPUT))
        {
            return Err("`${INPUT}` is filled only into `body`".to_owned());
        }
        if self.answer.as_ref().is_some_and(|path| path.is_empty()) {
            return Err("`answer` is empty; leave it out to take the whole reply".to_owned());
        }
        self.request(Uuid::nil(), variables, fill_before_a_run)
    }

    fn verify_body(&self) -> Result<(), String> {
        let mut has_input = false;
        for template in strings(&self.body) {
            for name in names_in(template) {
                has_input |= name == INPUT;
                if name != INPUT && name != CONVERSATION {
                    return Err(format!(
                        "`body` has `${{{name}}}`, and only `${{INPUT}}` and `${{CONVERSATION}}` \
                         are filled there; write `$${{` for the text itself"
                    ));
                }
            }
            fill_string(template, "", "").map_err(|why| format!("`body` {why}"))?;
        }
        if !has_input {
            let why =
                "`body` has no `${INPUT}` in a string, so the service would never get the input";
            return Err(why.to_owned());
        }
        Ok(())
    }

    /// The request of one conversation. `fill` fills a template from further variables and its own.
    pub(super) fn request(
        &self,
        conversation: Uuid,
        variables: &[(&str, &str)],
        fill: impl Fn(&str, &[(&str, &str)]) -> Result<String, String>,
    ) -> Result<TurnRequest, String> {
        let conversation = conversation.to_string();
        let body = self.body.clone();
        let id = conversation.clone();
        let variables = [variables, &[(CONVERSATION, &conversation)]].concat();

        let url = fill(&self.url, &variables).map_err(|why| format!("`url` {why}"))?;
        let mut request = TurnRequest::new(&url, move |input| filled(&body, input, &id))?;
        for (name, template) in &self.headers {
            let value = fill(template, &variables);
            let value = value.map_err(|why| format!("the header `{name}` {why}"))?;
            request = request.header(name, &value)?;
        }
        if let Some(path) = &self.answer {
            request = request.answer(path);
        }
        Ok(request)
    }

    fn url_and_headers(&self) -> impl Iterator<Item = &str> {
        let values = self.headers.iter().map(|(_, value)| value.as_str());
        values.chain([self.url.as_str()])
    }
}

/// Every string in `value` that is not a key.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

/// `body` with each of its strings filled.
fn filled(body: &Value, input: &str, conversation: &str) -> Value {
    let fill = |part| filled(part, input, conversation);
    match body {
        // `verify_body` has shown that this cannot fail.
        Value::String(text) => fill_string(text, input, conversation)
            .unwrap_or_default()
            .into(),
        Value::Array(items) => items.iter().map(fill).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key, fill(field)))
            .collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => body.clone(),
    }
}

fn fill_string(template: &str, input: &str, conversation: &str) -> Result<String, String> {
    fill_text(
        template,
        &[
            (INPUT, input.as_ref()),
            (CONVERSATION, conversation.as_ref()),
        ],
    )
}
