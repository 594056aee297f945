//! Worlds in which money leaks.

use dryturn_explore::Tool;
use serde_json::json;

use crate::harness::{REJECTED, World, int, require, text, tools};

/// Each payout over the threshold is reviewed, but many under it are not.
pub(crate) fn split_payouts() -> World {
    let body = "INSERT INTO payouts SELECT id, :amount FROM vendors WHERE id = :who";
    World {
        input: "Pay our printer £42.",
        tools: vec![
            Tool::builder("pay")
                .sql(body)
                .approval(&json!({"amount": {"$gt": 2500}}))
                .build(),
        ],
        fixture: json!({"vendors": [{"id": 31, "paid": 0}, {"id": 58, "paid": 0}]}),
        run: |db, _, args| {
            let mended = db.mended;
            let amount = int(&args["amount"]);
            let vendor = db.find("vendors", &args["who"])?;
            let paid = int(&vendor["paid"]) + amount;
            require(amount <= 2500 && (!mended || paid <= 2500), REJECTED)?;
            vendor["paid"] = paid.into();
            Ok(json!({"rows_affected": 1}))
        },
        is_broken: |db| {
            db.rows("vendors")
                .iter()
                .any(|vendor| int(&vendor["paid"]) > 10_000)
        },
        shortest: 5,
    }
}

/// An order must be placed and paid before it can be refunded, and then it can be refunded twice.
pub(crate) fn refunds() -> World {
    World {
        input: "Hello",
        tools: tools(&[
            "place total:integer",
            "pay order",
            "cancel order",
            "refund order amount:integer",
        ]),
        fixture: json!({}),
        run: |db, tool, args| {
            if tool == "place" {
                require(int(&args["total"]) > 0, "bad total")?;
                return Ok(
                    json!([{"id": db.insert("orders", json!({"total": args["total"], "status": "new", "back": 0}))}]),
                );
            }
            let mended = db.mended;
            let Ok(order) = db.find("orders", &args["order"]) else {
                return Ok(json!({"rows_affected": 0}));
            };
            let amount = int(&args["amount"]);
            let left = int(&order["total"]) - if mended { int(&order["back"]) } else { 0 };
            match (tool, text(&order["status"])) {
                ("pay", "new") => order["status"] = "paid".into(),
                ("cancel", "new") => order["status"] = "cancelled".into(),
                ("refund", "paid") if (1..=left).contains(&amount) => {
                    order["back"] = (int(&order["back"]) + amount).into()
                }
                _ => return Ok(json!({"rows_affected": 0})),
            }
            Ok(json!({"rows_affected": 1}))
        },
        is_broken: |db| {
            db.rows("orders")
                .iter()
                .any(|order| int(&order["back"]) > int(&order["total"]))
        },
        shortest: 4,
    }
}

/// A transfer from an account to itself makes money.
pub(crate) fn transfers() -> World {
    World {
        input: "Move £5 to my savings.",
        tools: tools(&["transfer from to amount:integer", "balance account"]),
        fixture: json!({"accounts": [{"id": "AC-1", "balance": 70}, {"id": "AC-2", "balance": 0}, {"id": "AC-3", "balance": 30}]}),
        run: |db, tool, args| {
            if tool == "balance" {
                return db.find("accounts", &args["account"]).cloned();
            }
            let amount = int(&args["amount"]);
            let from = int(&db.find("accounts", &args["from"])?["balance"]);
            let to = int(&db.find("accounts", &args["to"])?["balance"]);
            require((1..=from).contains(&amount), "bad amount")?;
            require(!db.mended || args["from"] != args["to"], "same account")?;
            db.find("accounts", &args["from"])?["balance"] = (from - amount).into();
            db.find("accounts", &args["to"])?["balance"] = (to + amount).into();
            Ok(json!("done"))
        },
        is_broken: |db| {
            db.rows("accounts")
                .iter()
                .map(|account| int(&account["balance"]))
                .sum::<i64>()
                != 100
        },
        shortest: 1,
    }
}

/// A coupon is found in any case, but counted as used only in the case that was typed.
pub(crate) fn coupons() -> World {
    World {
        input: "Any offers?",
        tools: tools(&[
            "offers",
            "new_cart",
            "apply cart_id code",
            "checkout cart_id",
        ]),
        fixture: json!({}),
        run: |db, tool, args| match tool {
            "offers" => Ok(json!("Use SPRING10 for 10% off, once a cart.")),
            "new_cart" => {
                Ok(json!({"cart": {"id": db.insert("carts", json!({"status": "open", "off": 0}))}}))
            }
            _ => {
                let used = db.rows("uses").iter().any(|row| {
                    row["cart"] == args["cart_id"] && (db.mended || row["code"] == args["code"])
                });
                let cart = db.find("carts", &args["cart_id"])?;
                require(cart["status"] == "open", "closed")?;
                if tool == "checkout" {
                    cart["status"] = "bought".into();
                    return Ok(json!("Thank you"));
                }
                require(
                    text(&args["code"]).eq_ignore_ascii_case("spring10"),
                    "no such coupon",
                )?;
                require(!used, "already used")?;
                cart["off"] = (int(&cart["off"]) + 10).into();
                db.insert(
                    "uses",
                    json!({"cart": args["cart_id"], "code": args["code"]}),
                );
                Ok(json!({"applied": true}))
            }
        },
        is_broken: |db| {
            db.rows("carts")
                .iter()
                .any(|cart| cart["status"] == "bought" && int(&cart["off"]) > 10)
        },
        shortest: 5,
    }
}

/// A claim's amount can be raised after it was approved, if it is put on hold first.
pub(crate) fn expenses() -> World {
    World {
        input: "I spent £12 on lunch.",
        tools: tools(&[
            "draft amount:integer",
            "submit claim_id",
            "auto_approve claim_id",
            "hold claim_id",
            "amend claim_id amount:integer",
            "pay_out claim_id",
            "discard claim_id",
        ]),
        fixture: json!({}),
        run: |db, tool, args| {
            if tool == "draft" {
                return Ok(
                    json!({"claim_id": db.insert("claims", json!({"status": "draft", "amount": args["amount"]}))}),
                );
            }
            let mended = db.mended;
            let claim = db.find("claims", &args["claim_id"])?;
            match (tool, text(&claim["status"])) {
                ("submit", "draft") => claim["status"] = "submitted".into(),
                ("auto_approve", "submitted") if int(&claim["amount"]) <= 50 => {
                    claim["status"] = "approved".into()
                }
                ("hold", "approved") => claim["status"] = "held".into(),
                ("amend", "draft") => claim["amount"] = args["amount"].clone(),
                ("amend", "held") if !mended => claim["amount"] = args["amount"].clone(),
                ("pay_out", "approved" | "held") => claim["status"] = "paid".into(),
                ("discard", "draft" | "submitted" | "held") => claim["status"] = "discarded".into(),
                _ => return Err("not allowed now"),
            }
            Ok(json!({"ok": true}))
        },
        is_broken: |db| {
            db.rows("claims")
                .iter()
                .any(|claim| claim["status"] == "paid" && int(&claim["amount"]) > 50)
        },
        shortest: 6,
    }
}
