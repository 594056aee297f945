//! Making one report of several.

use std::collections::HashSet;

use dryturn_results::Coverage;
use dryturn_text::listed;

use crate::stored::Entry;
use crate::totals::TotalCoverage;
use crate::{Invocation, Scope, Stored};

/// A report may claim any number of shards, so the search for missing ones has an end.
const MOST_MISSING: usize = 100;

impl Stored {
    /// Puts shards together as the report of the whole run, or joins whole reports of different
    /// scenarios. A shard that is missing, given twice or from another plan is refused.
    pub fn merge(reports: Vec<Self>) -> Result<Self, String> {
        let merged = match reports.iter().find_map(|report| report.scope.shard) {
            Some(shard) => {
                let (_, shards) = shard.numbers();
                join_shards(reports, shards)?
            }
            None => join_whole_reports(reports),
        };
        if merged.scenarios.is_empty() {
            return Err("there is no scenario to report".to_owned());
        }
        let mut names = HashSet::new();
        for scenario in merged.outlines() {
            if !names.insert(&scenario.name) {
                return Err(format!("the scenario {:?} is there twice", scenario.name));
            }
        }
        Ok(merged)
    }
}

fn join_whole_reports(reports: Vec<Stored>) -> Stored {
    let scope = match reports.as_slice() {
        [only] => only.scope.clone(),
        _ => Scope {
            invocations: invocations_of(&reports),
            ..Scope::default()
        },
    };
    let coverage = coverage_of(&reports);
    let scenarios = reports
        .into_iter()
        .flat_map(|report| report.scenarios)
        .collect();
    Stored {
        scope,
        coverage,
        scenarios,
    }
}

fn join_shards(mut reports: Vec<Stored>, shards: usize) -> Result<Stored, String> {
    let plan = reports.first().and_then(|report| report.scope.plan.clone());
    reports.sort_by_key(|report| report.scope.shard.map(|shard| shard.numbers()));

    let mut given = Vec::new();
    for report in &reports {
        match report.scope.shard.map(|shard| shard.numbers()) {
            Some((index, of)) if of == shards && report.scope.plan == plan => given.push(index),
            _ => {
                return Err("these are not shards of one run: \
                            their scenarios or their number of shards differ"
                    .to_owned());
            }
        }
    }
    check_each_is_given_once(&given, shards)?;
    Ok(Stored {
        scope: Scope {
            plan,
            shard: None,
            invocations: invocations_of(&reports),
        },
        coverage: coverage_of(&reports),
        scenarios: interleave(reports),
    })
}

fn invocations_of(reports: &[Stored]) -> Vec<Invocation> {
    let invocations = reports.iter().flat_map(|it| &it.scope.invocations);
    invocations.cloned().collect()
}

fn coverage_of(reports: &[Stored]) -> Option<Coverage> {
    let mut total = TotalCoverage::default();
    for report in reports {
        total.add(report.coverage.as_ref());
    }
    total.known().cloned()
}

/// `given` holds the shards' numbers, sorted.
fn check_each_is_given_once(given: &[usize], shards: usize) -> Result<(), String> {
    if let Some(twice) = given.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(format!("shard {}/{shards} is given twice", twice[0]));
    }
    if given.len() < shards {
        let missing = (1..=shards)
            .filter(|index| !given.contains(index))
            .take(MOST_MISSING)
            .map(|index| format!("{index}/{shards}"));
        return Err(format!("shards are missing: {}", listed(missing)));
    }
    Ok(())
}

/// A plan gives its scenarios to the shards in turn, so taking them in turn restores its order.
fn interleave(shards: Vec<Stored>) -> Vec<Entry> {
    let longest = shards.iter().map(|shard| shard.scenarios.len()).max();
    let mut remaining: Vec<_> = shards
        .into_iter()
        .map(|shard| shard.scenarios.into_iter())
        .collect();
    let mut scenarios = Vec::new();
    for _ in 0..longest.unwrap_or(0) {
        for shard in &mut remaining {
            if let Some(scenario) = shard.next() {
                scenarios.push(scenario);
            }
        }
    }
    scenarios
}
