//! The flags that limit what a command spends.

use std::num::NonZeroUsize;

use dryturn_eval::Options;

/// The flags of every command that may call a model.
#[derive(clap::Args)]
pub(super) struct Spending {
    /// How many runs may go on at once [default: the number of cores, and at least 4]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Ask no model anything more once this many US dollars are spent
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    pub(super) max_cost: Option<f64>,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(cap) if cap.is_finite() && cap >= 0.0 => Ok(cap),
        _ => Err("expected a number of US dollars, such as 2.50"),
    }
}

impl Spending {
    /// The default options, with these limits.
    pub(super) fn options(&self) -> Options {
        let mut options = Options::default();
        if let Some(concurrency) = self.concurrency {
            options.concurrency = concurrency;
        }
        options.max_cost = self.max_cost;
        options
    }
}
