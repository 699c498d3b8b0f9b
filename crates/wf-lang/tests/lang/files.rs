//! Files, includes and the hash that names a version.

use crate::support::{Files, edited, errors, files, load_files, loaded, messages, refund, workflow};

fn with_document() -> Files {
    let mut files = edited(refund(), "refund.ron", "format: 1,", "format: 1, documents: [\"a.md\"],");
    files.push(("a.md".into(), "# Café\n\nOpen\n    daily.\n".into()));
    files
}

#[test]
fn how_a_file_is_saved_does_not_change_the_workflow() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Save<'_>; 8] = [
        &|text| format!("\u{feff}\u{feff}{text}").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| text.replace('\n', " \n").trim_end().into(),
        &|text| text.replace("\n    ", "\n\t").replace("\t    ", "\t\t").into(),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    let clean = loaded(load_files(&with_document()));
    for (number, save) in ways.iter().enumerate() {
        let saved = with_document().into_iter().map(|(path, bytes)| (path, save(&String::from_utf8_lossy(&bytes))));
        let saved = loaded(load_files(&saved.collect()));
        assert_eq!((&saved.hash, &saved.hint), (&clean.hash, &clean.hint), "way {number}");
    }
}

#[test]
fn a_real_change_in_any_file_is_another_version() {
    let clean = loaded(load_files(&with_document())).hash;
    for (path, from, to) in [
        ("refund.ron", "> 500", "> 501"),
        ("refund.ron", "get a refund", "get a  refund"),
        ("refund/cancel_order.ron", "cancel an order", "cancel it"),
        ("refund/store.sql", "W1000001", "W1000009"),
        ("a.md", "daily", "weekly"),
    ] {
        assert_ne!(loaded(load_files(&edited(with_document(), path, from, to))).hash, clean, "{to}");
    }
}

#[test]
fn a_stored_workflow_is_the_one_that_was_loaded() {
    let first = loaded(load_files(&with_document()));
    let stored = serde_json::from_str(&serde_json::to_string(&first.sources).unwrap()).unwrap();
    let second = loaded(wf_lang::restore(&stored));
    // Places in the source are addresses, which differ.
    let addresses = regex::Regex::new("address: [0-9]+").unwrap();
    // A stored one compiles its editions only when they are needed.
    assert_eq!(first.translated_editions().count(), second.translated_editions().count());
    assert!(addresses.replace_all(&format!("{first:?}"), "") == addresses.replace_all(&format!("{second:?}"), ""));
}

#[test]
fn a_trailing_comma_counts_only_in_a_version_that_was_stored_when_it_did() {
    let plain = loaded(load_files(&refund()));
    let with_comma = loaded(load_files(&edited(refund(), "refund.ron", "\"refund/es.ron\"]", "\"refund/es.ron\",]")));
    assert_eq!(plain.hash, with_comma.hash);
    let as_stored_then = |workflow: &wf_lang::Workflow| {
        let mut stored = serde_json::to_value(&workflow.sources).unwrap();
        stored.as_object_mut().unwrap().remove("hashing").unwrap();
        let restored = loaded(wf_lang::restore(&serde_json::from_value(stored).unwrap()));
        // An export of it is read again too.
        let exported = serde_json::to_string(&restored.sources).unwrap();
        assert_eq!(loaded(wf_lang::restore(&serde_json::from_str(&exported).unwrap())).hash, restored.hash);
        restored.hash
    };
    assert_ne!(as_stored_then(&plain), as_stored_then(&with_comma));
}

fn including(parts: &[(&str, &str)]) -> Vec<String> {
    let root = workflow(r#"include: ["x/a.ron", "b.ron"],"#, "", r#""a": End()"#);
    let found = errors(load_files(&files(&[&[("main.ron", &*root)], parts].concat())));
    found.iter().map(|it| format!("{}:{}:{} {}", it.file, it.line, it.column, it.message)).collect()
}

#[test]
fn includes_are_relative_and_count_once() {
    let (a, b) = (r#"Workflow(include: ["../b.ron"])"#, r#"Workflow(types: {"T": Alias("Int")})"#);
    assert_eq!(including(&[("x/a.ron", a), ("b.ron", b)]), [""; 0]);
    assert_eq!(including(&[("x/a.ron", b), ("b.ron", b)]), ["b.ron:1:18 type `T` is declared twice"]);
    assert_eq!(including(&[("b.ron", b)]), ["main.ron:1:42 cannot read `x/a.ron`: no such file"]);
    assert_eq!(
        including(&[("x/a.ron", a), ("b.ron", "Workflow(name: \"b\")")]),
        ["b.ron:1:16 an included file cannot set `name`"]
    );
    assert_eq!(
        including(&[("x/a.ron", a), ("b.ron", r#"Workflow(include: ["main.ron"])"#)]),
        ["b.ron:1:20 include cycle: main.ron includes x/a.ron includes b.ron includes main.ron"]
    );
}

#[test]
fn no_file_takes_the_place_of_the_built_in_wording() {
    let (a, empty) = (r#"Workflow(include: ["../<built-in>.ron"])"#, "Workflow()");
    assert_eq!(
        including(&[("x/a.ron", a), ("b.ron", empty), ("<built-in>.ron", empty)]),
        ["x/a.ron:1:20 the name `<built-in>.ron` is reserved"]
    );
}

#[test]
fn a_duplicate_key_is_an_error_wherever_it_is() {
    let every = include_str!("every_state.ron");
    let entry =
        regex::Regex::new(r#"\{\s*("[^"]+": ("[^"]*"|\d+|\[[^\]]*\]|\w+\(("[^"]*"|[^()"]|\([^()]*\))*\)))"#).unwrap();
    let mut count = 0;
    for found in entry.captures_iter(every).filter_map(|it| it.get(1)) {
        let text = format!("{}, {}", &every[..found.end()], &every[found.start()..]);
        let said = messages(&text);
        assert!(matches!(&said[..], [only] if only.ends_with("is declared twice")), "{}: {said:?}", found.as_str());
        count += 1;
    }
    assert!(count > 15, "{count}");
    assert_eq!(messages(&workflow("name: \"u\",", "", r#""a": End()"#)), ["`name` is given twice"]);
    assert_eq!(messages(&workflow("", "", r#""a": End(say: "a", say: "b")"#)), ["`say` is given twice"]);
}

#[test]
fn a_newer_format_is_named_and_nothing_else_is() {
    assert_eq!(messages("Workflow(format: 2, rules: {})"), ["this file has format 2, and this wf reads format 1"]);
}

#[test]
fn a_file_that_is_not_text_is_refused_at_its_first_bad_byte() {
    let found = errors(load_files(&vec![("a.ron".into(), b"Workflow(\n  name: \"caf\xe9\")".to_vec())]));
    assert_eq!((&*found[0].message, found[0].line, found[0].column), ("this file is not UTF-8 text", 2, 13));
    assert_eq!(messages(""), ["this file holds no workflow"]);
}
