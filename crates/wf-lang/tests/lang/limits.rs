//! Absurd input is an error with a place, on a small stack too.

use crate::support::{errors, load, loaded, messages, rendered, value, workflow};

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).expect("a thread").join().expect("no panic");
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

fn numbered(count: usize, entry: impl Fn(usize) -> String) -> String {
    (0..count).map(entry).collect::<Vec<_>>().join(",\n")
}

#[track_caller]
fn refused(text: &str, part: &str) {
    let found = messages(text);
    assert!(!found.is_empty() && found.iter().all(|it| it.contains(part)), "{found:?}");
}

#[test]
fn brackets() {
    on_a_small_stack(|| {
        for (open, close) in [("[", "]"), ("A(", ")"), ("(a: ", ")"), ("{1: ", "}"), ("Some(", ")")] {
            let text = |depth| workflow("", "", &format!("\"a\": Say(say: {})", nest(open, "1", close, depth)));
            refused(&text(10_000), "brackets are nested more than 32 deep");
            refused(&text(27), "expected text in double quotes");
        }
    });
}

#[test]
fn expressions() {
    on_a_small_stack(|| {
        let chain = format!("{})", "+1".repeat(30));
        for (open, inner, close) in [
            ("(", "1", ")"),
            ("-", "n", ""),
            ("!", "true", ""),
            ("[", "1", "]"),
            ("abs(", "1", ")"),
            ("", "1", "+1"),
            ("if true then 1 else ", "1", ""),
        ] {
            assert_eq!(value(&nest(open, inner, close, 200)), "this expression is nested more than 64 deep");
            assert!(!value(&nest(open, inner, close, 62)).contains("64 deep"));
        }
        assert_eq!(value(&nest("(", "1", &chain, 30)), "this expression is nested more than 64 deep");
        assert_eq!(value(&" ".repeat(5000)), "this expression is longer than 4096 bytes");
    });
}

#[test]
fn templates() {
    on_a_small_stack(|| {
        let blocks = "`if`, `elif` and `for` are nested more than 48 deep";
        let chain = |length| format!("{{% if false %}}{}{{% else %}}a{{% endif %}}", "{% elif false %}".repeat(length));
        assert_eq!(rendered(&chain(47)), "a");
        assert_eq!(rendered(&chain(900)), blocks);
        assert_eq!(rendered(&nest("{% if true %}", "a", "{% endif %}", 600)), blocks);
        for (open, close) in [("-", ""), ("not ", ""), ("", ".a"), ("", "|abs"), ("1 if true else ", "")] {
            let tag = format!("{{{{ {} }}}}", nest(open, "n", close, 500));
            assert_eq!(rendered(&tag), "this tag has more than 128 words and symbols");
        }
        assert_eq!(
            rendered(&format!("{{{{ {} }}}}", nest("(", "1", ")", 500))),
            "brackets in a template are nested more than 8 deep"
        );
        // As deep as every limit allows at once.
        for (signs, wanted) in [(54, "7"), (100, "this expression is nested more than 64 deep")] {
            let tag = format!("{{{{ {} }}}}", nest("abs(", &nest("- ", "n", "", signs), ")", 8));
            assert_eq!(rendered(&nest("{% if true %}", &tag, "{% endif %}", 48)), wanted);
        }
    });
}

#[test]
fn types() {
    on_a_small_stack(|| {
        let with =
            |types: String| workflow(&format!("types: {{{types}, \"End\": Alias(\"Int\")}},"), "", r#""a": End()"#);
        let next = |at: usize, last| if at + 1 == last { "End".to_owned() } else { format!("T{}", at + 1) };
        refused(&with(format!(r#""T": Alias("{}")"#, nest("List<", "Int", ">", 10_000))), "nested more than 16 deep");
        refused(
            &with(numbered(500, |at| format!(r#""T{at}": Alias("List<{}>")"#, next(at, 500)))),
            "nested more than 16 deep",
        );
        refused(
            &with(numbered(15, |at| format!(r#""T{at}": Record({{"a": "{0}", "b": "{0}"}})"#, next(at, 15)))),
            "10000 fields",
        );
        refused(&with(r#""A": Record({"b": "B?"}), "B": Alias("List<A>")"#.into()), "`A` contains itself");
    });
}

#[test]
fn types_that_expressions_build() {
    on_a_small_stack(|| {
        for (count, to) in [(60, "{a: x, b: x}"), (60, "[x]")] {
            let set = |at: usize| {
                format!(r#""s{at}": Set(name: "v{}", to: "{}")"#, at + 1, to.replace('x', &format!("v{at}")))
            };
            refused(
                &workflow("", r#"params: {"v0": "Int"},"#, &numbered(count, set)),
                "this value is nested more than 32 deep",
            );
        }
    });
}

#[test]
fn flows() {
    let chain = |length: usize, last: &str| {
        let runs = numbered(length, |at| format!(r#""f{at}": Flow(states: {{"a": Run(flow: "f{}")}})"#, at + 1));
        format!(r#"Workflow(format: 1, name: "t", flows: {{{runs}, "f{length}": Flow(states: {{"a": {last}}})}})"#)
    };
    loaded(load(&chain(15, "End()")));
    refused(&chain(500, "End()"), "flows run each other more than 16 deep");
    refused(&chain(2, r#"Run(flow: "f0")"#), "leads back to this flow");
}

#[test]
fn huge_files_and_floods_of_errors() {
    refused(&" ".repeat(wf_lang::MAX_FILE_BYTES + 1), "this file is larger than 4 MiB");
    refused(&workflow("", "", &numbered(2001, |at| format!(r#""s{at}": End()"#))), "`main` has more than 2000 states");
    let flood = workflow("", "", &numbered(500, |at| format!(r#""s{at}": Say(say: "a", next: Go("t{at}"))"#)));
    let error = load(&flood.replace('\n', " ")).unwrap_err();
    assert!(error.to_string().ends_with("500 errors, of which the first 100 are shown"));
    assert_eq!(errors(Err(error))[99].text, "\"t99\"");
}

#[test]
fn a_thousand_states_with_loops() {
    let state = |at: usize| match at % 4 {
        0 => format!(r#""s{at}": Set(name: "v{at}", to: "1")"#),
        1 => format!(r#""s{at}": Say(say: "{{{{ v{} }}}}")"#, at - 1),
        2 => format!(r#""s{at}": Set(name: "v{}", to: "n")"#, (at - 2) / 8 * 4),
        _ => format!(r#""s{at}": Branch(cases: [("n > {at}", Go("s{}"))])"#, at / 2),
    };
    let workflow = loaded(load(&workflow("", r#"params: {"n": "Int"},"#, &numbered(1000, state))));
    assert!(workflow.flows["main"].states.len() > 1000);
}
