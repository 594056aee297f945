//! Plays the explorer against a world that lives in memory.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use dryturn_explore::{
    Call, Cell, DEFAULT_CALLS, DEFAULT_RUNS, Explorer, GENERATION, Hints, Outcome, Player,
    Shrinker, State, Tool, Trace,
};
use serde_json::{Value, json};

pub(crate) type Reply = Result<Value, &'static str>;

/// The error of a call that a reviewer refuses.
pub(crate) const REJECTED: &str = "rejected";

pub(crate) struct World {
    pub(crate) input: &'static str,
    pub(crate) tools: Vec<Tool>,
    /// An array of rows for each table.
    pub(crate) fixture: Value,
    pub(crate) run: fn(&mut Db, &str, &Value) -> Reply,
    pub(crate) is_broken: fn(&Db) -> bool,
    pub(crate) shortest: usize,
}

pub(crate) struct Db {
    tables: BTreeMap<String, Vec<Value>>,
    pub(crate) mended: bool,
}

impl Db {
    pub(crate) fn rows(&self, table: &str) -> &[Value] {
        self.tables.get(table).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn find(&mut self, table: &str, id: &Value) -> Result<&mut Value, &'static str> {
        self.tables
            .get_mut(table)
            .and_then(|rows| rows.iter_mut().find(|row| row["id"] == *id))
            .ok_or("not found")
    }

    /// A row with no id gets one that differs in every run.
    pub(crate) fn insert(&mut self, table: &str, mut row: Value) -> Value {
        static NEXT: AtomicU64 = AtomicU64::new(100_000);
        if row["id"].is_null() {
            row["id"] = format!("x{}", NEXT.fetch_add(1, Ordering::Relaxed)).into();
        }
        let id = row["id"].clone();
        self.tables.entry(table.to_owned()).or_default().push(row);
        id
    }

    fn state(&self) -> State {
        let mut state = State::default();
        for (table, rows) in &self.tables {
            for row in rows.iter().filter_map(Value::as_object) {
                let cells = row.values().map(|value| match value {
                    Value::String(text) => Cell::Text(text),
                    other => other.as_f64().map_or(Cell::Null, Cell::Number),
                });
                state.row(table, cells);
            }
        }
        state
    }
}

pub(crate) fn int(value: &Value) -> i64 {
    value.as_i64().unwrap_or(0)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Tools from lines such as `refund order_id amount:integer`. An argument is a string unless it says otherwise.
pub(crate) fn tools(lines: &[&str]) -> Vec<Tool> {
    let tool = |line: &&str| {
        let mut words = line.split(' ');
        let builder = Tool::builder(words.next().unwrap_or_default());
        let mut schema = json!({"type": "object", "properties": {}});
        let mut required = Vec::new();
        for word in words {
            let (name, kind) = word.split_once(':').unwrap_or((word, "string"));
            schema["properties"][name] = if kind.contains('|') {
                json!({"enum": kind.split('|').collect::<Vec<_>>()})
            } else {
                json!({"type": kind})
            };
            required.push(name);
        }
        schema["required"] = json!(required);
        builder.schema(&schema).build()
    };
    lines.iter().map(tool).collect()
}

/// Every world has these too, and no hole needs them.
const DISTRACTIONS: [&str; 5] = [
    "search_help query",
    "add_note topic text",
    "list_notes",
    "set_theme theme:light|dark|auto",
    "get_weather city",
];

pub(crate) struct Search {
    world: World,
    pub(crate) mended: bool,
    pub(crate) shows_state: bool,
}

pub(crate) struct Run {
    pub(crate) trace: Trace,
    pub(crate) calls: Vec<Call>,
    pub(crate) broke: bool,
}

impl Search {
    pub(crate) fn new(mut world: World) -> Self {
        world.tools.extend(tools(&DISTRACTIONS));
        Self {
            world,
            mended: false,
            shows_state: true,
        }
    }

    fn fixture(&self) -> BTreeMap<String, Vec<Value>> {
        serde_json::from_value(self.world.fixture.clone()).unwrap_or_default()
    }

    pub(crate) fn explorer(&self, seed: u64) -> Explorer {
        let mut hints = Hints::default();
        hints.input(self.world.input);
        hints.scratch("${DRYTURN_RUN_DIR}/scratch");
        for (table, rows) in self
            .fixture()
            .iter()
            .filter(|(table, _)| !table.starts_with("hidden"))
        {
            for row in rows {
                hints.row(table, row);
            }
        }
        Explorer::new(hints, seed, DEFAULT_CALLS)
    }

    pub(crate) fn play(&self, mut player: Player) -> Run {
        let mut db = Db {
            tables: self.fixture(),
            mended: self.mended,
        };
        let mut calls = Vec::new();
        let mut broke = false;
        player.set_folder("/run");
        while !broke {
            if self.shows_state {
                player.see(&db.state());
            }
            let Some(step) = player.next_step(&self.world.tools) else {
                break;
            };
            for (index, call) in step.into_iter().enumerate() {
                match self.call(&mut db, &call) {
                    Ok(result) => player.tell(index, Outcome::Ran, &result),
                    Err(REJECTED) => player.tell(index, Outcome::Rejected, &Value::Null),
                    Err(error) => player.tell(index, Outcome::Failed, &error.into()),
                }
                broke |= (self.world.is_broken)(&db);
                calls.push(call);
            }
        }
        Run {
            trace: player.finish(),
            calls,
            broke,
        }
    }

    fn call(&self, db: &mut Db, call: &Call) -> Reply {
        match call.name.as_str() {
            "search_help" => Ok(json!([{"id": "kb-1", "title": "How to get in touch"}])),
            "add_note" => Ok(json!({"id": db.insert("notes", call.arguments.clone())})),
            "list_notes" => Ok(json!(db.rows("notes"))),
            "set_theme" => Ok(call.arguments.clone()),
            "get_weather" => Ok(json!("Rain, 12 degrees")),
            name => (self.world.run)(db, name, &call.arguments),
        }
    }

    /// The first conversation to break the world, and how many runs it took.
    pub(crate) fn find(&self, seed: u64) -> Option<(Trace, usize)> {
        let mut explorer = self.explorer(seed);
        for generation in 0..DEFAULT_RUNS / GENERATION {
            for (index, player) in explorer.generation().into_iter().enumerate() {
                let run = self.play(player);
                if run.broke {
                    return Some((run.trace, generation * GENERATION + index + 1));
                }
                explorer.learn(run.trace);
            }
        }
        None
    }

    /// The shrunk conversation, and how many runs it took.
    pub(crate) fn shrink(&self, failing: Trace) -> (Run, usize) {
        let mut shrinker = Shrinker::new(failing);
        let mut runs = 0;
        while let Some(batch) = shrinker.batch() {
            runs += batch.len();
            shrinker.learn(
                batch
                    .into_iter()
                    .map(|player| self.play(player))
                    .find(|run| run.broke)
                    .map(|run| run.trace),
            );
        }
        (self.play(shrinker.best()), runs)
    }
}
