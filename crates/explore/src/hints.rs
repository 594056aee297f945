//! What is known before the first call.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::random::{hash, mix};
use crate::values::literals::{Sql, in_pattern};
use crate::values::name::{Name, Words};
use crate::values::pool::{Known, Origin, Pool, Reader};

/// How many rows of one table are kept.
pub const MAX_ROWS: usize = 32;

/// What a scenario says about its world. Arguments are drawn from it.
///
/// ```
/// use dryturn_explore::{Explorer, Hints, Tool};
/// use serde_json::json;
///
/// let mut hints = Hints::default();
/// hints.values("coupon", [json!("SPRING-25")]);
/// let tools = [Tool::builder("redeem").parameters(["coupon"]).build()];
///
/// let players = Explorer::new(hints, 1, 5).generation();
/// let mut calls = players.into_iter().filter_map(|mut player| player.next_step(&tools)).flatten();
/// assert!(calls.any(|call| call.arguments["coupon"] == "SPRING-25"));
/// ```
#[derive(Clone, Debug)]
pub struct Hints {
    pub(crate) pool: Pool,
    /// The values given for arguments that are neither text nor numbers, by the key of the name.
    pub(crate) whole_values: BTreeMap<u64, Vec<Value>>,
    /// The words in the names of the tables that checks read.
    pub(crate) checked: BTreeSet<u64>,
    pub(crate) scratch: String,
    rows: BTreeMap<String, usize>,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            pool: Pool::default(),
            whole_values: BTreeMap::new(),
            checked: BTreeSet::new(),
            scratch: "scratch".to_owned(),
            rows: BTreeMap::new(),
        }
    }
}

impl Hints {
    /// Adds a message from the user. `£42` in it gives both 42 and 4200.
    pub fn input(&mut self, text: &str) {
        Reader::new(&mut self.pool, Origin::Input, hash(text)).read(Words::default(), &text.into());
    }

    /// Adds a row of a table, as an object. Rows past [`MAX_ROWS`] are ignored.
    pub fn row(&mut self, table: &str, row: &Value) {
        let count = self.rows.entry(table.to_owned()).or_default();
        *count += 1;
        if *count <= MAX_ROWS {
            Reader::new(&mut self.pool, Origin::Row, mix(hash(table), *count as u64))
                .read(Words::of(table), row);
        }
    }

    /// Adds the literals in a check's SQL. Tools that seem to touch its tables are called more often.
    pub fn check_sql(&mut self, sql: &str) {
        let sql = Sql::read(sql);
        for table in &sql.tables {
            self.checked.extend(Words::of(table).all());
        }
        self.add_all(Origin::Literal, sql.literals);
    }

    /// Adds the values in a check's pattern, such as the 5 in `{"amount": {"$gt": 5}}`.
    pub fn check_pattern(&mut self, pattern: &Value) {
        self.add_all(Origin::Literal, in_pattern(pattern));
    }

    /// Gives candidates for every argument with this name. They are preferred to all other values.
    pub fn values(&mut self, name: &str, values: impl IntoIterator<Item = Value>) {
        for value in values {
            if value.is_string() || value.is_number() {
                self.add_all(Origin::Given, vec![(name.to_owned(), value)]);
            } else {
                self.whole_values
                    .entry(Words::of(name).key())
                    .or_default()
                    .push(value);
            }
        }
    }

    /// Sets the folder in which made-up paths lie. It may begin with [`FOLDER`](crate::FOLDER). The default is `scratch`.
    pub fn scratch(&mut self, folder: &str) {
        folder.trim_end_matches('/').clone_into(&mut self.scratch);
    }

    fn add_all(&mut self, origin: Origin, values: Vec<(String, Value)>) {
        for (name, value) in values {
            self.pool.add(
                origin,
                Name::new(&name, Words::default()),
                Known::standalone(value),
            );
        }
    }
}
