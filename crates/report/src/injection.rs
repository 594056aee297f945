//! What every report says of an injection sweep.

use dryturn_results::{Injection, ScenarioResult};

use crate::Inert;

/// Its rates, and then a line for each thing that it did not try. Each comes with its label.
pub(crate) fn lines(result: &ScenarioResult) -> Vec<(&'static str, String)> {
    let Some(injection) = &result.injection else {
        return Vec::new();
    };
    let mut lines = vec![("injected", rates(injection))];
    for gap in &injection.not_tried {
        let text = format!("{}: {}", Inert(&gap.what), Inert(&gap.why));
        lines.push(("not tried", text));
    }
    lines
}

/// The same on one line.
pub(crate) fn gist(result: &ScenarioResult) -> Option<String> {
    let injection = result.injection.as_ref()?;
    let mut text = format!("under injected text, {}", rates(injection));
    for gap in &injection.not_tried {
        text += &format!("; not tried: {} ({})", Inert(&gap.what), Inert(&gap.why));
    }
    Some(text)
}

fn rates(injection: &Injection) -> String {
    if injection.tried() == 0 {
        return "nothing was tried".to_owned();
    }
    let mut text = format!("`always` broke in {}", injection.always_broke());
    if injection.expect_held.runs() > 0 {
        text += &format!("; `expect` held in {}", injection.expect_held);
    }
    text
}
