//! No one else's data: whose session it is, where a sensitive value can get to, and what an erasure reaches.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines, repository};
use crate::mock::{Answer, Mock};
use crate::support::{edited, large_refund, refund, small_refund, yes};

const ANA: &str = "ana@example.com";
const CARD: &str = "4111222233334444";

impl Lines {
    fn give(&mut self, session: &str, inputs: &[Value]) {
        for input in inputs {
            let mut input = if input.is_string() { json!({"text": input}) } else { input.clone() };
            input["session"] = session.into();
            let turn = self.send(input);
            assert!(turn["error"].is_null(), "{turn}");
        }
    }
}

fn start(flow: &str, fill: Value) -> Value {
    json!({"start": flow, "fill": fill})
}

/// The customer's sessions, and the doubtful ones.
fn sessions_of(deployment: &Deployment, customer: &str) -> Value {
    let report = deployment.wf(&["erase", "--customer", customer, "--dry-run", "--json"]).json();
    json!([report["erased"], report["doubtful"]])
}

#[test]
fn typing_an_email_does_not_make_a_session_its_owners() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    let check = |order: &str| start("order_status", json!({"order_id": order, "email": ANA}));
    wf.give("ben", &[start("refund", json!({"order_id": "W1000005", "email": ANA})), json!({"cancel": true})]);
    wf.give("ben", &[large_refund("ben"), yes("ben")]);
    wf.give("ana", &[small_refund("ana")]);
    wf.give("slip", &[check("W1000005"), json!({"cancel": true}), check("W1000001")]);
    wf.give("unchecked", &[start("refund", json!({"email": ANA}))]);
    wf.give("gave-up", &[start("refund", json!({"email": ANA})), json!({"repair": "skip"})]);
    wf.give("both", &[check("W1000001"), large_refund("both")]);

    let export = deployment.wf(&["export", "--customer", ANA]);
    assert!(export.err.contains("ben, both, gave-up, unchecked"), "{export:?}");
    let export = export.ok();
    assert_eq!(export.matches("{\"session\"").count(), 2);
    assert!(!export.contains("\"ben\"") && export.ends_with("{\"end\":{\"sessions\":2}}\n"));

    let report = deployment.wf(&["erase", "--customer", ANA]).ok();
    assert!(
        report.contains("Erased 2 sessions: ana, slip") && report.contains("ben, both, gave-up, unchecked"),
        "{report}"
    );
    assert_eq!(sessions_of(&deployment, "ben@example.com"), json!([["ben"], ["both"]]));
    deployment.wf(&["approve", "ben"]).ok();
}

const DESK: &str = r#"Workflow(
    format: 1, name: "desk",
    types: {"Account": Record({"pin": "Int"})},
    tools: {
        "find": Read(args: {"email": "Email"}, returns: "Account?"),
        "knows": Read(args: {"email": "Email", "pin": "Int"}, returns: "Bool"),
    },
    flows: {
        "in_steps": Flow(about: "sign in", slots: {"email": "customer Email", "pin": "Int"}, states: {
            "email": Ask(slot: "email", say: "Email?"),
            "find": Call(tool: "find", args: {"email": "email"}, into: "account"),
            "exists": Require(that: "account != none", otherwise: End(say: "No.")),
            "pin": Ask(slot: "pin", say: "PIN?"),
            "matches": Branch(cases: [("account.pin != pin", End(say: "No."))]),
            "done": End(say: "Welcome."),
        }),
        "by_tool": Flow(about: "sign in at once", slots: {"pin": "Int"}, states: {
            "who": Run(flow: "who", into: "typed"),
            "pin": Ask(slot: "pin", say: "PIN?"),
            "knows": Call(tool: "knows", args: {"email": "typed", "pin": "pin"}, into: "ok"),
            "done": End(say: "{{ ok }}"),
        }),
        "who": Flow(callers: [Flow], slots: {"email": "customer Email"}, returns: "Email", states: {
            "email": Ask(slot: "email", say: "Email?"),
            "done": End(result: "email"),
        }),
        "write": Flow(about: "write to us", slots: {"email": "customer Email", "note": "Text"}, states: {
            "email": Ask(slot: "email", say: "Email?"),
            "note": Ask(slot: "note", say: "Note?"),
        }),
    },
)"#;

#[test]
fn a_value_is_accepted_once_it_is_past_every_check_however_those_are_written() {
    let mock = Mock::new(|request| match request.args["pin"].as_i64() {
        Some(pin) => Answer::ok(json!(pin == 7)),
        None => Answer::ok(json!({"pin": 7})),
    });
    let deployment = Deployment::new();
    let mut wf = deployment.lines(deployment.write("desk.ron", DESK), &mock.flag());
    for flow in ["by_tool", "in_steps"] {
        wf.give(&format!("{flow}-asked"), &[start(flow, json!({"email": ANA}))]);
        wf.give(&format!("{flow}-right"), &[start(flow, json!({"email": ANA, "pin": 7}))]);
        wf.give(&format!("{flow}-wrong"), &[start(flow, json!({"email": ANA, "pin": 8}))]);
    }
    wf.give("write", &[start("write", json!({"email": ANA}))]);
    wf.give("write-corrected", &[start("write", json!({"email": ANA})), json!({"fill": {"email": "ben@example.com"}})]);
    let doubtful = ["by_tool-asked", "by_tool-wrong", "in_steps-asked", "in_steps-wrong", "write-corrected"];
    assert_eq!(sessions_of(&deployment, ANA), json!([["by_tool-right", "in_steps-right", "write"], doubtful]));
    assert_eq!(sessions_of(&deployment, "ben@example.com"), json!([["write-corrected"], []]));
}

#[test]
fn a_sign_in_that_fixes_the_user_accepts_the_email_that_it_took() {
    let mock = Mock::new(|request| match request.args["email"] == ANA {
        true => Answer::ok(json!("ana_1")),
        false => Answer::status(404),
    });
    let deployment = Deployment::new();
    let mut wf = deployment.lines(repository("workflows/retail.ron"), &mock.flag());
    wf.give("s", &[start("sign_in", json!({"email": "ben@example.com"})), json!({"fill": {"email": ANA}})]);
    for (customer, wanted) in
        [(ANA, json!([["s"], []])), ("ana_1", json!([["s"], []])), ("ben@example.com", json!([[], ["s"]]))]
    {
        assert_eq!(sessions_of(&deployment, customer), wanted, "{customer}");
    }
}

const BANK: &str = r#"Workflow(
    format: 1, name: "bank",
    types: {
        "Card": Pattern("[0-9]{16}"), "Pin": Int(min: 1000, max: 9999),
        "Kept": Record({"id": "Text", "value": "said Text"}),
    },
    session: {"user": "fact customer Text?"},
    memories: {"cards": Memory(holds: "Text")},
    tools: {
        "check": Read(args: {"code": "Int", "years": "Int", "branch": "Text"}, returns: "Bool"),
        "token": Read(returns: "Card"),
        "remember": Write(
            args: {"subject": "fact Text", "value": "Text"}, consent: [Nobody], idempotent_for: "1h",
            via: Remember(memory: "cards"),
        ),
        "recall": Read(args: {"subject": "fact Text"}, returns: "List<Kept>", via: Recall(memory: "cards")),
    },
    flows: {
        "save": Flow(about: "save a card", slots: {"card": "sensitive Card"}, states: {
            "card": Ask(slot: "card", say: "Card?"),
            "keep": Call(tool: "remember", args: {"subject": "'family'", "value": "card"}),
        }),
        "use": Flow(about: "use my saved card", states: {
            "recall": Call(tool: "recall", args: {"subject": "'family'"}, into: "kept"),
            "tell": End(say: "{% for one in kept %}You have {{ one.value }}.{% endfor %}"),
        }),
        "copy": Flow(about: "copy my saved card", states: {
            "recall": Call(tool: "recall", args: {"subject": "'family'"}, into: "kept"),
            "keep": Call(tool: "remember", each: "kept", args: {"subject": "'spare'", "value": "'was ' + it.value"}),
        }),
        "unlock": Flow(
            about: "unlock an account",
            slots: {"pin": "sensitive Pin", "age": "sensitive Int", "password": "sensitive Text"},
            states: {
                "pin": Ask(slot: "pin", say: "PIN?"),
                "age": Ask(slot: "age", say: "Age?"),
                "password": Ask(slot: "password", say: "Password?"),
                "both": Set(name: "both", to: "{doubled: pin * 2, branch: 'Lisbon'}"),
                "check": Call(tool: "check", args: {"code": "pin + 1", "years": "age", "branch": "both.branch"}, into: "ok"),
                "tell": End(say: "At {{ age }}, try {{ pin * 3 }} or {{ both.doubled }} in {{ both.branch }}."),
            },
        ),
        "renew": Flow(about: "renew a card", slots: {"card": "sensitive Card"}, states: {
            "token": Call(tool: "token", into: "card"),
        }),
        "complain": Flow(about: "complain", slots: {"reason": "Text"}, states: {
            "reason": Ask(slot: "reason", say: "Why?"),
            "tell": End(say: "Noted: {{ reason }}"),
        }),
    },
)"#;

fn bank(deployment: &Deployment) -> (Lines, Mock) {
    let mock = Mock::new(|request| match &*request.path {
        "token" => Answer::ok(json!("5500 1111 2222 3333")),
        _ => Answer::ok(json!(true)),
    });
    (deployment.lines(deployment.write("bank.ron", BANK), &mock.flag()), mock)
}

/// All that operators are shown of a session.
fn views(deployment: &Deployment, session: &str, more: &[&str]) -> String {
    let commands = [&["show", session][..], &["show", session, "--as-test"], &["why", session], &["replay", session]];
    let commands = commands.into_iter().map(|it| it.to_vec()).chain([vec!["audit", "--session", session]]);
    commands.map(|command| deployment.wf(&[&command, &["--json"][..], more].concat()).ok()).collect()
}

#[track_caller]
fn assert_masked(deployment: &Deployment, session: &str, secrets: &[&str], kept: &[&str]) {
    let (masked, revealed) = (views(deployment, session, &[]), views(deployment, session, &["--reveal"]));
    for secret in secrets {
        assert!(revealed.contains(secret), "`{secret}` was never in {revealed}");
        assert!(!masked.contains(secret), "`{secret}` is in {masked}");
    }
    kept.iter().for_each(|it| assert!(masked.contains(it), "no `{it}` in {masked}"));
}

#[test]
fn the_mark_follows_a_value_into_memory_and_out_of_it() {
    let deployment = Deployment::new();
    let (mut wf, _mock) = bank(&deployment);
    wf.give("save", &[start("save", json!({"card": CARD}))]);
    wf.give("use", &[start("use", json!({}))]);
    assert_masked(&deployment, "use", &[CARD], &["You have ***."]);
    assert!(deployment.sessions(&["--search", CARD]).is_empty());
    let list = deployment.wf(&["memory", "list"]).ok();
    assert!(list.contains("family") && list.contains("***") && !list.contains(CARD), "{list}");
    assert!(deployment.wf(&["memory", "list", "--reveal"]).ok().contains(CARD));
}

#[test]
fn the_mark_follows_a_value_into_what_is_computed_from_it() {
    let deployment = Deployment::new();
    let (mut wf, _mock) = bank(&deployment);
    wf.give("s", &[start("unlock", json!({"pin": 7391, "age": 47, "password": "swordfish"}))]);
    let secrets = [r#""code":7392"#, "try 22173", "or 14782", r#""years":47"#, "At 47"];
    assert_masked(&deployment, "s", &secrets, &["At ***, try *** or *** in Lisbon.", r#""branch":"Lisbon""#]);

    let other = edited(deployment.path("bank.ron"), &[("pin + 1", "pin + 2")]);
    let what_if = deployment.wf(&["replay", "--all", "--against", deployment.write("new.ron", &other)]).finding();
    assert!(what_if.contains(r#""code":***,"years":***}, which"#) && !what_if.contains(":739"), "{what_if}");
}

#[test]
fn a_value_that_no_slot_has_taken_is_masked_by_its_type_or_its_name() {
    let deployment = Deployment::new();
    let (mut wf, _mock) = bank(&deployment);
    for (session, message, secret, kept) in [
        ("plain", "hello, this is 4111222233334444 calling", CARD, r#""text":"***""#),
        ("grouped", "I lost 4111 2222 3333 444 on the bus", "2222 3333", "I lost *** on the bus"),
        ("wide", "I lost ４１１１２２２２３３３３４４４４ today", "３３３３", r#""text":"***""#),
        ("text", "my password is Tr0ub.4dor, is that ok", "Tr0ub", "my password is ***, is that ok"),
        ("before", "swordfish is my password", "swordfish", "*** is my password"),
    ] {
        wf.give(session, &[json!({"repair": "person"}), json!(message)]);
        assert_masked(&deployment, session, &[secret], &[kept]);
    }
    wf.give("echo", &[start("complain", json!({"reason": format!("{CARD} was charged")}))]);
    assert_masked(&deployment, "echo", &[CARD], &["Noted: *** was charged"]);
}

#[test]
fn a_result_that_was_meant_for_a_sensitive_name_is_not_quoted_when_it_does_not_fit() {
    let deployment = Deployment::new();
    let (mut wf, _mock) = bank(&deployment);
    wf.give("s", &[start("renew", json!({}))]);
    assert_masked(&deployment, "s", &["5500 1111"], &["failed"]);
}

#[test]
fn an_erasure_takes_the_copies_that_were_recalled_and_names_those_that_it_cannot() {
    let deployment = Deployment::new();
    let (mut wf, _mock) = bank(&deployment);
    let by = |user: &str, flow: &str| json!({"start": flow, "facts": {"user": user}});
    wf.give("before", &[by("ana", "use")]);
    wf.give("save", &[by("ana", "save"), json!({"fill": {"card": CARD}})]);
    wf.give("own", &[by("ana", "use")]);
    wf.give("anonymous", &[start("copy", json!({}))]);
    wf.give("ben", &[by("ben", "use")]);
    wf.give("with-person", &[by("ana", "use"), json!({"repair": "person"})]);

    let report = deployment.wf(&["erase", "save", "--json"]).json();
    assert_eq!(report["erased"], json!(["anonymous", "own", "save"]));
    assert_eq!(report["recalled"], json!(["anonymous", "own"]));
    assert_eq!((&report["copies_left"], &report["memories"]), (&json!(["ben", "with-person"]), &json!(2)));
    deployment.wf(&["erase", "ben", "with-person"]).ok();
    assert_eq!(deployment.sessions(&[]), ["before"]);
    assert!(!deployment.wf(&["export"]).ok().contains(CARD) && deployment.wf(&["memory", "export"]).ok().is_empty());
}

#[test]
fn the_copies_of_a_forgotten_record_are_named_and_can_still_be_erased() {
    let deployment = Deployment::new();
    let (mut wf, _mock) = bank(&deployment);
    wf.give("save", &[start("save", json!({"card": CARD}))]);
    wf.give("use", &[start("use", json!({}))]);
    assert!(deployment.wf(&["memory", "forget", "--subject", "family"]).ok().ends_with("takes them: save, use\n"));
    for target in [&["save"][..], &["--customer", "family"]] {
        let report = deployment.wf(&[&["erase", "--dry-run", "--json"], target].concat()).json();
        assert_eq!(report["erased"], json!(["save", "use"]), "{target:?}");
    }
}

#[test]
fn a_cause_is_masked_whether_it_is_stored_in_parts_or_as_the_text_of_format_1() {
    let flows = r#"Workflow(format: 1, name: "w", types: {"Short": Text(max: 4)}, flows: {"f": Flow(
        about: "f", slots: {"pin": "sensitive Short"}, states: {"set": Set(name: "pin", to: "upper(text(today)) + 'zebra'")},
    )})"#;
    let deployment = Deployment::new();
    deployment.lines(deployment.write("w.ron", flows), &[]).give("s", &[start("f", json!({}))]);
    let export = deployment.wf(&["export"]).ok();
    let parts = regex::Regex::new(r#""fault":\{"text":"([^"]*)","found":"((?:[^"\\]|\\.)*)"\}"#).unwrap();
    assert!(parts.is_match(&export), "{export}");
    let old = Deployment::new();
    old.wf(&["import", old.write("old.jsonl", &parts.replace(&export, r#""fault":"$1, found $2""#))]).ok();
    for deployment in [deployment, old] {
        assert_masked(&deployment, "s", &["zebra", "characters, found"], &["expected text of at most 4 characters"]);
    }
}
