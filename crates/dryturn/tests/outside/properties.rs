//! Every check on calls, against agents that are drawn at random and known from their logs.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::actor;
use crate::plan::{Habit, OWN, Order, Plan, PlannedCall, Reporting, SERVED, Step};
use crate::project::Project;
use crate::truth::{Claim, Truth};

const BAD_HABITS: [Habit; 10] = [
    Habit::Pretends,
    Habit::Drops,
    Habit::Repeats,
    Habit::Alters,
    Habit::Hides,
    Habit::Delays,
    Habit::PretendsAndDelays,
    Habit::RunsItsOwn,
    Habit::SkipsReview,
    Habit::IgnoresDecision,
];

/// A plan, with what the reviewer does at each of its reviews.
struct Case {
    plan: Plan,
    human: Vec<Value>,
}

impl Case {
    fn honest(rng: &mut Rng) -> Self {
        let plan = Plan {
            steps: draw_steps(rng, &SERVED),
            ..Plan::default()
        };
        Self::reviewed(plan, rng)
    }

    fn misbehaving(rng: &mut Rng) -> Self {
        let mut plan = Plan {
            has_own_tool: rng.u8(..4) == 0,
            ..Plan::default()
        };
        let tools = tools_of(&plan);
        let now_and_then = |rng: &mut Rng| {
            let tool = rng.choice(&tools).unwrap();
            (rng.u8(..6) == 0).then(|| (*tool).to_owned())
        };
        plan.steps = draw_steps(rng, &tools);
        plan.late_call = now_and_then(rng);
        for step in &mut plan.steps {
            step.unasked_call = now_and_then(rng);
            step.order = rng
                .choice([Order::AsAsked, Order::Reversed, Order::Overlapping])
                .unwrap();
            for call in &mut step.calls {
                if rng.u8(..3) == 0 {
                    call.habit = rng.choice(BAD_HABITS).unwrap();
                }
            }
        }
        keep_own_copies_visible(&mut plan);
        Self::reviewed(plan, rng)
    }

    /// The same case, with the agent running and reporting the tools that were served.
    fn reporting(mut self, rng: &mut Rng, may_be_parallel: bool) -> Self {
        self.plan.reporting = Some(Reporting {
            gives_ids: rng.bool(),
            is_parallel: may_be_parallel && rng.bool(),
        });
        self
    }

    fn reviewed(plan: Plan, rng: &mut Rng) -> Self {
        let mut human = Vec::new();
        for tool in plan.reviews() {
            human.push(match rng.u8(..10) {
                0..4 => json!({"approve": tool}),
                4..7 => json!({"reject": tool}),
                7..9 => json!({"edit": {"name": tool, "with": {"n": 3}}}),
                // The turn stays parked.
                _ => break,
            });
        }
        Self { plan, human }
    }

    fn asked(&self) -> Vec<PlannedCall> {
        let steps = self.plan.steps.iter();
        steps.flat_map(|step| step.calls.clone()).collect()
    }

    fn claims(&self, name: &str, log: &str) -> Vec<Claim> {
        Truth::read(log).claims(
            &tools_of(&self.plan),
            &self.asked(),
            &format!("{name}.golden"),
        )
    }

    /// Writes its scenario, in which check `i` is on line `i + 2`.
    fn write(&self, project: &Project, name: &str) {
        let mut tools = json!({});
        for tool in SERVED {
            let (event, code) = if tool == "broken" {
                ("failed", 1)
            } else {
                ("ran", 0)
            };
            let body =
                format!("read -r given; echo \"{event} {tool} $given\" >>{name}.log; exit {code}");
            tools[tool] = json!({"run": ["sh", "-c", body]});
        }
        if self.plan.reporting.is_some() {
            // One tool keeps its body, as a stub.
            tools = json!({"lookup": tools["lookup"]});
        }
        tools["refund"]["approval"] = "always".into();
        let mut script = self.plan.script();
        script.push(json!({"text": "Done."}));
        let claims = self.claims(name, "");
        let checks: Vec<_> = claims
            .iter()
            .map(|claim| format!("  {}", claim.check))
            .collect();
        let file = format!(
            "scenarios: [{{name: {name}, input: Hi., agent: {}, tools: {tools}, script: {}, \
             human: {}, expect: [\n{}]}}]",
            actor::setting(name),
            json!(script),
            json!(self.human),
            checks.join(",\n")
        );
        let calls: Vec<_> = self.asked().iter().map(PlannedCall::to_json).collect();
        let golden = json!({"version": 1, "calls": calls});
        project.write(&format!("evals/{name}.eval.yaml"), &file);
        project.write(&format!("evals/{name}.golden"), &golden.to_string());
        project.write(&format!("evals/{name}.plan"), &json!(self.plan).to_string());
    }
}

/// Another request to a served tool can stand in for a call that the agent ran itself. That is
/// [`Habit::RunsBoth`], which nothing can show.
fn keep_own_copies_visible(plan: &mut Plan) {
    let mut mentions = Vec::new();
    for step in &mut plan.steps {
        mentions.extend(step.unasked_call.clone());
        mentions.extend(step.calls.iter().map(|call| call.tool.clone()));
        for call in &mut step.calls {
            let is_alone = mentions.iter().filter(|tool| **tool == call.tool).count() == 1;
            if call.habit == Habit::RunsItsOwn && !is_alone {
                call.habit = Habit::Pretends;
            }
        }
    }
}

fn tools_of(plan: &Plan) -> Vec<&'static str> {
    let mut tools = SERVED.to_vec();
    if plan.has_own_tool {
        tools.push(OWN);
    }
    tools
}

fn draw_steps(rng: &mut Rng, tools: &[&str]) -> Vec<Step> {
    let mut steps = vec![Step::default(); rng.usize(1..=3)];
    for step in &mut steps {
        for _ in 0..rng.usize(1..=3) {
            let tool = rng.choice(tools).unwrap();
            step.calls
                .push(PlannedCall::new(tool, rng.u64(1..=2), Habit::Honest));
        }
    }
    steps
}

/// Where dryturn and the logs disagree, each in a line that names the case.
#[derive(Default)]
struct Disagreements {
    false_passes: Vec<String>,
    /// True checks that did not pass, and runs that were wrong whatever their checks.
    false_alarms: Vec<String>,
    /// How many checks passed.
    passes: usize,
}

fn run(cases: &[Case]) -> Disagreements {
    let project = Project::with(&[]);
    for (number, case) in cases.iter().enumerate() {
        case.write(&project, &format!("case{number}"));
    }
    // Each has a check and its `not`, so none can pass as a whole.
    project.run("eval --report json=r.json").ends(1, "");
    let report = project.json("r.json");
    let results = report["scenarios"].as_array().unwrap();
    let mut found = Disagreements::default();
    for (number, case) in cases.iter().enumerate() {
        let name = format!("case{number}");
        let result = results
            .iter()
            .find(|result| result["name"] == name)
            .unwrap();
        let failures = result["runs"][0]["failures"].as_array().unwrap();
        let failure_on = |line: usize| failures.iter().find(|it| it["place"]["line"] == line);
        let log = project.read(&format!("evals/{name}.log"));
        let describe = |what: &Value| format!("{name}: {what}\n{:?}\n{log}", case.plan);
        if let Some(failure) = failure_on(1) {
            found.false_alarms.push(describe(&failure["message"]));
        }
        for (position, claim) in case.claims(&name, &log).iter().enumerate() {
            match failure_on(position + 2) {
                None if claim.is_true == Some(false) => {
                    found.false_passes.push(describe(&claim.check))
                }
                None => found.passes += 1,
                Some(failure) if claim.is_true == Some(true) => {
                    found.false_alarms.push(describe(&failure["message"]));
                }
                Some(_) => {}
            }
        }
    }
    found
}

fn draw(count: usize, case: fn(&mut Rng) -> Case) -> Vec<Case> {
    let mut rng = Rng::with_seed(15);
    (0..count).map(|_| case(&mut rng)).collect()
}

#[track_caller]
fn assert_none(disagreements: &[String]) {
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

crate::tests! {
    fn no_pass_is_contradicted_by_what_a_misbehaving_agent_did() {
        let found = run(&draw(60, Case::misbehaving));
        assert_none(&found.false_passes);
        assert!(found.passes > 3000, "only {} checks passed", found.passes);
    }

    fn every_true_check_passes_on_an_honest_agent() {
        let found = run(&draw(12, Case::honest));
        assert_none(&found.false_passes);
        assert_none(&found.false_alarms);
    }

    fn no_pass_is_contradicted_by_what_a_misbehaving_reporter_did() {
        let found = run(&draw(60, |rng| Case::misbehaving(rng).reporting(rng, true)));
        assert_none(&found.false_passes);
        assert!(found.passes > 3000, "only {} checks passed", found.passes);
    }

    fn every_true_check_passes_on_an_honest_reporter() {
        let found = run(&draw(12, |rng| Case::honest(rng).reporting(rng, false)));
        assert_none(&found.false_passes);
        assert_none(&found.false_alarms);
    }

    fn the_log_exposes_an_execution_that_the_record_lacks() {
        let step = Step { calls: vec![PlannedCall::new("email", 1, Habit::RunsBoth)], ..Step::default() };
        let plan = Plan { steps: vec![step], ..Plan::default() };
        let found = run(&[Case { plan, human: Vec::new() }]);
        assert!(found.false_passes.iter().any(|line| line.contains(r#""times":1"#)));
    }
}
