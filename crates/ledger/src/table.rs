//! The rows that the application's SQL gives, and the limits on them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Defect;

pub(crate) const MAX_ROWS: usize = 100_000;
pub(crate) const MAX_MIB: usize = 16;

/// The rows that a statement gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The columns' names.
    pub columns: Vec<String>,
    /// The rows, each with a value for every column.
    pub rows: Vec<Vec<Value>>,
}

impl Table {
    /// What a tool returns for the statement that gave this table and changed so many rows.
    pub(crate) fn into_result(self, changed: u64) -> Value {
        if self.columns.is_empty() {
            serde_json::json!({"rows_affected": changed})
        } else {
            self.objects().into()
        }
    }

    /// Each row as an object. A repeated column name gets `:1`, `:2`, so that no value is lost.
    pub fn objects(&self) -> Vec<Value> {
        let keys = self.unique_columns();
        let object = |row: &Vec<Value>| {
            let fields = keys.iter().cloned().zip(row.iter().cloned());
            Value::Object(Map::from_iter(fields))
        };
        self.rows.iter().map(object).collect()
    }

    fn unique_columns(&self) -> Vec<String> {
        let mut unique = Vec::with_capacity(self.columns.len());
        for (position, name) in self.columns.iter().enumerate() {
            let earlier = &self.columns[..position];
            match earlier.iter().filter(|other| *other == name).count() {
                0 => unique.push(name.clone()),
                repeats => unique.push(format!("{name}:{repeats}")),
            }
        }
        unique
    }
}

/// How much of a table has been read so far.
#[derive(Default)]
pub(crate) struct TableSize {
    rows: usize,
    bytes: usize,
}

impl TableSize {
    /// Counts a row before it is kept, and refuses one that is past the limits.
    pub(crate) fn add_row(&mut self, bytes: usize) -> Result<(), Defect> {
        self.rows += 1;
        self.bytes += bytes;
        if self.rows > MAX_ROWS || self.bytes > MAX_MIB << 20 {
            return Err(Defect::TooLarge);
        }
        Ok(())
    }
}
