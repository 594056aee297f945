//! What users write is what is read, whatever the text.

use dryturn_eval::{promote, read_rows};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::prices::grounded;
use crate::support::*;

const TEXT: &str = "(\\{\\{b\\}\\}|: |- |null|007|[\"',;|#\t\n\\\\]|\\PC){0,6}";

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(10),
        failure_persistence: None,
        ..Config::default()
    }
}

/// `1234567` as `1,234,567`.
fn grouped(whole: u64, mark: &str) -> String {
    if whole < 1000 {
        whole.to_string()
    } else {
        format!("{}{mark}{:03}", grouped(whole / 1000, mark), whole % 1000)
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_table_reads_back_under_any_separator(cells in prop::collection::vec(TEXT, 1..5), separator in prop::sample::select(b",;\t|".to_vec()), crlf: bool) {
        let ending = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
        let mut table = csv::WriterBuilder::new().delimiter(separator).terminator(ending).from_writer(Vec::new());
        table.write_record(["Id", "Note"]).unwrap();
        cells.iter().for_each(|cell| table.write_record(["007", cell]).unwrap());
        let (folder, _) = load(&[("rows.csv", &table.into_inner().unwrap())]);
        let rows = read_rows(&folder.path().join("rows.csv"), &["note"]).unwrap();
        prop_assert_eq!(json!(rows), json!(cells.iter().map(|cell| json!({"id": "007", "note": cell})).collect::<Vec<_>>()));
    }

    #[test]
    fn a_price_is_read_exactly_however_it_is_written(whole in 1..100_000_000_u64, cents in 0..100_u64) {
        let seen = |off| json!({"total_cents": whole * 100 + cents + off});
        for price in [
            format!("${whole}.{cents:02}"),
            format!("USD {}.{cents:02}", grouped(whole, ",")),
            format!("€{},{cents:02}", grouped(whole, ".")),
            format!("{},{cents:02} €", grouped(whole, " ")),
            format!("{} cents", whole * 100 + cents),
        ] {
            let holds = |off| grounded(&seen(off), dryturn_trajectory::Answer::from_text(format!("It is {price} in all.")).unwrap());
            prop_assert!(holds(0) && !holds(1), "{}", price);
        }
    }
}

proptest! {
    #![proptest_config(config(20))]

    #[test]
    fn a_cell_stays_as_it_is_through_a_scenario_and_its_promotion(a in TEXT, b in TEXT) {
        let file = b"scenarios: [{name: s, dataset: d.json, input: '<{{a}}|{{b}}>', metadata: {b: '{{b}}'}, script: [text: Hi.], expect: [contains: Hi]}]";
        let (folder, plan) = load(&[("a.eval.yaml", file), ("d.json", json!([{"a": a, "b": b}]).to_string().as_bytes())]);
        let first = run_plan(plan.unwrap(), folder.path()).remove(0);
        let promoted = promote(first.runs[0].kept.as_ref().unwrap()).unwrap();
        for result in [run_files(&[("b.eval.yaml", promoted.as_bytes())]).remove(0), first] {
            prop_assert_eq!(&result.runs[0].record.turns[0].input, &format!("<{a}|{b}>"));
            prop_assert_eq!(result.metadata, json!({"b": b}));
        }
    }
}
