//! Choosing the step that a request gets.

use std::sync::Mutex;

use dryturn_hitl::async_trait;
use dryturn_messages::{Reply, Request, Stop};
use dryturn_model::{Model, ModelError};

use super::Script;
use super::lane::Lane;
use super::serving::{Asked, Serving};
use crate::sync::lock;

/// Plays a script for one run. Requests get its steps in the order in which they come, whatever
/// their histories hold, and no step is skipped.
pub(crate) struct ScriptPlayer(Mutex<Progress>);

struct Progress {
    script: Script,
    lanes: Vec<Lane>,
    /// How often each step has been given.
    times_given: Vec<u32>,
    /// What was given in this turn, oldest first.
    servings: Vec<Serving>,
    /// How many of those were given before the last crash.
    before_crash: usize,
    /// Whether the last request found no step left.
    ran_out: bool,
}

impl ScriptPlayer {
    pub(crate) fn new(script: Script) -> Self {
        Self(Mutex::new(Progress {
            lanes: Lane::all_of(&script),
            times_given: vec![0; script.replies().len()],
            script,
            servings: Vec::new(),
            before_crash: 0,
            ran_out: false,
        }))
    }

    /// From now on, no step that has been read is given again.
    pub(crate) fn begin_turn(&self) {
        let mut progress = lock(&self.0);
        progress.servings.clear();
        progress.before_crash = 0;
        for lane in &mut progress.lanes {
            lane.begin_turn();
        }
    }

    /// The agent has died. Its next requests show how much of the turn it still has.
    pub(crate) fn note_crash(&self, lost_the_last_reply: bool) {
        let progress = &mut *lock(&self.0);
        if lost_the_last_reply
            && !progress.ran_out
            && let Some(last) = progress.servings.last_mut()
        {
            last.was_lost = true;
            progress.lanes[last.lane].go_on_from(last.step);
        }
        progress.before_crash = progress.servings.len();
        for lane in &mut progress.lanes {
            lane.awaits_recovery = true;
        }
    }

    /// How many steps are still to be read.
    pub(crate) fn unread(&self) -> usize {
        let progress = lock(&self.0);
        progress.lanes.iter().map(|lane| lane.unread().len()).sum()
    }

    /// Whether it has nothing more to give. One whose last step is an error always has that.
    pub(crate) fn has_ended(&self) -> bool {
        if self.unread() > 0 {
            return false;
        }
        let script = &lock(&self.0).script;
        let last = script.replies().len().saturating_sub(1);
        !script.errors.contains_key(&last)
    }

    /// The `when` of the first step that is still to be read, if it has one.
    pub(crate) fn awaited_prompt(&self) -> Option<String> {
        let progress = lock(&self.0);
        let unfinished = progress.lanes.iter().filter(|it| !it.unread().is_empty());
        unfinished.min_by_key(|lane| lane.unread()[0])?.when.clone()
    }
}

#[async_trait]
impl Model for ScriptPlayer {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        lock(&self.0).serve(request)
    }
}

impl Progress {
    fn serve(&mut self, request: Request<'_>) -> Result<Reply, ModelError> {
        let asked = Asked::of(request);
        self.recover(request, asked);
        let chosen = self
            .retried(asked)
            .or_else(|| self.repeated_error(request.instructions, asked))
            .or_else(|| self.take_next(request.instructions, asked))
            .or_else(|| self.given_before(asked));
        self.ran_out = chosen.is_none();
        let Some(mut serving) = chosen else {
            return Ok(Reply::default().with_stop(Stop::EndOfScript));
        };
        serving.repeat = self.times_given[serving.step];
        self.times_given[serving.step] += 1;
        self.servings.push(serving);
        serving.give(&self.script)
    }

    fn since_crash(&self) -> &[Serving] {
        &self.servings[self.before_crash..]
    }

    /// The last serving, if this is its request again and its calls have therefore gone unanswered.
    /// After a reply without calls, the same request may well be a new question. After a delay, it
    /// is a retry that follows a timeout, and gets the next step as it would after an error.
    fn retried(&self, asked: Asked) -> Option<Serving> {
        let last = self.since_crash().last()?;
        let has_calls = !self.script.replies()[last.step].calls.is_empty();
        let was_delayed = self.script.delays.contains_key(&last.step);
        (last.asked == asked && has_calls && !was_delayed).then_some(*last)
    }

    /// Reads the first unread step that may go to a request with this system prompt.
    fn take_next(&mut self, prompt: &str, asked: Asked) -> Option<Serving> {
        let (step, lane) = self
            .lanes
            .iter()
            .enumerate()
            .filter(|(_, lane)| lane.serves(prompt))
            .filter_map(|(position, lane)| Some((*lane.unread().first()?, position)))
            .min()?;
        self.lanes[lane].advance();
        Some(Serving::new(asked, step, lane))
    }

    /// Whether some steps name this system prompt.
    fn has_own_lane(&self, prompt: &str) -> bool {
        let mut lanes = self.lanes.iter();
        lanes.any(|lane| lane.when.is_some() && lane.serves(prompt))
    }

    /// The last step for this system prompt, if that is an error and all its steps have been read.
    /// Where steps name the prompt only they count, or a sub-agent's retry would take another's step.
    fn repeated_error(&self, prompt: &str, asked: Asked) -> Option<Serving> {
        let has_own_lane = self.has_own_lane(prompt);
        let mut last = None;
        for (position, lane) in self.lanes.iter().enumerate() {
            if lane.serves(prompt) && lane.when.is_some() == has_own_lane {
                if !lane.unread().is_empty() {
                    return None;
                }
                last = last.max(Some((lane.last_step()?, position)));
            }
        }
        let (step, lane) = last?;
        let is_error = self.script.errors.contains_key(&step);
        is_error.then(|| Serving::new(asked, step, lane))
    }

    fn given_before(&self, asked: Asked) -> Option<Serving> {
        let mut servings = self.since_crash().iter();
        servings.rfind(|serving| serving.asked == asked).copied()
    }

    /// After a crash, takes back the steps that were given from this place in the conversation on.
    fn recover_at(&mut self, shared_step: usize) {
        for (position, lane) in self.lanes.iter_mut().enumerate() {
            if !std::mem::take(&mut lane.awaits_recovery) {
                continue;
            }
            let mut given = self.servings.iter().filter(|it| it.lane == position);
            if let Some(lost) = given.find(|it| it.asked.shared_step >= Some(shared_step)) {
                lane.go_on_from(lost.step);
            }
        }
    }

    /// After a crash, takes the request's lanes back to where the agent now stands.
    fn recover(&mut self, request: Request<'_>, asked: Asked) {
        if let Some(shared_step) = asked.shared_step {
            return self.recover_at(shared_step);
        }
        let prompt = request.instructions;
        let is_open = |lane: &Lane| lane.awaits_recovery && lane.serves(prompt);
        if !self.lanes.iter().any(is_open) {
            return;
        }
        let mut latest_first = self.servings.iter().rev();
        let held = latest_first.find(|serving| serving.is_held_by(request, &self.script));
        let first_missing = held.map_or(0, |serving| serving.step + 1);

        // Steps that went to other system prompts in between were a sub-agent's, whose work is done.
        let candidates = self.servings[..self.before_crash]
            .iter()
            .filter(|serving| is_open(&self.lanes[serving.lane]));
        let same_request = candidates.clone().find(|serving| serving.asked == asked);
        let same_prompt = candidates
            .filter(|serving| serving.asked.prompt == asked.prompt)
            .find(|serving| serving.step >= first_missing);
        if let Some(serving) = same_request.or(same_prompt) {
            let lane = &mut self.lanes[serving.lane];
            lane.go_on_from(serving.step);
            lane.awaits_recovery = false;
            return;
        }

        // An agent that has steps of its own says nothing about where the others stand.
        let has_own_lane = self.has_own_lane(prompt);
        for lane in &mut self.lanes {
            if is_open(lane) && (lane.when.is_some() || !has_own_lane) {
                lane.go_on_from(first_missing);
                lane.awaits_recovery = false;
            }
        }
    }
}
