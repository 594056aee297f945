//! Where in a scenario a value stands, and so how a cell is read there.

use crate::file::spec::scenario_shape;
use crate::file::yaml::Shape;

#[derive(Clone)]
pub(super) struct Position {
    /// The way from the top of the scenario.
    pub(super) path: Vec<Step>,
    /// How many of those steps are inside JSON of the user's, such as `arguments`.
    steps_in_json: usize,
    pub(super) shape: Shape,
}

#[derive(Clone)]
pub(super) enum Step {
    Key(String),
    Item(usize),
}

impl Position {
    pub(super) fn top() -> Self {
        Self {
            path: Vec::new(),
            steps_in_json: 0,
            shape: scenario_shape(),
        }
    }

    pub(super) fn under(&self, step: Step) -> Self {
        let mut under = self.clone();
        if self.holds_json() {
            under.steps_in_json += 1;
        } else {
            under.shape = match &step {
                Step::Key(key) => self.shape.field(key),
                Step::Item(_) => self.shape.item(),
            };
        }
        under.path.push(step);
        under
    }

    /// Whether any JSON may stand here, so that a cell keeps its type.
    pub(super) fn holds_json(&self) -> bool {
        self.shape.takes_any_json()
    }

    /// The keys on the way that are the scenario's, and not the user's.
    fn own_keys(&self) -> Vec<&str> {
        keys(&self.path[..self.path.len() - self.steps_in_json])
    }

    /// The key that it stands right under.
    pub(super) fn key(&self) -> &str {
        match self.path.last() {
            Some(Step::Key(key)) => key,
            _ => "",
        }
    }

    /// Whether it is all the `arguments` of a call, or of a pattern for one.
    pub(super) fn is_arguments(&self) -> bool {
        let is_of_an_expected_call =
            self.steps_in_json == 1 && self.own_keys().ends_with(&["trajectory", "calls"]);
        self.key() == "arguments" && (self.steps_in_json == 0 || is_of_an_expected_call)
    }

    pub(super) fn is_in_a_check(&self) -> bool {
        matches!(self.own_keys()[..], ["expect" | "always", ..])
    }

    /// Whether it is in a check that text passes by not being found.
    pub(super) fn forbids_text(&self) -> bool {
        self.is_in_a_negative_check() || self.own_keys().contains(&"not_contains")
    }

    /// Whether it is in a check that holds when nothing matches.
    pub(super) fn is_in_a_negative_check(&self) -> bool {
        let is_negative = |key: &&str| ["not", "no_tool_called"].contains(key);
        let negations = self.own_keys().into_iter().filter(is_negative).count();
        self.is_in_a_check() && negations % 2 == 1
    }

    /// Whether `$any` would be an operator here.
    pub(super) fn is_a_pattern(&self) -> bool {
        if !self.holds_json() || keys(&self.path).contains(&"$literal") || self.key() == "$regex" {
            return false;
        }
        match self.own_keys()[..] {
            ["expect" | "always", .., last] => last != "allowed",
            ["human", _, "arguments"] | ["tools", _, "approval", ..] => true,
            _ => false,
        }
    }

    pub(super) fn is_a_regex(&self) -> bool {
        let is_a_regex_check = |key: &&str| ["regex", "final_matches", "says"].contains(key);
        self.key() == "$regex"
            || self.own_keys() == ["user", "rules", "when"]
            || (self.is_in_a_check() && self.own_keys().iter().any(is_a_regex_check))
    }

    pub(super) fn is_sql(&self) -> bool {
        !self.holds_json() && ["sql", "query"].contains(&self.key())
    }

    /// Whether null is a value here. Under other keys it is the same as leaving the key out.
    pub(super) fn takes_null(&self) -> bool {
        let keys = [
            "", "value", "equals", "returns", "data", "result", "metadata",
        ];
        self.holds_json() && (self.steps_in_json > 0 || keys.contains(&self.key()))
    }
}

fn keys(path: &[Step]) -> Vec<&str> {
    let mut keys = Vec::new();
    for step in path {
        if let Step::Key(key) = step {
            keys.push(key.as_str());
        }
    }
    keys
}
