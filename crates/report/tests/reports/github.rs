use dryturn_results::Place;

use crate::samples::*;

#[test]
fn an_annotation_is_one_line_on_its_scenario() {
    insta::assert_snapshot!(report("github", &one_of_each()));
}

#[test]
fn a_whole_file_is_annotated_on_its_first_line() {
    let mut result = failed("s");
    result.place = Place::whole("./a,b.yaml".as_ref());
    let written = report("github", &[result]);
    assert!(
        written.starts_with("::error file=a%2Cb.yaml,line=1,"),
        "{written}"
    );
}
