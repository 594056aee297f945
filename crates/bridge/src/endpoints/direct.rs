//! The reports of an agent in this process. They are served as a program's are, with no connection.

use std::sync::Arc;

use async_trait::async_trait;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::Method;
use axum::response::Response;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::reports;
use super::server::{Endpoints, receive_from_agent};
use super::state::Shared;
use crate::findings::Fault;
use crate::report::Naming;
use crate::reporter::Reporter;

struct DirectReporter {
    shared: Arc<Shared>,
    launch: usize,
    /// The runtime of the endpoints, where a stub outlives the agent's crash.
    runtime: Handle,
}

impl Endpoints {
    /// What takes the reports of `launch`.
    pub(crate) fn reporter(&self, launch: usize) -> Arc<dyn Reporter> {
        Arc::new(DirectReporter {
            shared: self.shared.clone(),
            launch,
            runtime: Handle::current(),
        })
    }
}

#[async_trait]
impl Reporter for DirectReporter {
    fn name_tools(&self, names: &[&str]) {
        let shared = &self.shared;
        if shared.launches.require_current(self.launch).is_err() {
            return;
        }
        if !names.is_empty() {
            shared.recorder().note_use_of_an_endpoint();
        }
        let named = shared.recorder().name_tools(Naming::of(names), self.launch);
        if let Err(why) = named {
            reports::note_refusal(shared, "tools", &why);
        }
    }

    async fn report(&self, kind: &str, report: Value) -> Result<Value, String> {
        let shared = self.shared.clone();
        let launch = self.launch;
        let path = format!("{}{kind}", reports::PREFIX);
        let (mut head, body) = Request::new(Body::from(report.to_string())).into_parts();
        head.method = Method::POST;
        let (mut respond, response) = oneshot::channel();
        self.runtime.spawn(async move {
            let response = tokio::select! {
                biased;
                response = receive_from_agent(shared.clone(), launch, &head, &path, body) => response,
                () = respond.closed() => return,
                () = shared.launches.ended(launch) => return,
            };
            let _ = respond.send(response);
        });
        match response.await {
            Ok(response) => read(response).await,
            Err(_) => std::future::pending().await,
        }
    }

    fn note_fault(&self, fault: Fault) {
        self.shared.recorder().note_fault(fault);
    }

    fn turn(&self) -> usize {
        self.shared.recorder().turn_index() + 1
    }
}

async fn read(response: Response) -> Result<Value, String> {
    let is_accepted = response.status().is_success();
    let bytes = to_bytes(response.into_body(), usize::MAX).await;
    let bytes = bytes.map_err(|cause| cause.to_string())?;
    if !is_accepted {
        return Err(String::from_utf8_lossy(&bytes).into_owned());
    }
    serde_json::from_slice(&bytes).map_err(|cause| cause.to_string())
}
