//! Assertions for plain tests.

use crate::{Expected, PatternError, Trajectory};

/// Asserts that a trajectory matches, and prints a diff if it does not.
///
/// The calls are a JSON list of `{"name", "arguments"}`, or an [`Expected`] or a reference to one.
/// Options are the methods of [`Expected`].
///
/// ```
/// use dryturn_trajectory::{Args, Call, Mode, Trajectory, assert_trajectory};
///
/// let trajectory = Trajectory::from_iter([Call::new("search", serde_json::json!({"q": "rain", "n": 3}))]);
/// assert_trajectory!(trajectory, [{"name": "search"}]);
/// assert_trajectory!(trajectory, [{"name": "search", "arguments": {"n": 3}}], mode: Mode::Superset, args: Args::Subset);
/// ```
#[macro_export]
macro_rules! assert_trajectory {
    ($($all:tt)*) => { $crate::__trajectory!(true, $($all)*) };
}

/// Asserts that a trajectory does not match. It takes what [`assert_trajectory!`] takes, and also
/// fails where nothing can be decided.
#[macro_export]
macro_rules! refute_trajectory {
    ($($all:tt)*) => { $crate::__trajectory!(false, $($all)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __trajectory {
    ($should_match:literal, $actual:expr, [$($calls:tt)*] $(, $option:ident: $value:expr)* $(,)?) => {
        $crate::__private::path($should_match, &$actual, $crate::Expected::parse(&$crate::__private::json!([$($calls)*])).map(|expected| expected$(.$option($value))*))
    };
    ($should_match:literal, $actual:expr, $expected:expr $(, $option:ident: $value:expr)* $(,)?) => {
        $crate::__private::path($should_match, &$actual, Ok($crate::Expected::clone(&$expected)$(.$option($value))*))
    };
}

/// Asserts that some call to the first tool came before some call to the second.
#[macro_export]
macro_rules! assert_called_before {
    ($actual:expr, $first:expr, $then:expr $(, require_both: $both:expr)? $(,)?) => {
        $crate::__private::called_before(true, &$actual, [$first, $then], false $(|| $both)?)
    };
}

/// Asserts that no call to the first tool came before a call to the second. With
/// `require_both: true` it also fails if either was never called.
#[macro_export]
macro_rules! refute_called_before {
    ($actual:expr, $first:expr, $then:expr $(, require_both: $both:expr)? $(,)?) => {
        $crate::__private::called_before(false, &$actual, [$first, $then], false $(|| $both)?)
    };
}

/// The body of the macros on paths.
#[track_caller]
pub fn path(should_match: bool, actual: &Trajectory, expected: Result<Expected, PatternError>) {
    let expected = match expected {
        Ok(expected) => expected,
        Err(bad_pattern) => panic!("{bad_pattern}"),
    };
    match expected.compare(actual) {
        Err(undecidable) => panic!("{undecidable}"),
        Ok(Some(mismatch)) => {
            assert!(!should_match, "{mismatch}");
            // There is no schema here to tell an optional field from a misspelt one.
            if let Err(unreadable) = expected.can_read(actual, &|_, _| true) {
                panic!("{unreadable}");
            }
        }
        Ok(None) => assert!(
            should_match,
            "the calls match, and should not: {}",
            actual.path()
        ),
    }
}

/// The body of the macros on order.
#[track_caller]
pub fn called_before(
    should_hold: bool,
    actual: &Trajectory,
    [first, then]: [&str; 2],
    require_both: bool,
) {
    let order = if require_both {
        actual.called_before_requiring_both(first, then)
    } else {
        actual.ran_before(first, then)
    };
    let holds = order.unwrap_or_else(|undecidable| panic!("{undecidable}"));
    let not = if should_hold { "" } else { " not" };
    assert!(
        holds == should_hold,
        "expected {first}{not} to be called before {then}, but {}",
        actual.path()
    );
}
