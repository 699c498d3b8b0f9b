//! Completion, mostly of text that does not parse.

use serde_json::json;

use super::editor::{Editor, FLOWS, ROOT, applied};

const ORDER: [&str; 4] = ["id", "status", "lines", "note"];
const LINE: [&str; 2] = ["title", "price"];
const SMALL: &str = r#""small": Require(that: "worth(order.lines) <= limit && line.price <= limit"),"#;

/// What is offered in a new state that has been typed so far.
fn in_new_state(editor: &mut Editor, typed: &str) -> Vec<String> {
    let position = editor.edit(FLOWS, SMALL, &format!("\"new\": {typed}\n                {SMALL}"));
    editor.completions(FLOWS, position)
}

#[test]
fn names_are_offered_by_their_place() {
    let mut editor = Editor::at_desk();
    let states = ["ask", "look", "known", "pick", "new", "small", "pay", "mail", "tell", "rows", "done", "again"];
    for (typed, wanted) in [
        (r#"Say(say: "", next: Go("‸")),"#, &states[..]),
        (r#"Say(say: "", next: Go("a‸"#, &states),
        (r#"Confirm(call: "‸")"#, &states),
        (r#"Call(tool: "‸"#, &["find_order", "refund", "notify"]),
        (r#"Call(tool: "refund", args: {"‸"}),"#, &["id", "amount"]),
        (r#"Run(flow: "‸"),"#, &["refund", "rows"]),
        (r#"Run(flow: "rows", pass: ["‸"#, &["among"]),
        (r#"Ask(slot: "‸"),"#, &["number", "email", "line"]),
        (r#"Retry(clear: ["number", "‸"#, &["number", "email", "line"]),
        (r#"Say(say: "Hello ‸"),"#, &[]),
        (r#"Say(say: ""), // Go("‸"#, &[]),
    ] {
        assert_eq!(in_new_state(&mut editor, typed), wanted, "{typed}");
    }
}

#[test]
fn fields_are_those_of_the_value_before_the_dot() {
    let mut editor = Editor::at_desk();
    for (typed, wanted) in [
        (r#"Require(that: "order.‸"),"#, &ORDER[..]),
        (r#"Require(that: "1 < len(order.li‸"#, &ORDER),
        (r#"Require(that: "if order.lines[0].‸"),"#, &LINE),
        (r#"Require(that: "any(order.lines, x => x.price > 1 && (x.‸"#, &LINE),
        (r#"Require(that: "find(order.lines, x => x.price > 1).‸")"#, &LINE),
        (r#"Branch(cases: [("order.‸"#, &ORDER),
        (r#"Set(to: "order.‸"),"#, &ORDER),
        (r#"Say(say: "\"😀\" {{ order.‸"#, &ORDER),
        (r##"Say(say: r#"{% for x in order.lines %}{% if x.‸"#),"##, &LINE),
        (r#"Say(say: "{% for x in order.lines if x.‸ %}"),"#, &LINE),
        (r#"Ask(slot: "line", from: "order.lines", label: "{{ it.‸ }}"),"#, &LINE),
        (r#"Call(tool: "nothing", each: "order.lines", args: {"a": "it.‸"#, &LINE),
        (r#"Require(that: "number.‸"),"#, &[]),
        (r#"Require(that: "order.status == '‸"#, &["open", "paid"]),
        (r#"Require(that: "order.status in ['open', '‸']"),"#, &["open", "paid"]),
    ] {
        assert_eq!(in_new_state(&mut editor, typed), wanted, "{typed}");
    }
}

#[test]
fn values_and_functions_are_offered_in_code() {
    let mut editor = Editor::at_desk();
    let has = |offered: &[String], name: &str| offered.iter().any(|it| it == name);
    let offered = in_new_state(&mut editor, r#"Require(that: "all(order.lines, x => ‸"#);
    for name in ["x", "order", "number", "visits", "today", "now", "limit", "worth", "len", "filter"] {
        assert!(has(&offered, name), "{name} in {offered:?}");
    }
    assert!(!has(&offered, "among"));
    let offered = in_new_state(&mut editor, r#"Say(say: "{{ order.lines | ‸ }}"),"#);
    assert!(has(&offered, "first") && has(&offered, "join") && !has(&offered, "filter") && !has(&offered, "order"));
}

#[test]
fn rules_definitions_and_types_are_completed_too() {
    let mut editor = Editor::at_desk();
    for (old, new, wanted) in [
        ("args.amount <= limit", "args.‸", &["id", "amount"][..]),
        ("part.price))\"),", "part.‸", &LINE),
        ("refunded {{ amount }}\"),", "{{ calls('‸", &["find_order", "refund", "notify"]),
        ("answer('number')", "answer('‸", &["number", "email", "line"]),
        ("\"answer('number')\"},", "\"args.‸", &["id", "amount"]),
        ("db: \"store\"", "db: \"‸\"", &["store"]),
        ("refund.pay", "rows.‸", &["count", "end"]),
    ] {
        let position = editor.edit(ROOT, old, new);
        assert_eq!(editor.completions(ROOT, position), wanted, "{new}");
    }
    let position = editor.edit(ROOT, "\"List<Line>\"", "\"List<‸\"");
    assert_eq!(editor.completions(ROOT, position)[..6], ["Status", "Line", "Order", "Row", "Bool", "Int"]);
}

#[test]
fn the_words_of_the_language_are_offered_outside_strings() {
    let mut editor = Editor::at_desk();
    assert_eq!(in_new_state(&mut editor, "Re‸")[..3], ["Ask", "Listen", "Confirm"]);
    assert_eq!(in_new_state(&mut editor, "Require(that: \"true\", ‸"), ["that", "otherwise", "next"]);
    assert_eq!(in_new_state(&mut editor, "Require(otherwise: ‸"), ["Go", "End", "Handoff"]);
    assert_eq!(in_new_state(&mut editor, "Branch(cases: [(\"true\", ‸"), ["Go", "End", "Handoff"]);
}

#[test]
fn other_mistakes_do_not_stop_it() {
    for mistake in [
        (
            "tool: \"find_order\", pass",
            "tool: \"find_order\" nonsense: 1, into: \"order\"), \"b\": Call(tool: \"find_order\", pass",
        ),
        ("say: \"Which order?\"", "say: \"{{ nobody }}\""),
        ("next: Go(\"ask\")),", "next: Go(\"ask),"),
        ("say: \"Which order?\"),", "say: \"Which order?\","),
    ] {
        let mut editor = Editor::at_desk();
        editor.open(FLOWS);
        editor.errors(FLOWS);
        editor.set(
            FLOWS,
            &editor.on_disk(FLOWS).replace(mistake.0, mistake.1).replace("worth(order.lines)", "worth(order."),
        );
        assert!(!editor.errors(FLOWS).is_empty());
        let items = editor.at("completion", FLOWS, "worth(order.‸", json!({})).unwrap();
        assert_eq!(crate::support::each(&items, "label"), ORDER, "{mistake:?}");
    }
}

#[test]
fn an_item_replaces_what_has_been_typed_of_it() {
    let mut editor = Editor::at_desk();
    let position = editor.edit(FLOWS, "😀 of", "😀 {{ order.st‸ }} of");
    let items = editor.about("completion", FLOWS, json!({"position": position})).unwrap();
    assert_eq!(items[1]["detail"], "Status");
    assert!(applied(&editor.text(FLOWS), &json!([items[1]["textEdit"]])).contains("😀 {{ order.status }} of"));
}
