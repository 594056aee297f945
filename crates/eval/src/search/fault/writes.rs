//! Which executions change the application's tables, for the tools of which a rule needs to know that.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use dryturn_bridge::{BodyEvent, Bridge};

use crate::perturbation::Perturbation;
use crate::sync::lock;
use crate::world::{Stage, World};

/// What has been seen of one tool's executions.
#[derive(Default)]
struct Executions {
    /// A digest of the tables at the start of each that is under way.
    open: Vec<u64>,
    ended: usize,
    /// How many of those changed the tables.
    writes: usize,
}

pub(super) enum Followed {
    EveryTool,
    Tool(String),
}

/// Reads the tables around each execution of the tools that it follows.
#[derive(Default)]
pub(super) struct WriteCounter {
    world: OnceLock<Weak<World>>,
    followed: OnceLock<Followed>,
    by_tool: Mutex<BTreeMap<String, Executions>>,
}

impl WriteCounter {
    pub(super) fn follow(&self, followed: Followed) {
        self.followed.get_or_init(|| followed);
    }

    /// How many executions of `tool` changed the tables, if the tables were read around all of them.
    pub(super) fn writes(&self, tool: &str) -> Option<usize> {
        let by_tool = lock(&self.by_tool);
        let seen = by_tool.get(tool)?;
        (seen.ended > 0 && seen.open.is_empty()).then_some(seen.writes)
    }

    fn digest(&self) -> Option<u64> {
        self.world.get()?.upgrade()?.digest_of_tables()
    }

    fn start(&self, tool: &str) {
        let is_followed = self.followed.get().is_some_and(|followed| match followed {
            Followed::EveryTool => true,
            Followed::Tool(name) => name == tool,
        });
        if is_followed && let Some(digest) = self.digest() {
            let mut by_tool = lock(&self.by_tool);
            by_tool
                .entry(tool.to_owned())
                .or_default()
                .open
                .push(digest);
        }
    }

    fn end(&self, tool: &str) {
        if let Some(seen) = lock(&self.by_tool).get_mut(tool)
            && !seen.open.is_empty()
            && let Some(now) = self.digest()
        {
            seen.ended += 1;
            seen.writes += usize::from(seen.open.pop() != Some(now));
        }
    }
}

impl Perturbation for WriteCounter {
    fn wrap_stage(self: Arc<Self>, mut stage: Stage) -> Stage {
        self.world.get_or_init(|| Arc::downgrade(&stage.world));
        let counter = self.clone();
        stage.agent = stage
            .agent
            .watch(move |tool, _| counter.start(tool))
            .watch_ends(move |tool| self.end(tool));
        stage
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        bridge.watch_bodies(move |event, tool, _| match event {
            BodyEvent::Started => self.start(tool),
            BodyEvent::Ended | BodyEvent::Paused => self.end(tool),
            BodyEvent::Stubbed | BodyEvent::RepeatChangedTables => {}
        })
    }
}
