//! Which scenarios of two reports can be compared, and what their verdicts show beyond their rates.

use std::collections::HashMap;
use std::fmt;

use dryturn_results::Status;
use dryturn_runner::Trend;

use crate::Stored;
use crate::stored::Outline;

/// Which scenarios a comparison is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compared {
    /// All of them. One that the new report lacks leaves the comparison incomplete.
    All,
    /// Only those that both reports have.
    Common,
}

/// One scenario with runs in both reports.
pub(crate) struct Pair<'a> {
    pub(crate) base: &'a Outline,
    pub(crate) new: &'a Outline,
    /// Whether the new report is of one point of each sweep.
    new_has_one_point: bool,
}

impl Pair<'_> {
    /// Which way it moved, whether or not chance could explain that.
    pub(crate) fn direction(&self) -> Trend {
        if self.newly_breaks_a_rule() || is_worse(self.new, self.base) {
            Trend::Worse
        } else if is_worse(self.base, self.new) && Gap::between(self).is_none() {
            Trend::Better
        } else {
            Trend::NotDistinguishable
        }
    }

    pub(crate) fn newly_breaks_a_rule(&self) -> bool {
        self.new.runs.broke_a_rule && !self.base.runs.broke_a_rule && has_a_verdict(self.base)
    }

    /// Whether it was explored on both sides, but not through the same conversations.
    fn has_two_seeds(&self) -> bool {
        match (&self.base.exploration, &self.new.exploration) {
            (Some(base), Some(new)) => base.seed != new.seed,
            _ => false,
        }
    }

    /// Whether NEW stopped short of the runs or the calls that BASE took.
    fn was_tried_less(&self) -> bool {
        match (&self.base.exploration, &self.new.exploration) {
            (Some(base), Some(new)) => {
                new.runs < base.runs || new.calls_allowed < base.calls_allowed
            }
            _ => self.new.rate.runs() < self.base.rate.runs(),
        }
    }

    /// Whether it went from one status to another with no real model or judge on either side.
    pub(crate) fn went_without_chance(&self, from: Status, to: Status) -> bool {
        let is_scripted = |it: &Outline| !it.live && !it.runs.rest_on_a_model;
        let both_finished = self.base.stopped.is_none() && self.new.stopped.is_none();
        both_finished
            && is_scripted(self.base)
            && is_scripted(self.new)
            && self.base.status == from
            && self.new.status == to
    }

    /// Which way it moved with no chance involved. A real model breaks a rule in some runs and not in
    /// others, so its scenarios are left to the rates.
    pub(crate) fn sure_direction(&self) -> Trend {
        if self.base.live || self.new.live {
            Trend::NotDistinguishable
        } else if self.newly_breaks_a_rule()
            || self.went_without_chance(Status::Passed, Status::Failed)
        {
            Trend::Worse
        } else if (self.base.runs.broke_a_rule && self.new.status == Status::Passed)
            || self.went_without_chance(Status::Failed, Status::Passed)
        {
            Trend::Better
        } else {
            Trend::NotDistinguishable
        }
    }
}

fn is_worse(one: &Outline, other: &Outline) -> bool {
    one.rate.value() < other.rate.value()
        || (one.status == Status::Failed && other.status == Status::Passed)
}

fn has_a_verdict(scenario: &Outline) -> bool {
    !matches!(scenario.status, Status::Errored | Status::Undecided)
}

/// Why the reports cannot show that a scenario got no worse.
pub(crate) enum Gap {
    Missing,
    Stopped { side: &'static str },
    NoVerdict { side: &'static str, status: Status },
    NewlySkipped,
    NoLongerSwept,
    OnePoint,
    NoLongerExplored,
    OtherSeed,
    TriedLess,
    BrokeARuleLive,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("NEW lacks it; `--common` compares only what both have"),
            Self::Stopped { side } => write!(f, "it was cut short in {side}; finish it with `--resume`"),
            Self::NoVerdict { side, status } => {
                write!(f, "it is {status} in {side}; run that again until it has a verdict")
            }
            Self::NewlySkipped => f.write_str("it is skipped only in NEW; run both with the same keys and flags"),
            Self::NoLongerSwept => f.write_str("it is swept only in BASE; run both with the same flags"),
            Self::OnePoint => f.write_str("NEW tried only one point of its sweep; run the whole sweep"),
            Self::NoLongerExplored => f.write_str("it is explored only in BASE"),
            Self::OtherSeed => f.write_str("it was explored with another seed in NEW; run both with the same `--seed`"),
            Self::TriedLess => f.write_str("it passes only in NEW, which tried less; give both the same `iterations`, `runs` and `calls`"),
            Self::BrokeARuleLive => f.write_str(
                "it breaks an `always` or a standing rule only in NEW, which a real model may do by chance; \
                 give both more `iterations`",
            ),
        }
    }
}

impl Gap {
    fn within(side: &'static str, scenario: &Outline) -> Option<Self> {
        if scenario.stopped.is_some() {
            return Some(Self::Stopped { side });
        }
        if has_a_verdict(scenario) {
            return None;
        }
        let status = scenario.status;
        Some(Self::NoVerdict { side, status })
    }

    fn between(pair: &Pair<'_>) -> Option<Self> {
        let Pair { base, new, .. } = pair;
        if let Some(gap) = Self::within("NEW", new).or_else(|| Self::within("BASE", base)) {
            return Some(gap);
        }
        // Under `--strict` a skipped scenario has failed, and has no runs in its rate.
        let is_skipped = |it: &Outline| it.status == Status::Skipped || it.rate.runs() == 0;
        if is_skipped(new) && !is_skipped(base) {
            Some(Self::NewlySkipped)
        } else if base.runs.has_a_sweep_beyond(&new.runs) && new.status == Status::Passed {
            Some(Self::NoLongerSwept)
        } else if pair.new_has_one_point && new.runs.had_a_sweep() && new.status == Status::Passed {
            Some(Self::OnePoint)
        } else if base.exploration.is_some() && new.exploration.is_none() {
            Some(Self::NoLongerExplored)
        } else if pair.has_two_seeds() && base.status != new.status {
            Some(Self::OtherSeed)
        } else if pair.sure_direction() == Trend::Better && pair.was_tried_less() {
            Some(Self::TriedLess)
        } else if pair.newly_breaks_a_rule() && pair.sure_direction() != Trend::Worse {
            Some(Self::BrokeARuleLive)
        } else {
            None
        }
    }
}

/// The scenarios of two reports, sorted by what can be said of them.
#[derive(Default)]
pub(crate) struct Pairing<'a> {
    /// Those with runs in both. Some may have a gap as well.
    pub(crate) pairs: Vec<Pair<'a>>,
    pub(crate) gaps: Vec<(&'a str, Gap)>,
    /// The others, each with the side that lacks it or has no runs of it.
    pub(crate) left_out: Vec<(&'a str, &'static str)>,
}

impl<'a> Pairing<'a> {
    pub(crate) fn of(base: &'a Stored, new: &'a Stored, compared: Compared) -> Self {
        let mut pairing = Self::default();
        let mut unpaired: HashMap<&str, &Outline> = base
            .outlines()
            .map(|scenario| (scenario.name.as_str(), scenario))
            .collect();
        let new_has_one_point = new.scope.has_one_point();
        for new in new.outlines() {
            if let Some(base) = unpaired.remove(new.name.as_str()) {
                pairing.add(Pair {
                    base,
                    new,
                    new_has_one_point,
                });
            } else if compared == Compared::All
                && let Some(gap) = Gap::within("NEW", new)
            {
                pairing.gaps.push((&new.name, gap));
            } else {
                pairing.left_out.push((&new.name, "BASE"));
            }
        }
        for base in base.outlines() {
            if !unpaired.contains_key(base.name.as_str()) {
                continue;
            }
            match compared {
                Compared::All => pairing.gaps.push((&base.name, Gap::Missing)),
                Compared::Common => pairing.left_out.push((&base.name, "NEW")),
            }
        }
        pairing
    }

    fn add(&mut self, pair: Pair<'a>) {
        let name = pair.new.name.as_str();
        let has_runs = pair.base.rate.runs() > 0 && pair.new.rate.runs() > 0;
        match Gap::between(&pair) {
            Some(gap) => self.gaps.push((name, gap)),
            None if !has_runs => self.left_out.push((name, "BASE")),
            None => {}
        }
        if has_runs {
            self.pairs.push(pair);
        }
    }
}
