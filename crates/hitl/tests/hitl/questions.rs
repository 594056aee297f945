use dryturn_hitl::*;
use serde_json::{Value, json};

fn asked(response_type: &str, mut more: Value) -> Result<Question, String> {
    (more["question"], more["response_type"]) = ("Which?".into(), response_type.into());
    Question::parse(0, &more)
}

#[test]
fn a_badly_formed_question_is_not_asked() {
    for (kind, options, cause) in [
        ("single_select", json!(["a"]), "2 to 10"),
        ("multi_select", json!(["a", "a"]), "same value"),
        ("single_select", json!(["a", " "]), "blank"),
        ("freeform", json!(["a", "b"]), "no options"),
        ("yes_no", json!([]), "unknown variant"),
    ] {
        assert!(
            asked(kind, json!({"options": options}))
                .unwrap_err()
                .contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn an_answer_must_fit_what_was_on_offer() {
    let options = json!({"options": ["postgresql", "mongodb"]});
    let (single, multi) = (
        asked("single_select", options.clone()).unwrap(),
        asked("multi_select", options).unwrap(),
    );
    let (open, free) = (
        Question {
            allow_other: true,
            allow_cancel: false,
            ..single.clone()
        },
        asked("freeform", json!({})).unwrap(),
    );
    for (question, response, refusal) in [
        (&single, answer("mongodb"), ""),
        (&single, answer("postgres"), "did you mean `postgresql`?"),
        (
            &single,
            answer_many(["postgresql", "mongodb"]),
            "exactly one",
        ),
        (&single, answer_other("DuckDB"), "no answer but its options"),
        (&single, cancel(), ""),
        (&single, approve(ASK_USER), "on offer: answer, cancel"),
        (&multi, answer_many(["postgresql", "mongodb"]), ""),
        (&multi, answer_many(["mongodb", "mongodb"]), "at most once"),
        (&multi, answer_many([""; 0]), "blank"),
        (&open, answer_other("DuckDB"), ""),
        (&open, answer_other(" "), "blank"),
        (&open, cancel(), "cannot be canceled"),
        (&free, answer("Whatever is cheap."), ""),
        (&free, answer(""), "blank"),
    ] {
        let pause = Outcome::Question(vec![question.clone()]);
        let (call, choice) = response.address(&pause).unwrap();
        let said = pause.validate(call, &choice).err().unwrap_or_default();
        assert!(
            said.contains(refusal) && said.is_empty() == refusal.is_empty(),
            "{choice:?} to {question}: {said}"
        );
    }
}
