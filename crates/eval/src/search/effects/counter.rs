//! A perturbation that changes nothing, and sees each time that a tool acts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

use dryturn_bridge::{BodyEvent, Bridge};
use serde_json::Value;

use super::arguments::mask_folder;
use crate::perturbation::Perturbation;
use crate::sync::lock;
use crate::world::{Stage, World};

/// What the tools of one run have done.
#[derive(Default)]
pub(in crate::search) struct Effects {
    /// The arguments of each time that a tool has acted, as seen at the tool.
    pub(in crate::search) by_tool: BTreeMap<String, Vec<Value>>,
    /// The tools that the program has started itself, stubbed or not.
    pub(in crate::search) own_tools: BTreeSet<String>,
    /// The tools whose repeat changed the application's tables.
    pub(in crate::search) changed_by_repeats: BTreeSet<String>,
    /// A digest of those tables at the end of the run, if they can be read.
    pub(super) tables: Option<u64>,
}

impl Effects {
    pub(in crate::search) fn of(&self, tool: &str) -> &[Value] {
        self.by_tool.get(tool).map_or(&[], Vec::as_slice)
    }
}

/// Counts the effects of one run.
#[derive(Default)]
pub(in crate::search) struct EffectCounter {
    effects: Mutex<Effects>,
    /// The run's world, whose folder is masked in arguments.
    world: OnceLock<Weak<World>>,
    /// A digest of the tables at the start of each tool's repeat that is under way.
    before_repeats: Mutex<BTreeMap<String, u64>>,
}

impl EffectCounter {
    pub(in crate::search) fn effects(&self) -> MutexGuard<'_, Effects> {
        lock(&self.effects)
    }

    fn world(&self) -> Option<Arc<World>> {
        self.world.get()?.upgrade()
    }

    /// Notes what the application's tables hold, now that the run is over.
    pub(in crate::search) fn note_tables(&self) {
        let mut effects = self.effects();
        if let Some(world) = self.world() {
            effects.tables = world.digest_of_tables();
        }
    }

    /// Takes back the count of an effect that was rolled back.
    pub(in crate::search) fn uncount_last(&self, tool: &str) {
        if let Some(effects) = self.effects().by_tool.get_mut(tool) {
            effects.pop();
        }
    }

    fn count(&self, tool: &str, arguments: &Value) {
        let arguments = self.without_folder(arguments);
        let by_tool = &mut self.effects().by_tool;
        by_tool.entry(tool.to_owned()).or_default().push(arguments);
    }

    /// Reads the tables if the execution that was counted last repeats an earlier one.
    fn begin_repeat(&self, tool: &str) {
        // Finding a repeat takes time, and is of no use where the tables cannot be read.
        if !self.world().is_some_and(|world| world.has_a_ledger_file()) {
            return;
        }
        let is_a_repeat = match self.effects().of(tool) {
            [earlier @ .., last] => earlier.contains(last),
            [] => false,
        };
        if is_a_repeat && let Some(digest) = self.digest() {
            lock(&self.before_repeats).insert(tool.to_owned(), digest);
        }
    }

    fn end_repeat(&self, tool: &str) {
        let before = lock(&self.before_repeats).remove(tool);
        if before.is_some() && before != self.digest() {
            self.effects().changed_by_repeats.insert(tool.to_owned());
        }
    }

    fn digest(&self) -> Option<u64> {
        self.world()?.digest_of_tables()
    }

    /// Takes back the count of an own body that turned out to pause before it acted.
    fn uncount_paused(&self, tool: &str, arguments: &Value) {
        let arguments = self.without_folder(arguments);
        if let Some(effects) = self.effects().by_tool.get_mut(tool)
            && let Some(position) = effects.iter().rposition(|it| *it == arguments)
        {
            effects.remove(position);
        }
    }

    /// `arguments` with the run's own folder masked, as it differs between any two runs.
    fn without_folder(&self, arguments: &Value) -> Value {
        let mut arguments = arguments.clone();
        if let Some(world) = self.world()
            && let Some(folder) = world.dir_if_made()
        {
            mask_folder(&mut arguments, &folder);
        }
        arguments
    }
}

impl Perturbation for EffectCounter {
    fn wrap_stage(self: Arc<Self>, mut stage: Stage) -> Stage {
        self.world.get_or_init(|| Arc::downgrade(&stage.world));
        let counter = self.clone();
        let at_start = move |tool: &str, arguments: &Value| {
            counter.count(tool, arguments);
            counter.begin_repeat(tool);
        };
        let at_end = move |tool: &str| self.end_repeat(tool);
        stage.agent = stage.agent.watch(at_start).watch_ends(at_end);
        stage
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        bridge.watch_bodies(move |event, tool, arguments| {
            self.effects().own_tools.insert(tool.to_owned());
            match event {
                BodyEvent::Started => self.count(tool, arguments),
                BodyEvent::Stubbed | BodyEvent::Ended => {}
                BodyEvent::RepeatChangedTables => {
                    self.effects().changed_by_repeats.insert(tool.to_owned());
                }
                BodyEvent::Paused => self.uncount_paused(tool, arguments),
            }
        })
    }
}
