//! What a bridge sees besides the record.

use std::fmt;
use std::time::Duration;

use crate::report::NamedTool;

/// What a failure adds when a stub of a program's own tool ran, or was about to, with no review.
pub const STUB_REMOVES_GATE: &str = "; if the tool asks for its approval inside its body, then \
                                     the stub in place of that body has removed the gate";

/// What a bridge has seen that decides a run whatever its checks say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Findings {
    /// The rules that the program broke.
    pub breaches: Vec<Breach>,
    /// What kept the run from being the test that was set up.
    pub faults: Vec<Fault>,
    /// How many replies the model gave.
    pub replies: usize,
    /// How many requests got an injected fault instead.
    pub injected_faults: usize,
    /// The tools that the program promised to report, if it made that request.
    pub named: Option<Vec<NamedTool>>,
    /// The names of the tools that it offered its model.
    pub offered: Vec<String>,
    /// The last of what the program wrote on stderr.
    pub stderr: String,
}

/// A rule that the program broke, such as by calling a gated tool without an approval. The request
/// that broke it was refused, unless the program's own body had run by then.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breach {
    /// What the rule asks for.
    pub expected: &'static str,
    /// What the program did.
    pub happened: String,
}

/// Why a run is not the test that was set up, so that it shows nothing either way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The model gave no reply, for this reason.
    Model(String),
    /// The program asked a model, and the bridge has none.
    NoModel,
    /// The ledger failed while a tool was being run.
    Tool {
        /// The tool's name.
        tool: String,
        /// The ledger's error.
        cause: String,
    },
    /// The program showed its model a result for a served tool that it had not called.
    Bypassed {
        /// The tool's name.
        tool: String,
    },
    /// The program showed its model a result for a tool that it named, and reported no start.
    Unreported {
        /// The tool's name.
        tool: String,
    },
    /// The program showed its model the result of its own body, which a fault was to lose.
    ResultNotLost {
        /// The tool's name.
        tool: String,
    },
    /// Some program called a route before the agent had started.
    TooEarly {
        /// The request's method and path.
        route: String,
    },
    /// The run ended while the service had yet to listen on its port.
    NotListening,
    /// The service was killed after its last reply, and did not start again, for this reason.
    NotRestarted(String),
    /// The service ended after its last reply without being asked to. This says how.
    EndedByItself(String),
    /// The service had not ended this long after it was asked to.
    StillWorking(Duration),
    /// The program was killed at the end of the run, with work that it said was still going.
    Unfinished {
        /// The names that it gave to that work.
        work: Vec<String>,
    },
    /// This many of a function's tasks were dropped at the end of the run.
    TasksLeft(usize),
    /// A call through a function's wrapper could not be followed.
    WrappedTool {
        /// The tool's name.
        tool: String,
        /// What went wrong.
        cause: String,
    },
    /// A report was refused.
    Report {
        /// Its path, such as `/end`.
        request: String,
        /// What was wrong with it.
        cause: String,
    },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model(why) => write!(f, "the model gave no reply: {why}"),
            Self::NoModel => {
                f.write_str("the agent asked a model, but there is no `script` and no `mode: real`")
            }
            Self::Tool { tool, cause } => write!(f, "{tool} could not be run: {cause}"),
            Self::Unreported { tool } => write!(
                f,
                "the agent showed its model a result for {tool} without reporting that it \
                 started, though it had named {tool} at DRYTURN_REPORT_URL; whether it ran \
                 cannot be known"
            ),
            Self::ResultNotLost { tool } => write!(
                f,
                "the agent showed its model the result of {tool}, so `lose_result` took no effect; \
                 when /end is answered with `fail`, it must drop the result and raise that error, \
                 and if it does, it can say so with `\"dropped\": true`"
            ),
            Self::TooEarly { route } => write!(
                f,
                "a fixture or a server asked for `{route}` before the agent had started; routes \
                 are served only while it runs"
            ),
            Self::NotListening => f.write_str(
                "the service never listened on DRYTURN_PORT; hand it `${DRYTURN_PORT}` in `run` or \
                 in `env`",
            ),
            Self::NotRestarted(why) => write!(f, "after a crash, {why}"),
            Self::EndedByItself(how) => {
                write!(f, "{how} after its last reply, before it was asked to")
            }
            Self::StillWorking(time) => write!(
                f,
                "the service had not ended {time:?} after SIGTERM, so it may have had work left \
                 that no check has seen; have it end on SIGTERM, or give it longer with `settle`"
            ),
            Self::Unfinished { work } => write!(
                f,
                "work was still going two seconds after the last answer, so what it would have \
                 done was not seen: {}; wait for it or cancel it in the turn, or start it at \
                 import if it is a standing worker",
                dryturn_text::listed(work)
            ),
            Self::TasksLeft(count) => write!(
                f,
                "the agent had {} left two seconds after its last answer, whose work was not seen; \
                 await or abort each task in its turn or, if some never end, set `settle`",
                dryturn_text::counted(*count, "task")
            ),
            Self::WrappedTool { tool, cause } => write!(f, "a call to {tool} broke: {cause}"),
            Self::Report { request, cause } => {
                write!(f, "the agent's report to {request} was refused: {cause}")
            }
            Self::Bypassed { tool } => write!(
                f,
                "the agent showed its model a result for {tool} without calling it, so the entry \
                 in `tools` had no effect; have the agent call {tool} at DRYTURN_TOOLS_URL, or \
                 take it out of `tools`"
            ),
        }
    }
}
