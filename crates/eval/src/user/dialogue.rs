//! What a user sees of a conversation: answers and questions, and never calls, results or prompts.

/// One entry of a [`Dialogue`].
pub(super) enum Line {
    /// A turn's answer, which may be empty, or a question with its options.
    Agent(String),
    /// An input, or the answer to a question.
    User(String),
}

/// All that the user and the agent have told each other, oldest first.
#[derive(Default)]
pub(super) struct Dialogue(Vec<Line>);

impl Dialogue {
    pub(super) fn push(&mut self, line: Line) {
        self.0.push(line);
    }

    pub(super) fn lines(&self) -> &[Line] {
        &self.0
    }

    /// The agent's words that the user has not yet replied to, if there are any.
    pub(super) fn last_heard(&self) -> Option<&str> {
        match self.0.last()? {
            Line::Agent(text) => Some(text),
            Line::User(_) => None,
        }
    }

    /// How often the user has spoken.
    pub(super) fn turns_taken(&self) -> usize {
        let is_the_users = |line: &&Line| matches!(line, Line::User(_));
        self.0.iter().filter(is_the_users).count()
    }
}
