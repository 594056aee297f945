//! Every mode against the definition: try all the pairings that there are.

use dryturn_trajectory::{
    Args, Call, CallStatus, CallsSeen, Expected, ExpectedCall, Mode, Parallel, Pattern, Rules,
    Trajectory,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

type Wanted = (&'static str, Value);

fn fits((name, pattern): &Wanted, call: &Call, rules: &Rules) -> bool {
    let args = rules.args_by_tool.get(*name).copied().unwrap_or(rules.args);
    *name == call.name
        && (pattern.is_null()
            || Pattern::parse(pattern)
                .unwrap()
                .matches(call.arguments.object().unwrap(), args))
}

/// Whether the expected calls from `chosen.len()` on can each be given a partner, or none.
fn oracle(
    wanted: &[Wanted],
    seen: &[&Call],
    rules: &Rules,
    chosen: &mut Vec<Option<usize>>,
) -> bool {
    let Some(next) = wanted.get(chosen.len()) else {
        let partners: Vec<usize> = chosen.iter().flatten().copied().collect();
        let (all_wanted, all_seen) = (partners.len() == wanted.len(), partners.len() == seen.len());
        let may_swap = |a: usize, b: usize| {
            rules.parallel == Parallel::AnyOrder && seen[a].step == seen[b].step
        };
        let ordered = partners
            .windows(2)
            .all(|pair| pair[0] < pair[1] || may_swap(pair[0], pair[1]));
        return match rules.mode {
            Mode::Strict => all_wanted && all_seen && ordered,
            Mode::Unordered => all_wanted && all_seen,
            Mode::Superset => all_wanted,
            Mode::Subset => all_seen,
            Mode::InOrder => all_wanted && ordered,
        };
    };
    let free: Vec<_> = (0..seen.len())
        .filter(|&at| !chosen.contains(&Some(at)) && fits(next, seen[at], rules))
        .collect();
    free.into_iter().map(Some).chain([None]).any(|partner| {
        chosen.push(partner);
        let found = oracle(wanted, seen, rules, chosen);
        chosen.pop();
        found
    })
}

fn expected(wanted: &[Wanted], rules: &Rules) -> Expected {
    Expected::new(wanted.iter().map(|(name, arguments)| {
        ExpectedCall::parse(&json!({"name": name, "arguments": arguments})).unwrap()
    }))
    .rules(rules.clone())
}

fn one_of<T: Clone + std::fmt::Debug + 'static>(
    options: &[T],
) -> impl Strategy<Value = T> + use<T> {
    prop::sample::select(options.to_vec())
}

fn rules() -> impl Strategy<Value = Rules> {
    let args = || {
        one_of(&[
            Args::Exact,
            Args::Exact,
            Args::Subset,
            Args::Subset,
            Args::Ignore,
        ])
    };
    let mode = one_of(&[
        Mode::Strict,
        Mode::Unordered,
        Mode::Superset,
        Mode::Subset,
        Mode::InOrder,
    ]);
    let (parallel, seen) = (
        one_of(&[Parallel::AsListed, Parallel::AnyOrder]),
        one_of(&[CallsSeen::Started, CallsSeen::Requested]),
    );
    (mode, args(), prop::option::of(args()), parallel, seen).prop_map(
        |(mode, args, for_g, parallel, calls_seen)| Rules {
            mode,
            args,
            args_by_tool: for_g
                .map(|args| ("g".to_owned(), args))
                .into_iter()
                .collect(),
            parallel,
            calls_seen,
        },
    )
}

/// Expected calls, and a shuffle of actual ones that are near enough to match often.
fn lists() -> impl Strategy<Value = (Vec<Wanted>, Trajectory)> {
    let values = [
        json!({"a": 1}),
        json!({"a": 1.0}),
        json!({"a": 2}),
        json!({"a": true}),
        json!({"a": 1, "b": [2]}),
    ];
    let patterns = [
        json!(null),
        json!({}),
        json!({"a": "$any"}),
        json!({"a": {"$gt": 1}}),
        json!({"a": 1, "b": "$any"}),
    ];
    let pair = (
        one_of(&["f", "f", "g"]),
        one_of(&values),
        prop::option::of(one_of(&patterns)),
        0..12,
        any::<bool>(),
        0..4_usize,
    );
    prop::collection::vec(pair, 0..7).prop_map(|pairs| {
        let wanted = pairs
            .iter()
            .filter(|pair| pair.3 != 0)
            .map(|(name, value, pattern, ..)| (*name, pattern.clone().unwrap_or(value.clone())));
        let mut given: Vec<_> = pairs
            .iter()
            .enumerate()
            .filter(|(_, pair)| pair.3 != 1)
            .collect();
        given.sort_by_key(|(at, pair)| at + pair.5);
        let mut step = 0;
        let calls = given
            .into_iter()
            .map(|(_, (name, value, _, outcome, new_step, _))| {
                step += usize::from(*new_step);
                let mut call = Call::new(*name, value.clone());
                call.step = step;
                call.status = if *outcome == 2 {
                    CallStatus::Rejected
                } else {
                    CallStatus::Ran
                };
                call
            });
        (wanted.collect(), Trajectory::new(calls.collect(), None))
    })
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_mode_agrees_with_brute_force((mut wanted, mut actual) in lists(), rules in rules(), padded in prop::bool::weighted(0.2)) {
        let seen: Vec<_> = actual.calls.iter().filter(|call| rules.calls_seen == CallsSeen::Requested || call.status == CallStatus::Ran).collect();
        let truth = oracle(&wanted, &seen, &rules, &mut Vec::new());
        // The same calls on both sides change no verdict, and take the lists past the short cut for few calls.
        for n in (0..40).filter(|_| padded) {
            wanted.push(("pad", json!({"n": n})));
            let mut pad = Call::new("pad", json!({"n": n}));
pad.step = 99;
actual.calls.push(pad);
        }
        let expected = expected(&wanted, &rules);
        prop_assert_eq!(expected.matches(&actual), Ok(truth));
        let mismatch = expected.compare(&actual).unwrap();
        prop_assert_eq!(mismatch.is_none(), truth);
        if let Some(mismatch) = mismatch {
            prop_assert!(!mismatch.faults.is_empty());
            prop_assert!(mismatch.pairs.iter().all(|&(left, right)| fits(&wanted[left], &actual.calls[right], &rules)));
        }
    }
}
