//! Checks on the path that the agent took.

use dryturn_results::Place;
use dryturn_trajectory::{CallStatus, CallsSeen, Expected, Record, Trajectory};

use super::check::Check;
use super::finding::Finding;
use super::needs::Needs;

/// The calls match `expected`.
#[track_caller]
pub fn trajectory(expected: Expected) -> Check {
    if let Err(why) = expected.can_miss() {
        return Check::faulty(why);
    }
    let tools: Vec<String> = expected.tools().map(str::to_owned).collect();
    let sees_requests = expected.current_rules().calls_seen == CallsSeen::Requested;
    let description = format!("the path {expected}");
    let check = Check::new(Needs::Path, description, move |record| {
        compare(&expected, &record.trajectory)
    });
    let mut check = check.naming(tools.iter().map(String::as_str));
    if sees_requests && !tools.is_empty() {
        check.expects = &[CallStatus::Invalid];
    }
    check.on_calls()
}

pub(super) fn compare<'r>(expected: &Expected, actual: &'r Trajectory) -> Finding<'r> {
    match expected.can_miss().and_then(|()| expected.compare(actual)) {
        Ok(None) => Finding::new(true, || actual.path()),
        Ok(Some(mismatch)) => {
            let is_optional = |tool: &str, path: &str| actual.has_argument(tool, path);
            let doubt = expected.can_read(actual, &is_optional).err();
            Finding::new(false, move || mismatch.to_string()).despite(doubt)
        }
        Err(undecidable) => Finding::cannot_tell(undecidable),
    }
}

/// Some call to `first` came before some call to `then`.
#[track_caller]
pub fn called_before(first: &str, then: &str) -> OrderCheck {
    OrderCheck {
        place: Place::caller(),
        first: first.to_owned(),
        then: then.to_owned(),
        requires_both: false,
    }
}

/// A check on the order of two tools' calls.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct OrderCheck {
    place: Place,
    first: String,
    then: String,
    requires_both: bool,
}

impl OrderCheck {
    /// Makes a tool that was never called an error, under `not` too.
    pub fn require_both(self) -> Self {
        Self {
            requires_both: true,
            ..self
        }
    }

    /// Looks only at the calls of one agent, as [`Check::agent`] does.
    pub fn agent(self, name: impl Into<String>) -> Check {
        Check::from(self).agent(name)
    }

    /// Asserts that it holds of a run, as in a test or a `pass` predicate.
    #[track_caller]
    pub fn assert(self, record: &Record) {
        Check::from(self).assert(record);
    }

    fn find<'r>(&self, path: &'r Trajectory) -> Finding<'r> {
        let order = if self.requires_both {
            path.called_before_requiring_both(&self.first, &self.then)
        } else {
            path.ran_before(&self.first, &self.then)
        };
        match order {
            Ok(holds) => Finding::new(holds, || path.path()),
            Err(undecidable) => Finding::cannot_tell(undecidable),
        }
    }
}

impl From<OrderCheck> for Check {
    fn from(order: OrderCheck) -> Self {
        let OrderCheck {
            place, first, then, ..
        } = order.clone();
        let expected = format!("some {first} before some {then}");
        let needs = Needs::Executions(vec![first.clone(), then.clone()]);
        Self::new(needs, expected, move |record| {
            order.find(&record.trajectory)
        })
        .naming([first.as_str(), then.as_str()])
        .on_calls()
        .at(place)
    }
}

/// Every call to `then` has a call to `first` in an earlier step.
#[track_caller]
pub fn always_before(first: &str, then: &str) -> Check {
    let expected = format!("{first} in a step before every {then}");
    let earlier = first.to_owned();
    let later = then.to_owned();
    let needs = Needs::Executions(vec![earlier.clone(), later.clone()]);
    let check = Check::new(needs, expected, move |record| {
        let path = &record.trajectory;
        let holds = path.always_before(&earlier, &later);
        if !holds && path.sees_requests().is_err() {
            return Finding::cannot_tell(
                "the agent asked no model at dryturn's endpoint, so its steps were not seen; \
                 check the order with `called_before`",
            );
        }
        Finding::new(holds, || path.path())
    });
    check.naming([first, then]).on_calls()
}
