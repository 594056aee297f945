//! One conversation: its plan, what it has seen, and its trace.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;

use crate::call::{Call, Outcome, Planned, Played};
use crate::hints::Hints;
use crate::learn::features::{Feature, Features};
use crate::learn::knowledge::Knowledge;
use crate::learn::state::{Change, State};
use crate::random::{Random, mix};
use crate::tool::Tool;
use crate::values::name::Role;
use crate::values::pool::{Origin, Pool};
use crate::values::safe::FOLDER;
use crate::values::text::Form;

/// One call of a plan.
#[derive(Clone, Debug)]
pub(crate) enum Intent {
    /// A call from another conversation, as it was.
    Replay(Planned),
    /// A call of this conversation, again.
    Repeat(Planned),
    /// This call with one value changed.
    Vary(Planned),
    /// This call, about whatever the conversation is about.
    Retarget(Planned),
    Improvise,
}

/// Plays the model's part in one conversation. A clone made before it starts plays the same one.
#[derive(Clone, Debug)]
pub struct Player {
    pub(super) hints: Arc<Hints>,
    pub(super) knowledge: Arc<Knowledge>,
    pub(super) random: Random,
    pub(super) plan: VecDeque<Intent>,
    pub(super) played: Vec<Played>,
    pub(super) memory: Pool,
    pub(super) focus: Vec<u64>,
    /// The sources that calls which worked have drawn on.
    pub(super) used: Vec<u64>,
    limit: usize,
    /// It goes on when its plan has run out.
    pub(super) improvises: bool,
    folder: Option<String>,
    /// The calls of the step under way, with what has been told of each.
    pub(super) step: Vec<(Planned, Outcome, Value)>,
    replayed: Vec<u64>,
    pub(super) rows: Option<Vec<u64>>,
    pub(super) change: Option<Change>,
    pub(super) features: Features,
}

/// A conversation that has been played.
#[derive(Clone, Debug)]
pub struct Trace {
    pub(crate) hints: Arc<Hints>,
    pub(crate) played: Arc<[Played]>,
    pub(crate) features: Vec<Feature>,
    /// The paths that its results gave.
    pub(crate) paths: Vec<Value>,
    /// The ids of the calls that were taken unchanged from another conversation.
    pub(crate) replayed: Vec<u64>,
}

impl Trace {
    /// How many calls were made.
    pub fn calls(&self) -> usize {
        self.played.len()
    }

    /// A player that makes the same calls. A value that came from a result is taken from the new result.
    pub fn replay(&self) -> Player {
        Player::replaying(&self.hints, self.planned())
    }

    pub(crate) fn planned(&self) -> Vec<Planned> {
        self.played
            .iter()
            .map(|played| played.call.clone())
            .collect()
    }
}

impl Player {
    pub(crate) fn new(
        hints: &Arc<Hints>,
        knowledge: Arc<Knowledge>,
        random: Random,
        plan: Vec<Intent>,
        limit: usize,
    ) -> Self {
        Self {
            hints: Arc::clone(hints),
            knowledge,
            random,
            plan: plan.into(),
            played: Vec::new(),
            memory: Pool::default(),
            focus: Vec::new(),
            used: Vec::new(),
            limit,
            improvises: true,
            folder: None,
            step: Vec::new(),
            replayed: Vec::new(),
            rows: None,
            change: None,
            features: Features::default(),
        }
    }

    pub(crate) fn replaying(hints: &Arc<Hints>, calls: Vec<Planned>) -> Self {
        let plan = calls.into_iter().map(Intent::Replay).collect();
        Self {
            improvises: false,
            ..Self::new(hints, Arc::default(), Random::new(0, 0), plan, usize::MAX)
        }
    }

    /// Names the run's folder. It takes the place of [`FOLDER`] in arguments, and the reverse in results.
    pub fn set_folder(&mut self, folder: &str) {
        self.folder =
            Some(folder.trim_end_matches('/').to_owned()).filter(|folder| !folder.is_empty());
    }

    /// Shows the state of the world: before the first step, and after each. This is optional, and finds deep holes sooner.
    pub fn see(&mut self, state: &State) {
        if let Some(before) = &self.rows {
            let Some(change) = state.change_since(before) else {
                return;
            };
            self.change = Some(change).filter(|_| !self.step.is_empty());
        }
        self.rows = Some(state.rows().to_vec());
    }

    /// The calls of the next step, to tools among those on offer. `None` ends the conversation.
    pub fn next_step(&mut self, tools: &[Tool]) -> Option<Vec<Call>> {
        self.end_step();
        let mut calls = Vec::new();
        while self.played.len() + calls.len() < self.limit
            && (calls.is_empty() || self.step_goes_on(tools))
        {
            let Some(mut call) = self.next_call(tools) else {
                break;
            };
            call.joins_step = !calls.is_empty();
            self.resolve(&mut call);
            let mut arguments = call.arguments.to_json(&self.hints.scratch);
            if let Some(folder) = &self.folder {
                replace_text(&mut arguments, FOLDER, folder);
            }
            calls.push(Call {
                name: call.tool.name().to_owned(),
                arguments,
            });
            self.step.push((call, Outcome::Failed, Value::Null));
        }
        (!calls.is_empty()).then_some(calls)
    }

    /// Tells how the call at this index of the last step ended. A call that is never told of counts as failed.
    pub fn tell(&mut self, index: usize, outcome: Outcome, result: &Value) {
        let Some((_, told_outcome, told_result)) = self.step.get_mut(index) else {
            return;
        };
        *told_outcome = outcome;
        *told_result = result.clone();
        if let Some(folder) = &self.folder {
            replace_text(told_result, folder, FOLDER);
        }
    }

    /// Ends the conversation, at any point.
    pub fn finish(mut self) -> Trace {
        self.end_step();
        let sources = self.memory.sources.into_iter();
        let paths = sources.filter(|source| {
            source.origin == Origin::Result
                && source.form == Form::Path
                && source.name.role == Role::Path
        });
        Trace {
            paths: paths
                .flat_map(|source| source.values)
                .map(|known| known.value)
                .collect(),
            hints: self.hints,
            played: self.played.into(),
            features: self.features.reached,
            replayed: self.replayed,
        }
    }

    fn step_goes_on(&self, tools: &[Tool]) -> bool {
        match self.plan.front() {
            Some(Intent::Replay(call) | Intent::Repeat(call)) => {
                call.joins_step && call.is_offered(tools)
            }
            _ => false,
        }
    }

    /// Calls to tools that are not on offer are skipped.
    fn next_call(&mut self, tools: &[Tool]) -> Option<Planned> {
        loop {
            let call = match self.plan.pop_front() {
                None if !self.improvises => return None,
                None | Some(Intent::Improvise) => self.improvise(tools)?,
                Some(Intent::Repeat(call)) => call,
                Some(Intent::Replay(call)) => {
                    self.replayed.push(call.id);
                    call
                }
                Some(Intent::Vary(mut call)) => {
                    self.change_one(&mut call);
                    call
                }
                Some(Intent::Retarget(mut call)) => {
                    self.draw(&call.tool).retarget(&mut call.arguments);
                    call
                }
            };
            if call.is_offered(tools) {
                return Some(call);
            }
        }
    }
}

/// Gives calls new ids, and keeps the references among them.
pub(crate) fn renumber(calls: &mut [Planned], random: &mut Random) {
    let old_ids: Vec<u64> = calls.iter().map(|call| call.id).collect();
    let salt = random.id();
    for call in calls {
        call.id = mix(call.id, salt);
        for leaf in call.arguments.leaves_mut() {
            if let Some(reference) = leaf
                .reference
                .as_mut()
                .filter(|reference| old_ids.contains(&reference.call))
            {
                reference.call = mix(reference.call, salt);
            }
        }
    }
}

fn replace_text(value: &mut Value, from: &str, to: &str) {
    match value {
        Value::String(text) if text.contains(from) => *text = text.replace(from, to),
        Value::Array(items) => {
            for item in items {
                replace_text(item, from, to);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                replace_text(field, from, to);
            }
        }
        _ => {}
    }
}
