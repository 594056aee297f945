//! The faults that the program was given in place of replies, and whether it gave up on one.

use dryturn_messages::ModelFault;
use dryturn_trajectory::{InjectedFault, TurnFailure};

use super::Recorder;

#[derive(Default)]
pub(super) struct Injected {
    /// Each fault in order. A delayed request that was answered in time leaves `None`.
    faults: Vec<Option<InjectedFault>>,
    /// The last of them, until the program shows that it has gone on.
    unrecovered: Option<Unrecovered>,
}

#[derive(Clone, Copy)]
struct Unrecovered {
    position: usize,
    launch: usize,
}

impl Injected {
    pub(super) fn faults(&self) -> impl Iterator<Item = InjectedFault> {
        self.faults.iter().flatten().copied()
    }

    /// The program has had a reply, or its turn has come to rest. No earlier fault explains a
    /// failure from now on.
    pub(super) fn note_recovery(&mut self) {
        self.unrecovered = None;
    }
}

impl Recorder {
    /// Notes that a request of `launch` gets `fault`, and gives the fault's position.
    pub(crate) fn note_injected(&mut self, launch: usize, fault: ModelFault) -> usize {
        let fault = InjectedFault::new(self.turn_index(), self.replies.len(), fault);
        let position = self.injected.faults.len();
        self.injected.faults.push(Some(fault));
        self.injected.unrecovered = Some(Unrecovered { position, launch });
        position
    }

    /// Takes back the fault at `position`, which did not happen after all.
    pub(crate) fn withdraw_injected(&mut self, position: usize) {
        self.injected.faults[position] = None;
    }

    /// The injected fault from which `launch` has not recovered, if there is one.
    fn unrecovered_fault(&mut self, launch: usize) -> Option<&mut InjectedFault> {
        let last = self.injected.unrecovered?;
        let fault = self.injected.faults[last.position].as_mut()?;
        (last.launch == launch).then_some(fault)
    }

    /// Whether an injected fault would explain it if `launch` failed now.
    pub(crate) fn may_give_up(&mut self, launch: usize) -> bool {
        self.unrecovered_fault(launch).is_some()
    }

    /// What the turn fails as, now that `launch` has failed so.
    pub(crate) fn explain_failure(&mut self, launch: usize, failure: TurnFailure) -> TurnFailure {
        match self.unrecovered_fault(launch) {
            Some(fault) => fault.give_up(failure),
            None => failure,
        }
    }
}
