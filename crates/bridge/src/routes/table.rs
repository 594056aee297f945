//! All the routes of one agent.

use dryturn_agent::Agent;

use super::Route;

/// Tools' routes, of which no two fit one request.
#[derive(Clone, Debug, Default)]
pub struct Routes(Vec<(String, Route)>);

/// The route that a request fits.
pub(crate) struct Fit<'a> {
    pub(crate) tool: &'a str,
    /// The value of each `{name}` in the path.
    pub(crate) path_values: Vec<(&'a str, String)>,
}

impl Routes {
    /// Serves the tool of `agent` that has this name at `route`, or says why that cannot be.
    pub fn add(&mut self, agent: &Agent, tool: &str, route: Route) -> Result<(), String> {
        if agent.gate().tool(tool).is_none() {
            return Err(format!(
                "`{tool}` has a `route`, and so needs a body: `returns`, `returns_each`, `fails`, \
                 `sql` or `run`"
            ));
        }
        for (other, taken) in &self.0 {
            if route.overlaps(taken) {
                return Err(format!(
                    "one request can fit both `{route}` of {tool} and `{taken}` of {other}; \
                     make them differ in their method or in a fixed part"
                ));
            }
        }
        for other in agent.gate().tools() {
            let other = &other.spec().name;
            if other != tool && route.fit("POST", other).is_some() {
                return Err(format!(
                    "`{route}` of {tool} would take the calls to the tool {other}; \
                     give it a longer path"
                ));
            }
        }
        self.0.push((tool.to_owned(), route));
        Ok(())
    }

    /// The names of the tools that have a route.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(tool, _)| tool.as_str())
    }

    /// Whether `tool` has a route.
    pub fn has(&self, tool: &str) -> bool {
        self.tools().any(|routed| routed == tool)
    }

    pub(crate) fn find(&self, method: &str, path: &str) -> Option<Fit<'_>> {
        self.0.iter().find_map(|(tool, route)| {
            let path_values = route.fit(method, path)?;
            Some(Fit { tool, path_values })
        })
    }
}
