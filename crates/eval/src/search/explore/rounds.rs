//! Which runs come next: a survey, generations until one fails, shrinking, and the run to report.

use std::collections::BTreeSet;

use dryturn_explore::{Explorer, Player, Shrinker, Trace};
use dryturn_results::{Failure, Place, RunResult, Shrinking};

use super::context::Context;
use super::ending::{Cause, Ending, Failed};
use super::tally::Tally;
use crate::run::conclude::{self, Finished};
use crate::scenario::{Explore, MixIn, Scenario};
use crate::search::point_in_call::PointInCall;
use crate::sync::lock;

/// A run's place in the search.
#[derive(Clone, Copy)]
pub(super) struct RunId {
    round: usize,
    position: usize,
}

/// A run that is to be made.
pub(super) struct Entry {
    pub(super) id: RunId,
    /// The survey has none.
    pub(super) player: Option<Player>,
    pub(super) again: Again,
    /// For the run that is to be reported: an earlier one of the same conversation.
    pub(super) repeats: Option<Box<RunResult>>,
}

/// Whether a conversation is held a second time with a crash or a fault, and where.
#[derive(Clone)]
pub(super) enum Again {
    None,
    /// At the point that this number picks among those that it has.
    Numbered(MixIn, usize),
    At(PointInCall),
}

impl Again {
    /// The conversation of this number has one of the `kinds`. They take turns.
    fn of_conversation(number: usize, kinds: &BTreeSet<MixIn>) -> Self {
        match kinds.iter().nth(number % kinds.len().max(1)) {
            Some(kind) => Self::Numbered(*kind, number / kinds.len()),
            None => Self::None,
        }
    }

    pub(super) fn kind(&self) -> Option<MixIn> {
        match self {
            Self::None => None,
            Self::Numbered(kind, _) => Some(*kind),
            Self::At(point) => Some(point.kind),
        }
    }
}

enum Phase {
    Survey,
    Search(Box<Explorer>),
    Shrink(Box<Shrinker>),
    /// The shrunk run is made again, with its folder kept.
    Repeat,
    Over,
}

pub(super) struct Rounds {
    explore: Explore,
    place: Place,
    phase: Phase,
    round: usize,
    /// Those of this round's runs, in order.
    endings: Vec<Option<Ending>>,
    tally: Tally,
    /// The first run that did not pass.
    original: Option<Box<Failed>>,
    /// The shortest so far that has failed in the same way.
    smallest: Option<Box<Failed>>,
    /// The run to report, once the search is over.
    reported: Option<RunResult>,
}

impl Rounds {
    pub(super) fn new(scenario: &Scenario, explore: &Explore, seed: u64) -> Self {
        Self {
            explore: explore.clone(),
            place: scenario.place.clone(),
            phase: Phase::Survey,
            round: 0,
            endings: Vec::new(),
            tally: Tally::new(seed, explore.calls),
            original: None,
            smallest: None,
            reported: None,
        }
    }

    /// Begins the first round.
    pub(super) fn survey(&mut self) -> Entry {
        self.enter(None, Again::None)
    }

    /// Adds a run to this round.
    fn enter(&mut self, player: Option<Player>, again: Again) -> Entry {
        let id = RunId {
            round: self.round,
            position: self.endings.len(),
        };
        self.endings.push(None);
        Entry {
            id,
            player,
            again,
            repeats: None,
        }
    }

    /// Whether this run could still bear on the result.
    pub(super) fn needs(&self, id: RunId) -> bool {
        id.round == self.round && self.first_decisive().is_none_or(|it| id.position < it)
    }

    /// The position of the first run so far that makes the rest of its round needless.
    fn first_decisive(&self) -> Option<usize> {
        let is_decisive =
            |ending: &Option<Ending>| ending.as_ref().is_some_and(|it| self.decides(it));
        self.endings.iter().position(is_decisive)
    }

    /// Whether it has failed and, once a failure has been found, in the same way.
    fn decides(&self, ending: &Ending) -> bool {
        let Some(failed) = &ending.failed else {
            return false;
        };
        let original = self.original.as_ref();
        original.is_none_or(|original| original.cause == failed.cause)
    }

    /// Takes the end of a run. If its round needs no other, this gives the runs of the next.
    pub(super) fn settle(
        &mut self,
        id: RunId,
        ending: Ending,
        context: Option<&Context>,
    ) -> Vec<Entry> {
        if id.round != self.round {
            return Vec::new();
        }
        self.endings[id.position] = Some(ending);
        let decisive = self.first_decisive();
        let needed = decisive.map_or(self.endings.len(), |position| position + 1);
        if self.endings[..needed].iter().any(Option::is_none) {
            return Vec::new();
        }
        self.endings.truncate(needed);
        let mut endings: Vec<Ending> = self.endings.drain(..).flatten().collect();
        let tried = endings.len();
        let decisive = decisive.and_then(|_| endings.pop());
        self.round += 1;

        match std::mem::replace(&mut self.phase, Phase::Over) {
            Phase::Survey => self.after_survey(decisive, context),
            Phase::Search(explorer) => self.after_generation(explorer, endings, decisive, context),
            Phase::Shrink(shrinker) => self.after_candidates(shrinker, tried, decisive),
            Phase::Repeat => {
                self.after_repeat(decisive);
                Vec::new()
            }
            Phase::Over => Vec::new(),
        }
    }

    fn after_survey(&mut self, failing: Option<Ending>, context: Option<&Context>) -> Vec<Entry> {
        if let Some(ending) = failing {
            return self.found(ending);
        }
        let Some(context) = context else {
            self.end_with(vec![Failure::error(
                &self.place,
                "its first run never began",
            )]);
            return Vec::new();
        };
        let hints = std::mem::take(&mut *lock(&context.hints));
        let explorer = Explorer::new(hints, self.tally.summary.seed, self.explore.calls);
        self.generation(Box::new(explorer))
    }

    fn generation(&mut self, mut explorer: Box<Explorer>) -> Vec<Entry> {
        let runs = self.tally.summary.runs..self.explore.runs;
        let mut entries = Vec::new();
        for (number, player) in runs.zip(explorer.generation()) {
            let again = Again::of_conversation(number, &self.explore.with);
            entries.push(self.enter(Some(player), again));
        }
        self.phase = Phase::Search(explorer);
        entries
    }

    fn after_generation(
        &mut self,
        mut explorer: Box<Explorer>,
        passed: Vec<Ending>,
        failing: Option<Ending>,
        context: Option<&Context>,
    ) -> Vec<Entry> {
        for ending in passed {
            self.tally.add(&ending.counts, ending.unknown_tools);
            if let Some(trace) = ending.trace {
                explorer.learn(trace);
            }
        }
        if let Some(ending) = failing {
            self.tally.add(&ending.counts, Vec::new());
            return self.found(ending);
        }
        if self.tally.summary.runs < self.explore.runs {
            return self.generation(explorer);
        }
        if let Some(context) = context {
            let errors = self.tally.close(&self.explore, context);
            self.end_with(errors);
        }
        Vec::new()
    }

    /// Goes on from the first run that did not pass. One that was cut short is not shrunk.
    fn found(&mut self, ending: Ending) -> Vec<Entry> {
        self.tally.summary.withheld = ending.withheld;
        self.original.clone_from(&ending.failed);
        self.smallest = ending.failed;
        let was_cut_short = self
            .original
            .as_ref()
            .is_some_and(|it| it.cause == Cause::CutShort);
        match ending.trace {
            // A tool that is withheld now may have bypassed its stub, so nothing more is run.
            Some(trace) if self.tally.summary.withheld.is_empty() => {
                if was_cut_short {
                    return self.repeat(trace.replay());
                }
                self.shrink(trace)
            }
            _ => {
                self.reported = self.original.take().map(|failed| failed.run);
                Vec::new()
            }
        }
    }

    fn shrink(&mut self, trace: Trace) -> Vec<Entry> {
        self.tally.summary.shrinking = Some(Shrinking::new(trace.calls(), 0));
        self.candidates(Box::new(Shrinker::new(trace)))
    }

    fn candidates(&mut self, mut shrinker: Box<Shrinker>) -> Vec<Entry> {
        let Some(players) = shrinker.batch().filter(|batch| !batch.is_empty()) else {
            return self.repeat(shrinker.best());
        };
        self.phase = Phase::Shrink(shrinker);
        let again = self.point_of_the_smallest();
        let enter = |player| self.enter(Some(player), again.clone());
        players.into_iter().map(enter).collect()
    }

    fn after_candidates(
        &mut self,
        mut shrinker: Box<Shrinker>,
        tried: usize,
        failing: Option<Ending>,
    ) -> Vec<Entry> {
        if let Some(shrinking) = &mut self.tally.summary.shrinking {
            shrinking.runs += tried;
        }
        match failing {
            Some(ending) => {
                shrinker.learn(ending.trace);
                self.smallest = ending.failed;
            }
            None => shrinker.learn(None),
        }
        self.candidates(shrinker)
    }

    fn point_of_the_smallest(&self) -> Again {
        match self.smallest.as_ref().and_then(|it| it.point.clone()) {
            Some(point) => Again::At(point),
            None => Again::None,
        }
    }

    fn repeat(&mut self, player: Player) -> Vec<Entry> {
        self.phase = Phase::Repeat;
        let mut entry = self.enter(Some(player), self.point_of_the_smallest());
        entry.repeats = self.smallest.as_ref().map(|it| Box::new(it.run.clone()));
        vec![entry]
    }

    fn after_repeat(&mut self, failing: Option<Ending>) {
        if let Some(failed) = failing.and_then(|ending| ending.failed) {
            self.reported = Some(failed.run);
            return;
        }
        self.tally.summary.shrinking = None;
        self.reported = self.original.take().map(|failed| failed.run);
        if let Some(first) = self
            .reported
            .as_mut()
            .and_then(|run| run.failures.first_mut())
        {
            first.append("; that did not happen again when the calls were repeated");
        }
    }

    /// Ends the search with these errors, if there are any.
    fn end_with(&mut self, errors: Vec<Failure>) {
        for error in errors {
            match &mut self.reported {
                Some(run) => conclude::add_error(run, error.always()),
                None => self.reported = Some(conclude::never_began(error.always())),
            }
        }
    }

    /// Adds the summary and any run that did not pass. What was cut short is said to be so.
    pub(super) fn report(&mut self, finished: &mut Finished) {
        if matches!(self.phase, Phase::Over) {
            finished.runs.splice(..0, self.reported.take());
        } else {
            let unsettled = self.endings.drain(..).flatten().find_map(|it| it.failed);
            let failed = self.smallest.take().or(unsettled);
            finished.runs.splice(..0, failed.map(|failed| failed.run));
            let why = "one of its runs was lost";
            finished.stopped.get_or_insert_with(|| why.to_owned());
        }
        finished.exploration = Some(self.tally.summary.clone());
    }
}
