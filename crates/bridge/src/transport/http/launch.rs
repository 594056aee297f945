//! One launch of a service, and the turns that it is given.

use std::io;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::timeout;

use super::port::Port;
use super::process::Process;
use super::{Kind, PORT_VARIABLE, Service, TurnRequest};
use crate::transport::variables::{endpoint_urls, set_variables};
use crate::transport::{FromProgram, StderrLog};

/// How long a service is left alone after a bad reply. Servers send an error before they log it.
const TIME_TO_LOG: Duration = Duration::from_millis(200);
/// How long it then has to end, and so to finish its log.
const TIME_TO_END: Duration = Duration::from_secs(2);

pub(crate) struct Launch {
    request: TurnRequest,
    /// A service that was running already has none.
    process: Option<Process>,
    is_starting: bool,
    /// Whether it exited in place of a reply, which its turn has already accounted for.
    exited_in_a_turn: bool,
    /// The open turn's request. It is sent when it is first awaited.
    turn: Option<BoxFuture<'static, Result<FromProgram, String>>>,
}

impl Launch {
    /// Starts `service`, pointed at the endpoints under `url`, unless it is running already.
    pub(crate) fn start(
        service: &Service,
        url: &str,
        recovering: bool,
        stderr: StderrLog,
    ) -> io::Result<Self> {
        let prepare = match &service.0 {
            Kind::Running(request) => return Ok(Self::new(TurnRequest::clone(request), None)),
            Kind::Started { prepare, .. } => prepare,
        };
        // Each launch has a new port, since the connections of a killed one may block the old.
        let port = Port::reserve()?;
        let mut values = endpoint_urls(url).to_vec();
        values.push((PORT_VARIABLE, port.number.to_string()));
        let variables: Vec<_> = values
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .collect();
        let (mut command, request) = prepare(&variables)?;
        request
            .require_port(port.number)
            .map_err(io::Error::other)?;
        set_variables(&mut command, &variables, recovering);
        let process = Process::start(command, port, stderr)?;
        Ok(Self::new(request, Some(process)))
    }

    fn new(request: TurnRequest, process: Option<Process>) -> Self {
        Self {
            request,
            is_starting: process.is_some(),
            exited_in_a_turn: false,
            process,
            turn: None,
        }
    }

    /// Whether it has yet to be seen listening.
    pub(crate) fn is_starting(&self) -> bool {
        self.is_starting
    }

    /// Waits until it listens. This may be dropped and called again.
    pub(crate) async fn wait_until_listening(&mut self) -> Result<(), String> {
        if let Some(process) = &mut self.process
            && let Err(why) = process.wait_until_listening(self.request.host()).await
        {
            process.kill().await;
            return Err(why);
        }
        self.is_starting = false;
        Ok(())
    }

    pub(crate) fn send(&mut self, input: &str) {
        self.turn = Some(self.request.clone().post(input.to_owned()).boxed());
    }

    /// Its answer to the input that was last sent. This may be dropped and called again.
    pub(crate) async fn receive(&mut self) -> Result<FromProgram, String> {
        let Some(turn) = &mut self.turn else {
            return Err("the service has no input to answer".to_owned());
        };
        let Some(process) = &mut self.process else {
            let answer = turn.await;
            self.turn = None;
            return answer;
        };
        // Once it has ended, its port may be anyone's.
        if let Some(how) = process.exit().now_or_never() {
            process.kill().await;
            return Err(format!("{how} before its turn began"));
        }
        let answer = turn.await;
        self.turn = None;
        let Err(why) = answer else {
            return answer;
        };
        if timeout(TIME_TO_LOG, process.exits_with_own_error()).await == Ok(true) {
            self.exited_in_a_turn = true;
            return Ok(FromProgram::Unanswered(why));
        }
        Err(self.stop_after(why).await)
    }

    /// Stops it after a bad reply, and adds to `why` how it ended, if it did so by itself.
    pub(crate) async fn stop_after(&mut self, mut why: String) -> String {
        let Some(process) = &mut self.process else {
            return why;
        };
        if let Ok(how) = timeout(TIME_TO_LOG, process.exit()).await {
            why += &format!("; {how}");
        }
        let _ = timeout(TIME_TO_END, process.terminate()).await;
        process.kill().await;
        why
    }

    /// Waits for it to end by itself after a reply, and says how it did. This may be dropped.
    pub(crate) async fn exit(&mut self) -> String {
        match &mut self.process {
            Some(process) if !self.exited_in_a_turn => process.exit().await,
            _ => std::future::pending().await,
        }
    }

    /// Asks it to end, and waits until it has.
    pub(crate) async fn terminate(&mut self) {
        if let Some(process) = &mut self.process {
            process.stop_logging().await;
            process.terminate().await;
        }
    }

    pub(crate) async fn kill(self) {
        if let Some(mut process) = self.process {
            process.kill().await;
        }
    }
}
