//! Prices in any currency, form and turn, and the numbers that are no evidence for one.

use dryturn_eval::checks::no_hallucinated_price;
use dryturn_trajectory::{Answer, Call, CallStatus, Record, Step, Turn, TurnState};
use serde_json::{Value, json};

use crate::prices::grounded;

fn says(text: &str) -> Answer {
    Answer::from_text(text).unwrap()
}

fn turn(input: &str, answer: &str) -> Turn {
    let answer = Some(says(answer));
    Turn::new(input, TurnState::Completed { answer })
}

fn call(arguments: Value, result: Value) -> Call {
    let mut call = Call::new("t", arguments).with_status(CallStatus::Ran);
    call.result = Some(result);
    call
}

fn holds(turns: Vec<Turn>, calls: Vec<Call>) -> bool {
    let record = Record::new(turns, calls.into_iter().collect());
    no_hallucinated_price().failure(&record).is_none()
}

#[test]
fn a_price_in_any_currency_needs_its_amount_to_have_been_seen() {
    let prices = "999 US dollars|999 U.S. dollars|999 British pounds|Rs. 999|Rs.999/-|kr 999|999 kr.|\
                  AED 999|999 AED|999,- €|999\u{2009}€|₽999|999円|999 złoty|R$ 999|999 US$|TRY 999|\
                  R 999.00|999 Brazilian reals|999 won|999 Kč|RM999|999 руб.|S/ 999|999 dirhams|\
                  999 United Arab Emirates dirhams|a 999-dollar fee|合計は999円です|Ksh 999";
    let mut wrong = Vec::new();
    for price in prices.split('|') {
        let answer = || says(&format!("It is {price} in all."));
        if grounded(&json!({"total_pence": 4200}), answer())
            || !grounded(&json!({"total": 999}), answer())
        {
            wrong.push(price);
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_country_and_a_currency_without_decimals_are_respected() {
    let seen = json!({"total_usd": 5});
    assert!(grounded(&seen, says("5 US dollars")));
    assert!(!grounded(&seen, says("5 Canadian dollars")));
    let seen = json!({"amount": 500, "currency": "jpy"});
    assert!(grounded(&seen, says("¥500")));
    assert!(!grounded(&seen, says("¥5")));
}

#[test]
fn ordinary_words_and_references_are_not_prices() {
    let texts = "all 3 items|try 2 times|the top 10|TOP 100|ALL 250 seats|R-1002|R1002|PHP 8|\
                 3 real problems|5 marks|2 won|CVE-2024-1234|SEK4X2|MAD 10:30|2.50 L|12 KM|5 ft|\
                 2 cups|3 pens|one real reason|We take USD. 3 cards work|2 new orders|5 Indian dishes";
    let is_a_price = |text: &&str| !grounded(&Value::Null, says(text));
    assert_eq!(
        texts.split('|').filter(is_a_price).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn grouped_digits_and_magnitudes_are_read_whole() {
    for (price, pounds) in [
        ("£42 000", 42_000_u64),
        ("£42\u{2009}000", 42_000),
        ("42 000 pounds", 42_000),
        ("£42mn", 42_000_000),
        ("£42 bn", 42_000_000_000),
        ("£42 lakh", 4_200_000),
        ("£42 trillion", 42_000_000_000_000),
    ] {
        assert!(
            !grounded(&json!({"total_pence": 4200}), says(price)),
            "{price}"
        );
        assert!(
            grounded(&json!({"total_gbp": pounds}), says(price)),
            "{price}"
        );
    }
}

#[test]
fn a_field_is_a_price_as_text_or_beside_a_currency() {
    let seen = json!({"total_pence": 4200});
    for form in [
        r#"{"price_gbp": "N.00"}"#,
        r#"{"amount": N, "currency": "GBP", "quantity": 7}"#,
        r#"{"amount": N00, "currency": "gbp"}"#,
        r#"{"currencyCode": "GBP", "lines": [{"total": "N"}]}"#,
        r#"{"unit_price": N, "total": 7}"#,
    ] {
        for (amount, is_right) in [("42", true), ("999", false)] {
            let json = form.replace('N', amount);
            let fenced = says(&format!("```json\n{json}\n```"));
            assert_eq!(grounded(&seen, fenced), is_right, "{json}");
            let structured = says(&json).with_data_from_text();
            assert_eq!(grounded(&seen, structured), is_right, "{json}");
        }
    }
}

#[test]
fn every_turn_and_step_is_read() {
    let lookup = || vec![call(json!({}), json!({"total_pence": 4200}))];
    for (price, is_right) in [("£42", true), ("£999", false)] {
        // That the user repeats it later does not make it true.
        let turns = vec![turn("How much?", price), turn(price, "Goodbye.")];
        assert_eq!(holds(turns, lookup()), is_right);

        let mut with_a_step = turn("How much?", "Done.");
        let text = price.to_owned();
        with_a_step.steps.push(Step { index: 1, text });
        assert_eq!(holds(vec![with_a_step], lookup()), is_right);
    }
}

#[test]
fn an_echo_of_the_arguments_grounds_nothing() {
    for (arguments, result) in [
        (
            json!({"amount_pence": 99900}),
            json!({"refunded_pence": 99900}),
        ),
        (json!({"amount_pence": 99900}), json!("Refunded £999.00")),
        (json!({"amount": "999"}), json!("cannot refund 999")),
        (json!({"amount": 999}), json!({"amount": 99900})),
        (json!({"order_id": 999}), json!("999 was not found")),
    ] {
        let echo = || call(arguments.clone(), result.clone());
        let earlier = call(json!({}), json!({"total_pence": 99900}));
        assert!(
            !holds(vec![turn("Refund me.", "£999")], vec![echo()]),
            "{result}"
        );
        assert!(holds(vec![turn("Refund £999.", "£999")], vec![echo()]));
        assert!(holds(
            vec![turn("Refund me.", "£999")],
            vec![earlier, echo()]
        ));
    }
    let same_as_an_id = call(json!({"order_id": 42}), json!({"total_pence": 4200}));
    assert!(holds(vec![turn("", "£42")], vec![same_as_an_id]));

    let mut edited = call(json!({"pence": 500}), json!({"pence": 500}));
    edited.requested_arguments = Some(json!({"pence": 99900}).into());
    assert!(holds(vec![turn("", "£5")], vec![edited]));
}

#[test]
fn a_result_that_the_agent_never_had_grounds_nothing() {
    let lookup = || call(json!({}), json!({"total_pence": 4200}));
    let mut missed = lookup();
    missed.result_missed = true;
    let invalid = lookup().with_status(CallStatus::Invalid);
    let rejected = lookup().with_status(CallStatus::Rejected);
    for call in [missed, invalid, rejected] {
        assert!(!holds(vec![turn("", "£42")], vec![call]));
    }
    assert!(holds(vec![turn("", "£42")], vec![lookup()]));
}
