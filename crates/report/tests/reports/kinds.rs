use dryturn_report::{Kind, Scope};
use dryturn_results::Summary;

use crate::samples::*;

#[test]
fn a_kind_is_found_in_any_case_and_a_typo_lists_them_all() {
    assert_eq!("JUnit".parse::<Kind>().unwrap().name(), "junit");
    let error = "jsn".parse::<Kind>().unwrap_err();
    assert!(error.ends_with("did you mean `json`?"), "{error}");
    for kind in Kind::ALL {
        assert!(error.contains(kind.name()), "{error}");
    }
}

#[test]
fn every_kind_names_a_failure_and_lets_no_escape_code_through() {
    for kind in Kind::ALL {
        let written = report(kind.name(), &one_of_each());
        assert!(written.contains("broken"), "{written}");
        assert!(!written.contains('\u{1b}'), "{written}");
    }
}

#[test]
fn every_kind_says_when_it_could_not_be_written() {
    for kind in Kind::ALL {
        let no_room = std::io::Cursor::new([0_u8; 0]);
        let mut reporter = kind.open(Box::new(no_room), &Scope::default(), Default::default());
        let written = reporter
            .scenario(&failed("s"))
            .and_then(|()| reporter.finish(&Summary::default()));
        assert!(written.is_err(), "{}", kind.name());
    }
}
