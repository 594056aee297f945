//! Deciding where one run dies, and counting what it does.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::Notify;

use super::point::Point;
use crate::sync::lock;

/// Where one run is to die.
#[derive(Clone, Debug)]
pub(super) enum Target {
    /// At these points, counted from 1 across its restarts.
    Points(Vec<usize>),
    /// Once, in a call to this tool, when it has or has not yet acted.
    Effect { tool: String, has_acted: bool },
}

/// Follows one run through all its crashes.
pub(super) struct CrashInjector {
    pub(super) target: Target,
    /// It is notified when a session in this process dies.
    pub(super) crashed: Notify,
    log: Mutex<CrashLog>,
}

/// What a run has done so far.
#[derive(Default)]
pub(super) struct CrashLog {
    /// How many points it has reached.
    pub(super) points: usize,
    /// The points at which it died.
    pub(super) crashes: Vec<Point>,
    /// How often each tool has acted, as seen at the tool.
    pub(super) effects: BTreeMap<String, usize>,
    /// The worker that made the last commit.
    pub(super) last_holder: Option<String>,
}

impl CrashInjector {
    pub(super) fn new(target: Target) -> Arc<Self> {
        Arc::new(Self {
            target,
            crashed: Notify::new(),
            log: Mutex::default(),
        })
    }

    pub(super) fn log(&self) -> MutexGuard<'_, CrashLog> {
        lock(&self.log)
    }

    pub(super) fn count_effect(&self, tool: &str) {
        *self.log().effects.entry(tool.to_owned()).or_default() += 1;
    }

    /// Takes back the count of an effect that was rolled back.
    pub(super) fn uncount_effect(&self, tool: &str) {
        if let Some(effects) = self.log().effects.get_mut(tool) {
            *effects = effects.saturating_sub(1);
        }
    }

    /// Counts a point, and says whether the run dies there.
    pub(super) fn crashes_at(&self, point: Point) -> bool {
        let mut log = self.log();
        log.points += 1;
        let crashes = match &self.target {
            Target::Points(points) => points.contains(&log.points),
            Target::Effect { tool, has_acted } => {
                let call = point.open_call.as_ref();
                log.crashes.is_empty()
                    && call.is_some_and(|call| call.tool == *tool && call.has_acted == *has_acted)
            }
        };
        if crashes {
            log.crashes.push(point);
        }
        crashes
    }
}
