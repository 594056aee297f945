//! The steps of a script that have the same `when`, or none. Each lane is read in its own order.

use std::collections::BTreeMap;

use super::Script;

#[derive(Default)]
pub(super) struct Lane {
    pub(super) when: Option<String>,
    /// The numbers of its steps, in order. The other fields count these.
    steps: Vec<usize>,
    read: usize,
    read_before_this_turn: usize,
    most_ever_read: usize,
    /// Whether the agent has crashed, and has not yet shown where in this lane it goes on from.
    pub(super) awaits_recovery: bool,
}

impl Lane {
    pub(super) fn all_of(script: &Script) -> Vec<Self> {
        let mut steps: BTreeMap<Option<&String>, Vec<usize>> = BTreeMap::new();
        for step in 0..script.replies().len() {
            steps.entry(script.when.get(&step)).or_default().push(step);
        }
        let lane = |(when, steps): (Option<&String>, _)| Self {
            when: when.cloned(),
            steps,
            ..Self::default()
        };
        steps.into_iter().map(lane).collect()
    }

    /// Whether its steps may go to a request with this system prompt.
    pub(super) fn serves(&self, prompt: &str) -> bool {
        self.when.as_ref().is_none_or(|text| prompt.contains(text))
    }

    pub(super) fn unread(&self) -> &[usize] {
        &self.steps[self.read..]
    }

    pub(super) fn last_step(&self) -> Option<usize> {
        self.steps.last().copied()
    }

    pub(super) fn advance(&mut self) {
        self.read += 1;
        self.most_ever_read = self.most_ever_read.max(self.read);
    }

    pub(super) fn begin_turn(&mut self) {
        self.read_before_this_turn = self.read;
        self.awaits_recovery = false;
    }

    /// Goes on from its first step that is not before `step`. That never leads into an earlier
    /// turn, or past a step that nobody was given.
    pub(super) fn go_on_from(&mut self, step: usize) {
        let earlier = self.steps.partition_point(|&own| own < step);
        self.read = earlier.clamp(self.read_before_this_turn, self.most_ever_read);
    }
}
