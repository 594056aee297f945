//! One run of an exploration, as a trial.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem::take;
use std::sync::{Arc, Mutex, OnceLock};

use dryturn_explore::Player;
use dryturn_messages::{Arguments, Reply};
use dryturn_model::Model;
use dryturn_results::{Explored, Failure, FailureKind, RunResult, Status, replace_in_texts};
use dryturn_trajectory::Record;

use super::context::Context;
use super::ending::{Cause, Ending, Failed, is_of};
use super::hostile::HostileModel;
use super::layers::Watched;
use super::mixed_in::MixedIn;
use super::rounds::{Again, Entry, RunId};
use super::tally::Counts;
use super::watch::{Watch, hold_after_each_call};
use crate::perturbation::{Perturbation, Unperturbed};
use crate::run::Trial;
use crate::scenario::Case;
use crate::search::point_in_call::PointInCall;
use crate::sync::lock;
use crate::world::{Script, Step, World};

/// Of this many crashes or faults in a tool, one comes before it has acted and the rest after.
const POINTS_PER_EARLY_ONE: usize = 4;

/// The search, as its runs see it.
pub(super) trait Coordinator: Send + Sync {
    fn context(&self) -> &OnceLock<Arc<Context>>;

    /// Whether this run could still bear on the result.
    fn needs(&self, id: RunId) -> bool;

    /// Takes the end of a run, and gives the runs that follow.
    fn settle(self: Arc<Self>, id: RunId, ending: Ending) -> Vec<Arc<dyn Trial>>;
}

pub(super) struct Attempt {
    search: Arc<dyn Coordinator>,
    id: RunId,
    role: Role,
    mixed_in: Option<MixedIn>,
    /// For the run that is to be reported: an earlier one of the same conversation.
    repeats: Option<Box<RunResult>>,
    /// It has one once it has begun.
    hostile: OnceLock<Arc<HostileModel>>,
    cause: OnceLock<Cause>,
    ending: Mutex<Ending>,
}

enum Role {
    /// It makes no call.
    Survey,
    /// Its player makes up the calls.
    Generate {
        player: Box<Mutex<Option<Player>>>,
        then: Again,
    },
    /// It has the replies of a run that passed as its script, and a crash or a fault. After that the
    /// model goes on as a script does.
    Again {
        clean: Arc<HostileModel>,
        point: PointInCall,
    },
}

impl Attempt {
    pub(super) fn trial(search: Arc<dyn Coordinator>, entry: Entry) -> Arc<dyn Trial> {
        let mixed_in = entry.again.kind().map(MixedIn::clean);
        let role = match entry.player {
            Some(player) => Role::Generate {
                player: Box::new(Mutex::new(Some(player))),
                then: entry.again,
            },
            None => Role::Survey,
        };
        Arc::new(Self {
            search,
            id: entry.id,
            role,
            mixed_in,
            repeats: entry.repeats,
            hostile: OnceLock::new(),
            cause: OnceLock::new(),
            ending: Mutex::default(),
        })
    }

    /// Where this run's conversation has its crash or fault, if it is to be held again.
    fn next_point(&self) -> Option<PointInCall> {
        let Role::Generate { then, .. } = &self.role else {
            return None;
        };
        let starts = self.mixed_in.as_ref()?.starts();
        match then {
            Again::None => None,
            // Shrinking may have taken out calls to the tool, and then the last one stands in.
            Again::At(point) => Some(PointInCall {
                earlier_calls: point.earlier_calls.min(starts.get(&point.tool)? - 1),
                ..point.clone()
            }),
            Again::Numbered(kind, number) => {
                let (tool, calls) = starts.iter().nth(number.checked_rem(starts.len())?)?;
                let round = number / starts.len();
                Some(PointInCall {
                    kind: *kind,
                    tool: tool.clone(),
                    has_acted: (round + 1) % POINTS_PER_EARLY_ONE != 0,
                    earlier_calls: scatter(*number) % calls,
                })
            }
        }
    }

    /// The run that holds this one's conversation again, if there is to be one.
    fn held_again(&self) -> Option<Self> {
        let point = self.next_point()?;
        Some(Self {
            search: self.search.clone(),
            id: self.id,
            mixed_in: Some(self.mixed_in.as_ref()?.again_at(&point)),
            role: Role::Again {
                clean: self.hostile.get()?.clone(),
                point,
            },
            repeats: self.repeats.clone(),
            hostile: OnceLock::new(),
            cause: OnceLock::new(),
            ending: Mutex::default(),
        })
    }

    fn failed(&self, run: &RunResult) -> Failed {
        let point = match &self.role {
            Role::Again { point, .. } => Some(point.clone()),
            Role::Survey | Role::Generate { .. } => None,
        };
        let cause = match self.cause.get() {
            Some(Cause::Error) | None if self.was_cut_short(run) => Cause::CutShort,
            cause => cause.copied().unwrap_or(Cause::Error),
        };
        Failed {
            run: run.clone(),
            cause,
            point,
        }
    }

    /// Whether `run` timed out, left no calls to shrink, or met a tool that is withheld.
    fn was_cut_short(&self, run: &RunResult) -> bool {
        let Some(hostile) = self.hostile.get() else {
            return true;
        };
        run.duration_ms / 1000.0 >= hostile.watch.context.timeout.as_secs_f64()
            || run.record.trajectory.calls.is_empty()
            || !hostile.watch.withheld.is_empty()
    }
}

impl Trial for Attempt {
    fn is_needed(&self) -> bool {
        self.search.needs(self.id)
    }

    fn is_lenient(&self) -> bool {
        true
    }

    fn is_provisional(&self) -> bool {
        let is_to_be_held_again =
            matches!(self.role, Role::Generate { .. }) && self.mixed_in.is_some();
        self.repeats.is_none() || is_to_be_held_again
    }

    fn begin(&self, case: &Case, world: &Arc<World>) {
        let Some(explore) = &case.scenario.explore else {
            return;
        };
        let context = self.search.context();
        let context = context.get_or_init(|| Arc::new(Context::new(case, explore)));
        let mut folder = None;
        if context.needs_a_folder || world.dir_if_made().is_some() {
            match world.dir_with_scratch() {
                Ok(path) => folder = Some(path),
                Err(cause) => world.report_fault(format!("it has no scratch folder: {cause}")),
            }
        }
        let player = match &self.role {
            Role::Generate { player, .. } => lock(player).take(),
            Role::Survey | Role::Again { .. } => None,
        };
        let watch = Watch::new(context.clone(), world);
        self.hostile
            .get_or_init(|| Arc::new(HostileModel::new(watch, player, folder)));
    }

    fn model(&self) -> Option<Arc<dyn Model>> {
        match self.role {
            Role::Survey | Role::Generate { .. } => Some(self.hostile.get()?.clone()),
            Role::Again { .. } => None,
        }
    }

    fn script(&self) -> Option<Script> {
        let Role::Again { clean, .. } = &self.role else {
            return None;
        };
        let mut script = Script::default();
        for mut reply in take(&mut clean.conversation().replies) {
            if let Some(from) = &clean.folder
                && let Some(to) = &self.hostile.get()?.folder
            {
                move_paths(&mut reply, from, to);
            }
            script.push(Step::from(reply));
        }
        Some(script)
    }

    fn perturbation(&self) -> Arc<dyn Perturbation> {
        let inner = match &self.mixed_in {
            Some(again) => again.perturbation(),
            None => Arc::new(Unperturbed),
        };
        match self.hostile.get().cloned() {
            Some(hostile) => Arc::new(Watched { hostile, inner }),
            None => inner,
        }
    }

    fn note_unknown_tools(&self, errors: Vec<Failure>) {
        lock(&self.ending).unknown_tools = errors;
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        let checks = &case.scenario.checks;
        hold_after_each_call(checks, record, failures);
        if let Some(hostile) = self.hostile.get() {
            hostile.watch.add_to(failures);
        }
        if let Some(again) = &self.mixed_in {
            failures.extend(again.failures(case, record));
        }
        if failures.is_empty() {
            return;
        }
        self.cause.get_or_init(|| Cause::of(failures, checks));
        for failure in failures {
            failure.always = true;
            if matches!(self.role, Role::Survey)
                && failure.kind == FailureKind::Miss
                && checks.iter().any(|check| is_of(failure, check))
            {
                failure.append("; that is before any call, and `always` must hold from the start");
            }
        }
    }

    fn label(&self, run: &mut RunResult) {
        if run.status == Status::Passed {
            return;
        }
        let folder = self.hostile.get().and_then(|it| it.folder.clone());
        run.explored = Some(Explored::new(folder));
        if let Some(mixed_in) = &self.mixed_in {
            mixed_in.label(run);
        }
        if let Some(earlier) = &self.repeats {
            run.note_varying(earlier);
        }
    }

    fn next(&self, run: &RunResult) -> Vec<Arc<dyn Trial>> {
        let mut ending = take(&mut *lock(&self.ending));
        if let Some(hostile) = self.hostile.get() {
            ending.withheld = hostile.watch.withheld.tools();
            let mut conversation = hostile.conversation();
            conversation.tell_from_record(&run.record);
            if let Some(player) = conversation.player.take() {
                ending.trace = Some(player.finish());
                let can_count = conversation
                    .last_read
                    .as_ref()
                    .is_some_and(|it| it.state.is_some());
                ending.counts = Counts::of(run, can_count.then_some(conversation.changes));
            }
        }
        if let Role::Again { point, .. } = &self.role
            && self.mixed_in.as_ref().is_some_and(MixedIn::has_happened)
        {
            ending.counts.add_repeat(run, point);
        }
        if run.status != Status::Passed {
            ending.failed = Some(Box::new(self.failed(run)));
        } else if let Some(repeat) = self.held_again() {
            *lock(&repeat.ending) = ending;
            return vec![Arc::new(repeat)];
        }
        self.search.clone().settle(self.id, ending)
    }
}

/// A number that follows from `number`, and keeps step with no cycle of tools or of early crashes.
fn scatter(number: usize) -> usize {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(number) as usize
}

/// Makes the paths in a reply's calls lie in another folder.
fn move_paths(reply: &mut Reply, from: &str, to: &str) {
    for call in &mut reply.calls {
        if let Arguments::Object(arguments) = &mut call.arguments {
            replace_in_texts(arguments, from, to);
        }
    }
}
