//! `models`, `budgets`, `Extract` and `Compose`.

use std::time::Duration;

use wf_lang::{Purpose, Usage};

use crate::support::{load, loaded, messages, workflow};

fn with_settings(top: &str) -> String {
    workflow(top, "", r#""s": End()"#)
}

fn with_states(states: &str) -> Vec<String> {
    let top = r#"types: {"Topic": OneOf(["a", "b"]), "Queue": OneOf(["a", "b", "other"]), "Review": Record({"stars": "Int", "words": "said Text"}),
            "Code": Pattern(r"W\d{7}"), "Loose": Pattern(".{1,200}")},
        tools: {"review": Read(returns: "Review"), "pay": Write(args: {"amount": "fact Money"}, consent: [Nobody])},"#;
    let head = r#"params: {"body": "Text", "code": "Code", "loose": "Loose"}, slots: {"amount": "Money", "topic": "Topic?", "all": "List<Review>"},"#;
    messages(&workflow(top, head, states))
}

#[test]
fn a_purpose_without_models_of_its_own_has_those_that_understand() {
    let top = r#"models: (
            understand: ["openai:small", "ollama:qwen3:8b"], compose: [], within: "800ms",
            settings: {"openai:small": (price: (input: 0.25, output: "2"), temperature: 0.2)},
        ),
        budgets: (session: (money: 0.50), spent: End(say: "Enough.")),"#;
    let models = loaded(load(&with_settings(top))).models;
    let names = |purpose| models.cascade(purpose).iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(names(Purpose::Extract), ["openai:small", "ollama:qwen3:8b"]);
    assert_eq!((names(Purpose::Compose).len(), models.within), (0, Duration::from_millis(800)));
    let price = models.settings[0].price.unwrap();
    let costs = [price.of(1_000, 0, 100), price.of(1, 0, 0), price.of(1_000, 400, 100), price.of(1_000, 9_000, 0)];
    assert_eq!(costs.map(|it| it.to_string()), ["0.00045", "0.00000025", "0.000475", "0.0003125"]);
    let costing = |cost: &str| Usage { cost: cost.parse().unwrap(), ..Usage::default() };
    assert_eq!(["0.5", "0.500000001"].map(|it| models.budgets.session.exceeded_by(costing(it))), [None, Some("money")]);
    assert!(models.budgets.declares_money && models.budgets.spent.is_some());
}

#[test]
fn the_defaults_leave_room_for_a_model_that_reasons() {
    let models = loaded(load(&with_settings(""))).models;
    let (turn, session) = (models.budgets.turn, models.budgets.session);
    assert_eq!(models.within, Duration::from_secs(30));
    assert_eq!((turn.calls, session.calls, session.tokens), (32, 400, 2_000_000));
}

#[test]
fn a_wrong_setting_is_named() {
    for (top, wanted) in [
        (r#"models: (understand: ["gpt-6-luna"]),"#, "this is not a model"),
        (r#"models: (understand: ["mistral:large"]),"#, "this is not a model"),
        (r#"models: (understand: ["embedded"]),"#, "the local reader is not listed"),
        (r#"models: (within: "3"),"#, "this is not a time"),
        (r#"models: (within: "-1s"),"#, "this is not a time"),
        (r#"models: (settings: {"openai:m": (key_env: "sk-abc123")}),"#, "never the key"),
        (r#"models: (settings: {"openai:m": (url: "https://me:pw@host/v1")}),"#, "a password here"),
        (r#"models: (settings: {"openai:m": (url: "host/v1")}),"#, "must start with http"),
        (r#"models: (settings: {"openai:m": (price: (input: -1, output: 1))}),"#, "this is not an amount"),
        (r#"models: (settings: {"openai:m": (max_tokens: 0)}),"#, "`max_tokens` must be"),
        (r#"models: (settings: {"openai:m": (temperature: 3)}),"#, "`temperature` must be"),
        (r#"models: (settings: {"anthropic:m": (seed: 1)}),"#, "takes no `seed`"),
        (r#"budgets: (day: (money: 1e99)),"#, "this is not an amount"),
        (r#"budgets: (spent: Go("s")),"#, "`spent` is `Handoff"),
    ] {
        let found = messages(&with_settings(top));
        assert!(matches!(&found[..], [only] if only.contains(wanted)), "{top}: {found:?}");
    }
}

#[test]
fn what_a_model_gives_is_said_and_only_there_where_it_succeeded() {
    let extract = r#""x": Extract(from: "body", slots: ["amount", "topic"], failed: Go("no")),"#;
    let review = r#""r": Call(tool: "review", into: "r"),"#;
    let compose =
        |fields: &str| format!(r#"{review} "c": Compose(instructions: "Thank.", template: "Thanks.", {fields})"#);
    for (states, wanted) in [
        (format!(r#"{extract} "y": End(say: "{{{{ amount }}}}"), "no": End()"#), ""),
        (format!(r#"{extract} "y": End(), "no": End(say: "{{{{ amount }}}}")"#), "not filled on every path"),
        (
            format!(r#"{extract} "y": Call(tool: "pay", args: {{"amount": "amount"}}), "no": End()"#),
            "takes only a fact",
        ),
        (
            format!(
                r#"{extract} "y": Set(name: "q", type: "Queue", to: "if amount > 5 then 'a' else topic ?? 'other'"), "no": End()"#
            ),
            "",
        ),
        (
            format!(r#"{extract} "y": Set(name: "q", type: "Queue", to: "topic ?? 'c'"), "no": End()"#),
            "unknown Queue `c`",
        ),
        (
            format!(
                r#"{extract} "y": Set(name: "q", type: "Queue", to: "if topic == 'other' then 'a' else 'b'"), "no": End()"#
            ),
            "unknown Topic",
        ),
        (r#""x": Extract(from: "body", slots: [])"#.into(), "needs a slot"),
        (r#""x": Extract(from: "body", slots: ["topic"], failed: End())"#.into(), "never taken"),
        (r#""x": Extract(from: "1", slots: ["amount"])"#.into(), "expected Text"),
        (r#""x": Extract(from: "body", slots: ["all"])"#.into(), "cannot be extracted"),
        (r#""x": Extract(from: "body", slots: ["amount"], instructions: "See {{ body }}")"#.into(), "no template"),
        (
            r#""x": Extract(from: "body", slots: ["amount"]), "y": Ask(slot: "amount", from: "[1, 2]", say: "?")"#
                .into(),
            "chosen from a list",
        ),
        (compose(r#"facts: {"stars": "r.stars"}, context: {"body": "body", "review": "r"}"#), ""),
        (compose(r#"facts: {"body": "body"}"#), "holds text that was said"),
        (compose(r#"facts: {"code": "code"}"#), ""),
        (compose(r#"facts: {"loose": "loose"}"#), "holds text that was said"),
        (compose(r#"facts: {"review": "r"}"#), "holds text that was said"),
        (compose(r#"facts: {"review": "r"}, grounded: false"#), ""),
        (compose(r#"into: "amount""#), "holds Money"),
        (compose("max: 0"), "`max` must be"),
    ] {
        let found = with_states(&states);
        let is_right = if wanted.is_empty() { found.is_empty() } else { found.len() == 1 && found[0].contains(wanted) };
        assert!(is_right, "{states}: {found:?}");
    }
}
