//! Two reports, side by side.

use std::io::{self, Write};

use dryturn_results::{Spreads, Status};
use dryturn_runner::{Comparison, Rate, Spread, Trend, compare};
use dryturn_text::counted;

use crate::pairing::{Compared, Pair, Pairing};
use crate::{Inert, Stored};

/// What a comparison of two reports comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// A rate fell beyond chance, or a scripted scenario newly fails.
    Worse,
    /// Nothing is shown to be worse, but for some scenario the reports could not show it.
    Incomplete,
    /// Nothing is worse, and a rate rose beyond chance or a scripted scenario newly passes.
    Better,
    /// Chance explains every difference.
    NotDistinguishable,
}

impl Change {
    /// Whether this must stop a deploy.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Worse | Self::Incomplete)
    }

    fn of(pairing: &Pairing<'_>, rates: &Comparison) -> Self {
        let shows = |trend| {
            rates.change == trend
                || pairing
                    .pairs
                    .iter()
                    .any(|pair| pair.sure_direction() == trend)
        };
        if shows(Trend::Worse) {
            Self::Worse
        } else if !pairing.gaps.is_empty() {
            Self::Incomplete
        } else if shows(Trend::Better) {
            Self::Better
        } else {
            Self::NotDistinguishable
        }
    }
}

/// Writes how `new` differs from `base`, and gives the verdict. There is none if there is nothing to
/// compare.
pub fn write_comparison(
    out: &mut impl Write,
    base: &Stored,
    new: &Stored,
    compared: Compared,
) -> io::Result<Option<Change>> {
    let pairing = Pairing::of(base, new, compared);
    let pairs = &pairing.pairs;
    if pairs.is_empty() && pairing.gaps.is_empty() {
        return Ok(None);
    }
    let rates: Vec<_> = pairs
        .iter()
        .map(|pair| (pair.base.rate, pair.new.rate))
        .collect();
    let comparison = compare(&rates);
    let change = Change::of(&pairing, &comparison);

    write_verdict(out, change, pairs, &comparison)?;
    write_spending(out, pairs)?;
    write_moved(out, "got worse", Trend::Worse, pairs, &comparison)?;
    write_moved(out, "got better", Trend::Better, pairs, &comparison)?;
    write_unpaired(out, &pairing)?;
    Ok(Some(change))
}

fn write_verdict(
    out: &mut impl Write,
    change: Change,
    pairs: &[Pair],
    comparison: &Comparison,
) -> io::Result<()> {
    let verdict = match change {
        Change::Better => "better",
        Change::Worse => "worse",
        Change::Incomplete => "incomplete",
        Change::NotDistinguishable => "not distinguishable",
    };
    let scenarios = counted(pairs.len(), "scenario");
    write!(out, "{verdict}: {scenarios} paired")?;
    if pairs.is_empty() {
        return writeln!(out);
    }
    let broken = pairs
        .iter()
        .filter(|pair| pair.newly_breaks_a_rule())
        .count();
    let failing = pairs
        .iter()
        .filter(|pair| pair.went_without_chance(Status::Passed, Status::Failed))
        .count();
    if broken > 0 {
        write!(
            out,
            ", {broken} newly failing a sweep or an `always`; for the rates"
        )?;
    } else if failing > 0 {
        write!(out, ", {failing} scripted and newly failing; for the rates")?;
    }
    writeln!(out, ", p = {} over all of them", probability(comparison.p))?;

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
        if pair.newly_breaks_a_rule() {
            write!(out, ", and now fails a sweep or an `always`")?;
        }
        if on_its_own != Trend::NotDistinguishable {
            let p = probability(p);
            write!(out, ", beyond chance on its own (corrected p = {p})")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Names the scenarios that could not be compared, or not in full.
fn write_unpaired(out: &mut impl Write, pairing: &Pairing<'_>) -> io::Result<()> {
    if !pairing.gaps.is_empty() {
        writeln!(out, "\ncannot tell:")?;
    }
    for (name, gap) in &pairing.gaps {
        writeln!(out, "  {}: {gap}", Inert(name))?;
    }
    for (name, side) in &pairing.left_out {
        let name = Inert(name);
        writeln!(out, "missing from {side}, or without runs there: {name}")?;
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
