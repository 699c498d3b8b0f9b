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
    let deployment = Deployment::new();
    let text = format!(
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
    );
    let exit = deployment.wf(&["check", "--policy", deployment.write("w.ron", &text)]);
    assert!(exit.out.starts_with("# "), "{}", exit.err);
    exit.out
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
        assert!(!policy.contains("No conversation leads to it"), "{name}");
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
