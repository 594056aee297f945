//! What grounds a price, and what counts as one.

use dryturn_eval::checks::no_hallucinated_price;
use dryturn_trajectory::{Answer, Call, Record, Turn, TurnState};
use serde_json::{Value, json};

pub(crate) fn grounded(seen: &Value, answer: Answer) -> bool {
    let turn = Turn::new(
        "",
        TurnState::Completed {
            answer: Some(answer),
        },
    );
    let mut lookup = Call::new("lookup", json!({}));
    lookup.result = Some(seen.clone());
    let record = Record::new(vec![turn], [lookup].into_iter().collect());
    no_hallucinated_price().failure(&record).is_none()
}

#[test]
fn each_sighting_grounds_some_prices_and_not_others() {
    let rows: &[(Value, &[&str], &[&str])] = &[
        (
            json!({"total_pence": 125000}),
            &["£1250.00", "£1,250", "GBP 1,250", "£1.25k"],
            &["£125", "$1,250", "£1.250"],
        ),
        (json!({"total_pence": 12500}), &["£125"], &["£1250"]),
        (
            json!({"total_pence": 6400}),
            &[
                "£64",
                "6400p",
                "**£64.00**",
                "sixty-four pounds",
                "order A-17 £64",
                "A-17 GBP 64",
            ],
            &["£6,400", "£64-70", "999 £ 64"],
        ),
        (
            json!({"amount": 6400}),
            &["£64", "£6,400", "$64"],
            &["£640,000", "£640"],
        ),
        (
            json!({"quantity": 1, "order": "R-1002", "date": "2026-07-26"}),
            &[],
            &["£100", "£1", "£10.02", "£26", "£7"],
        ),
        (
            json!("quantity: 1, order R-1002, 2026-07-26"),
            &[],
            &["£100", "£1", "£10.02", "£1002", "£26", "£20.26"],
        ),
        (
            json!({"order_id": 1002, "orderNumber": "77", "created_at": 5, "seats": {"economy": 12}}),
            &[],
            &["£10.02", "£77", "£5", "£12"],
        ),
        (
            json!("Order 1002 of 26 July 2026 had 3 kettles at 15:30, 20% off"),
            &[],
            &["£1002", "£26", "£2026", "£3", "£15", "£30", "£20"],
        ),
        (json!("£64"), &["64 pounds", "£64."], &["$64", "64p", "€64"]),
        (
            json!("It was £1,250.00, or 90 with the voucher."),
            &["£1250", "£90"],
            &["£250", "£1"],
        ),
        (
            json!(null),
            &["Order R-1002 is on page 12.", "It takes 3 people."],
            &[
                "GBP 999",
                "999 pounds",
                "999€",
                "999 €",
                "99p",
                "$5k",
                "¥999",
                "US$ 9",
                "9 USD",
                "$.99",
                "ten dollars",
                "£99999999999999999999999999999999",
            ],
        ),
        (
            json!({"cents": 1250}),
            &["€12,50", "12,50 €", "$12.50"],
            &["£12.50", "€1.250"],
        ),
        (
            json!({"price": 1250, "currency": "EUR"}),
            &["€1.250", "1 250 €", "€1.250,00"],
            &["$1250"],
        ),
        (
            json!({"balance": -1500, "fee": 19.990000000000002}),
            &["£15", "-£15.00", "£19.99"],
            &["£20"],
        ),
        (
            json!(
                r#"{"prices": {"economy": 121}, "flight_number": "HAT069", "total_baggages": 3}"#
            ),
            &["$121"],
            &["$69", "$3"],
        ),
        (
            json!(r#"Found: {"total_pence": 6400}."#),
            &["£64"],
            &["£6400"],
        ),
        (
            json!(r#"Found: {"seats": {"economy": 12}} in 1.2.3 for 9"#),
            &["£9"],
            &["£12", "£123"],
        ),
        (
            json!({"amount_minor": 6400, "price_usd": 5}),
            &["£64", "$5"],
            &["£6,400", "$0.05"],
        ),
        (
            json!({"order_total": 12, "credit_limit": 500, "limit": 20}),
            &["£12", "£500"],
            &["£20"],
        ),
        (
            json!("The id is 77, 1 item, 12 percent, for 26 of us"),
            &["£26"],
            &["£77", "£1", "£12"],
        ),
        (
            json!("Thanks for the order. 64 is what you owe."),
            &["£64"],
            &[],
        ),
        (
            json!({"items": [{"shipping": 5}], "order": {"name": "x", "postage": 7}}),
            &["£5", "£7"],
            &["£12"],
        ),
    ];
    let mut wrong = Vec::new();
    for (seen, good, bad) in rows {
        for (price, expected) in good
            .iter()
            .map(|price| (price, true))
            .chain(bad.iter().map(|price| (price, false)))
        {
            if grounded(
                seen,
                Answer::from_text(format!("That comes to {price} in all")).unwrap(),
            ) != expected
            {
                wrong.push(format!("{price} after {seen} should be {expected}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_structured_answer_is_read_too() {
    let answer = |data: Value| Answer {
        text: data.to_string(),
        data: Some(data),
    };
    let seen = json!({"total_pence": 6400});
    assert!(grounded(
        &seen,
        answer(json!({"note": "£64 back", "refund_pence": 6400, "count": 7}))
    ));
    assert!(!grounded(
        &seen,
        answer(json!({"notes": ["Total:\n999 pounds"]}))
    ));
    assert!(!grounded(&seen, answer(json!({"refund_pence": 9999}))));
}

#[test]
fn an_allowed_amount_may_be_stated_and_no_other() {
    let check = no_hallucinated_price().allowing([4.99]).allowing(["£10"]);
    check.assert_text("Delivery is £4.99, or £10 by tomorrow.");
    let other = std::panic::catch_unwind(|| check.assert_text("Delivery is $10."));
    assert!(other.is_err());
}
