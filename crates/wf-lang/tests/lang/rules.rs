use wf_lang::load;

fn messages(rules: &str) -> Vec<String> {
    let source = format!(
        r#"Workflow(format: 1, name: "t", types: {{"Order": Record({{"total": "Money", "on": "Date?"}})}},
        session: {{"user": "Text?"}},
        tools: {{"find": Read(args: {{"id": "Int", "note": "Text?"}}, returns: "Order?"), "pay": Write(args: {{"id": "Int"}}, consent: [Nobody])}},
        flows: {{
            "main": Flow(slots: {{"id": "Int", "code": "Int"}}, states: {{
                "ask": Ask(slot: "id", say: "?"), "sub": Run(flow: "sub"), "pay": Call(tool: "pay", args: {{"id": "id"}}),
            }}),
            "sub": Flow(slots: {{"code": "Text"}}, states: {{"ask": Ask(slot: "code", say: "?")}}),
        }},
        rules: [{rules}])"#
    );
    let loaded = load("t.ron", source.as_bytes(), &mut |_| Err(String::new()));
    loaded.err().into_iter().flat_map(|error| error.diagnostics).map(|it| it.message).collect()
}

fn before(given: &str, condition: &str) -> Vec<String> {
    messages(&format!(r#"Before(call: "pay", given: {{{given}}}, holds: {{"it": "{condition}"}})"#))
}

#[test]
fn a_rule_needs_no_presence_tests() {
    let given = r#""order": "find(args.id)", "said": "answer('id')", "due": "order.total * 2", "ok": "approved('lead') || confirmed()""#;
    assert_eq!(before(given, "started - order.on <= days(said) && due > 5 && ok && len(user) > 0"), [""; 0]);
    assert_eq!(messages(r#"Reachable("main.pay"), Never("main.ask.declined"), Never("find")"#), [""; 0]);
}

#[test]
fn each_mistake_in_a_rule_is_named() {
    for (found, expected) in [
        (before("", "id > 0"), "unknown name `id`"),
        (before("", "args.amount > 0"), "the call of `pay` has no field `amount`"),
        (before("", "args.id"), "expected Bool, found Int"),
        (before("", "approved(user)"), "expected `approved('role')` or `confirmed()`"),
        (before(r#""o": "fnd(1)""#, "o != none"), "unknown tool `fnd`"),
        (before(r#""o": "pay(1)""#, "true"), "`pay` is a write, not a read"),
        (before(r#""o": "find()""#, "true"), "`find` is given 0 arguments"),
        (before(r#""o": "find('a')""#, "true"), "expected Int, found Text"),
        (before(r#""o": "find(1).total""#, "true"), "a read has to stand by itself here"),
        (before(r#""user": "1""#, "true"), "`user` already means something here"),
        (before(r#""a": "answer('nope')""#, "true"), "unknown slot `nope`"),
        (before(r#""a": "answer(1)""#, "true"), "`answer` takes the name of a slot"),
        (before(r#""a": "answer('code')""#, "true"), "`code` is Int in `main`, and Text in `sub`"),
        (messages(r#"Before(call: "pay", holds: {})"#), "this rule has no conditions"),
        (
            messages(r#"Before(call: "find", holds: {"it": "confirmed()"})"#),
            "`find` is a read, and nobody is asked to agree to one",
        ),
        (
            messages(&r#"Before(call: "pay", holds: {"it": "true"}),"#.repeat(2)),
            "another rule on `pay` has a condition of this name",
        ),
        (messages(r#"Reachable("main.done")"#), "unknown state `done`"),
        (messages(r#"Never("mian.pay")"#), "unknown flow `mian`"),
        (messages(r#"Never("main")"#), "`main` is a flow, and not a state or a tool"),
    ] {
        assert_eq!(found, [expected]);
    }
}
