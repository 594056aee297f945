//! Whether the values in a tool's arguments came from somewhere.

mod sources;
mod values;

use dryturn_results::Place;
use dryturn_text::{brief, listed};
use dryturn_trajectory::{Call, IntoPattern, Record};
use serde_json::Value;

use super::calls::known_arguments;
use super::check::Check;
use super::combine::{Lapse, LapseKind};
use super::fields::{Owner, Tested};
use super::needs::{ANY_TOOL, Needs, names_tool};
use super::results::add_scalars;
use sources::{Allowed, Sources};
use values::{Spelling, Wanted};

/// In a key: each item of a list.
const ANY_ITEM: &str = "*";

/// In every call to `tool`, requested or run, the value at `key` had appeared earlier as a whole
/// value or word: in an input, the system prompt or a tool's result. A result that only echoes the
/// model's arguments is no source.
///
/// `key` may be a path such as `flights.*.number`, in which `*` is each item of a list.
#[track_caller]
pub fn traces_to(tool: impl Into<String>, key: impl Into<String>) -> TraceCheck {
    TraceCheck {
        place: Place::caller(),
        tool: tool.into(),
        key: key.into(),
        from: None,
        agent: None,
    }
}

/// The check that [`traces_to`] makes.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct TraceCheck {
    place: Place,
    tool: String,
    key: String,
    from: Option<Allowed>,
    agent: Option<String>,
}

/// A value at the key, and the call that has it.
struct Used<'r> {
    call: &'r Call,
    value: &'r Value,
    spelling: Spelling,
}

impl TraceCheck {
    /// Allows only these sources: `input`, `instructions` and tools' names.
    pub fn from(self, sources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let from = Some(Allowed(sources.into_iter().map(Into::into).collect()));
        Self { from, ..self }
    }

    /// Looks only at this sub-agent's calls. The results of the others' are still sources.
    pub fn agent(self, name: impl Into<String>) -> Self {
        let agent = Some(name.into());
        Self { agent, ..self }
    }

    /// Asserts that it holds of a run, as in a test or a `pass` predicate.
    #[track_caller]
    pub fn assert(self, record: &Record) {
        Check::from(self).assert(record);
    }

    fn lapses(&self, record: &Record, is_declared: bool) -> Vec<Lapse> {
        let (used, mut lapses) = self.used_values(record, is_declared);
        if let Some(agent) = &self.agent {
            let tools = [self.tool.clone()];
            let tools = if self.tool == ANY_TOOL {
                &[]
            } else {
                &tools[..]
            };
            if let Err(why) = record.trajectory.sees_agent(agent, tools) {
                lapses.extend(Lapse::in_every_turn(record, &why));
            }
        }
        let wanted = match Wanted::new(used.iter().map(|it| it.spelling.clone())) {
            Ok(wanted) => wanted,
            Err(why) => return Lapse::in_every_turn(record, &why),
        };
        let allowed = self.from.clone().unwrap_or_else(Allowed::all);
        let sources = Sources::read(record, &allowed, &wanted);
        for Used { call, value, .. } in used.iter().filter(|it| !sources.had(&it.spelling, it.call))
        {
            let given = format!(
                "in turn {} {} was given {}",
                call.turn + 1,
                call.name,
                brief(value)
            );
            lapses.push(match sources.blind_spot(call) {
                Some(why) => Lapse::cannot_tell(call.turn, format!("{given}, and {why}")),
                None => Lapse {
                    turn: call.turn,
                    kind: LapseKind::Miss,
                    happened: format!("{given}, which no source had shown"),
                },
            });
        }
        lapses
    }

    /// The values at the key, as asked for and as run, and an error for each call that cannot be read.
    fn used_values<'r>(
        &self,
        record: &'r Record,
        is_declared: bool,
    ) -> (Vec<Used<'r>>, Vec<Lapse>) {
        let key = &self.key;
        let mut used = Vec::new();
        let mut errors = Vec::new();
        let mut without_the_key = Vec::new();
        let mut is_a_known_key = is_declared;
        for call in record
            .trajectory
            .calls
            .iter()
            .filter(|it| self.is_about(it))
        {
            let mut scalars = Vec::new();
            for arguments in call.requested_arguments.iter().chain([&call.arguments]) {
                let found = known_arguments(arguments, call).and_then(|arguments| {
                    let found = arguments.map_or(Some(Vec::new()), |it| values_at(it, key));
                    found.ok_or_else(|| format!("`{key}` does not fit the shape of {call}"))
                });
                match found {
                    Ok(found) if found.is_empty() => without_the_key.push(call),
                    Ok(found) => {
                        is_a_known_key = true;
                        for value in found {
                            add_scalars(value, &mut scalars);
                        }
                    }
                    Err(why) => errors.push(Lapse::cannot_tell(call.turn, why)),
                }
            }
            scalars.dedup();
            used.extend(scalars.into_iter().map(|value| Used {
                call,
                value,
                spelling: Spelling::of(value),
            }));
        }
        if !is_a_known_key {
            errors.extend(without_the_key.into_iter().map(|call| {
                let why = format!(
                    "{call} has no `{key}`, nor has any other call; \
                     if it may be left out, declare it in the tool's `parameters`"
                );
                Lapse::cannot_tell(call.turn, why)
            }));
        }
        (used, errors)
    }

    fn is_about(&self, call: &Call) -> bool {
        names_tool(&self.tool, &call.name)
            && self.agent.as_ref().is_none_or(|agent| call.is_by(agent))
    }

    /// The key as a path that a schema can be asked about.
    fn path_of_first_items(&self) -> String {
        let names = self.key.split('.');
        let names: Vec<_> = names
            .map(|name| if name == ANY_ITEM { "0" } else { name })
            .collect();
        names.join(".")
    }
}

/// The values at `path`, or `None` if the path leads into something of another shape. An empty list
/// at the last `*` is given whole, since it shows that the key is right.
fn values_at<'v>(value: &'v Value, path: &str) -> Option<Vec<&'v Value>> {
    if let Some(field) = value.get(path) {
        return Some(vec![field]);
    }
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let within: Vec<&Value> = match value {
        Value::Null => Vec::new(),
        Value::Array(_) if path == ANY_ITEM => vec![value],
        Value::Array(items) if name == ANY_ITEM => items.iter().collect(),
        Value::Array(items) => items.get(name.parse::<usize>().ok()?).into_iter().collect(),
        Value::Object(fields) if name != ANY_ITEM => fields.get(name).into_iter().collect(),
        _ => return None,
    };
    if rest.is_empty() {
        return Some(within);
    }
    let found: Option<Vec<_>> = within.iter().map(|it| values_at(it, rest)).collect();
    Some(found?.concat())
}

impl From<TraceCheck> for Check {
    fn from(trace: TraceCheck) -> Self {
        let place = trace.place.clone();
        if trace.key.split('.').any(str::is_empty) {
            return Self::faulty("`key` must name an argument").at(place);
        }
        let sources = match &trace.from {
            Some(Allowed(names)) if names.is_empty() => {
                return Self::faulty("`from` names no source").at(place);
            }
            Some(Allowed(names)) => listed(names),
            None => "an input, the instructions or a tool".to_owned(),
        };
        let by = match &trace.agent {
            Some(agent) => format!(" by {agent}"),
            None => String::new(),
        };
        let expected = format!(
            "`{}` of {}{by} to come from {sources}",
            trace.key, trace.tool
        );
        let tested = "$any".into_pattern().ok().map(|pattern| Tested {
            owner: Owner::ArgumentsOf(trace.tool.clone()),
            key: Some(trace.path_of_first_items()),
            pattern,
        });
        let named = trace.clone();
        let needs = Needs::Sources(trace.tool.clone());
        let otherwise = "each value had appeared";
        let mut check = Self::looking_back(
            needs,
            expected,
            tested,
            otherwise,
            move |record, declared| trace.lapses(record, !declared.is_empty()),
        );
        // It holds where no call has the key, so a key that the schema lacks must be refused.
        check.asserts_absence = true;
        let sources = named.from.iter().flat_map(Allowed::tools);
        check.naming(sources.chain([named.tool.as_str()])).at(place)
    }
}
