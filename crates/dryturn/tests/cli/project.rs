use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const DESK: &str = r#"tools:
  refund: {approval: always, returns: {paid_pence: 4200}}
scenarios:
  - name: paid
    tags: [good]
    input: My kettle leaks.
    script:
      - {text: One moment., call: {name: refund, arguments: {pence: 4200}}}
      - text: I have refunded £42.
    human: [approve: refund]
    expect: [tool_called: refund]
  - name: paid, but it's wrong
    input: My kettle leaks.
    script:
      - call: {name: refund, arguments: {pence: 4200}}
      - text: "I have refunded £49.\e[2J"
    human: [approve: refund]
    expect:
      - no_tool_called: refund
      - no_hallucinated_price
"#;

const BINARY: &str = env!("CARGO_BIN_EXE_dryturn");

pub(crate) struct Project(TempDir);

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub(crate) fn desk() -> Self {
        Self::with(&[("evals/desk.eval.yaml", DESK)])
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The binary with these arguments, as a shell would split them, and no key in its environment.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        self.inside(Command::new(BINARY), arguments)
    }

    /// Runs the binary with 512 MiB to allocate and 30 seconds of processor time.
    pub(crate) fn run_capped(&self, arguments: &str) -> Ran {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            "ulimit -d 524288 && ulimit -t 30 && exec \"$0\" \"$@\"",
            BINARY,
        ]);
        // Each thread's stack counts against the cap.
        Ran::of(
            self.inside(shell, arguments)
                .env("TOKIO_WORKER_THREADS", "2"),
        )
    }

    fn inside(&self, mut command: Command, arguments: &str) -> Command {
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.0)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Asserts the exit code, and a part of what was printed.
    #[track_caller]
    pub(crate) fn ends(self, code: i32, saying: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.code == code && said.contains(saying),
            "exit {}, not {code} with {saying:?}:\n{said}",
            self.code
        );
        self
    }
}
