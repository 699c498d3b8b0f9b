//! `Wait`, signals, the idle limit, and the marks on personal values.

use wf_lang::Name;

use crate::support::{errors, load, loaded, table, workflow};

const TOP: &str = r#"signals: {"paid": Signal(payload: "Money"), "told": Signal(payload: "said Money"), "ping": Signal()},
    tools: {"pay": Write(args: {"sum": "fact Money"}, consent: [Nobody]), "send": Write(args: {"sum": "Money"})},"#;
const NO_SIGNAL: &str =
    "`where`, `into` and `expired` go with a `signal` | a `Wait` for a time takes `next` when the time is up";
const NO_DURATION: &str = r#"this is not a duration from 1s to 366d | write it like "30s", "1h30m" or "3d""#;

/// Every diagnostic, with its help.
fn report(text: &str) -> String {
    let line =
        |it: wf_lang::Diagnostic| [Some(it.message), it.help].into_iter().flatten().collect::<Vec<_>>().join(" | ");
    errors(load(text)).into_iter().map(line).collect::<Vec<_>>().join("\n")
}

fn of_states(states: &str) -> String {
    report(&workflow(TOP, r#"params: {"most": "Money"},"#, states))
}

fn of_wait(fields: &str) -> String {
    of_states(&format!(r#""w": Wait({fields})"#))
}

#[test]
fn a_wait_says_for_what_and_how_long() {
    const UNCLEAR: &str = "it is not clear how long this state waits | give a `signal` one of `within` and `until`; without a signal, give one of `for` and `until`";
    const NO_PAYLOAD: &str = "the signal `ping` has no payload | declare one, as in `Signal(payload: \"Text\")`";
    table(
        of_wait,
        &[
            (r#"signal: "ping""#, ""),
            (r#"signal: "paid", where: "it <= most", into: "sum", until: "started + days(3)", expired: End()"#, ""),
            (r#"for: "1h", say: "Soon.", why: "It takes time.""#, ""),
            ("", UNCLEAR),
            (r#"within: "1h""#, UNCLEAR),
            (r#"signal: "ping", for: "1h""#, UNCLEAR),
            (r#"signal: "ping", within: "1h", until: "today""#, UNCLEAR),
            (r#"for: "1h", until: "today""#, UNCLEAR),
            (r#"for: "1h", expired: End()"#, NO_SIGNAL),
            (r#"for: "1h", where: "true""#, NO_SIGNAL),
            (r#"signal: "ping", into: "sum""#, NO_PAYLOAD),
            (r#"signal: "ping", where: "it > 1""#, NO_PAYLOAD),
            (r#"signal: "payd", where: "it > 1""#, "unknown signal `payd` | did you mean `paid`?"),
            (r#"signal: "paid", where: "it""#, "expected Bool, found Money"),
            (r#"until: "most""#, "expected Date, found Money"),
            (r#"for: "0s""#, NO_DURATION),
            (r#"for: "soon""#, NO_DURATION),
        ],
    );
}

#[test]
fn a_payload_is_there_only_once_it_has_come_and_keeps_its_origin() {
    let paying = |fields: &str| {
        of_states(&format!(r#""w": Wait({fields}, into: "sum"), "pay": Call(tool: "pay", args: {{"sum": "sum"}})"#))
    };
    table(
        paying,
        &[
            (r#"signal: "paid", where: "it <= most""#, ""),
            (
                r#"signal: "told""#,
                "`sum` takes only a fact, and this is something that was said | look it up with a tool and pass the result, or let the user choose among facts; if it has to be computed from what the user said, drop `fact` and state its value in a rule",
            ),
            (
                r#"signal: "paid", expired: Go("pay")"#,
                "`sum` is not filled on every path to this state | put the state that fills `sum` before this one, on every path that leads here",
            ),
            (r#"signal: "nothing""#, "unknown signal `nothing` | expected one of `paid`, `told`, `ping`"),
            (r#"for: "1h""#, NO_SIGNAL),
        ],
    );
}

#[test]
fn consent_outlasts_a_wait_unless_the_payload_replaces_an_argument() {
    let sending = |into: &str| {
        of_states(&format!(
            r#""ok": Confirm(call: "send", say: "{{{{ most }}}}?"), "w": Wait(signal: "paid", into: "{into}"),
        "send": Call(tool: "send", args: {{"sum": "most"}})"#
        ))
    };
    table(
        sending,
        &[
            ("other", ""),
            (
                "most",
                "a path reaches `send` without consent to these arguments | every path needs `Confirm(call: \"send\", …)`, with no change to an argument after it",
            ),
        ],
    );
}

#[test]
fn signals_limits_and_marks_are_checked() {
    let misplaced =
        |mark| format!("`{mark}` does not apply here | it is for slots, a flow's parameters and session values");
    table(
        |top| report(&workflow(top, "", r#""end": End()"#)),
        &[
            (r#"limits: (idle: "30m"), signals: {"a": Signal(keep: "366d")},"#, ""),
            (r#"limits: (idle: "400d"),"#, NO_DURATION),
            (r#"signals: {"a": Signal(keep: "0s")},"#, NO_DURATION),
            (r#"signals: {"a": Signal(payload: "Txt")},"#, "unknown type `Txt` | did you mean `Text`?"),
            (r#"signals: {"a": Signal(payloud: "Text")},"#, "unknown field `payloud` | did you mean `payload`?"),
            (
                r#"signals: {"a": Signal(), "a": Signal()},"#,
                "signal `a` is declared twice | rename or remove one of them",
            ),
            (r#"signals: {"a": Signal(payload: "sensitive Text")},"#, &misplaced("sensitive")),
            (r#"types: {"A": Record({"b": "customer Text"})},"#, &misplaced("customer")),
            (r#"tools: {"a": Write(args: {"b": "sensitive Text"})},"#, &misplaced("sensitive")),
        ],
    );
}

#[test]
fn marks_are_gathered_by_name_and_make_nothing_a_fact() {
    let top = r#"session: {"user": "fixed customer fact Text?", "token": "sensitive Text = 'none'", "plain": "Int?"},"#;
    let head = r#"params: {"card": "sensitive Text"}, slots: {"email": "customer sensitive Email"},"#;
    let workflow = loaded(load(&workflow(top, head, r#""end": End()"#)));
    assert_eq!(workflow.personal.sensitive, ["card", "email", "token"].map(Name::from).into());
    assert_eq!(workflow.personal.customer, ["email", "user"].map(Name::from).into());
    assert!(!workflow.flows["main"].params["card"].fact && workflow.session["user"].declared.fact);
}
