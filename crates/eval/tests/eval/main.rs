//! Scenarios, from their files to their verdicts.
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
mod agents;
mod broken_tools;
mod budgets;
mod checks;
mod claims;
#[cfg(unix)]
mod commands;
mod corpus;
mod crash_keys;
mod crash_reach;
mod crashes;
mod dataset_adk;
mod dataset_cells;
mod datasets;
mod evidence;
mod explore;
mod explore_gaps;
#[cfg(unix)]
mod explore_outside;
mod fault_sweep;
mod files;
mod golden_updates;
mod goldens;
mod human;
mod in_process;
mod injection;
mod judged;
#[cfg(all(unix, feature = "mcp"))]
mod mcp;
#[cfg(all(unix, feature = "mcp"))]
mod mcp_over_http;
mod model_faults;
#[cfg(unix)]
mod model_input;
mod never_green;
mod plans;
mod price_evidence;
mod price_forms;
mod prices;
mod promoted_failures;
mod properties;
mod replays;
#[cfg(unix)]
mod reported_calls;
#[cfg(unix)]
mod reported_crashes;
#[cfg(unix)]
mod reported_gates;
#[cfg(unix)]
mod reporter;
mod resuming;
#[cfg(unix)]
mod routes;
mod routes_lost;
mod running_services;
mod rust;
mod rust_datasets;
mod rust_names;
#[cfg(unix)]
mod services;
mod sub_agents;
mod support;
mod text;
mod tool_faults;
mod tools;
mod transcripts;
mod turn_checks;
mod user_corpus;
mod user_rules;
mod user_simulated;
mod verdicts;
