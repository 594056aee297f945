//! One launch of a function, as its session sees it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use dryturn_trajectory::Choice;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use super::handle::Input;
use super::link::{Event, Link};
use super::reviews::Reviews;
use super::runtime::OwnRuntime;
use super::turns::Function;
use crate::reporter::Reporter;
use crate::transport::protocol::{FromProgram, ToProgram};

/// How often the tasks are counted while they end. A runtime gives no notice of that.
const TIME_BETWEEN_COUNTS: Duration = Duration::from_millis(1);

/// Its tasks are dropped when this is.
pub(crate) struct Launch {
    runtime: OwnRuntime,
    /// The task that calls the function.
    turns: AbortHandle,
    inputs: UnboundedSender<Input>,
    events: UnboundedReceiver<Event>,
    reporter: Arc<dyn Reporter>,
    /// Where the decisions go. Only the first has been asked for, until the conversation is over.
    undecided: Vec<oneshot::Sender<Choice>>,
    /// Whether the next input is the first since a crash.
    is_recovering: bool,
    may_leave_tasks: bool,
}

impl Launch {
    /// Makes ready to call `function`, pointed at the endpoints under `url`.
    pub(crate) fn start(
        function: &Function,
        dir: &Path,
        url: &str,
        recovering: bool,
        reporter: Arc<dyn Reporter>,
    ) -> io::Result<Self> {
        // So a function counts as reporting its tools even if it wraps none, and no search takes a
        // stub for protection from a tool that is not wrapped.
        reporter.name_tools(&[]);
        let (inputs, queued) = unbounded_channel();
        let (sender, events) = unbounded_channel();
        let link = Arc::new(Link {
            url: url.to_owned(),
            reporter: reporter.clone(),
            events: sender,
            reviews: Reviews::default(),
        });
        let runtime = OwnRuntime::start()?;
        let turns = runtime.spawn(function.clone().take_turns(queued, dir.into(), link));
        Ok(Self {
            runtime,
            turns,
            inputs,
            events,
            reporter,
            undecided: Vec::new(),
            is_recovering: recovering,
            may_leave_tasks: function.time_to_settle().is_some(),
        })
    }

    pub(crate) fn send(&mut self, message: &ToProgram<'_>) {
        match *message {
            ToProgram::Input { text } => {
                // If the task has gone, `receive` says so.
                let _ = self.inputs.send(Input {
                    text: text.into(),
                    turn: self.reporter.turn(),
                    is_recovering: std::mem::take(&mut self.is_recovering),
                });
            }
            ToProgram::Decision(choice) => {
                if let Some(decide) = self.undecided.pop() {
                    // The function may have stopped waiting for it.
                    let _ = decide.send(choice.clone());
                }
            }
            // A function asks about one call at a time.
            ToProgram::Decisions { .. } => {}
        }
    }

    /// Its next message, or what is wrong with it. This may be dropped and called again.
    pub(crate) async fn receive(&mut self) -> Result<FromProgram, String> {
        match self.events.recv().await {
            Some(Event::Returned(message)) => Ok(message),
            Some(Event::Paused(call, decide)) => {
                self.undecided.push(decide);
                Ok(FromProgram::Review(call))
            }
            Some(Event::Panicked(message)) => Err(format!("the agent panicked: {message}")),
            None => Err("the agent ended before its turn did".to_owned()),
        }
    }

    /// Drops the function's memory and any turn that is parked, and waits for its tasks to end.
    pub(crate) async fn let_end(&mut self) {
        if self.may_leave_tasks {
            return;
        }
        self.turns.abort();
        while !self.turns.is_finished() || self.tasks_left() > 0 {
            tokio::time::sleep(TIME_BETWEEN_COUNTS).await;
        }
    }

    /// How many of its tasks have not ended. One that waits for a decision in a parked turn is not
    /// meant to end.
    pub(crate) fn tasks_left(&mut self) -> usize {
        let is_parked = !self.undecided.is_empty();
        while is_parked && let Ok(event) = self.events.try_recv() {
            if let Event::Paused(_, decide) = event {
                self.undecided.push(decide);
            }
        }
        let tasks = self.runtime.tasks();
        let waiting = self.undecided.iter().filter(|it| !it.is_closed()).count();
        tasks.saturating_sub(waiting)
    }

    /// Drops its tasks, and waits for any code that is blocking.
    pub(crate) async fn kill(self) {
        self.runtime.shut_down().await;
    }
}
