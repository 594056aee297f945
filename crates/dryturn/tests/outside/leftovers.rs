//! An outside agent's served tool and its fixture end with the run, and not only with the command.

use crate::project::Project;

/// Exits with 0 once none of the noted processes is running.
const ALL_ENDED: &str = r#"
[ $(wc -w < pids) = 3 ] || exit 1
for id in $(cat pids); do
    while grep -qs ') [^Z]' /proc/$id/stat; do sleep 0.05; done
done
"#;

crate::tests! {
    fn a_timeout_ends_a_served_tool_and_the_fixture_before_the_next_run() {
        let file = format!(
            "fixtures: {{f: {{run: [sh, -c, 'sleep 600 & echo $! >> pids']}}}}
scenarios:
  - name: stuck
    {}
    fixture: f
    timeout: 3s
    tools: {{t: {{run: [sh, -c, 'sleep 600 & echo $$ $! >> pids; wait']}}}}
    input: Go.
    script: [call: t, text: Done.]
    expect: [tool_called: t]
  - {{name: next, input: Go., script: [text: Hi.], timeout: 30s, expect: [command: [sh, ended.sh]]}}",
            crate::puppet("")
        );
        Project::with(&[("evals/a.eval.yaml", &file), ("evals/ended.sh", ALL_ENDED)])
            .run("eval --concurrency 1")
            .ends(1, "timed out")
            .ends(1, "1 passed, 0 failed, 1 errored");
    }
}
