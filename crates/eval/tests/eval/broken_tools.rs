//! A tool that is broken makes its run an error, whatever the checks.

use dryturn_eval::{Options, Status};

use crate::support::*;

const PAY: &str = "sql: 'INSERT INTO refunds (pence) VALUES (:pence)'";
const DECLARED: &str = "parameters: {type: object, properties: {pence: {type: integer}}}";

fn calling(tool: &str, rest: &str) -> String {
    format!(
        "tools: {{t: {{{tool}}}}}, script: [call: {{name: t, arguments: {{pence: 1}}}}], {rest}"
    )
}

#[test]
fn a_broken_tool_is_an_error_under_every_check_and_effect_mode() {
    let missing_table = "sql: 'INSERT INTO refnuds VALUES (:pence)'";
    let mut broken = vec![
        missing_table.to_owned(),
        format!("{missing_table}, effect: transactional"),
        format!("{missing_table}, effect: idempotent"),
        format!("sql: 'SELECT :pounds', {DECLARED}"),
        "sql: '-- to do'".to_owned(),
    ];
    if cfg!(unix) {
        broken.push("run: [sh, -c, ./missing]".to_owned());
        broken.push("run: [sh, -c, ./a.eval.yaml]".to_owned());
        let nested = "[".repeat(110) + &"]".repeat(110);
        broken.push(format!("run: [echo, '{nested}']"));
    }
    for rest in [
        "expect: [trajectory: {calls: [t]}]",
        "expect: [tool_arg: {name: t, key: pence, value: 1}]",
        "human: [approve: t], expect: [approved: t]",
    ] {
        let approval = if rest.contains("human") {
            "always"
        } else {
            "never"
        };
        passes(&calling(
            &format!("{PAY}, {DECLARED}, approval: {approval}"),
            rest,
        ));
        for tool in &broken {
            let scenario = calling(&format!("{tool}, approval: {approval}"), rest);
            errs(&scenario, "the tool `t` is broken");
        }
    }
}

#[test]
fn only_a_tools_own_failure_can_be_expected() {
    let expected = "expect: [tool_failed: t]";
    passes(&calling(
        "sql: 'INSERT INTO refunds (pence) VALUES (1), (1)'",
        expected,
    ));
    // With no `parameters`, it is the call that lacks an argument.
    passes(&calling("sql: 'SELECT :pounds'", expected));
    errs(
        &calling("sql: 'SELECT pounds FROM refunds'", expected),
        "no such column",
    );
    if cfg!(unix) {
        passes(&calling("run: [sh, -c, 'exit 125']", expected));
        errs(
            &calling("run: [sh, -c, 'exit 127']", expected),
            "exited with 127",
        );
    }
}

#[test]
fn a_broken_tool_writes_no_golden() {
    let update = |tool: &str| {
        let text = file(&calling(tool, "expect: [golden: g.json]"));
        let (folder, plan) = load(&[("a.eval.yaml", text.as_bytes())]);
        let mut options = Options::default();
        options.update_goldens = true;
        let status = run_with(plan.unwrap(), options)[0].status;
        (status, folder.path().join("g.json").exists())
    };
    assert_eq!(update(PAY), (Status::Passed, true));
    assert_eq!(
        update("sql: 'DELETE FROM refnuds'"),
        (Status::Errored, false)
    );
}
