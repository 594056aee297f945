//! Two reports, side by side.

use std::fmt;
use std::io::{self, Write};

use dryturn_results::{Spreads, Status};
use dryturn_runner::{Comparison, Rate, Spread, Trend, compare};
use dryturn_text::{brief, counted};

use crate::markup::code;
use crate::pairing::{Compared, Pair, Pairing};
use crate::{Inert, Stored};

/// GitHub refuses a comment of over 65,536 characters, and there are at most four lists.
const LIST_BYTES: usize = 14_000;

/// A scenario's name, and what is said of it.
type Line<'a> = (&'a str, String);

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

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Incomplete => "incomplete",
            Self::NotDistinguishable => "not distinguishable",
        })
    }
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

/// Two reports that have something to compare.
struct Sides<'a> {
    pairing: Pairing<'a>,
    rates: Comparison,
    change: Change,
}

impl<'a> Sides<'a> {
    fn of(base: &'a Stored, new: &'a Stored, compared: Compared) -> Option<Self> {
        let pairing = Pairing::of(base, new, compared);
        if pairing.pairs.is_empty() && pairing.gaps.is_empty() {
            return None;
        }
        let pairs = pairing.pairs.iter();
        let rates: Vec<_> = pairs.map(|pair| (pair.base.rate, pair.new.rate)).collect();
        let rates = compare(&rates);
        let change = Change::of(&pairing, &rates);
        Some(Self {
            pairing,
            rates,
            change,
        })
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
    let Some(sides) = Sides::of(base, new, compared) else {
        return Ok(None);
    };
    writeln!(out, "{}: {}", sides.change, grounds(&sides))?;
    for (label, before, after) in totals(&sides.pairing.pairs) {
        writeln!(out, "{label:<7} {before} -> {after}")?;
    }
    for (heading, lines) in lists(&sides) {
        writeln!(out, "\n{heading}:")?;
        for (name, text) in lines {
            writeln!(out, "  {}: {text}", Inert(name))?;
        }
    }
    for (name, side) in &sides.pairing.left_out {
        let name = Inert(name);
        writeln!(out, "missing from {side}, or without runs there: {name}")?;
    }
    for (side, part) in left_out(base, new) {
        writeln!(out, "{side} left out: {part}")?;
    }
    Ok(Some(sides.change))
}

/// Like [`write_comparison`], as Markdown that fits a comment on a pull request.
pub fn write_comparison_as_markdown(
    out: &mut impl Write,
    base: &Stored,
    new: &Stored,
    compared: Compared,
) -> io::Result<Option<Change>> {
    let Some(sides) = Sides::of(base, new, compared) else {
        return Ok(None);
    };
    let mark = if sides.change.blocks() { "❌" } else { "✅" };
    writeln!(out, "## {mark} dryturn: {}", sides.change)?;
    writeln!(out, "\n{}.", grounds(&sides))?;
    for (side, part) in left_out(base, new) {
        writeln!(out, "\n{side} left out {}", code(&brief(part)))?;
    }
    let totals = totals(&sides.pairing.pairs);
    if !totals.is_empty() {
        writeln!(out, "\n| | BASE | NEW |\n|---|---|---|")?;
    }
    for (label, before, after) in totals {
        // Two dollar signs on one line would open a formula.
        let row = format!("| {label} | {before} | {after} |").replace('$', "\\$");
        writeln!(out, "{row}")?;
    }
    let mut lists = lists(&sides);
    let unpaired = sides.pairing.left_out.iter();
    let unpaired: Vec<_> = unpaired
        .map(|(name, side)| (*name, format!("missing from {side}, or without runs there")))
        .collect();
    if !unpaired.is_empty() {
        lists.push(("not compared", unpaired));
    }
    for (heading, lines) in lists {
        write_markdown_list(out, heading, &lines)?;
    }
    Ok(Some(sides.change))
}

fn write_markdown_list(out: &mut impl Write, heading: &str, lines: &[Line]) -> io::Result<()> {
    writeln!(out, "\n### {heading} ({})\n", lines.len())?;
    let mut bytes = 0;
    for (number, (name, text)) in lines.iter().enumerate() {
        let item = format!("- {}: {text}", code(&Inert(name).to_string()));
        bytes += item.len();
        if bytes > LIST_BYTES {
            return writeln!(out, "- and {} more", lines.len() - number);
        }
        writeln!(out, "{item}")?;
    }
    Ok(())
}

/// What the command behind each report left out.
fn left_out(base: &Stored, new: &Stored) -> Vec<(&'static str, String)> {
    let mut parts = Vec::new();
    for (side, report) in [("BASE", base), ("NEW", new)] {
        parts.extend(report.scope.left_out().into_iter().map(|it| (side, it)));
    }
    parts
}

/// What the verdict rests on.
fn grounds(sides: &Sides<'_>) -> String {
    let pairs = &sides.pairing.pairs;
    let mut text = format!("{} paired", counted(pairs.len(), "scenario"));
    if pairs.is_empty() {
        return text;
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
        text += &format!(", {broken} newly failing a sweep or an `always`; for the rates");
    } else if failing > 0 {
        text += &format!(", {failing} scripted and newly failing; for the rates");
    }
    format!(
        "{text}, p = {} over all of them",
        probability(sides.rates.p)
    )
}

/// The rate and what a run took, each with its label, before and after.
fn totals(pairs: &[Pair]) -> Vec<(&'static str, String, String)> {
    if pairs.is_empty() {
        return Vec::new();
    }
    let before: Rate = pairs.iter().map(|pair| pair.base.rate).sum();
    let after: Rate = pairs.iter().map(|pair| pair.new.rate).sum();
    let mut rows = vec![("rate", before.to_string(), after.to_string())];
    let mut add = |label, measure, show: fn(f64) -> String| {
        if let Some((before, after)) = means(pairs, measure) {
            let change = percent_change(before, after);
            rows.push((
                label,
                show(before),
                format!("{} a run{change}", show(after)),
            ));
        }
    };
    add("tokens", |spend| spend.tokens, |it| format!("{it:.0}"));
    add("cost", |spend| spend.cost, |it| format!("${it:.4}"));
    add(
        "time",
        |spend| spend.duration_ms,
        |it| format!("{it:.1} ms"),
    );
    rows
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

/// The scenarios that moved or cannot be compared, under headings. No list is empty.
fn lists<'a>(sides: &Sides<'a>) -> Vec<(&'static str, Vec<Line<'a>>)> {
    let gaps = sides.pairing.gaps.iter();
    let gaps = gaps.map(|(name, gap)| (*name, gap.to_string())).collect();
    let mut lists = vec![
        ("got worse", moved(sides, Trend::Worse)),
        ("got better", moved(sides, Trend::Better)),
        ("cannot tell", gaps),
    ];
    lists.retain(|(_, lines)| !lines.is_empty());
    lists
}

/// The scenarios that moved in one direction.
fn moved<'a>(sides: &Sides<'a>, direction: Trend) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for (pair, &(on_its_own, p)) in sides.pairing.pairs.iter().zip(&sides.rates.cases) {
        if pair.direction() != direction {
            continue;
        }
        let before = fraction(pair.base.rate);
        let after = fraction(pair.new.rate);
        let mut text = format!("{before} -> {after}");
        if pair.newly_breaks_a_rule() {
            text += ", and now fails a sweep or an `always`";
        }
        if on_its_own != Trend::NotDistinguishable {
            let p = probability(p);
            text += &format!(", beyond chance on its own (corrected p = {p})");
        }
        lines.push((pair.new.name.as_str(), text));
    }
    lines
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
