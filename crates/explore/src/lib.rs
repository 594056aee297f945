#![doc = include_str!("../README.md")]
#![allow(missing_docs)]

use serde_json::{Map, Value};

pub const DEFAULT_RUNS: usize = 256;
pub const DEFAULT_CALLS: usize = 16;
pub const GENERATION: usize = 16;
pub const MAX_ROWS: usize = 32;
pub const SHRINK_RUNS: usize = 300;
pub const FOLDER: &str = "${DRYTURN_RUN_DIR}";

#[derive(Clone, Debug, Default)]
pub struct Hints {
    values: Vec<(String, Value)>,
}
impl Hints {
    pub fn input(&mut self, _text: &str) {}
    pub fn row(&mut self, _table: &str, row: &Value) {
        if let Some(row) = row.as_object() {
            self.values.extend(row.clone());
        }
    }
    pub fn check_sql(&mut self, _sql: &str) {}
    pub fn check_pattern(&mut self, _pattern: &Value) {}
    pub fn values(&mut self, name: &str, values: impl IntoIterator<Item = Value>) {
        self.values
            .extend(values.into_iter().map(|value| (name.to_owned(), value)));
    }
    pub fn scratch(&mut self, _folder: &str) {}
}

#[derive(Clone, Debug)]
pub struct Tool {
    name: String,
    parameters: Vec<String>,
}
#[derive(Clone, Debug)]
pub struct ToolBuilder(Tool);
impl Tool {
    pub fn builder(name: &str) -> ToolBuilder {
        ToolBuilder(Tool {
            name: name.to_owned(),
            parameters: Vec::new(),
        })
    }
    pub fn name(&self) -> &str {
        &self.name
    }
}
impl ToolBuilder {
    pub fn schema(self, schema: &Value) -> Self {
        match schema["properties"].as_object() {
            Some(fields) => self.parameters(fields.keys()),
            None => self,
        }
    }
    pub fn parameters(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.0.parameters = names
            .into_iter()
            .map(|name| name.as_ref().to_owned())
            .collect();
        self
    }
    pub fn approval(self, _pattern: &Value) -> Self {
        self
    }
    pub fn sql(self, sql: &str) -> Self {
        if !self.0.parameters.is_empty() {
            return self;
        }
        self.parameters(sql.split(':').skip(1).filter_map(|rest| {
            rest.split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
        }))
    }
    pub fn build(self) -> Tool {
        self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Ran,
    Failed,
    Invalid,
    Rejected,
}
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Null,
    Number(f64),
    Text(&'a str),
}
#[derive(Clone, Debug, Default)]
pub struct State {
    rows: usize,
}
impl State {
    pub fn row<'a>(&mut self, _table: &str, _cells: impl IntoIterator<Item = Cell<'a>>) {
        self.rows += 1;
    }
}

#[derive(Debug)]
pub struct Explorer {
    hints: Hints,
    seed: u64,
    calls: usize,
}
impl Explorer {
    pub fn new(hints: Hints, seed: u64, calls: usize) -> Self {
        Self { hints, seed, calls }
    }
    pub fn generation(&mut self) -> Vec<Player> {
        (0..GENERATION)
            .map(|_| {
                self.seed = self.seed.wrapping_add(1);
                Player {
                    hints: self.hints.clone(),
                    random: rand_pcg::Pcg32::new(self.seed, 1),
                    limit: self.calls,
                    planned: Vec::new(),
                    made: Vec::new(),
                }
            })
            .collect()
    }
    pub fn learn(&mut self, _trace: Trace) {}
}

#[derive(Clone, Debug)]
pub struct Player {
    hints: Hints,
    random: rand_pcg::Pcg32,
    limit: usize,
    planned: Vec<Call>,
    made: Vec<Call>,
}
impl Player {
    pub fn set_folder(&mut self, _folder: &str) {}
    pub fn see(&mut self, _state: &State) {}
    pub fn next_step(&mut self, tools: &[Tool]) -> Option<Vec<Call>> {
        if self.made.len() >= self.limit || tools.is_empty() {
            return None;
        }
        let call = match self.planned.get(self.made.len()) {
            Some(call) => call.clone(),
            None => self.make_up(tools),
        };
        self.made.push(call.clone());
        Some(vec![call])
    }
    fn make_up(&mut self, tools: &[Tool]) -> Call {
        use rand_pcg::rand_core::Rng;
        let tool = &tools[self.random.next_u32() as usize % tools.len()];
        let mut arguments = Map::new();
        for name in &tool.parameters {
            let known: Vec<_> = self
                .hints
                .values
                .iter()
                .filter(|(key, _)| name.contains(key.as_str()))
                .collect();
            let draw = self.random.next_u32() as usize;
            let value = if known.is_empty() {
                Value::from(draw % 3000)
            } else {
                known[draw % known.len()].1.clone()
            };
            arguments.insert(name.clone(), value);
        }
        Call {
            name: tool.name.clone(),
            arguments: arguments.into(),
        }
    }
    pub fn tell(&mut self, _index: usize, _outcome: Outcome, _result: &Value) {}
    pub fn finish(self) -> Trace {
        Trace(self.made)
    }
}

#[derive(Clone, Debug)]
pub struct Trace(Vec<Call>);
impl Trace {
    pub fn calls(&self) -> usize {
        self.0.len()
    }
    pub fn replay(&self) -> Player {
        Player {
            hints: Hints::default(),
            random: rand_pcg::Pcg32::new(0, 1),
            limit: self.0.len(),
            planned: self.0.clone(),
            made: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub struct Shrinker {
    best: Trace,
    next: usize,
}
impl Shrinker {
    pub fn new(failing: Trace) -> Self {
        Self {
            best: failing,
            next: 0,
        }
    }
    pub fn batch(&mut self) -> Option<Vec<Player>> {
        self.best.0.get(self.next)?;
        let mut shorter = self.best.clone();
        shorter.0.remove(self.next);
        Some(vec![shorter.replay()])
    }
    pub fn learn(&mut self, broke: Option<Trace>) {
        match broke {
            Some(trace) => self.best = trace,
            None => self.next += 1,
        }
    }
    pub fn best(&self) -> Player {
        self.best.replay()
    }
    pub fn calls(&self) -> usize {
        self.best.calls()
    }
}
