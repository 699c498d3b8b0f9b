//! A name for each type, with values at its edges.

use wf_lang::{Currency, Type, Value};

pub const DECLARATIONS: &str = r#"types: {
    "Count": Int(min: 1, max: 9), "Tip": Money(min: "0.10", max: 50), "Short": Text(max: 2),
    "Code": Pattern("W[0-9]{7}"), "Status": OneOf(["open", "on_hold"]),
    "Reason": Labels({"damaged": ["it broke"], "unwanted": ["I changed my mind"]}),
    "Line": Record({"name": "Text", "price": "Money", "count": "Int", "bought": "Date?"}),
},"#;

/// Name, type, and a JSON list of its ordinary, empty, lowest and highest values. The first names are those of the
/// language's own tests, so that their expressions serve as seeds.
pub const NAMES: &[(&str, &str, &str)] = &[
    ("n", "Int", "[7, 0, -9223372036854775808, 9223372036854775807]"),
    ("price", "Money", r#"["19.99", 0, "-792281625142643375935439503.35", "792281625142643375935439503.35"]"#),
    ("day", "Date", r#"["2024-02-29", "1970-01-01", "0000-01-01", "9999-12-31"]"#),
    ("status", "Status", r#"["on_hold", "open", "open", "on_hold"]"#),
    ("email", "Email", r#"["ana@example.com", "a@b.c", "ß@ß.ß", "a+b@c-d.e.f"]"#),
    ("nothing", "Int?", "[null, 0, -1, null]"),
    ("something", "Int?", "[3, null, -9223372036854775808, 9223372036854775807]"),
    ("xs", "List<Int>", "[[3, 1, 3], [], [-9223372036854775808, -1], [9223372036854775807, 1]]"),
    ("no_prices", "List<Money>", r#"[[], [0], ["-0.01"], ["792281625142643375935439503.35", "0.01"]]"#),
    ("stock", "Map<Int>", r#"[{"b": 2, "a": 1}, {}, {"": -1}, {"a": 9223372036854775807, "b": 1}]"#),
    ("gaps", "Map<Int?>", r#"[{"a": null}, {}, {"a": 0}, {"a": 1, "b": null}]"#),
    ("words", "Text", r#"["{{ price }} {% if %}", "", "\u0000", "ßİŉ 👩‍👧"]"#),
    ("flag", "Bool", "[true, false, false, true]"),
    (
        "rate",
        "Decimal",
        "[0.25, 0.0000000000000000000000000001, -79228162514264337593543950335, 79228162514264337593543950335]",
    ),
    ("wait", "Duration", r#"["3d", "0s", "-9223372036854775807s", "9223372036854775807s"]"#),
    ("count", "Count", "[2, 1, 1, 9]"),
    ("tip", "Tip", r#"[5, "0.10", "0.10", 50]"#),
    ("short", "Short", r#"["ab", "", "é", "ßß"]"#),
    ("code", "Code", r#"["W1000001", "W0000000", "W0000000", "W9999999"]"#),
    ("reason", "Reason", r#"["damaged", "unwanted", "damaged", "unwanted"]"#),
    (
        "line",
        "Line",
        r#"[{"name": "lamp", "price": 60, "count": 2, "bought": "2026-01-05"}, {"name": "", "price": 0, "count": 0},
        {"name": "a", "price": "-0.01", "count": -1}, {"name": "z", "price": 1e26, "count": 9223372036854775807}]"#,
    ),
    (
        "lines",
        "List<Line>",
        r#"[[{"name": "lamp", "price": 60, "count": 2}, {"name": "tent", "price": 5, "count": 1, "bought": "2026-01-05"}],
        [], [{"name": "", "price": 0, "count": 0}], [{"name": "z", "price": 1e26, "count": 9223372036854775807}]]"#,
    ),
];

/// The entries of a `params` or `slots` table.
pub fn table<'a>(names: impl IntoIterator<Item = &'a (&'a str, &'a str, &'a str)>) -> String {
    names.into_iter().map(|(name, ty, _)| format!("{name:?}: {ty:?},")).collect()
}

/// Whether `value` is a `ty`, apart from the bounds and lengths that static typing leaves open.
pub fn fits(ty: &Type, value: &Value, currency: Currency) -> bool {
    match (ty, value) {
        (Type::Optional(inner), _) => *value == Value::None || fits(inner, value, currency),
        (Type::Bool, Value::Bool(_))
        | (Type::Int(_), Value::Int(_))
        | (Type::Decimal(_), Value::Decimal(_))
        | (Type::Text(_), Value::Text(_)) => true,
        (Type::Money(..), Value::Money(amount)) => amount.scale() == currency.digits(),
        // The engine stores a value through `admit`, so these have to come out of it as they went in.
        (Type::Pattern(_) | Type::Email | Type::Enum(_) | Type::Date(_) | Type::Duration, _) => {
            ty.admit(value).as_ref() == Ok(value)
        }
        (Type::List(inner), Value::List(elements)) => elements.iter().all(|it| fits(inner, it, currency)),
        (Type::Map(inner), Value::Record(entries)) => entries.values().all(|it| fits(inner, it, currency)),
        (Type::Record(record), Value::Record(fields)) => {
            record.fields.len() == fields.len()
                && record
                    .fields
                    .iter()
                    .all(|(name, field)| fields.get(name).is_some_and(|it| fits(&field.ty, it, currency)))
        }
        _ => false,
    }
}
