//! Choosing what to call when the plan has run out, or leaves the choice open.

use super::draw::Draw;
use super::player::{Intent, Player};
use crate::call::{Planned, Played};
use crate::tool::Tool;

#[derive(Clone, Copy)]
enum Move {
    New,
    /// An earlier call again.
    Repeat,
    /// An earlier call several times, as when an amount is split.
    RepeatOften,
    /// An earlier call with one value changed.
    Vary,
    /// The last few calls that worked, again.
    RepeatSequence,
}

const MOVES: [(Move, f64); 5] = [
    (Move::New, 70.0),
    (Move::Repeat, 10.0),
    (Move::RepeatOften, 2.0),
    (Move::Vary, 15.0),
    (Move::RepeatSequence, 3.0),
];

impl Player {
    /// The next call. Calls that are to follow it are put at the front of the plan.
    pub(super) fn improvise(&mut self, tools: &[Tool]) -> Option<Planned> {
        let chosen = self.random.weighted(MOVES)?;
        let earlier = match chosen {
            Move::New => None,
            _ => self.earlier_call(tools),
        };
        let Some(mut call) = earlier else {
            return self.new_call(tools);
        };
        match chosen {
            Move::New | Move::Repeat => {}
            Move::Vary => self.change_one(&mut call),
            Move::RepeatOften => {
                let joins_step = self.random.chance(0.3);
                for _ in 0..self.random.one_of([1, 2, 2, 3, 5, 10]) {
                    let copy = Planned {
                        id: self.random.id(),
                        joins_step,
                        ..call.clone()
                    };
                    self.plan.push_front(Intent::Repeat(copy));
                }
            }
            Move::RepeatSequence => {
                let length = 2 + self.random.below(3);
                let worked = self
                    .played
                    .iter()
                    .rev()
                    .filter(|played| played.worked)
                    .take(length);
                let mut sequence: Vec<Planned> = worked.map(|played| played.call.clone()).collect();
                super::player::renumber(&mut sequence, &mut self.random);
                call = sequence.pop().unwrap_or(call);
                for later in sequence {
                    self.plan.push_front(Intent::Repeat(later));
                }
            }
        }
        Some(call)
    }

    /// A copy of a call of this conversation, most likely a recent one that had an effect.
    fn earlier_call(&mut self, tools: &[Tool]) -> Option<Planned> {
        let count = self.played.len();
        let weights = self.played.iter().enumerate().map(|(index, played)| {
            let only_reads = self.knowledge.only_reads(played.call.tool.0.key);
            let effect = if played.worked && !only_reads {
                1.0
            } else {
                0.1
            };
            let interest = self
                .knowledge
                .tool(played.call.tool.0.key)
                .map_or(1.0, |tool| {
                    1.3 - tool.tally.worked / (tool.tally.tried + 1.0)
                });
            (played, effect * interest / ((count - index) as f64).sqrt())
        });
        let played = self.random.weighted(weights)?;
        if !played.call.is_offered(tools) || (!played.worked && self.random.chance(0.6)) {
            return None;
        }
        Some(Planned {
            id: self.random.id(),
            joins_step: false,
            ..played.call.clone()
        })
    }

    fn new_call(&mut self, tools: &[Tool]) -> Option<Planned> {
        let weights: Vec<f64> = tools.iter().map(|tool| self.interest(tool)).collect();
        let tool = self.random.weighted(tools.iter().zip(weights))?;
        let arguments = match self.example(tool) {
            Some(mut example) => {
                if self.random.chance(0.6) {
                    self.draw(tool).retarget(&mut example.arguments);
                } else if self.random.chance(0.5) {
                    self.change_one(&mut example);
                }
                example.arguments
            }
            None => self.draw(tool).argument(&tool.0.shape),
        };
        let call = Planned {
            id: self.random.id(),
            tool: tool.clone(),
            arguments,
            joins_step: false,
        };
        if self.random.chance(0.04) {
            let mut parallel_copy = Planned {
                id: self.random.id(),
                joins_step: true,
                ..call.clone()
            };
            if self.random.chance(0.4) {
                self.change_one(&mut parallel_copy);
            }
            self.plan.push_front(Intent::Repeat(parallel_copy));
        }
        Some(call)
    }

    /// Sometimes, a call to this tool from another conversation that ended in a rare way.
    fn example(&mut self, tool: &Tool) -> Option<Planned> {
        if !self.random.chance(0.3) {
            return None;
        }
        let examples = &self.knowledge.tool(tool.0.key)?.examples;
        let weights = examples.iter().map(|example| {
            (
                example,
                if example.worked { 2.0 } else { 1.0 } / example.seen.sqrt(),
            )
        });
        let example = self.random.weighted(weights)?;
        (example.worked || examples.len() > 1).then(|| Planned::clone(&example.call))
    }

    /// How much is to be gained by calling this tool now.
    fn interest(&self, tool: &Tool) -> f64 {
        let key = tool.0.key;
        let is_this = |played: &&Played| played.call.tool.0.key == key;
        let mut interest = 1.0;
        let mut rate = 0.5;
        if let Some(record) = self.knowledge.tool(key) {
            // A tool that always works guards nothing, and one that seldom does guards most.
            rate = record.tally.worked / (record.tally.tried + 2.0);
            interest = 1.2 - rate;
            // Each way of refusing is a guard that might be got round.
            let refusals = record
                .examples
                .iter()
                .filter(|example| !example.worked)
                .count();
            interest *= 1.0 + 0.25 * refusals.min(3) as f64;
            if record.tally.worked == 0.0 {
                interest *= 0.6 + 60.0 / (record.tally.tried + 40.0);
            }
        }
        if self.knowledge.only_reads(key) && rate > 0.8 {
            interest *= 0.5;
        }
        if tool
            .0
            .topics
            .iter()
            .any(|word| self.hints.checked.contains(word))
        {
            interest *= 1.5;
        }
        let times_worked = self
            .played
            .iter()
            .filter(is_this)
            .filter(|played| played.worked)
            .count();
        let is_progress =
            |played: &Played| played.changed_state || (played.worked && !self.knowledge.sees_state);
        let since_progress = self
            .played
            .iter()
            .rev()
            .take_while(|played| !is_progress(played));
        let times_without_progress = since_progress.filter(is_this).count();
        // A tool with a choice of actions is several tools in one.
        let actions = tool.0.shape.choices().clamp(1, 6) as f64;
        let breadth = 1.0 + (actions - 1.0) * (1.0 - rate) * 0.5;
        let repeat_penalty = 1.0 + (0.3 + rate) * times_worked as f64 / breadth;
        interest * breadth / (repeat_penalty * (1.0 + times_without_progress as f64 / breadth))
    }

    pub(super) fn change_one(&mut self, call: &mut Planned) {
        self.draw(&call.tool).change_one(&mut call.arguments);
    }

    pub(super) fn draw<'a>(&'a mut self, tool: &'a Tool) -> Draw<'a> {
        Draw {
            random: &mut self.random,
            hints: &self.hints,
            knowledge: &self.knowledge,
            memory: &self.memory,
            tool,
            focus: &self.focus,
            played: &self.played,
            used: &self.used,
            drawn: Vec::new(),
        }
    }
}
