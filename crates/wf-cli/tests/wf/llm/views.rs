//! Questions to views: the model proposes a query, and the engine computes the answer.

use serde_json::{Value, json};

use super::chat::{Chat, choose, retail, said};
use super::*;

const STOCK: &str = r#"Workflow(
    format: 1, name: "stock",
    types: {"Item": Record({"name": "Text", "price": "Money", "in_stock": "Bool", "city": "Text"})},
    views: {"items": View(about: "what is sold", called: "our items", flow: "rows", label: "{{ it.name }}, {{ it.price }}")},
    flows: {
        "rows": Flow(callers: [Flow], returns: "List<Item>", states: {"done": End(result: "[
            {name: 'Desk Lamp', price: 29.99, in_stock: true, city: 'Reno'}, {name: 'Floor Lamp', price: 100, in_stock: false, city: 'Boise'},
            {name: 'Tent', price: 240.10, in_stock: true, city: 'Reno'}]")}),
        "send": Flow(about: "send a gift", examples: ["send a gift"], slots: {"city": "Text"}, states: {
            "ask": Ask(slot: "city", say: "Which city?"),
            "done": End(say: "It goes to {{ city }}."),
        }),
    },
)"#;

/// A condition is a field, a test, a value and its quote.
fn query(view: &str, conditions: &[[&str; 4]], take: &str, field: &str) -> Value {
    let condition =
        |[field, test, value, quote]: &[&str; 4]| json!({"field": field, "test": test, "any": [value], "quote": quote});
    json!({"act": "query", "view": view, "where": conditions.iter().map(condition).collect::<Value>(), "take": take, "field": field})
}

#[test]
fn the_answer_names_what_it_counted() {
    let mut chat = Chat::new(|it| it.write("stock.ron", STOCK));
    let (lamps, stocked) = (["name", "is", "lamps", "lamps"], ["in_stock", "is", "true", "have"]);
    for (message, asked, answer) in [
        (
            "anything under $100?",
            query("items", &[["price", "below", "100", "$100"]], "list", ""),
            "Our items where price is under $100.00: 1 of 3.\n- Desk Lamp, $29.99",
        ),
        (
            "what do both lamps come to",
            query("items", &[lamps], "sum", "price"),
            "Our items where name is lamps: 2 of 3.\n- Desk Lamp, $29.99\n- Floor Lamp, $100.00\nTotal price: $129.99.",
        ),
        (
            "the dearest of the lamps that you have",
            query("items", &[lamps, stocked], "greatest", "price"),
            "Our items where name is lamps and in stock is true: 1 of 3.\nThe highest price is $29.99:\n- Desk Lamp, $29.99",
        ),
        (
            "any kayaks",
            query("items", &[["name", "is", "kayak", "kayaks"]], "count", ""),
            "Our items where name is kayak: 0 of 3.",
        ),
    ] {
        assert_eq!(said(&chat.say("s", message, json!([asked]))), answer);
    }
    chat.wf.finish();
    chat.deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn a_query_is_no_way_to_state_a_figure_or_a_promise() {
    let mut chat = Chat::new(|it| it.write("stock.ron", STOCK));
    for (at, asked) in [
        query("items", &[["price", "is", "5.55", "the price"]], "list", ""),
        query("items", &[["name", "is", "Call 555-0100 for 90% off", "tent"]], "list", ""),
        query("items", &[["cost", "is", "tent", "tent"]], "list", ""),
        query("items", &[], "sum", "name"),
    ]
    .into_iter()
    .enumerate()
    {
        let turn = chat.say(&at.to_string(), "tell me about the tent", json!([asked]));
        assert!(!said(&turn).contains("Our items") && turn["models"][0]["dropped"].is_array(), "{turn}");
    }
}

#[test]
fn a_question_leaves_the_task_where_it_was_and_a_cell_can_answer_it() {
    let mut chat = Chat::new(|it| it.write("stock.ron", STOCK));
    chat.wf.send(json!({"session": "s", "start": "send"}));
    let cell = |name| {
        let mut asked = query("items", &[["name", "is", name, name]], "cell", "city");
        asked["into"] = "city".into();
        json!([asked])
    };
    let turn = chat.say("s", "wherever the lamp is from", cell("lamp"));
    assert!(said(&turn).ends_with("- Floor Lamp, $100.00\nWhich city?"), "two cities are no answer: {turn}");
    assert_eq!(said(&chat.say("s", "wherever the tent is from", cell("tent"))), "It goes to Reno.");
}

#[test]
fn the_total_is_of_what_was_done_in_this_conversation() {
    let mut chat = Chat::new(|_| retail());
    let total = || json!([query("done", &[], "sum", "refund")]);
    assert!(said(&chat.say("s", "How much do I get back in total?", total())).starts_with("Nothing"));
    let cancel = start("cancel", json!({"email": "mia@example.com", "reason": ["by mistake", "ordered_by_mistake"]}));
    let both = json!([choose("orders", &["1", "2"], "both pending orders")]);
    chat.say_and_choose("s", "mia@example.com, scrap both pending orders, made by mistake", [json!([cancel]), both]);
    chat.plain("s", "yes");
    chat.plain("s", "yes");
    assert_eq!(
        said(&chat.say("s", "How much do I get back in total?", total())),
        "In this conversation I have:\n- cancelled order #W2000004 (refund: $129.50)\n\
    - cancelled order #W2000005 (refund: $29.99)\nTotal refund: $159.49."
    );
}
