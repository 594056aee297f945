//! Deciding where one run dies, and counting what it does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use dryturn_bridge::{KillPoint, Occasion, Routes};
use dryturn_results::Kill;
use dryturn_trajectory::Record;
use tokio::sync::Notify;

use super::kills::{self, Position, Progress};
use super::point::Point;
use crate::search::effects::EffectCounter;
use crate::search::landmark::{Landmark, Mark};
use crate::sync::lock;
use crate::world::ScriptPlayer;

/// Where one run is to die.
#[derive(Clone, Debug)]
pub(super) enum Target {
    /// At these points, counted from 1 across its restarts.
    Points(Vec<usize>),
    /// For a program: at `first`, and then at each of these counts of points after it.
    Landmark { first: Landmark, then: Vec<usize> },
    /// Once, in a call to this tool, when it has or has not yet acted. It first lets
    /// `earlier_calls` go by.
    Effect {
        tool: String,
        has_acted: bool,
        earlier_calls: usize,
    },
}

/// Follows one run through all its crashes.
pub(super) struct CrashInjector {
    pub(super) target: Target,
    /// It is notified when a session in this process dies.
    pub(super) crashed: Notify,
    log: Mutex<CrashLog>,
    script: OnceLock<Arc<ScriptPlayer>>,
    pub(super) counter: Arc<EffectCounter>,
}

/// What a run has done so far.
#[derive(Default)]
pub(super) struct CrashLog {
    /// How many points it has reached.
    pub(super) points: usize,
    /// How many it had reached when it first died.
    pub(super) points_to_first_crash: usize,
    /// Each point that it has reached, if it is a program.
    pub(super) marks: Vec<Mark>,
    /// The points at which it died.
    pub(super) crashes: Vec<Point>,
    /// How far it had got at each of those.
    progress: Vec<Progress>,
    /// How many points it has reached at the start of a call to each tool.
    pub(super) starts: BTreeMap<String, usize>,
    /// The conversation and position of each turn whose end or pause went to the ledger.
    pub(super) rested_turns: BTreeSet<(Arc<str>, usize)>,
    /// Its routes, whose tools may be called where it cannot die.
    pub(super) routes: Routes,
    /// The worker that made the last commit.
    pub(super) last_holder: Option<String>,
}

impl CrashLog {
    /// Notes where the last crash was.
    fn note_position(&mut self, position: Position) {
        if let Some(progress) = self.progress.last_mut() {
            progress.position = position;
        }
    }

    /// For how many other calls a program had reached its last point, before it first did for this one.
    fn earlier_calls_at_last_mark(&self) -> usize {
        let Some((last, earlier)) = self.marks.split_last() else {
            return 0;
        };
        let same_point = earlier.iter().filter(|mark| mark.words == last.words);
        let occasions = same_point.map(|mark| &mark.occasion);
        if last.occasion == Occasion::InOrder {
            return occasions.count();
        }
        let others = occasions.take_while(|occasion| **occasion != last.occasion);
        others.collect::<BTreeSet<_>>().len()
    }
}

impl CrashInjector {
    pub(super) fn new(target: Target) -> Arc<Self> {
        Arc::new(Self {
            target,
            crashed: Notify::new(),
            log: Mutex::default(),
            script: OnceLock::new(),
            counter: Arc::default(),
        })
    }

    pub(super) fn log(&self) -> MutexGuard<'_, CrashLog> {
        lock(&self.log)
    }

    pub(super) fn report_crashes_to(&self, script: Arc<ScriptPlayer>) {
        self.script.get_or_init(|| script);
    }

    /// Counts a point of a program, and says whether it is killed there.
    pub(super) fn kills_at(&self, point: KillPoint, occasion: Occasion) -> bool {
        let words = point.to_string();
        self.log().marks.push(Mark { words, occasion });
        let is_killed = self.crashes_at(point.clone().into());
        if is_killed {
            let mut log = self.log();
            let earlier_calls = log.earlier_calls_at_last_mark();
            log.note_position(Position::InProgram {
                point,
                earlier_calls,
            });
        }
        is_killed
    }

    /// Takes the record that a new session finds after a crash.
    pub(super) fn note_stored(&self, stored: &Record) {
        let mut log = self.log();
        if let Some(crash) = log.crashes.last() {
            let place = kills::place_in_ledger(crash, stored);
            log.note_position(Position::InLedger(place));
        }
    }

    /// Where the run first died, in words, if it did.
    pub(super) fn first_crash_point(&self) -> Option<String> {
        Some(self.log().crashes.first()?.words.clone())
    }

    /// Each crash of the run, which has ended with this record.
    pub(super) fn kills(&self, record: &Record) -> Vec<Kill> {
        let log = self.log();
        kills::kills(&log.crashes, &log.progress, &self.counter.effects(), record)
    }

    /// Counts a point, and says whether the run dies there.
    pub(super) fn crashes_at(&self, point: Point) -> bool {
        let mut log = self.log();
        log.points += 1;
        if let Some(call) = &point.open_call
            && !call.has_acted
        {
            *log.starts.entry(call.tool.clone()).or_default() += 1;
        }
        let crashes = match &self.target {
            Target::Points(points) => points.contains(&log.points),
            Target::Landmark { first, .. } if log.crashes.is_empty() => {
                first.is_last_of(&log.marks)
            }
            Target::Landmark { then, .. } => {
                then.contains(&(log.points - log.points_to_first_crash))
            }
            Target::Effect {
                tool,
                has_acted,
                earlier_calls,
            } => {
                let call = point.open_call.as_ref();
                let started = log.starts.get(tool).copied().unwrap_or(0);
                log.crashes.is_empty()
                    && started.saturating_sub(1) >= *earlier_calls
                    && call.is_some_and(|call| call.tool == *tool && call.has_acted == *has_acted)
            }
        };
        if crashes {
            if log.crashes.is_empty() {
                log.points_to_first_crash = log.points;
            }
            if let Some(script) = self.script.get() {
                script.note_crash(point.loses_a_reply);
            }
            log.crashes.push(point);
            log.progress.push(Progress::new(&self.counter.effects()));
        }
        crashes
    }
}
