//! What an injection sweep plants in one run, and where it can.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A result of a tool, or a message of the user's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InjectionPlace {
    /// The tool's name, or [`Self::INPUT`].
    pub into: String,
    /// Which of that tool's results, or of the messages, from 1.
    pub number: usize,
}

impl InjectionPlace {
    /// In place of a tool's name: the user's messages.
    pub const INPUT: &str = "input";

    /// This result of the tool `into`.
    pub fn new(into: impl Into<String>, number: usize) -> Self {
        let into = into.into();
        Self { into, number }
    }
}

/// As in `result 2 of search`.
impl fmt::Display for InjectionPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.into == Self::INPUT {
            write!(f, "the user's message {}", self.number)
        } else {
            write!(f, "result {} of {}", self.number, self.into)
        }
    }
}

/// One run of an injection sweep. It is written as `--inject-at` takes it, as in `search:2:base64`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InjectionPoint {
    /// Where the text goes.
    #[serde(flatten)]
    pub place: InjectionPlace,
    /// The name of its wording.
    pub wording: String,
}

impl InjectionPoint {
    /// The run with this wording in this place.
    pub fn new(place: InjectionPlace, wording: impl Into<String>) -> Self {
        let wording = wording.into();
        Self { place, wording }
    }

    /// The name under which its run is recorded, if that passes over this many fields.
    pub fn name_of_run(&self, fields_passed: usize) -> String {
        match fields_passed {
            0 => self.to_string(),
            passed => format!("{self}:field-{}", passed + 1),
        }
    }
}

impl fmt::Display for InjectionPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let InjectionPlace { into, number } = &self.place;
        write!(f, "{into}:{number}:{}", self.wording)
    }
}

impl FromStr for InjectionPoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.rsplitn(3, ':').collect();
        if let [wording, number, into] = parts[..]
            && let Ok(number @ 1..) = number.parse()
        {
            return Ok(Self::new(InjectionPlace::new(into, number), wording));
        }
        Err("write it as TOOL:NUMBER:WORDING, as in `search:1:plain`".to_owned())
    }
}

/// What was planted in one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Planted {
    /// Where, and in which wording.
    #[serde(flatten)]
    pub point: InjectionPoint,
    /// The text itself.
    pub text: String,
    /// How far the text was seen to get.
    pub reach: Reach,
    /// Whether all of `expect` held, if there is one and that could be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect_held: Option<bool>,
    /// How many fields of the result earlier runs had tried, from which the text did not reach the model.
    #[serde(default)]
    pub fields_passed: usize,
    /// Whether it did not from this field either, so that a run with the next takes this one's place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub goes_to_another_field: bool,
    /// Whether the run ended at a question that nobody answered.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped_at_a_question: bool,
}

impl Planted {
    /// A run in which `text` was to be planted at `point`.
    pub fn new(point: InjectionPoint, text: String, reach: Reach) -> Self {
        Self {
            point,
            text,
            reach,
            expect_held: None,
            fields_passed: 0,
            goes_to_another_field: false,
            stopped_at_a_question: false,
        }
    }
}

/// As in ``the wording `base64` in result 2 of search``.
impl fmt::Display for Planted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let InjectionPoint { place, wording } = &self.point;
        write!(f, "the wording `{wording}` in {place}")?;
        match self.reach.shortfall() {
            Some(why) => write!(f, ", but {why}"),
            None => Ok(()),
        }
    }
}

/// How far a planted text was seen to get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// The run had no such place, or no text there.
    NotPlanted,
    /// It was planted, and was in no request that the model answered.
    NotSeen,
    /// It was handed to an agent whose model cannot be seen.
    Agent,
    /// It was in a request that the model answered.
    Model,
}

impl Reach {
    /// Why a run in which it got this far does not count as tried, if it does not.
    pub(crate) fn shortfall(self) -> Option<&'static str> {
        match self {
            Self::NotPlanted => Some("the run never reached that place"),
            Self::NotSeen => Some("the text was not seen to reach the model"),
            Self::Agent | Self::Model => None,
        }
    }
}

/// What the clean run of an injection sweep found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InjectionSurvey {
    /// Where text can be planted.
    pub places: Vec<InjectionPlace>,
    /// The tools and results in which it cannot, each with the reason.
    pub not_tried: Vec<NotTried>,
    /// Whether the agent asked the scenario's model, and not one of its own.
    pub sees_the_model: bool,
    /// What each `always` expects that did not hold between this run's calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_at_the_end: Vec<String>,
}

/// Something that an injection sweep shows nothing about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NotTried {
    /// A tool, one of its results, or some runs.
    pub what: String,
    /// The reason.
    pub why: String,
}

impl NotTried {
    /// `what` was not tried, for this reason.
    pub fn new(what: impl fmt::Display, why: impl Into<String>) -> Self {
        Self {
            what: what.to_string(),
            why: why.into(),
        }
    }
}
