//! Two reports, side by side.

use std::collections::HashMap;
use std::io::{self, Write};

use dryturn_results::{Spreads, Status};
use dryturn_runner::{Comparison, Rate, Spread, Trend, compare};
use dryturn_text::counted;

use crate::stored::Outline;
use crate::{Inert, Stored};

/// One scenario in both reports.
struct Pair<'a> {
    base: &'a Outline,
    new: &'a Outline,
}

impl Pair<'_> {
    /// Which way it moved, whether or not chance could explain that.
    fn direction(&self) -> Trend {
        if is_worse(self.new, self.base) {
            Trend::Worse
        } else if is_worse(self.base, self.new) {
            Trend::Better
        } else {
            Trend::NotDistinguishable
        }
    }
}

fn is_worse(one: &Outline, other: &Outline) -> bool {
    one.rate.value() < other.rate.value()
        || (one.status == Status::Failed && other.status == Status::Passed)
}

/// Writes how `new` differs from `base`, and gives the verdict. There is none if they share no
/// scenario.
pub fn write_comparison(
    out: &mut impl Write,
    base: &Stored,
    new: &Stored,
) -> io::Result<Option<Trend>> {
    let in_base = with_runs_by_name(base);
    let in_new = with_runs_by_name(new);
    let mut pairs = Vec::new();
    for scenario in new.outlines() {
        if let Some(base) = in_base.get(scenario.name.as_str())
            && let Some(new) = in_new.get(scenario.name.as_str())
        {
            pairs.push(Pair { base, new });
        }
    }
    if pairs.is_empty() {
        return Ok(None);
    }
    let rates: Vec<_> = pairs
        .iter()
        .map(|pair| (pair.base.rate, pair.new.rate))
        .collect();
    let comparison = compare(&rates);

    write_verdict(out, &pairs, &comparison)?;
    write_spending(out, &pairs)?;
    write_moved(out, "got worse", Trend::Worse, &pairs, &comparison)?;
    write_moved(out, "got better", Trend::Better, &pairs, &comparison)?;
    write_missing(out, base, "NEW", &in_new)?;
    write_missing(out, new, "BASE", &in_base)?;
    Ok(Some(comparison.change))
}

fn with_runs_by_name(report: &Stored) -> HashMap<&str, &Outline> {
    report
        .outlines()
        .filter(|scenario| scenario.rate.runs() > 0)
        .map(|scenario| (scenario.name.as_str(), scenario))
        .collect()
}

fn write_verdict(out: &mut impl Write, pairs: &[Pair], comparison: &Comparison) -> io::Result<()> {
    let verdict = match comparison.change {
        Trend::Better => "better",
        Trend::Worse => "worse",
        Trend::NotDistinguishable => "not distinguishable",
    };
    let scenarios = counted(pairs.len(), "scenario");
    let p = probability(comparison.p);
    writeln!(
        out,
        "{verdict}: {scenarios} paired, p = {p} over all of them"
    )?;

    let before: Rate = pairs.iter().map(|pair| pair.base.rate).sum();
    let after: Rate = pairs.iter().map(|pair| pair.new.rate).sum();
    writeln!(out, "rate    {before} -> {after}")
}

fn write_spending(out: &mut impl Write, pairs: &[Pair]) -> io::Result<()> {
    if let Some((before, after)) = means(pairs, |spend| spend.tokens) {
        let change = percent_change(before, after);
        writeln!(out, "tokens  {before:.0} -> {after:.0} a run{change}")?;
    }
    if let Some((before, after)) = means(pairs, |spend| spend.cost) {
        let change = percent_change(before, after);
        writeln!(out, "cost    ${before:.4} -> ${after:.4} a run{change}")?;
    }
    if let Some((before, after)) = means(pairs, |spend| spend.duration_ms) {
        let change = percent_change(before, after);
        writeln!(out, "time    {before:.1} ms -> {after:.1} ms a run{change}")?;
    }
    Ok(())
}

/// A run's mean before and after, over the scenarios for which both reports know it.
fn means(pairs: &[Pair], measure: fn(Spreads) -> Option<Spread>) -> Option<(f64, f64)> {
    let mut before = Vec::new();
    let mut after = Vec::new();
    for pair in pairs {
        if let Some(base) = measure(pair.base.spend)
            && let Some(new) = measure(pair.new.spend)
        {
            before.push(Some(base.mean));
            after.push(Some(new.mean));
        }
    }
    Some((Spread::of(before)?.mean, Spread::of(after)?.mean))
}

fn percent_change(before: f64, after: f64) -> String {
    if before > 0.0 {
        format!(" ({:+.0}%)", (after / before - 1.0) * 100.0)
    } else {
        String::new()
    }
}

/// Lists the scenarios that moved in one direction, if any did.
fn write_moved(
    out: &mut impl Write,
    heading: &str,
    direction: Trend,
    pairs: &[Pair],
    comparison: &Comparison,
) -> io::Result<()> {
    if pairs.iter().any(|pair| pair.direction() == direction) {
        writeln!(out, "\n{heading}:")?;
    }
    for (pair, &(on_its_own, p)) in pairs.iter().zip(&comparison.cases) {
        if pair.direction() != direction {
            continue;
        }
        let before = fraction(pair.base.rate);
        let after = fraction(pair.new.rate);
        write!(out, "  {}: {before} -> {after}", Inert(&pair.new.name))?;
        if on_its_own != Trend::NotDistinguishable {
            let p = probability(p);
            write!(out, ", beyond chance on its own (corrected p = {p})")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Names the scenarios of `report` that the other side cannot be compared on.
fn write_missing(
    out: &mut impl Write,
    report: &Stored,
    other_side: &str,
    in_other: &HashMap<&str, &Outline>,
) -> io::Result<()> {
    for scenario in report.outlines() {
        if !in_other.contains_key(scenario.name.as_str()) {
            let name = Inert(&scenario.name);
            writeln!(
                out,
                "missing from {other_side}, or without runs there: {name}"
            )?;
        }
    }
    Ok(())
}

fn fraction(rate: Rate) -> String {
    format!("{}/{}", rate.passed, rate.runs())
}

fn probability(p: f64) -> String {
    if p < 0.0001 {
        format!("{p:.1e}")
    } else {
        format!("{p:.4}")
    }
}
