use dryturn_results::{Failure, LoadErrors, Place};

#[test]
fn a_place_in_rust_is_its_caller_and_no_scenario_file() {
    let place = Place::caller();
    assert_eq!(place.line, line!() - 1);
    assert_eq!(&*place.file, file!());
    assert_eq!(place.scenario_file(), None);
}

#[test]
fn errors_name_their_places_one_to_a_line() {
    let whole = Place::whole("a.yaml".as_ref());
    assert_eq!(whole.scenario_file(), Some("a.yaml"));
    let inside = Place {
        line: 3,
        column: 7,
        ..whole.clone()
    };
    let errors = LoadErrors(vec![whole.error("it is empty"), inside.error("a typo")]);
    assert_eq!(
        errors.to_string(),
        "a.yaml: it is empty\na.yaml:3:7: a typo"
    );
}

#[test]
fn a_failure_keeps_its_message_in_step_with_what_happened() {
    let mut miss = Failure::miss(&Place::caller(), "a refund", "there was none");
    miss.append(" at all");
    assert_eq!(miss.happened, "there was none at all");
    assert_eq!(miss.message, "expected a refund, but there was none at all");
    assert!(!miss.always);
    assert!(miss.always().always);
}
