//! Hover, definitions, references and the outline.

use serde_json::{Value, json};

use super::editor::{Editor, FLOWS, ROOT, SPANISH, bytes};
use crate::support::each;

fn hover(editor: &mut Editor, name: &str, part: &str) -> String {
    let hover = editor.at("hover", name, part, json!({})).unwrap();
    hover["contents"]["value"].as_str().unwrap_or_else(|| panic!("nothing at {part}")).to_owned()
}

#[test]
fn hover_tells_the_type_and_the_origin() {
    let mut editor = Editor::at_desk();
    for (name, part, title, origin) in [
        (FLOWS, "\"ord‸er != none", "value order: Order?", "**fact**"),
        (FLOWS, "worth(ord‸er.lines)", "value order: Order\n", "**fact**"),
        (FLOWS, "into: \"ord‸er\"", "value order: Order?", "**fact**"),
        (FLOWS, "{{ num‸ber }}", "slot number: Text", "**said**"),
        (FLOWS, "slots: {\"num‸ber\"", "slot number: Text", "**said**"),
        (FLOWS, "\"li‸ne\": \"Line\"", "slot line: Line", "**chosen**"),
        (FLOWS, "line.pri‸ce <=", "field price: Money", "**chosen**"),
        (FLOWS, "order.no‸te", "field note: Text", "**said**"),
        (FLOWS, "order.i‸d }}", "field id: Text", "**fact**"),
        (FLOWS, "{\"i‸d\": \"order.id\"", "argument id: fact Text", "**fact**"),
        (FLOWS, "wor‸th(", "definition worth: Money", "**fact**"),
        (FLOWS, "tool: \"not‸ify\"", "tool notify: Write(args: {\"to\": \"Email\"}", ""),
        (FLOWS, "ma‸p(among", "map(list, x => value)", ""),
        // A function's argument is whatever it is given.
        (ROOT, "map(par‸ts", "argument parts: List<Line>", ""),
    ] {
        let shown = hover(&mut editor, name, part);
        assert!(shown.contains(title) && shown.contains(origin), "{part}: {shown}");
        assert_eq!(shown.contains("**"), !origin.is_empty(), "{part}: {shown}");
    }
}

#[test]
fn a_local_name_has_its_type_before_anything_uses_it() {
    let mut editor = Editor::at_desk();
    editor.edit(FLOWS, "{{ row.caption }}", "");
    assert!(hover(&mut editor, FLOWS, "for ro‸w").contains("value row: Row"));
}

#[test]
fn hover_claims_no_origin_that_an_error_hides() {
    let mut editor = Editor::at_desk();
    editor.edit(FLOWS, "\"pick\": Ask(slot: \"line\"", "\"pick\": Ask(slot: \"lime\"");
    assert!(!hover(&mut editor, FLOWS, "line.pri‸ce <=").contains("**"));
}

/// Each as its file, and the name with a little of the text on both sides.
fn places(editor: &Editor, locations: &Value) -> Vec<String> {
    let place = |location: &Value| {
        let name = editor.name(&location["uri"]);
        let text = editor.text(&name);
        let range = bytes(&text, &location["range"]);
        format!("{name} {}", &text[range.start - 1..range.end + 2])
    };
    locations.as_array().unwrap().iter().map(place).collect()
}

#[test]
fn a_definition_is_found_across_files_and_from_inside_strings() {
    let mut editor = Editor::at_desk();
    for (name, part, wanted) in [
        (FLOWS, "Go(\"ag‸ain\")", "desk/flows.ron \"again\":"),
        (FLOWS, "tool: \"‸find_order\"", "desk.ron \"find_order\":"),
        (FLOWS, "<= limit‸ &&", "desk.ron \"limit\":"),
        (FLOWS, "{{ it.ti‸tle }}", "desk.ron \"title\":"),
        (FLOWS, "{cap‸tion:", "desk.ron \"caption\":"),
        (FLOWS, "== 'op‸en'", "desk.ron \"open\","),
        (FLOWS, "List<Ro‸w>", "desk.ron \"Row\":"),
        (FLOWS, "{{ ro‸w.caption", "desk/flows.ron  row i"),
        (FLOWS, "worth(ord‸er", "desk/flows.ron \"order\")"),
        (ROOT, "args.amo‸unt", "desk.ron \"amount\":"),
        (ROOT, "refund.pa‸y", "desk/flows.ron \"pay\":"),
        (ROOT, "answer('num‸ber')", "desk/flows.ron \"number\":"),
        (ROOT, ":num‸ber", "desk.ron \"number\":"),
        (SPANISH, "de {{ num‸ber", "desk/flows.ron \"number\":"),
    ] {
        let found = editor.at("definition", name, part, json!({})).unwrap();
        assert_eq!(places(&editor, &found), [wanted], "{part}");
    }
}

#[test]
fn references_are_those_of_one_name_and_not_of_its_namesakes() {
    let mut editor = Editor::at_desk();
    let mut references = |part, all: bool| {
        let found = editor.at("references", FLOWS, part, json!({"context": {"includeDeclaration": all}})).unwrap();
        places(&editor, &found)
    };
    assert_eq!(references("tool: \"re‸fund\"", false), ["desk.ron \"refund\",", "desk/flows.ron \"refund\","]);
    assert_eq!(
        references("\"re‸fund\": Flow", true),
        ["desk.ron \"refund.p", "desk/es.ron \"refund\":", "desk/flows.ron \"refund\":"]
    );
    assert_eq!(references("in ro‸ws", true), ["desk/flows.ron \"rows\")", "desk/flows.ron  rows %"]);
}

#[test]
fn the_outline_nests_states_in_their_flows() {
    let mut editor = Editor::at_desk();
    editor.edit(FLOWS, "visits + 1", "visits +");
    let outline = editor.about("documentSymbol", FLOWS, json!({})).unwrap();
    assert_eq!(each(&outline, "name"), ["refund", "rows"]);
    assert_eq!(each(&outline[1]["children"], "name"), ["among", "count", "end"]);
    assert_eq!(each(&outline[1]["children"], "detail"), ["fact List<Line>", "Set", "End"]);
    let text = editor.text(FLOWS);
    let whole = &text[bytes(&text, &outline[1]["children"][1]["range"])];
    assert_eq!(whole, r#""count": Set(name: "visits", to: "visits +")"#);
}
