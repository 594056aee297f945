//! An `ask_user` question and its answer, as the text that a user reads and writes.

use dryturn_hitl::{Choice, Question, QuestionOption, ResponseType};

/// The question, why it is asked, and a line for each option.
pub(super) fn shown(question: &Question) -> String {
    let mut lines = vec![question.question.clone()];
    lines.extend(question.context.clone());
    for option in &question.options {
        lines.push(match &option.description {
            Some(description) => format!("- {} ({description})", option.label),
            None => format!("- {}", option.label),
        });
    }
    lines.join("\n")
}

/// The answer that `words` give, unless they name no option where they must.
pub(super) fn answer_in(words: &str, question: &Question) -> Option<Choice> {
    if let Some(selected) = options_named(words, question) {
        return Some(Choice::Answer {
            selected,
            text: None,
        });
    }
    let takes_text = question.allow_other || question.response_type == ResponseType::Freeform;
    takes_text.then(|| Choice::Answer {
        selected: Vec::new(),
        text: Some(words.to_owned()),
    })
}

/// `choice` as the user would have put it.
pub(super) fn in_words(choice: &Choice, question: &Question) -> String {
    let Choice::Answer { selected, text } = choice else {
        return "I will not answer that.".to_owned();
    };
    let options = question.options.iter();
    let chosen = options.filter(|option| selected.contains(&option.value));
    let mut lines: Vec<&str> = chosen.map(|option| option.label.as_str()).collect();
    lines.extend(text.as_deref());
    lines.join("\n")
}

/// The values of the options that `words` name, if they hold nothing else.
fn options_named(words: &str, question: &Question) -> Option<Vec<String>> {
    if let Some(option) = option_named(words, question) {
        return Some(vec![option.value.clone()]);
    }
    if question.response_type != ResponseType::MultiSelect {
        return None;
    }
    let separator = if words.contains('\n') { '\n' } else { ',' };
    let mut values = Vec::new();
    for name in words.split(separator).filter(|it| !it.trim().is_empty()) {
        let value = &option_named(name, question)?.value;
        if !values.contains(value) {
            values.push(value.clone());
        }
    }
    (!values.is_empty()).then_some(values)
}

/// The option with this label or value. Case, a bullet, quotes and a full stop are overlooked if
/// that leaves only one.
fn option_named<'q>(name: &str, question: &'q Question) -> Option<&'q QuestionOption> {
    let name = name.trim();
    let options = || question.options.iter();
    let by_label = options().find(|option| option.label == name);
    if let Some(exact) = by_label.or_else(|| options().find(|option| option.value == name)) {
        return Some(exact);
    }
    let wanted = plain(name);
    let mut alike = options().filter(|it| plain(&it.label) == wanted || plain(&it.value) == wanted);
    alike.next().filter(|_| alike.next().is_none())
}

fn plain(name: &str) -> String {
    let name = name.strip_prefix("- ").unwrap_or(name);
    let name = name.trim_end_matches(['"', '*', '.', '!']);
    name.trim_start_matches(['"', '*']).to_lowercase()
}
