//! A Python object, which dryturn's own package hosts as a program.

use std::path::PathBuf;

use crate::command::Command;

/// An agent of a Python framework, a function without arguments that returns one, or a function
/// from the input's text to the answer.
///
/// ```
/// use dryturn_eval::checks::contains;
/// use dryturn_eval::{Outside, PythonAgent, Status, Suite, scenario};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let project = tempfile::tempdir()?;
/// std::fs::write(project.path().join("shop.py"), "def agent(text): return text.upper()")?;
///
/// let agent = PythonAgent::new("shop:agent").interpreter(["python3"]).in_dir(project.path());
/// let shouts = scenario("it shouts").agent(Outside::python(agent)).input("Hi.").expect(contains("HI."));
/// assert_eq!(Suite::default().run(shouts).await?.status, Status::Passed);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct PythonAgent {
    target: String,
    interpreter: Vec<String>,
    dir: PathBuf,
    pub(super) warm: bool,
}

impl PythonAgent {
    /// The object that `target` names as `module:name`.
    pub fn new(target: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            interpreter: vec!["python3".to_owned()],
            dir: ".".into(),
            warm: true,
        }
    }

    /// Sets the program and the arguments that start Python. The default is `python3`.
    pub fn interpreter(self, argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            interpreter: argv.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Sets the folder in which it runs, and from which its module is imported.
    pub fn in_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            ..self
        }
    }

    /// Sets whether runs may be forked from an interpreter that has loaded the agent's libraries,
    /// as they are by default. Otherwise each starts a new interpreter.
    pub fn warm(self, warm: bool) -> Self {
        Self { warm, ..self }
    }

    /// The command that hosts it.
    pub(super) fn command(&self) -> Command {
        let interpreter = self.interpreter.iter().map(String::as_str);
        Command::new(interpreter.chain(["-m", "dryturn", &self.target])).in_dir(&self.dir)
    }

    pub(crate) fn verify(&self) -> Result<(), String> {
        if self.interpreter.is_empty() {
            return Err("`interpreter` needs a program: [PROGRAM, ARGUMENT…]".to_owned());
        }
        match self.target.split_once(':') {
            Some((module, name))
                if is_dotted_name(module) && is_dotted_name(name) && !module.ends_with(".py") =>
            {
                Ok(())
            }
            _ => Err(format!(
                "`python` takes `module:name`, as in `shop.agent:agent` for `agent` in \
                 shop/agent.py, and not {:?}",
                self.target
            )),
        }
    }
}

/// Python can import a file with a hyphen in its name, though no `import` statement can name it.
fn is_dotted_name(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-');
    text.split('.')
        .all(|part| !part.is_empty() && part.chars().all(is_allowed))
}
