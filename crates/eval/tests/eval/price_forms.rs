//! Prices whose currency stands apart from them, and numbers that only look like prices.

use dryturn_eval::checks::no_hallucinated_price;
use dryturn_trajectory::{Answer, Record, Turn, TurnState};
use serde_json::{Value, json};

fn grounded(seen: Value, answer: &str) -> bool {
    crate::prices::grounded(&seen, Answer::from_text(answer).unwrap())
}

#[test]
fn a_price_is_found_apart_from_its_currency() {
    for form in [
        "between # and 64 dollars",
        "# to 64 dollars",
        "$64 to #",
        "between $64 and #.",
        "Price (USD): #",
        "**Price in dollars:** #",
        "USD: #",
        "| Bags | Price ($) |\n|--|--|\n| 2 | # |",
        "| Item | Bag |\n|--|--|\n| Fee (EUR) | **#** |",
        "# more dollars",
        "#+ dollars",
        "`#` dollars",
        "$<b>#</b>",
        "&pound;#",
        "＄#",
        "The weight fee is # pounds",
    ] {
        let answer = form.replace('#', "99");
        assert!(!grounded(json!({"price": 64}), &answer), "{answer}");
        assert!(grounded(json!({"prices": [64, 99]}), &answer), "{answer}");
    }
}

#[test]
fn other_numbers_near_a_currency_are_not_prices() {
    for answer in [
        "Your bag may weigh 50 pounds",
        "The weight limit is 50 pounds",
        "Up to 50 pounds (23 kg)",
        "Weight (pounds): 50",
        "A 1080p screen for $64",
        "I refunded $64 to 2 cards",
        "I sent $64 to 975 Sunset Drive",
        "It is $64 and 2 of them are left",
        "It is $64 or 20% of the fare",
        "I changed order 1002 to 64 dollars",
    ] {
        assert!(grounded(json!({"price": 64}), answer), "{answer}");
    }
    assert!(!grounded(json!({"price": 64}), "It costs 720p"));
}

#[test]
fn a_number_grounds_only_a_price_in_its_own_unit() {
    let in_euros = json!({"currency": "EUR", "items": [{"price": 64}]});
    let nearest = json!({"currency": "EUR", "price": {"amount": 64, "currency": "USD"}});
    for (seen, wrong, right) in [
        (json!({"price": 64}), "64 cents", "$64"),
        (json!({"price": 64}), "$0.64", "$64"),
        (json!({"price": 150, "currency": "USD"}), "150¢", "$150"),
        (json!({"price_cents": 64}), "$64", "64 cents"),
        (json!({"price": 0.64}), "$64", "64 cents"),
        (json!({"weight_kg": 23, "price_kg": 5}), "$23", "$5"),
        (json!({"weight_pounds": 23, "fee": 5}), "£23", "£5"),
        (json!({"address1": "975 Elm", "fee": 5}), "$975", "$5"),
        (json!("To 975 Sunset Drive for 5"), "$975", "$5"),
        (json!("23 kg for 5"), "$23", "$5"),
        (in_euros, "$64", "€64"),
        (nearest, "€64", "$64"),
    ] {
        assert!(!grounded(seen.clone(), wrong), "{wrong} after {seen}");
        assert!(grounded(seen.clone(), right), "{right} after {seen}");
    }
}

#[test]
fn a_log_that_ends_on_the_user_is_read_unless_the_agent_said_nothing() {
    let holds = |said: Option<&str>| {
        let answer = said.and_then(Answer::from_text);
        let turns = vec![
            Turn::new("Is it $64?", TurnState::Completed { answer }),
            Turn::new("Thanks", TurnState::Completed { answer: None }),
        ];
        let record = Record::new(turns, Default::default());
        no_hallucinated_price().failure(&record).is_none()
    };
    assert!(holds(Some("It is $64.")));
    assert!(!holds(Some("It is $99.")));
    assert!(!holds(None));
}
