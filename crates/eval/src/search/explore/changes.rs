//! Whether the calls of an exploration ever changed the tables that they should.
//!
//! A check on a table that no call changed has not been put to any test. What an `observe` check
//! sees counts as one more table. Whole tables are read only until each change that is looked for
//! has been seen once, so a long search does not pay for this.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, Ordering};

use dryturn_ledger::Defect;

use super::sql_tables::{self, Tables};
use super::tables;
use crate::checks::Observer;
use crate::run::observe_function;
use crate::world::World;

/// A digest of each table that still matters, at one moment of a run.
pub(super) type Digests = BTreeMap<String, u64>;

/// A change that a search should make at least once.
struct Sought {
    /// A change to any of these counts.
    tables: Tables,
    is_seen: AtomicBool,
}

impl Sought {
    fn new(tables: Tables) -> Self {
        Self {
            tables,
            is_seen: AtomicBool::new(false),
        }
    }

    fn is_missing(&self) -> bool {
        !self.tables.is_empty() && !self.is_seen.load(Ordering::Relaxed)
    }

    fn note(&self, changed: &Tables) {
        if !self.tables.is_disjoint(changed) {
            self.is_seen.store(true, Ordering::Relaxed);
        }
    }
}

/// The changes that all the runs of one exploration look for.
pub(super) struct Changes {
    /// To the tables that the `sql` checks read, by any call.
    checked: Sought,
    /// The functions of the `observe` checks, by the names that they have among those tables.
    observers: BTreeMap<String, Observer>,
    /// By each `sql` tool whose statements write: to the checked tables among those, if there are any.
    writers: BTreeMap<String, Sought>,
    /// The `sql` tools whose statements only read.
    readers: BTreeSet<String>,
    /// The `sql` tools whose statements cannot be prepared on the fixture.
    defects: BTreeMap<String, Defect>,
}

impl Changes {
    /// Finds out, in a world as it starts, what these `queries` of checks read and what the `sql_tools` write.
    pub(super) async fn survey(
        world: &World,
        queries: &[&str],
        observers: &[&Observer],
        sql_tools: &BTreeMap<String, String>,
    ) -> Self {
        let existing = tables::names(world).await;
        let mut checked = Tables::new();
        for query in queries {
            checked.extend(sql_tables::read_by(world, query, &existing).await);
        }
        let named = |it: &&Observer| (format!("what shows {}", it.name), (*it).clone());
        let observers: BTreeMap<_, _> = observers.iter().map(named).collect();
        checked.extend(observers.keys().cloned());
        let mut writers = BTreeMap::new();
        let mut readers = BTreeSet::new();
        let mut defects = BTreeMap::new();
        for (tool, sql) in sql_tools {
            match sql_tables::written_by(world, sql, &existing).await {
                Ok(Some(written)) if written.is_empty() => {
                    readers.insert(tool.clone());
                }
                Ok(Some(written)) if written.is_disjoint(&checked) => {
                    writers.insert(tool.clone(), Sought::new(written));
                }
                Ok(Some(written)) => {
                    writers.insert(tool.clone(), Sought::new(&written & &checked));
                }
                Ok(None) => {}
                Err(defect) => {
                    defects.insert(tool.clone(), defect);
                }
            }
        }
        Self {
            checked: Sought::new(checked),
            observers,
            writers,
            readers,
            defects,
        }
    }

    /// The digests of the tables in which a change is still looked for.
    pub(super) async fn digests(&self, world: &World) -> Digests {
        let sought = self.writers.values().chain([&self.checked]);
        let missing = sought.filter(|it| it.is_missing());
        let names: BTreeSet<&String> = missing.flat_map(|it| &it.tables).collect();
        let mut digests = Digests::new();
        for name in names {
            let digest = match self.observers.get(name) {
                Some(observer) => {
                    let seen = observe_function(world, observer).await;
                    BuildHasherDefault::<DefaultHasher>::default().hash_one(seen.ok())
                }
                None => tables::digest(world, name).await,
            };
            digests.insert(name.clone(), digest);
        }
        digests
    }

    /// Notes what has changed between two moments. `tool` is given if only one call ran between them.
    pub(super) fn note(&self, before: &Digests, after: &Digests, tool: Option<&str>) {
        let differs =
            |(name, now): &(&String, &u64)| before.get(*name).is_some_and(|it| it != *now);
        let changed = after.iter().filter(differs);
        let changed: Tables = changed.map(|(name, _)| name.clone()).collect();
        self.checked.note(&changed);
        if let Some(writer) = tool.and_then(|tool| self.writers.get(tool)) {
            writer.note(&changed);
        }
    }

    /// Whether any check reads one of the application's tables.
    pub(super) fn has_checked_tables(&self) -> bool {
        self.checked.tables.len() > self.observers.len()
    }

    /// The tables that checks read, if no call has changed any of them.
    pub(super) fn untested_tables(&self) -> Option<&Tables> {
        self.checked.is_missing().then_some(&self.checked.tables)
    }

    /// The tables that the SQL of `tool` writes, if no call to it has changed any of them.
    pub(super) fn unchanged_by(&self, tool: &str) -> Option<&Tables> {
        let writer = self.writers.get(tool)?;
        writer.is_missing().then_some(&writer.tables)
    }

    /// Whether `tool` is SQL that only reads.
    pub(super) fn only_reads(&self, tool: &str) -> bool {
        self.readers.contains(tool)
    }

    /// Whether `tool` is SQL that writes no table which a check reads.
    pub(super) fn spares_checked_tables(&self, tool: &str) -> bool {
        let spares = |writer: &Sought| writer.tables.is_disjoint(&self.checked.tables);
        self.only_reads(tool) || self.writers.get(tool).is_some_and(spares)
    }

    /// Why the SQL of `tool` cannot be prepared on the fixture, if it cannot.
    pub(super) fn defect_of(&self, tool: &str) -> Option<&Defect> {
        self.defects.get(tool)
    }
}
