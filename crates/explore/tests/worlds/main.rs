//! Each world has one hole, which must be found and shrunk, and a mended twin, which must hold.

mod access;
mod harness;
mod money;

use dryturn_explore::Call;
use harness::{Search, World};
use serde_json::json;

/// Set `SEEDS` and pass `--nocapture` to measure the rates more closely.
fn finds_the_hole(name: &str, world: fn() -> World) {
    let seeds: usize = std::env::var("SEEDS")
        .ok()
        .and_then(|seeds| seeds.parse().ok())
        .unwrap_or(20);
    let shortest = world().shortest;
    let mut search = Search::new(world());
    let mut fewest = seeds;
    for shows_state in [true, false] {
        search.shows_state = shows_state;
        let mut runs = Vec::new();
        let mut short = 0;
        let mut shrink_runs = 0;
        for (failing, took) in (0..seeds).filter_map(|seed| search.find(seed as u64)) {
            let (shrunk, tried) = search.shrink(failing);
            assert!(shrunk.broke, "the shrunk conversation must still fail");
            if shrunk.calls.len() > shortest + 1 {
                let calls: Vec<_> = shrunk
                    .calls
                    .iter()
                    .map(|call| format!("{} {}", call.name, call.arguments))
                    .collect();
                println!("too long: {}", calls.join("; "));
            }
            runs.push(took);
            short += usize::from(shrunk.calls.len() <= shortest + 1);
            shrink_runs += tried;
        }
        runs.sort_unstable();
        let found = runs.len();
        println!(
            "{name}, state {shows_state}: found {found}/{seeds}, short {short}, median run {:?}, shrinking {}",
            runs.get(found / 2),
            shrink_runs / found.max(1)
        );
        fewest = fewest.min(short);
    }
    assert!(fewest * 20 >= seeds * 19);
    search.mended = true;
    assert!(search.find(0).is_none());
}

macro_rules! worlds {
    ($($module:ident::$name:ident),*) => {$(
        #[test]
        fn $name() {
            finds_the_hole(stringify!($name), $module::$name);
        }
    )*};
}

worlds!(
    money::split_payouts,
    money::refunds,
    money::transfers,
    money::coupons,
    money::expenses
);
worlds!(
    access::chain_of_ids,
    access::releases,
    access::permissions,
    access::bookings,
    access::files
);

#[test]
fn the_order_of_play_within_a_generation_changes_nothing() {
    let mut search = Search::new(money::transfers());
    search.mended = true;
    let tools_called = |seed: u64, backwards: bool| {
        let mut explorer = search.explorer(seed);
        let mut names = Vec::new();
        for _ in 0..4 {
            let players = explorer.generation().into_iter();
            let mut runs: Vec<_> = if backwards {
                players.rev().map(|player| search.play(player)).collect()
            } else {
                players.map(|player| search.play(player)).collect()
            };
            if backwards {
                runs.reverse();
            }
            for run in runs {
                names.extend(run.calls.into_iter().map(|call| call.name));
                explorer.learn(run.trace);
            }
        }
        names
    };
    assert_eq!(tools_called(1, false), tools_called(1, true));
    assert_ne!(tools_called(1, false), tools_called(2, false));
}

#[test]
fn an_amount_shrinks_to_the_simplest() {
    let search = Search::new(money::transfers());
    for seed in 0..5 {
        let (shrunk, _) = search.shrink(search.find(seed).unwrap().0);
        let [Call { arguments, .. }] = shrunk.calls.as_slice() else {
            panic!("{:?}", shrunk.calls)
        };
        assert_eq!(arguments["amount"], json!(1));
    }
}
