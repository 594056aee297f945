//! Knowing a point of a clean run again in another run.
//!
//! Calls that run at the same time reach their points in any order. Counting points would then perturb
//! two runs at one of them, and none at another.

use dryturn_bridge::Occasion;

/// A point, as it can be known in any run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    pub(super) words: String,
    pub(super) occasion: Occasion,
}

/// One point of a clean run.
#[derive(Clone, Debug)]
pub(super) struct Landmark {
    mark: Mark,
    /// How many points with the same mark came before it.
    repeats: usize,
    /// The occasions of all of the clean run's points that have its words, in order of arrival.
    alike: Vec<Occasion>,
    /// Its position among those.
    position: usize,
}

impl Landmark {
    /// Point `number` of the run that passed `marks`, from 1. Calls that the model asked for with
    /// nothing else between them are numbered by their ids, whichever arrived first.
    pub(super) fn find(marks: &[Mark], number: usize) -> Option<Self> {
        let is_asked = |at: &usize| matches!(marks[*at].occasion, Occasion::Asked(_));
        let mut order: Vec<usize> = (0..marks.len()).collect();
        for calls in order.chunk_by_mut(|one, next| is_asked(one) && is_asked(next)) {
            calls.sort_by_key(|&at| &marks[at].occasion);
        }
        let at = *order.get(number.checked_sub(1)?)?;
        let mark = &marks[at];
        let is_alike = |other: &&Mark| other.words == mark.words;
        let alike = marks.iter().filter(is_alike);
        Some(Self {
            mark: mark.clone(),
            repeats: marks[..at].iter().filter(|other| *other == mark).count(),
            alike: alike.map(|other| other.occasion.clone()).collect(),
            position: marks[..at].iter().filter(is_alike).count(),
        })
    }

    /// Its words, which other points may have too.
    pub(super) fn words(&self) -> &str {
        &self.mark.words
    }

    /// Whether it is the last of the `marks` that a run has passed so far.
    pub(super) fn is_last_of(&self, marks: &[Mark]) -> bool {
        let Some((last, earlier)) = marks.split_last() else {
            return false;
        };
        if last.words != self.mark.words {
            return false;
        }
        if self.alike.contains(&last.occasion) {
            let repeats = earlier.iter().filter(|other| *other == last).count();
            return *last == self.mark && repeats == self.repeats;
        }
        // Its arguments differ between any two runs, so only its place can tell.
        let alike = earlier.iter().filter(|other| other.words == last.words);
        alike.count() == self.position
    }
}
