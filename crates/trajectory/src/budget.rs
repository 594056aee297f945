//! What a turn may spend, and what it has spent.

use std::fmt;
use std::time::Duration;

use dryturn_messages::Usage;
use dryturn_text::listed;
use serde::{Deserialize, Serialize};

use crate::TurnFailure;

/// A sum of floats may be a hair off the sum of the prices.
const ROUNDING: f64 = 1e-12;

/// Limits on what one turn may spend, its sub-agents included. The default has none.
///
/// ```
/// use std::time::Duration;
///
/// use dryturn_trajectory::TurnBudget;
///
/// let budget = TurnBudget::default().tokens(50_000).cost(0.25).time(Duration::from_secs(90));
/// assert_eq!(budget.to_string(), "50000 tokens, $0.25, 90s");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct TurnBudget {
    /// Input and output tokens, over all replies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// US dollars, over all replies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Milliseconds for which a worker runs the turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_ms: Option<u64>,
}

/// One of a budget's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BudgetLimit {
    /// Input and output tokens.
    Tokens,
    /// US dollars.
    Cost,
    /// The time for which a worker runs the turn.
    Time,
}

impl BudgetLimit {
    const ALL: [Self; 3] = [Self::Tokens, Self::Cost, Self::Time];

    /// `amount` with this limit's unit.
    fn describe(self, amount: f64) -> String {
        match self {
            Self::Tokens => format!("{amount} tokens"),
            Self::Cost => format!("${}", (amount * 1e6).round() / 1e6),
            Self::Time => format!("{}s", amount / 1000.0),
        }
    }
}

impl fmt::Display for BudgetLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl TurnBudget {
    /// Limits the input and output tokens.
    pub fn tokens(mut self, tokens: u64) -> Self {
        self.tokens = Some(tokens);
        self
    }

    /// Limits the cost, in US dollars.
    pub fn cost(mut self, dollars: f64) -> Self {
        self.cost = Some(dollars);
        self
    }

    /// Limits the time, to the millisecond. Time spent parked or waiting for a worker does not count.
    pub fn time(mut self, time: Duration) -> Self {
        self.time_ms = Some(time.as_millis().try_into().unwrap_or(u64::MAX));
        self
    }

    /// Whether it has no limit.
    pub fn is_unlimited(self) -> bool {
        self == Self::default()
    }

    /// Checks that its cost is an amount of money.
    pub fn verify(self) -> Result<(), String> {
        match self.cost {
            Some(cost) if !cost.is_finite() || cost < 0.0 => Err(format!(
                "a budget's cost must be a number of dollars from 0 up, and {cost} is not"
            )),
            _ => Ok(()),
        }
    }

    /// Checks that replies with this `usage` can be counted against it. If they cannot, the turn
    /// must fail: it would otherwise have no limit.
    pub fn can_count(self, usage: Option<Usage>) -> Result<(), TurnFailure> {
        let cost = usage.and_then(|usage| usage.cost);
        let is_a_price = cost.is_some_and(|cost| cost >= 0.0 && cost.is_finite());
        let why = if self.cost.is_some() && !is_a_price {
            "the turn has a budget of cost, and a reply's cost is not known; give the model a \
             `price`, or each step of a script a `usage` with a `cost`"
        } else if self.tokens.is_some() && usage.is_none() {
            "the turn has a budget of tokens, and a reply's tokens are not known; use a model that \
             reports them, or give each step of a script a `usage`"
        } else {
            return Ok(());
        };
        Err(TurnFailure::new(TurnFailure::UNKNOWN_USAGE, why))
    }

    /// This budget, with each of its limits at least as high as `raised` has it.
    pub fn raised_to(self, raised: Self) -> Self {
        Self {
            tokens: self.tokens.map(|own| own.max(raised.tokens.unwrap_or(0))),
            cost: self.cost.map(|own| own.max(raised.cost.unwrap_or(0.0))),
            time_ms: self.time_ms.map(|own| own.max(raised.time_ms.unwrap_or(0))),
        }
    }

    /// Its own limits, and those of `other` where it has none.
    pub fn or(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.or(other.tokens),
            cost: self.cost.or(other.cost),
            time_ms: self.time_ms.or(other.time_ms),
        }
    }

    /// Whether it sets this limit.
    pub fn has(self, limit: BudgetLimit) -> bool {
        self.amount(limit).is_some()
    }

    fn amount(self, limit: BudgetLimit) -> Option<f64> {
        match limit {
            BudgetLimit::Tokens => self.tokens.map(|tokens| tokens as f64),
            BudgetLimit::Cost => self.cost,
            BudgetLimit::Time => self.time_ms.map(|time| time as f64),
        }
    }
}

impl fmt::Display for TurnBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_unlimited() {
            return f.write_str("no limit");
        }
        let limits = BudgetLimit::ALL.into_iter();
        let amounts = limits.filter_map(|limit| Some(limit.describe(self.amount(limit)?)));
        f.write_str(&listed(amounts))
    }
}

/// What a turn has spent, its sub-agents included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// The sum over its replies, if that is known.
    pub usage: Option<Usage>,
    /// Milliseconds for which workers have run it.
    pub time_ms: u64,
}

impl Spent {
    fn amount(self, limit: BudgetLimit) -> Option<f64> {
        match limit {
            BudgetLimit::Tokens => Some(self.usage?.total_tokens() as f64),
            BudgetLimit::Cost => self.usage?.cost,
            BudgetLimit::Time => Some(self.time_ms as f64),
        }
    }
}

/// A turn has used up its budget, and waits for someone to raise it.
///
/// ```
/// use dryturn_trajectory::{OverBudget, Spent, TurnBudget, Usage};
///
/// let budget = TurnBudget::default().tokens(100);
/// let spent = Spent { usage: Some(Usage::new(90, 30)), time_ms: 40 };
/// let over = OverBudget::of(budget, spent).ok_or("it is within its budget")?;
/// assert_eq!(over.to_string(), "120 tokens spent of 100 tokens");
/// assert!(over.admits(budget.tokens(120)).is_err());
/// assert!(over.admits(budget.tokens(500)).is_ok());
/// # Ok::<(), &str>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OverBudget {
    /// Its limits, with any earlier raises.
    pub budget: TurnBudget,
    /// What it has spent.
    pub spent: Spent,
}

impl OverBudget {
    /// The pause of a turn that has `spent` so much, if that reaches a limit of its `budget`.
    pub fn of(budget: TurnBudget, spent: Spent) -> Option<Self> {
        let over = Self { budget, spent };
        over.reached().next().map(|_| over)
    }

    /// The limits that it has reached.
    pub fn reached(self) -> impl Iterator<Item = BudgetLimit> {
        BudgetLimit::ALL.into_iter().filter(move |&limit| {
            let amounts = self.spent.amount(limit).zip(self.budget.amount(limit));
            amounts.is_some_and(|(spent, most)| spent + ROUNDING >= most)
        })
    }

    /// Whether the totals in `raised` let the turn go on; if not, why.
    pub fn admits(self, raised: TurnBudget) -> Result<(), String> {
        raised.verify()?;
        for limit in BudgetLimit::ALL {
            match (self.budget.amount(limit), raised.amount(limit)) {
                (None, Some(_)) => {
                    return Err(format!("the turn has no budget of {limit} to raise"));
                }
                (Some(old), Some(new)) if new + ROUNDING < old => {
                    let old = limit.describe(old);
                    return Err(format!("the budget of {old} cannot be lowered"));
                }
                _ => {}
            }
        }
        match Self::of(self.budget.raised_to(raised), self.spent) {
            Some(still) => Err(format!(
                "the turn would still have {still}; give new totals above what is spent"
            )),
            None => Ok(()),
        }
    }
}

impl fmt::Display for OverBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |limit: BudgetLimit| {
            let spent = limit.describe(self.spent.amount(limit)?);
            let most = limit.describe(self.budget.amount(limit)?);
            Some(format!("{spent} spent of {most}"))
        };
        f.write_str(&listed(self.reached().filter_map(describe)))
    }
}
