//! Two reports, side by side.

use std::collections::HashMap;
use std::io::{self, Write};

use dryturn_results::{Spreads, Status};
use dryturn_runner::{Rate, Spread, Trend, compare};
use dryturn_text::counted;

use crate::stored::Outline;
use crate::{Inert, Stored};

/// Writes how `new` differs from `base`, and gives the verdict. There is none if they share no scenario.
pub fn write_comparison(
    out: &mut impl Write,
    base: &Stored,
    new: &Stored,
) -> io::Result<Option<Trend>> {
    let [base, new] = [base, new].map(|report| report.scenarios.iter().map(|entry| &entry.outline));
    let [in_base, in_new] = [base.clone(), new.clone()].map(|report| {
        let measured = report.filter(|scenario| scenario.rate.runs() > 0);
        measured
            .map(|scenario| (&scenario.name, scenario))
            .collect::<HashMap<_, _>>()
    });
    let pairs: Vec<_> = new
        .clone()
        .filter_map(|scenario| Some((*in_base.get(&scenario.name)?, *in_new.get(&scenario.name)?)))
        .collect();
    if pairs.is_empty() {
        return Ok(None);
    }
    let comparison = compare(
        &pairs
            .iter()
            .map(|(base, new)| (base.rate, new.rate))
            .collect::<Vec<_>>(),
    );
    let verdict = match comparison.change {
        Trend::Better => "better",
        Trend::Worse => "worse",
        Trend::NotDistinguishable => "not distinguishable",
    };
    writeln!(
        out,
        "{verdict}: {} paired, p = {} over all of them",
        counted(pairs.len(), "scenario"),
        probability(comparison.p)
    )?;
    let (before, after): (Vec<_>, Vec<_>) = pairs
        .iter()
        .map(|(base, new)| (base.rate, new.rate))
        .unzip();
    writeln!(
        out,
        "rate    {} -> {}",
        before.into_iter().sum::<Rate>(),
        after.into_iter().sum::<Rate>()
    )?;
    write_means(
        out,
        "tokens",
        &pairs,
        |spend| spend.tokens,
        |tokens| format!("{tokens:.0}"),
    )?;
    write_means(
        out,
        "cost",
        &pairs,
        |spend| spend.cost,
        |cost| format!("${cost:.4}"),
    )?;
    write_means(
        out,
        "time",
        &pairs,
        |spend| spend.duration_ms,
        |ms| format!("{ms:.1} ms"),
    )?;

    let got_worse = |base: &Outline, new: &Outline| {
        new.rate.value() < base.rate.value()
            || (base.status == Status::Passed && new.status == Status::Failed)
    };
    for (heading, worse) in [("got worse", true), ("got better", false)] {
        let moved = pairs
            .iter()
            .zip(&comparison.cases)
            .filter(|((base, new), _)| {
                if worse {
                    got_worse(base, new)
                } else {
                    got_worse(new, base) && !got_worse(base, new)
                }
            });
        for (position, ((base, new), (change, p))) in moved.enumerate() {
            if position == 0 {
                writeln!(out, "\n{heading}:")?;
            }
            let alone = if *change == Trend::NotDistinguishable {
                String::new()
            } else {
                format!(
                    ", beyond chance on its own (corrected p = {})",
                    probability(*p)
                )
            };
            writeln!(
                out,
                "  {}: {}/{} -> {}/{}{alone}",
                Inert(&new.name),
                base.rate.passed,
                base.rate.runs(),
                new.rate.passed,
                new.rate.runs()
            )?;
        }
    }
    for (report, others, side) in [(base, &in_new, "NEW"), (new, &in_base, "BASE")] {
        for scenario in report.filter(|scenario| !others.contains_key(&scenario.name)) {
            writeln!(
                out,
                "missing from {side}, or without runs there: {}",
                Inert(&scenario.name)
            )?;
        }
    }
    Ok(Some(comparison.change))
}

fn probability(p: f64) -> String {
    if p < 0.0001 {
        format!("{p:.1e}")
    } else {
        format!("{p:.4}")
    }
}

/// The mean for a run, over the scenarios for which both sides know it.
fn write_means(
    out: &mut impl Write,
    label: &str,
    pairs: &[(&Outline, &Outline)],
    of: fn(Spreads) -> Option<Spread>,
    show: fn(f64) -> String,
) -> io::Result<()> {
    let (before, after): (Vec<_>, Vec<_>) = pairs
        .iter()
        .filter_map(|(base, new)| Some((Some(of(base.spend)?.mean), Some(of(new.spend)?.mean))))
        .unzip();
    let Some((before, after)) = Spread::of(before)
        .zip(Spread::of(after))
        .map(|(before, after)| (before.mean, after.mean))
    else {
        return Ok(());
    };
    let change = if before > 0.0 {
        format!(" ({:+.0}%)", (after / before - 1.0) * 100.0)
    } else {
        String::new()
    };
    writeln!(
        out,
        "{label:<7} {} -> {} a run{change}",
        show(before),
        show(after)
    )
}
