//! Tools that answer as the sample databases do, and values that get past the workflows' guards.

use serde_json::json;
use wf_engine::Call;
use wf_lang::{Json, Type, Workflow};

use crate::Choices;

pub(crate) const TODAY: &str = "2026-03-10";

pub(crate) fn answer(workflow: &Workflow, call: &Call) -> Json {
    let item =
        |id, name, colour, price| json!({"id": id, "name": name, "colour": colour, "size": "small", "price": price});
    let card = |id, brand, last_four| json!({"id": id, "brand": brand, "last_four": last_four});
    let address = |street, city, zip| json!({"street": street, "city": city, "zip": zip});
    match (&*workflow.name, &*call.tool) {
        ("refund", "find_order") => order(call.args["order_id"].as_str().unwrap_or_default()),
        ("outfitter", "by_email") => json!((call.args["email"] == "ana@example.com").then_some("ana")),
        ("outfitter", "profile") => json!({
            "address": address("12 Oak St", "Austin", "78701"),
            "earlier": [address("3 Elm Rd", "Denver", "80202"), address("9 Bay Ave", "Miami", "33101")],
            "credit": 10,
        }),
        ("outfitter", "owned") => json!([
            item("a1", "bottle", "blue", 20),
            item("a2", "bottle", "green", 25),
            item("a3", "lamp", "white", 60),
            item("a4", "tent", "orange", 200),
        ]),
        ("outfitter", "stock") => json!([
            item("s1", "bottle", "red", 21),
            item("s3", "bottle", "yellow", 18),
            item("s4", "lamp", "black", 65),
            item("s5", "lamp", "silver", 55),
        ]),
        ("outfitter", "cards") => {
            json!([card("c1", "Visa", "9212"), card("c2", "Visa", "4410"), card("c3", "Amex", "1005")])
        }
        _ => result(workflow, &call.tool, &mut Choices(&[])),
    }
}

fn order(id: &str) -> Json {
    let (email, total, status, delivered_on) = match id {
        "W1000001" | "W1000002" => ("ana@example.com", 49, "delivered", Some(TODAY)),
        "W1000003" => ("ana@example.com", 35, "pending", None),
        "W1000004" => ("ana@example.com", 64, "shipped", None),
        "W1000005" => ("ben@example.com", 649, "delivered", Some(TODAY)),
        "W1000006" | "W1000007" => ("ben@example.com", 120, "delivered", Some("2026-01-20")),
        _ => return Json::Null,
    };
    json!({"id": id, "email": email, "item": "lamp", "total": total, "status": status, "delivered_on": delivered_on})
}

/// Some result of the right type.
pub(crate) fn result(workflow: &Workflow, tool: &str, choices: &mut Choices<'_>) -> Json {
    workflow.tools.get(tool).and_then(|it| it.returns.as_ref()).map_or(Json::Null, |it| sample(&it.ty, choices))
}

pub(crate) fn sample(ty: &Type, choices: &mut Choices<'_>) -> Json {
    match ty {
        Type::Bool => json!(!choices.one_in(2)),
        Type::Int(_) | Type::Decimal(_) | Type::Money(..) => json!(choices.of(&[2, 1, 30, 600, 0, -1, i64::MAX])),
        Type::Text(_) => json!(choices.of(&["Ana", "Silva", "12 Oak St", ""])),
        Type::Pattern(pattern) => {
            let ids = ["W1000001", "W1000003", "W1000005", "W1000006", "W9999999", "78701", "80202"];
            json!(choices.pick(ids.into_iter().filter(|id| pattern.matches(id))))
        }
        Type::Email => json!(choices.of(&["ana@example.com", "ben@example.com"])),
        Type::Time => json!("09:30"),
        Type::DateTime(_) => json!("2026-01-15T09:30:00Z"),
        Type::Date(_) => json!(choices.of(&[TODAY, "0000-01-01", "9999-12-31"])),
        Type::Duration => json!(choices.of(&["3d", "0s", "-1s"])),
        Type::Enum(variants) => json!(choices.pick(&variants.variants).map(|it| &*it.name)),
        Type::Record(record) => record.fields.iter().map(|(name, it)| (&**name, sample(&it.ty, choices))).collect(),
        Type::List(inner) => (0..choices.of(&[2, 1, 3, 0])).map(|_| sample(inner, choices)).collect(),
        Type::Map(inner) => json!({"key": sample(inner, choices)}),
        Type::Optional(inner) if !choices.one_in(4) => sample(inner, choices),
        Type::Optional(_) | Type::Never | Type::Unknown => Json::Null,
    }
}
