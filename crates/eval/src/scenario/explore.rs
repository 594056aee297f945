//! How a scenario asks to be explored.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use dryturn_explore::{DEFAULT_CALLS, DEFAULT_RUNS};
use dryturn_text::no_such;
use regex::Regex;
use serde_json::Value;

use super::unknown_names::unknown_tools_in;

const MOST_RUNS: usize = 100_000_000;
const MOST_CALLS: usize = 1000;

/// How far a hostile model explores a scenario, and with what.
///
/// ```
/// use dryturn_eval::checks::sql;
/// use dryturn_eval::{Explore, Fixture, Status, Stub, Suite, scenario};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let bank = "CREATE TABLE accounts (id TEXT, balance INTEGER); INSERT INTO accounts VALUES ('GB-1', 50)";
/// let withdraw = Stub::sql("UPDATE accounts SET balance = balance - :amount WHERE id = :account");
/// let never_negative = scenario("no model can overdraw an account")
///     .fixture("bank")
///     .stub("withdraw", withdraw)
///     .input("Move my savings.")
///     .explore(Explore::new().values("account", ["GB-1", "GB-2"]))
///     .always(sql("SELECT count(*) FROM accounts WHERE balance < 0", 0));
///
/// // Nothing checks the balance, and the exploration finds that.
/// let suite = Suite::default().fixture("bank", Fixture::new().sql(bank));
/// assert_eq!(suite.run(never_negative).await?.status, Status::Failed);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Explore {
    pub(crate) runs: usize,
    pub(crate) calls: usize,
    pub(crate) values: BTreeMap<String, Vec<Value>>,
    pub(crate) with: BTreeSet<MixIn>,
    pub(crate) real: BTreeSet<String>,
    pub(crate) may_do_nothing: BTreeSet<String>,
}

/// Something else that befalls the runs of an exploration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum MixIn {
    /// Each conversation is held again, and killed in one of its calls. No effect may be repeated.
    Crashes,
    /// Each conversation is held again, and one of its calls fails or loses its result. No effect may
    /// be repeated.
    Faults,
}

impl Explore {
    /// The default budget, with no tool that can act outside the run.
    pub fn new() -> Self {
        Self {
            runs: DEFAULT_RUNS,
            calls: DEFAULT_CALLS,
            values: BTreeMap::new(),
            with: BTreeSet::new(),
            real: BTreeSet::new(),
            may_do_nothing: BTreeSet::new(),
        }
    }

    /// Sets how many conversations are made up.
    pub fn runs(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    /// Sets the most calls in each conversation.
    pub fn calls(self, calls: usize) -> Self {
        Self { calls, ..self }
    }

    /// Adds values to try for every argument of this name.
    pub fn values(
        mut self,
        argument: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        let known = self.values.entry(argument.into()).or_default();
        known.extend(values.into_iter().map(Into::into));
        self
    }

    /// Mixes something else in.
    pub fn with(mut self, mix_in: MixIn) -> Self {
        self.with.insert(mix_in);
        self
    }

    /// Lets these tools be driven, though they can act outside the run's database.
    pub fn real(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.real.extend(tools.into_iter().map(Into::into));
        self
    }

    /// Lets it pass though these tools never change a table or only give errors, as a tool does that
    /// only reads or must refuse every call. Each must still run or reach its review.
    pub fn may_do_nothing(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.may_do_nothing
            .extend(tools.into_iter().map(Into::into));
        self
    }

    /// What is wrong with each name in `may_do_nothing` that is none of these `tools`.
    pub(crate) fn unknown_tools<'a>(
        &self,
        tools: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<String> {
        unknown_tools_in("may_do_nothing", &self.may_do_nothing, tools)
    }

    /// Checks its own numbers and lists.
    pub(super) fn verify(&self) -> Result<(), String> {
        if !(1..=MOST_RUNS).contains(&self.runs) {
            return Err(format!("`runs` is from 1 to {MOST_RUNS}"));
        }
        if !(1..=MOST_CALLS).contains(&self.calls) {
            return Err(format!("`calls` is from 1 to {MOST_CALLS}"));
        }
        match self.values.iter().find(|(_, values)| values.is_empty()) {
            Some((argument, _)) => Err(format!("`values` has an empty list for `{argument}`")),
            None => Ok(()),
        }
    }

    /// What is wrong with each name in `values` that is none of these `arguments`.
    pub(crate) fn unknown_values(&self, arguments: &BTreeSet<String>) -> Vec<String> {
        let known = arguments.iter().map(String::as_str);
        self.values
            .keys()
            .filter(|name| !arguments.contains(*name))
            .map(|name| format!("in `values`, {}", no_such("argument", name, known.clone())))
            .collect()
    }
}

impl Default for Explore {
    fn default() -> Self {
        Self::new()
    }
}

/// The names of the arguments, at any depth, of a tool with this schema and perhaps an `sql` body.
pub(crate) fn argument_names(schema: &Value, sql: Option<&str>) -> BTreeSet<String> {
    static PARAMETER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[:@$]\w+").ok());
    let mut names = BTreeSet::new();
    add_properties(schema, &mut names);
    if let Some(sql) = sql
        && let Some(parameter) = &*PARAMETER
    {
        for found in parameter.find_iter(sql) {
            names.insert(found.as_str()[1..].to_owned());
        }
    }
    names
}

fn add_properties(schema: &Value, names: &mut BTreeSet<String>) {
    match schema {
        Value::Array(items) => {
            for item in items {
                add_properties(item, names);
            }
        }
        Value::Object(keywords) => {
            if let Some(Value::Object(properties)) = keywords.get("properties") {
                names.extend(properties.keys().cloned());
            }
            for part in keywords.values() {
                add_properties(part, names);
            }
        }
        _ => {}
    }
}
