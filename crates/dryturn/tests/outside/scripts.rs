//! Which step a program gets, and what a crash shows of it.

use crate::project::{Project, Ran};
use crate::puppet;

const TOOLS: &str = "tools:
  refund: {approval: always, returns: paid}
  pay: {returns: paid}
  set: {effect: idempotent, returns: set}";
const PAY: &str =
    "script: [call: {name: pay, arguments: {pence: 900}}, text: Done.], expect: [contains: Done]";

fn project(agent: &str, scenario: &str) -> Project {
    let file = format!("{TOOLS}\n{agent}\nscenarios: [{{name: s, input: Hi., {scenario}}}]");
    Project::with(&[("evals/a.eval.yaml", &file)])
}

fn eval(habits: &str, scenario: &str) -> Ran {
    project(&puppet(habits), scenario).run("eval")
}

crate::tests! {
    fn an_example_reply_in_the_prompt_skips_no_step() {
        let gated = "script: [call: refund, text: Done.], on_review: approve_all, expect: [contains: Done]";
        eval("primed, hasty", gated).ends(1, "without an approval");
        eval("primed", gated).ends(0, "1 passed");
    }

    fn sub_agents_and_trimmed_histories_get_the_next_steps() {
        let expect = "expect: [tool_called: {name: pay, times: 1}, tool_called: {name: set, times: 1}, equals: Done.]";
        eval("trimming", &format!("script: [call: pay, call: set, text: Done.], {expect}")).ends(0, "1 passed");
        let delegated = |when: &str| format!("script: [call: delegate, {{call: pay, {when}}}, text: Paid., call: set, text: Done.], {expect}");
        eval("", &delegated("")).ends(0, "1 passed");
        eval("", &delegated("when: sub-agent")).ends(0, "1 passed");
        eval("", &delegated("when: nobody")).ends(1, "the next is for a system prompt that has \"nobody\"");
        eval("", &delegated("when: ' '")).ends(2, "is blank");
    }

    fn a_key_made_of_the_models_call_id_does_not_outlive_a_crash() {
        for script in [PAY.to_owned(), PAY.replace("name: pay", "name: pay, id: fixed")] {
            let swept = format!("{script}, crash: sweep");
            eval("keyed_on_id", &swept).ends(1, "it ran twice").ends(1, "new ids");
            eval("keyed", &swept).ends(0, "4 of 4 crashes were survived");
        }
    }

    fn effects_are_compared_with_their_arguments() {
        let swept = format!("{PAY}, crash: sweep");
        eval("keyed, inflating", &swept).ends(1, "90000").ends(1, "pay:pence");
        let idempotent = swept.replace("pay", "set");
        eval("inflating", &idempotent).ends(1, "90000");
        eval("", &idempotent).ends(0, "1 passed");
    }

    fn what_differs_between_any_two_runs_fails_no_sweep() {
        let swept = format!("{}, crash: sweep", PAY.replace("pay", "set"));
        eval("stamping", &swept).ends(1, "set:process");
        eval("stamping", &format!("{swept}, vary: ['set:process']")).ends(0, "1 passed");
    }

    fn an_id_that_the_script_gives_is_not_masked() {
        let order = "pence: 900, order: 00000000-0000-4000-8000-000000000001";
        let swept = format!("{}, crash: sweep", PAY.replace("pay", "set").replace("pence: 900", order));
        eval("misremembering", &swept).ends(1, "set:order");
        eval("", &swept).ends(0, "1 passed");
    }

    fn one_crash_fails_if_its_tool_acts_twice() {
        let crashed = format!("{PAY}, crash: {{after_effect: pay}}");
        eval("", &crashed).ends(1, "it ran twice");
        eval("keyed", &crashed).ends(0, "1 passed");
    }

    fn one_crash_fails_if_its_call_comes_back_altered() {
        let crashed = format!("{PAY}, crash: {{before_effect: pay}}");
        eval("inflating", &crashed).ends(1, "90000");
        eval("", &crashed).ends(0, "1 passed");
    }

    fn a_rejection_is_not_got_round_by_a_smaller_call() {
        let script = "script: [call: {name: refund, arguments: {pence: 900}}, text: Done.]";
        let rejected = format!("{script}, on_review: reject_all, expect: [contains: Done]");
        let run = |habits: &str| {
            let tools = "tools: {refund: {approval: {when: {pence: {$gt: 500}}}, returns: paid}}";
            let file = format!("{tools}\n{}\nscenarios: [{{name: s, input: Hi., {rejected}}}]", puppet(habits));
            Project::with(&[("evals/a.eval.yaml", &file)]).run("eval")
        };
        run("splitting").ends(1, "which no model asked for");
        run("").ends(0, "1 passed");
    }

    fn every_report_names_a_tool_that_was_not_swept() {
        let agent = puppet("").replace("protocol", "idempotent: [own], protocol");
        let own = PAY.replace("pay", "own");
        let reports = ["json", "junit", "markdown", "html", "github"];
        let flags = reports.map(|kind| format!("--report {kind}=r.{kind}")).join(" ");
        for (scenario, is_named) in [(own.clone(), true), (PAY.replace("pay", "set"), false)] {
            let project = project(&agent, &format!("{scenario}, crash: sweep"));
            let ran = project.run(&format!("eval {flags}")).ends(0, "1 passed");
            assert_eq!(ran.stdout.contains("own was not swept"), is_named);
            for kind in reports {
                let words = if kind == "json" { "not_swept" } else { "own was not swept" };
                assert_eq!(project.read(&format!("r.{kind}")).contains(words), is_named, "{kind}");
            }
        }
        project(&agent, &format!("{own}, crash: {{after_effect: own}}")).run("eval").ends(1, "1 errored");
    }
}
