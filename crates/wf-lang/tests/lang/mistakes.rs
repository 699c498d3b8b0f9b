//! A new author's mistakes: each is reported once, at its place, with its fix.

use crate::support::{Files, edited, errors, files, load_files, refund, text_of, workflow};

/// Each diagnostic as `the text before it on its line[underlined] message | help`, which pins its line and column.
fn report(files: &Files) -> Vec<String> {
    let describe = |it: wf_lang::Diagnostic| {
        let line = text_of(files, &it.file).lines().nth(it.line - 1).unwrap_or_default();
        let before: String = line.chars().take(it.column - 1).collect();
        let help = it.help.map(|help| format!(" | {help}")).unwrap_or_default();
        format!("{}[{}] {}{help}", before.trim_start(), it.text, it.message)
    };
    errors(load_files(files)).into_iter().map(describe).collect()
}

/// Makes each edit to refund.ron by itself, and expects one diagnostic that ends as given.
#[track_caller]
fn each_alone(rows: &[(&str, &str, &str)]) {
    let wrong = rows.iter().filter_map(|(from, to, wanted)| {
        let found = report(&edited(refund(), "refund.ron", from, to));
        (!matches!(&found[..], [only] if only.ends_with(wanted)))
            .then(|| format!("{to}\n  wanted {wanted}\n  found  {found:#?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const EMAIL: &str = r#"slot: "email""#;
const INTO: &str = r#"into: "order"),"#;

#[test]
fn punctuation() {
    each_alone(&[
        (
            "\n    ],\n)\n",
            "\n    ],\n)\nrules: [],\n",
            "[rules] this comes after the closing bracket | move it above that bracket, or remove a bracket that closes too early",
        ),
        (
            r#"slot: "email","#,
            EMAIL,
            "[say] expected a comma or a closing bracket before this | add `,` after the value before it",
        ),
        (
            INTO,
            r#"into: "order")"#,
            r#"["verify"] expected a comma or a closing bracket before this | add `,` after the value before it"#,
        ),
        (
            "format: 1,",
            "format: 1",
            "[name] expected a comma or a closing bracket before this | add `,` after the value before it",
        ),
        (EMAIL, r#"slot = "email""#, "slot [=] unexpected `=` | did you mean `:`?"),
        (r#""verify": "#, r#""verify" "#, r#""verify" [Require] expected `:` before this"#),
        ("// Refunds", "# Refunds", "[#] unexpected `#` | a comment starts with `//`"),
        (
            r#"{"order_id": "order_id"}"#,
            r#"("order_id": "order_id")"#,
            "[:] unexpected `:` | entries with quoted keys go in `{…}`, and fields with bare names in `(…)`",
        ),
    ]);
}

#[test]
fn brackets() {
    each_alone(&[
        (INTO, r#"into: "order","#, r#""look_up": Call[(] this `(` is not closed | add the missing `)`"#),
        (r#""order_id"}, into"#, r#""order_id", into"#, "args: [{] this `{` is not closed | add the missing `}`"),
        (
            INTO,
            r#"into: "order")),"#,
            r#"into: "order")[)] this `)` closes nothing | remove it, or make it match the bracket that is open"#,
        ),
        (r#""refund": Flow("#, r#""refund": Flow{"#, "Flow[{] this `{` is closed by `)` | make the two match"),
    ]);
}

#[test]
fn quotes() {
    let ends = r#"] this text does not end where it should | close it with a straight `"`, and write a quote inside it as `\"`"#;
    each_alone(&[
        (EMAIL, "slot: email", r#"slot: [email] expected text in double quotes, found `email` | write `"email"`"#),
        (
            r#""ask_email": "#,
            "ask_email: ",
            r#"[ask_email] expected text in double quotes, found `ask_email` | write `"ask_email"`"#,
        ),
        (
            EMAIL,
            "slot: 'email'",
            r#"slot: ['] text takes double quotes | write "…"; single quotes are for text inside an expression"#,
        ),
        (EMAIL, "slot: “email”", r#"slot: [“] unexpected `“` | write straight double quotes: "…""#),
        ("seven digits.\",", "seven digits.,", &format!("seven digits.,{ends}")),
        ("It is a W", "It is a \"W\"", &format!("It is a \"{ends}")),
        ("W[0-9]{7}", r"W\d{7}", r#"W[\] unknown escape | write a backslash as `\\`, or use a raw string: r"…""#),
        ("times: 2", "times: \"2\"", r#"times: ["2"] expected a whole number | write it without quotes"#),
        ("format: 1", "format: \"1\"", r#"format: ["1"] expected a whole number | write it without quotes"#),
        (
            r#"clear: ["order_id", "email"]"#,
            r#"clear: "email""#,
            r#"clear: ["email"] expected a list | write it in `[…]`"#,
        ),
        (
            r#"Go("no_match")"#,
            r#""no_match""#,
            r#"["no_match"] expected a name without quotes | a field or a kind has no quotes, and an edge to a state is `Go("no_match")`"#,
        ),
    ]);
}

#[test]
fn names() {
    each_alone(&[
        ("why: \"I need", "wy: \"I need", "[wy] unknown field `wy` | did you mean `why`?"),
        (INTO, r#"int: "order"),"#, "[int] unknown field `int` | did you mean `into`?"),
        ("examples: [", "exampels: [", "[exampels] unknown field `exampels` | did you mean `examples`?"),
        ("tools: {\n", "tool: {\n", "[tool] unknown field `tool` | did you mean `tools`?"),
        (": Require(", ": Requires(", "[Requires] unknown kind of state `Requires` | did you mean `Require`?"),
        (": Read(", ": Reed(", "[Reed] unknown kind of tool `Reed` | did you mean `Read`?"),
        (
            r#"Go("no_match")"#,
            r#"Go("nomatch")"#,
            r#"Go(["nomatch"] unknown state `nomatch` | did you mean `no_match`?"#,
        ),
        (
            r#""Email", "item""#,
            r#""Emial", "item""#,
            r#""email": "[Emial] unknown type `Emial` | did you mean `Email`?"#,
        ),
        (
            r#""id": "OrderId", "email""#,
            r#""id": "Reciept", "email""#,
            "[Reciept] unknown type `Reciept` | did you mean `Receipt`?",
        ),
        (
            r#"tool: "find_order""#,
            r#"tool: "find_ordr""#,
            r#"["find_ordr"] unknown tool `find_ordr` | did you mean `find_order`?"#,
        ),
        (r#"slot: "reason""#, r#"slot: "reasn""#, r#"["reasn"] unknown slot `reasn` | did you mean `reason`?"#),
        (r#"tool: "issue_refund","#, "", r#""pay": [Call] `Call` needs `tool` | add `tool: …`"#),
        (
            r#"say: "And the email address on that order?","#,
            "",
            r#""ask_email": [Ask] `Ask` needs `say` | add `say: …`"#,
        ),
    ]);
}

#[test]
fn guards_and_templates() {
    each_alone(&[
        (
            "order.id == order_id",
            "order.id = order_id",
            "order.id [=] expected an operator, found `=` | did you mean `==`?",
        ),
        ("order != none &&", "order != none and", "[and] expected an operator, found `and` | did you mean `&&`?"),
        ("order != none &&", "ordr != none &&", "that: \"[ordr] unknown name `ordr` | did you mean `order`?"),
        ("order != none &&", "order != null &&", "[null] unknown name `null` | did you mean `none`?"),
        ("== 'delivered'", "== 'deliverd'", "['deliverd'] unknown Status `deliverd` | did you mean `delivered`?"),
        (
            "== 'delivered'",
            "== delivered",
            "[delivered] unknown name `delivered` | put a value in quotes: `'delivered'`",
        ),
        ("== 'delivered'", "== ‘delivered’", "[‘] expected a value, found `‘` | write straight quotes: '…'"),
        ("> 500", "> $500", "[$] expected a value, found `$` | write an amount as a bare number: `500`"),
        ("{{ order.item }}?", "{{ order.itme }}?", "{{ order.[itme] Order has no field `itme` | did you mean `item`?"),
        (
            "{{ order.item }}?",
            "{{ order.total + order.item }}?",
            "{{ [order.total + order.item] these do not have one type: Money and Text",
        ),
        (
            "== 'shipped'",
            "== 'shiped'",
            "{%- elif order.status == ['shiped'] unknown Status `shiped` | did you mean `shipped`?",
        ),
        ("== 'shipped'", "= 'shipped'", "[=] bad template: unexpected `=`, expected end of block | did you mean `==`?"),
        ("{% endif %}", "", "say: \"{% [if] this `if` is not closed | add `{% endif %}`"),
    ]);
}

#[test]
fn a_mistake_that_every_use_would_repeat_is_reported_at_the_first() {
    let found = report(&edited(refund(), "refund.ron", "order != none && ", ""));
    let wanted = r#"that: "[order] `order` can be none here | test `order != none` first (the first of "#;
    assert!(matches!(&found[..], [only] if only.starts_with(wanted)), "{found:#?}");
}

#[test]
fn a_place_inside_a_string_is_right_however_the_string_is_written() {
    for (literal, line, column) in [
        (r#""a\n\t\"\\ {{ nme }}""#, 4, 29),
        (r#""é\u{1F600}😀\x41 {{ nme }}""#, 4, 35),
        (r##"r#"\n "a" {{ nme }}"#"##, 4, 28),
        ("\"one  \n\t  two {{ 'é' ~\n\n      nme }}\"", 7, 7),
    ] {
        let text = workflow("", r#"params: {"name": "Text"},"#, &format!("\"a\": Say(say: {literal})"));
        let found = errors(load_files(&files(&[("main.ron", &text)])));
        assert_eq!(
            (found.len(), found[0].line, found[0].column, &*found[0].text),
            (1, line, column, "nme"),
            "{literal}"
        );
    }
}

#[test]
fn no_mistake_hides_another() {
    let (root, part) = ("refund.ron", "refund/cancel_order.ron");
    let early = [
        (r#"slot: "email","#, EMAIL),
        (EMAIL, "slot: email"),
        (r#"tool: "find_order""#, r#"tool: "find_ordr""#),
        ("order.id == order_id", "order.id = order_id"),
    ];
    let late =
        [("times: 2,", "times: 2"), ("reason == 'unwanted'", "reason == 1"), ("receipt.refund_id", "receipt.id")];
    for ((from, to), (later_from, later_to)) in early.into_iter().flat_map(|it| late.map(|later| (it, later))) {
        let files = edited(edited(refund(), root, from, to), root, later_from, later_to);
        let files = edited(edited(files, part, from, to), "refund/issue_refund.sql", ":amount", ":amont");
        let found: Vec<_> = errors(load_files(&files)).into_iter().map(|it| it.file).collect();
        assert_eq!(found, [root, root, part, "refund/issue_refund.sql"], "{to} and {later_to}");
    }
}

#[test]
fn a_file_that_does_not_parse_at_all_hides_nothing_in_the_others() {
    let (root, part) = ("refund.ron", "refund/cancel_order.ron");
    for (broken, misspelt) in [(root, part), (part, root)] {
        let files = edited(
            edited(refund(), broken, INTO, r#"into: "order","#),
            misspelt,
            r#"Go("ask_order")"#,
            r#"Go("ask_ordr")"#,
        );
        let found: Vec<_> = errors(load_files(&files)).into_iter().map(|it| it.file).collect();
        assert_eq!(found, [root, part]);
    }
}
