//! A path that was right once, kept as a file that reads well in a review.

use std::io;
use std::path::Path;

use dryturn_messages::{Arguments, parse_json};
use dryturn_text::{MAX_STORED_BYTES, read_text, read_versioned};
use serde::{Deserialize, Serialize};

use crate::varying::{mask_varying, varying_paths};
use crate::{Call, Expected, ExpectedCall, Pattern, Rules, Trajectory, Undecidable};

const VERSION: u32 = 1;

/// The calls of a good run. They are literal: `$` means nothing here.
///
/// ```
/// use dryturn_trajectory::{Call, Golden, Rules, Trajectory};
/// use serde_json::json;
///
/// let refunding = |pence| Trajectory::new(vec![Call::new("refund", json!({"pence": pence}))], None);
/// let golden = Golden::record(&refunding(42), Rules::default(), Vec::new());
///
/// assert!(golden.expected().matches(&refunding(42))?);
/// assert!(!golden.expected().matches(&refunding(43))?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Golden {
    version: u32,
    /// How later runs are compared with it.
    #[serde(default)]
    pub rules: Rules,
    /// Fields whose values may vary, such as `request_id`, `items.*.id` or `send_email:subject`.
    #[serde(default)]
    pub vary: Vec<String>,
    calls: Vec<GoldenCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GoldenCall {
    name: String,
    arguments: Arguments,
}

impl Golden {
    /// A golden of the calls that `rules` see in `trajectory`.
    pub fn record(trajectory: &Trajectory, rules: Rules, vary: Vec<String>) -> Self {
        let calls = trajectory
            .calls
            .iter()
            .filter(|call| rules.calls_seen.sees(call))
            .map(|call| GoldenCall::record(call, &vary))
            .collect();
        Self {
            version: VERSION,
            rules,
            vary,
            calls,
        }
    }

    /// Whether `json` is meant as a golden: an object with a `version` and `calls`.
    pub(crate) fn is_golden(json: &str) -> bool {
        #[derive(Deserialize)]
        #[expect(dead_code, reason = "it only matters that the keys are there")]
        struct Keys {
            version: u32,
            calls: serde::de::IgnoredAny,
        }
        json.trim_start().starts_with('{') && serde_json::from_str::<Keys>(json).is_ok()
    }

    /// Reads a golden's text.
    pub fn parse(json: &str) -> Result<Self, String> {
        parse_json(json).map_err(|cause| cause.to_string())?;
        read_versioned(json, VERSION)
    }

    /// Reads a golden's file, if it exists.
    pub fn read(path: impl AsRef<Path>) -> Result<Option<Self>, String> {
        let path = path.as_ref();
        if !path.exists() {
            return Ok(None);
        }
        let golden = read_text(path, MAX_STORED_BYTES)
            .and_then(|json| Self::parse(&json))
            .map_err(|why| format!("{} is not a golden: {why}", path.display()))?;
        Ok(Some(golden))
    }

    /// Writes the file whole or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        std::fs::create_dir_all(path.with_file_name(""))?;
        let draft = path.with_added_extension(format!("{:?}.draft", std::thread::current().id()));
        std::fs::write(&draft, serde_json::to_string_pretty(self)? + "\n")?;
        std::fs::rename(draft, path)
    }

    /// This golden, with the calls of `trajectory` in place of its own unless they already match.
    pub fn updated(self, trajectory: &Trajectory) -> Result<Self, Undecidable> {
        if self.expected().matches(trajectory) == Ok(true) {
            return Ok(self);
        }
        Self::record(trajectory, self.rules, self.vary).checked(trajectory)
    }

    /// Refuses a golden that cannot even be compared with its own run.
    pub fn checked(self, source: &Trajectory) -> Result<Self, Undecidable> {
        self.expected().matches(source)?;
        Ok(self)
    }

    /// What a later run must match.
    pub fn expected(&self) -> Expected {
        let calls = self.calls.iter().map(|call| call.expected(&self.vary));
        Expected::new(calls).rules(self.rules.clone())
    }
}

impl GoldenCall {
    fn record(call: &Call, vary: &[String]) -> Self {
        let mut arguments = call.arguments.clone();
        if let Arguments::Object(object) = &mut arguments {
            mask_varying(object, vary, &call.name);
            object.sort_all_objects();
        }
        Self {
            name: call.name.clone(),
            arguments,
        }
    }

    fn expected(&self, vary: &[String]) -> ExpectedCall {
        let Arguments::Object(object) = &self.arguments else {
            return ExpectedCall::literal(&self.name, self.arguments.clone());
        };
        let mut pattern = Pattern::literal(object.clone());
        for path in varying_paths(vary, &self.name) {
            pattern.allow_any_at(&path);
        }
        ExpectedCall::new(&self.name, pattern)
    }
}
