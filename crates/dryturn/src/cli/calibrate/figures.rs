//! Printing how well a judge agrees with the labels.

use std::io::{self, Write};

use dryturn_judge::{Calibration, Estimate};
use serde_json::json;

use crate::cli::output::stdout;

pub(super) fn print_json(counts: &Calibration) -> io::Result<()> {
    let mut figures = json!(counts);
    figures["compared"] = json!(counts.compared());
    figures["agreement"] = json!(counts.agreement());
    figures["kappa"] = json!(counts.kappa());
    figures["false_pass_rate"] = json!(counts.false_pass_rate());
    figures["false_fail_rate"] = json!(counts.false_fail_rate());
    writeln!(stdout(), "{figures:#}")
}

pub(super) fn print_table(counts: &Calibration) -> io::Result<()> {
    let mut out = stdout();
    let compared = counts.compared();
    writeln!(
        out,
        "{compared} rows compared, {} left out",
        counts.left_out
    )?;
    for (name, figure) in [
        ("agreement", counts.agreement()),
        ("kappa", counts.kappa()),
        ("false-pass rate", counts.false_pass_rate()),
        ("false-fail rate", counts.false_fail_rate()),
    ] {
        let shown = match figure {
            Some(Estimate { value, low, high }) => {
                format!("{value:.3} (95%: {low:.3} to {high:.3})")
            }
            None => "not defined".to_owned(),
        };
        writeln!(out, "{name:<16} {shown}")?;
    }
    Ok(())
}
