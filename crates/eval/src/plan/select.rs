//! Picking scenarios by tag and by name.

use std::collections::HashSet;

use dryturn_text::did_you_mean;

use super::planned::Planned;

/// Which scenarios to keep. An empty list keeps all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Those with any of these tags.
    pub tags: Vec<String>,
    /// Those with one of these names or, where none has it, with a name that contains it.
    pub names: Vec<String>,
}

impl Filter {
    /// Removes the scenarios that it does not pick.
    pub(super) fn apply(&self, scenarios: &mut Vec<Planned>) -> Result<(), String> {
        for tag in &self.tags {
            require_tag(tag, scenarios)?;
        }
        let mut named = HashSet::new();
        for name in &self.names {
            named.extend(picked_by_name(name, scenarios)?);
        }
        scenarios.retain(|planned| {
            let has_name = self.names.is_empty() || named.contains(planned.name());
            let has_tag =
                self.tags.is_empty() || planned.tags().iter().any(|tag| self.tags.contains(tag));
            has_name && has_tag
        });
        if scenarios.is_empty() {
            return Err("no scenario is selected".to_owned());
        }
        Ok(())
    }
}

fn require_tag(wanted: &str, scenarios: &[Planned]) -> Result<(), String> {
    let tags = || scenarios.iter().flat_map(Planned::tags).map(String::as_str);
    if tags().any(|tag| tag == wanted) {
        return Ok(());
    }
    Err(format!(
        "no scenario has the tag `{wanted}`{}",
        did_you_mean(wanted, tags())
    ))
}

/// The name `wanted` or, if no scenario has it, the names that contain it.
fn picked_by_name(wanted: &str, scenarios: &[Planned]) -> Result<Vec<String>, String> {
    let names = || scenarios.iter().map(Planned::name);
    if names().any(|name| name == wanted) {
        return Ok(vec![wanted.to_owned()]);
    }
    let picked: Vec<_> = names()
        .filter(|name| name.contains(wanted))
        .map(str::to_owned)
        .collect();
    if picked.is_empty() {
        let suggestion = did_you_mean(wanted, names());
        return Err(format!(
            "no scenario has `{wanted}` in its name{suggestion}"
        ));
    }
    Ok(picked)
}
