//! The check on all that the model was sent.

use dryturn_text::{listed, quoted};
use dryturn_trajectory::{ModelInput, Record};

use super::answer::composed;
use super::check::Check;
use super::finding::{Basis, Finding};
use super::needs::Needs;
use super::quote::quote;
use super::search::{Search, Sought, Wanted};

/// A text check holds of all that the model was sent: system prompts, messages, results and the
/// descriptions of tools. It takes [`contains`](super::contains), [`contains_all`](super::contains_all),
/// [`contains_any`](super::contains_any), [`not_contains`](super::not_contains) or
/// [`regex`](super::regex), with or without [`not`](super::not).
#[track_caller]
pub fn model_input(text_check: Check) -> Check {
    if let Some(fault) = text_check.fault {
        return Check::faulty(fault);
    }
    let Some(search) = text_check.search else {
        return Check::faulty(
            "`model_input` takes `contains`, `contains_all`, `contains_any`, `not_contains` or \
             `regex`, with or without `not`",
        );
    };
    let expected = format!("what the model was sent to {}", search.wording);
    let mut check = Check::new(Needs::ModelInput, expected, move |record| {
        find(&search, record)
    });
    check.negated = text_check.negated;
    check.reads_model_input = true;
    check
}

fn find<'r>(search: &Search, record: &Record) -> Finding<'r> {
    let nothing = ModelInput::default();
    let input = record.model_input.as_deref().unwrap_or(&nothing);
    let mut sightings = Vec::new();
    let mut lacking = Vec::new();
    for sought in &search.sought {
        match first_sighting(sought, input.texts()) {
            Some(sighting) => sightings.push(sighting),
            None => lacking.push(sought),
        }
    }
    let holds = search.holds_with(sightings.len());
    let is_settled = match search.wanted {
        Wanted::All => lacking.is_empty(),
        Wanted::Any | Wanted::None => !sightings.is_empty(),
    };
    if is_settled {
        return Finding::new(holds, || listed(sightings)).resting_on(Basis::Witness);
    }
    let happened = format!(
        "it was never sent {}",
        listed(lacking.iter().map(|it| name(it)))
    );
    let is_lacking_in = |text: &str| {
        let text = composed(text);
        lacking.iter().all(|sought| sought.find_in(&text).is_none())
    };
    if !input.perhaps().all(is_lacking_in) {
        return Finding::cannot_tell(
            "the log has that text outside of its messages, and does not say whether it was sent",
        );
    }
    Finding::new(holds, || happened)
}

/// Says where `sought` first is among `texts`, each of which comes with its turn.
fn first_sighting<'t>(
    sought: &Sought,
    mut texts: impl Iterator<Item = (&'t str, usize)>,
) -> Option<String> {
    texts.find_map(|(text, turn)| {
        let text = composed(text);
        let words = quoted(quote(&text, sought.find_in(&text)?));
        Some(format!("in turn {} it was sent {words}", turn + 1))
    })
}

fn name(sought: &Sought) -> String {
    match sought {
        Sought::Text(text) => quoted(text),
        Sought::Match(regex) => format!("a match for /{regex}/"),
    }
}
