//! `wf check --policy`.

use crate::harness::{Deployment, repository};
use crate::support::refund;

const CONDITIONS: &str = "It is made only if all of these hold:\n\n";

/// The list of each way to a write.
fn conditions(policy: &str) -> Vec<&str> {
    let ways = policy.split("The change is made at").skip(1).map(|way| way.split("\n#").next().unwrap());
    ways.map(|way| way.split_once(CONDITIONS).map_or("", |it| it.1.split("\n\n").next().unwrap())).collect()
}

/// Of a flow that a backend starts with some values, and whose states end in the write `pay`.
fn policy_of(states: &str, flows: &str) -> String {
    policy(&format!(
        r#"Workflow(
            format: 1, name: "w",
            session: {{"level": "Int = 0", "owner": "fixed Text?"}},
            signals: {{"parcel": Signal(payload: "Int")}},
            tools: {{
                "pay": Write(args: {{"amount": "Int"}}, consent: [Nobody]),
                "count": Read(returns: "Int"),
            }},
            flows: {{
                "main": Flow(
                    callers: [Backend],
                    params: {{"size": "Int", "age": "Int", "tags": "List<Text>", "day": "Date"}},
                    states: {{{states} "pay": Call(tool: "pay", args: {{"amount": "size"}})}},
                ),
                {flows}
            }},
        )"#
    ))
}

fn policy(workflow: &str) -> String {
    let deployment = Deployment::new();
    let exit = deployment.wf(&["check", "--policy", deployment.write("w.ron", workflow)]);
    assert!(exit.out.starts_with("# ") && !exit.out.contains("could not be traced"), "{exit:?}");
    exit.out
}

#[track_caller]
fn assert_says(policy: &str, parts: &[&str]) {
    for part in parts {
        assert!(policy.contains(part), "{part}\n{policy}");
    }
}

#[track_caller]
fn assert_conditions(states: &str, expected: &str) {
    assert_eq!(conditions(&policy_of(states, "")), [expected], "{states}");
}

#[test]
fn the_refund_policy_reads_like_this() {
    let policy = Deployment::new().wf(&["check", "--policy", refund()]).ok();
    assert_eq!(
        conditions(&policy)[0],
        "- The order exists.\n\
         - The order’s ID is the same as the stated order ID.\n\
         - The order’s email is the same as the stated email.\n\
         - The order’s status is “delivered”.\n\
         - The order’s “delivered” date is known.\n\
         - The time from the order’s “delivered” date to the day of the request is at most 30 days if the stated reason is “unwanted”; otherwise 90 days.\n\
         - The user has said yes to “Refund ‹order total› for order ‹order ID› (‹order item›, ‹reason›)?”\n\
         - At least one of these holds:\n  \
           - The order’s total is at most \\$500.00.\n  \
           - A person with the role “supervisor” has approved it within 3 days."
    );
    for part in [
        "| Issue refund | The user; a person with the role “supervisor” may have to as well | 6 proved |",
        "- **The stated email**: the user’s answer to “And the email address on that order?”",
        "- **“never more than was paid”**: proved. It requires:\n  - The submitted amount is at most the order’s total.",
        "```mermaid\nflowchart TB\n",
    ] {
        assert!(policy.contains(part), "{part}\n{policy}");
    }
}

#[test]
fn no_shipped_policy_shows_code() {
    for name in ["retail", "airline", "team", "triage"] {
        let file = repository(&format!("workflows/{name}.ron"));
        let policy = Deployment::new().wf(&["check", "--policy", file.to_str().unwrap()]).ok();
        assert!(!policy.contains("No conversation leads to it") && !policy.contains("not be traced"), "{name}");
        let (prose, _) = policy.split_once("```mermaid").unwrap();
        for code in ["&&", "\\|\\|", "==", "!=", "=\\>", "{{", "{0", "args.", "\\#"] {
            assert_eq!(prose.lines().find(|it| it.contains(code)), None, "{name}");
        }
    }
}

#[test]
fn and_or_and_not_keep_their_meaning() {
    for (guard, expected) in [
        ("!(size > 5 || age <= 2)", "- The size is at most 5.\n- The age is more than 2."),
        (
            "!(size >= 5 && !(age < 2))",
            "- At least one of these holds:\n  - The size is less than 5.\n  - The age is less than 2.",
        ),
        (
            "size == 1 || size != age && day < started",
            "- At least one of these holds:\n  - The size is 1.\n  - All of these hold:\n    \
             - The size is not the same as the age.\n    - The day is earlier than the day of the request.",
        ),
        (
            "!all(tags, tag => tag in ['a', 'b'])",
            "- For at least one tag in the tags: that tag is neither “a” nor “b”.",
        ),
        ("!any(tags, tag => 'a' in tag)", "- For every tag in the tags: “a” does not occur in that tag."),
        (
            "count(tags, tag => tag == 'a' || tag == 'b') >= 3",
            "- For more than 2 tags in the tags: that tag is “a” or “b”.",
        ),
        ("count(tags, tag => tag == 'a') == 0", "- For every tag in the tags: that tag is not “a”."),
        ("count(tags, tag => tag == 'a') > 0", "- For at least one tag in the tags: that tag is “a”."),
        ("1 <= count(tags, tag => tag == 'a')", "- For at least one tag in the tags: that tag is “a”."),
        ("count(tags, tag => tag == 'a') == 2", "- (the number of tags in the tags for which that tag is “a”) is 2."),
        ("len(map(tags, tag => upper(tag))) == 0", "- There is nothing in the tags."),
        ("5 < size && 7 >= age", "- The size is more than 5.\n- The age is at most 7."),
        ("-size + 30 > 1", "- (the negative of the size) plus 30 is more than 1."),
        ("-(size + 30) > 1", "- The negative of (the size plus 30) is more than 1."),
        ("size - (age - 1) * 2 > 0", "- The size minus ((the age minus 1) times 2) is more than 0."),
        (
            "len(tags) >= 1 && !(len(tags) > 2)",
            "- There is at least one entry in the tags.\n- The number of entries in the tags is at most 2.",
        ),
    ] {
        assert_conditions(&format!(r#""test": Require(that: "{guard}"),"#), expected);
    }
}

#[test]
fn only_what_holds_on_every_path_is_claimed() {
    let small = r#""small": Require(that: "size < 9"),"#;
    // One path goes round the guard.
    assert_conditions(
        &format!(r#""vip": Branch(cases: [("age > 60", Go("pay"))]), {small}"#),
        "- At least one of these holds:\n  - The age is more than 60.\n  - The size is less than 9.",
    );
    assert_conditions(&format!(r#""read": Call(tool: "count", into: "n", failed: Go("pay")), {small}"#), "");
    // An earlier case has to have failed.
    assert_conditions(
        r#""which": Branch(cases: [("age > 60", End()), ("size < 9", Go("pay"))], otherwise: End()),"#,
        "- The age is at most 60.\n- The size is less than 9.",
    );
    // The value changes after its test, straight away or in a loop.
    assert_conditions(&format!(r#"{small} "grow": Set(name: "size", to: "size * 10"),"#), "");
    assert_conditions(
        &format!(
            r#"{small} "old": Require(that: "age > 1"),
            "read": Call(tool: "count", into: "n", next: Go("pay"), refused: Go("grow")),
            "grow": Set(name: "size", to: "size + 1"), "again": Retry(next: Go("read")),"#
        ),
        "- The age is more than 1.",
    );
    // While a task waits, the day and a session value may change, unless that is fixed.
    assert_conditions(
        r#""test": Require(that: "level > 1 && owner != none && day == today"), "wait": Wait(signal: "parcel", where: "it == size"),"#,
        "- The owner is known.\n- The signal “parcel” has come from your own systems.\n- The signal “parcel” is the same as the size.",
    );
}

#[test]
fn a_consent_is_claimed_only_where_it_still_stands() {
    let approve = r#""ok": Approve(call: "pay", role: "lead", say: "Wait.", within: "2h""#;
    assert_conditions(&format!("{approve}),"), "- A person with the role “lead” has approved it within 2 hours.");
    assert_conditions(&format!(r#"{approve}, expired: Go("pay")),"#), "");
    assert_conditions(&format!(r#"{approve}), "grow": Set(name: "size", to: "size + 1"),"#), "");
    assert_conditions(
        r#""once": Require(that: "!called('pay')"),"#,
        "- This conversation has made no earlier attempt at “pay”.",
    );
}

#[test]
fn too_many_ways_are_described_flow_by_flow() {
    let level = |number: usize| {
        let run = |name: &str| format!(r#""{name}": Run(flow: "f{}"),"#, number + 1);
        format!(r#""f{number}": Flow(callers: [Flow], states: {{{}}}),"#, ["a", "b", "c", "d"].map(run).concat())
    };
    let flows = (0..8).map(level).collect::<String>() + r#""f8": Flow(callers: [Flow], states: {"end": End()}),"#;
    let policy = policy_of(r#""small": Require(that: "size < 9"), "run": Run(flow: "f0"),"#, &flows);
    assert!(policy.contains("too many ways to list"), "{policy}");
    assert_eq!(conditions(&policy), ["- The size is less than 9."]);
}

#[test]
fn guards_are_followed_into_and_out_of_sub_flows() {
    let vet = |callers: &str| {
        format!(
            r#""vet": Flow(callers: {callers}, params: {{"number": "Int"}}, states: {{
                "small": Require(that: "number < 9"), "fee": Call(tool: "pay", args: {{"amount": "1"}}),
            }}),"#
        )
    };
    let states = r#""old": Require(that: "age > 1"), "vet": Run(flow: "vet", args: {"number": "size"}),"#;
    let inside = "- The age is more than 1.\n- The size is less than 9.";
    let after = format!("{inside}\n- The change “pay” has been made earlier in this request.");
    assert_eq!(conditions(&policy_of(states, &vet("[Flow]"))), [inside, &after]);
    // A backend that starts the sub-flow goes round its caller's guard.
    assert_eq!(
        conditions(&policy_of(states, &vet("[Flow, Backend]"))),
        [inside, &after, "- The number is less than 9."]
    );
    // So does a failure that the caller goes on after.
    let lenient = r#""vet": Run(flow: "vet", args: {"number": "size"}, on: {"no": Go("pay")}),"#;
    let vet = vet("[Flow]").replace("number < 9\"", "number < 9\", otherwise: End(outcome: \"no\")");
    assert_eq!(conditions(&policy_of(lenient, &vet)), ["- The size is less than 9.", ""]);
}

#[test]
fn a_refuted_rule_is_said_so_and_an_author_s_text_stays_text() {
    let deployment = Deployment::new();
    let name = "<img src=x> [a](b) *c* | `d`\\n# e";
    let file = deployment
        .edited_refund(&[("order.total > 500", "order.total > 600"), ("large refunds need a supervisor", name)]);
    let exit = deployment.wf(&["check", "--policy", file]);
    assert!(exit.err.contains("rule refuted"), "{exit:?}");
    let policy = exit.finding();
    assert!(policy.contains("**A rule is refuted") && policy.contains("5 proved, 1 refuted"), "{policy}");
    assert!(policy.contains(r"- **“\<img src=x\> \[a\](b) \*c\* \| \`d\` \# e”**: refuted."), "{policy}");
    assert_eq!(deployment.wf(&["check", "--policy", deployment.write("broken.ron", "Workflow(")]).finding(), "");
}

#[test]
fn a_write_is_listed_in_a_sub_flow_that_never_comes_back() {
    for ending in [r#"End(outcome: "paid")"#, r#"Handoff(say: "A colleague takes over.")"#] {
        let big = format!(
            r#""big": Flow(callers: [Flow], states: {{"pay": Call(tool: "pay", args: {{"amount": "900"}}), "end": {ending}}}),"#
        );
        let run = r#""big": Run(flow: "big"),"#;
        assert_eq!(conditions(&policy_of(run, &big)), [""]);
        let states = format!(r#""small": Branch(cases: [("size < 9", Go("pay"))]), {run}"#);
        let policy = policy_of(&states, &big);
        let mut ways = conditions(&policy);
        ways.sort_unstable();
        assert_eq!(ways, ["- The size is at least 9.", "- The size is less than 9."]);
    }
}

#[test]
fn a_value_that_may_have_changed_since_its_use_is_called_earlier() {
    let (keep, change) =
        (r#""keep": Set(name: "size", to: "age * 2"),"#, r#""new": Call(tool: "count", into: "age"),"#);
    let earlier = [
        "- **The size**: one of these, depending on how the conversation went:",
        "  - The earlier age times 2.",
        "- **The earlier age**: as it was at an earlier step; it may have changed since. It was ",
    ];
    // On every path, on one of two, and only on coming round a loop.
    assert_says(&policy_of(&format!("{keep} {change}"), ""), &earlier);
    assert_says(
        &policy_of(&format!(r#"{keep} "vip": Branch(cases: [("age > 60", Go("pay"))]), {change}"#), ""),
        &earlier,
    );
    let round = r#""read": Call(tool: "count", into: "n", next: Go("pay"), refused: Go("new")),"#;
    assert_says(&policy_of(&format!(r#"{keep} {round} {change} "again": Retry(next: Go("read")),"#), ""), &earlier);
    for (states, expected) in [
        (r#""keep": Set(name: "size", to: "level"), "zero": Set(name: "level", to: "0"),"#, "  - The earlier level."),
        (r#""grow": Set(name: "size", to: "size * 10"),"#, "  - The earlier size times 10."),
        (
            r#""keep": Set(name: "asked", to: "today"), "wait": Wait(for: "14d"), "late": Require(that: "today > asked"),"#,
            "- **The value “asked”**: the date of an earlier step.",
        ),
    ] {
        assert_says(&policy_of(states, ""), &[expected]);
    }
    // It was given on only one path, but from a value that still stands.
    let policy = policy_of(&format!(r#"{change} "vip": Branch(cases: [("age > 60", Go("pay"))]), {keep}"#), "");
    assert!(policy.contains("  - The age times 2.") && !policy.contains("earlier age"), "{policy}");
}

#[test]
fn a_lookup_is_not_credited_to_an_answer_that_replaced_its_own() {
    let policy = policy(
        r#"Workflow(format: 1, name: "w",
        tools: {"is_open": Read(args: {"id": "Text"}, returns: "Bool"), "cancel": Write(args: {"id": "Text"})},
        flows: {"main": Flow(about: "cancel", slots: {"id": "Text"}, states: {
            "ask": Ask(slot: "id", say: "Which order?"),
            "find": Call(tool: "is_open", pass: ["id"], into: "open"),
            "open": Require(that: "open"),
            "sure": Confirm(call: "cancel", say: "Cancel {{ id }}?", declined: Go("again")),
            "cancel": Call(tool: "cancel", pass: ["id"], next: End()),
            "again": Retry(clear: ["id"], next: Go("other")),
            "other": Ask(slot: "id", say: "Which order?", next: Go("sure")),
        })})"#,
    );
    assert_says(&policy, &["- **ID**: the stated ID.", "what “is open” returned for the earlier stated ID."]);
}

#[test]
fn the_user_s_part_in_an_extracted_value_and_in_a_view_is_told() {
    let policy = policy(
        r#"Workflow(format: 1, name: "w",
        types: {"Item": Record({"name": "Text"})},
        tools: {
            "items": Read(returns: "List<Item>"), "log": Write(consent: [Nobody]),
            "invoice": Read(returns: "Text"), "pay": Write(args: {"amount": "Money"}, consent: [Nobody]),
        },
        views: {"items": View(about: "what the shop sells", flow: "load")},
        flows: {
            "main": Flow(about: "pay the invoice", slots: {"amount": "Money"}, states: {
                "get": Call(tool: "invoice", into: "invoice"),
                "read": Extract(from: "invoice", slots: ["amount"]),
                "pay": Call(tool: "pay", pass: ["amount"]),
            }),
            "browse": Flow(about: "see items", shows: "items"),
            "load": Flow(callers: [Flow], returns: "List<Item>", states: {
                "log": Call(tool: "log"), "read": Call(tool: "items", into: "items"), "done": End(result: "items"),
            }),
        })"#,
    );
    let starters = "your own systems, a question from the user about “items” or a request for the flow “browse”";
    assert_says(&policy, &["what a model read in the invoice, unless the user supplied or corrected it.", starters]);
}

#[test]
fn a_rule_calls_an_answer_what_the_flows_that_it_applies_to_call_it() {
    let flow = |name: &str, last: &str| {
        format!(
            r#""{name}": Flow(about: "{name}", slots: {{"id": "Text"}}, called: {{"id": ["{name} number"]}},
                states: {{"ask": Ask(slot: "id", say: "Which?"), "last": {last}}}),"#
        )
    };
    let close = r#"Call(tool: "close", pass: ["id"])"#;
    let flows = [flow("order", "End()"), flow("account", close), flow("card", close)].concat();
    let policy = policy(&format!(
        r#"Workflow(format: 1, name: "w", tools: {{"close": Write(args: {{"id": "Text"}}, consent: [Nobody])}}, flows: {{{flows}}},
        rules: [Before(call: "close", given: {{"id": "answer('id')"}}, holds: {{"named": "args.id == id"}})])"#
    ));
    assert_says(&policy, &["what the user last gave as “account number” or “card number”."]);
}

#[test]
fn the_element_of_a_call_shares_its_noun_with_no_other() {
    let policy = policy(
        r#"Workflow(format: 1, name: "w",
        types: {"Item": Record({"price": "Money"})},
        tools: {"items": Read(returns: "List<Item>"), "rank": Write(args: {"place": "Int"}, consent: [Nobody])},
        flows: {"main": Flow(about: "rank", states: {
            "read": Call(tool: "items", into: "items"),
            "rank": Call(tool: "rank", each: "items", args: {"place": "count(items, i => i.price < it.price)"}),
        })})"#,
    );
    assert_says(&policy, &["that second item’s price is less than that item’s price"]);
}
