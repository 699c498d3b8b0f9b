use wf_check::{Analysis, RuleKind, Verdict};
use wf_engine::{Effect, Session, Step, step};
use wf_lang::{LoadError, Workflow};

pub(crate) fn try_load(source: &str) -> Result<Workflow, LoadError> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../workflows");
    wf_lang::load("test.ron", source.as_bytes(), &mut |path| {
        std::fs::read(folder.join(path)).map_err(|it| it.to_string())
    })
}

/// A shop. `rest` has its flows, and whatever else a test needs.
pub(crate) fn shop(rest: &str) -> Workflow {
    let source = format!(
        r#"Workflow(format: 1, name: "shop",
        types: {{
            "Status": OneOf(["pending", "shipped", "delivered"]),
            "Item": Record({{"id": "Int", "kind": "Text", "price": "Money", "available": "Bool"}}),
            "Order": Record({{"id": "Int", "owner": "Text", "email": "Email", "total": "Money", "status": "Status", "on": "Date?", "items": "List<Item>"}}),
            "Swap": Record({{"old": "Item", "new": "Item"}}),
        }},
        tools: {{
            "find": Read(args: {{"id": "Int"}}, returns: "Order?"),
            "stock": Read(returns: "Map<Item>"),
            "who": Read(args: {{"email": "Email"}}, returns: "Text?"),
            "pay": Write(args: {{"id": "Int", "amount": "Money"}}, consent: [Nobody]),
            "swap": Write(args: {{"old": "List<Text>", "new": "List<Text>"}}, consent: [Nobody]),
            "log": Write(consent: [Nobody], affects: []),
        }},
        {rest})"#
    );
    try_load(&source).unwrap_or_else(|error| panic!("{error}"))
}

/// A flow `main` with these states.
pub(crate) fn main_flow(states: &str) -> String {
    format!(
        r#""main": Flow(about: "go", slots: {{"id": "Int", "other": "Int", "email": "Email", "amount": "Money", "item": "Item", "items": "List<Item>"}},
            states: {{{states}}})"#
    )
}

/// Every conversation that comes with a verdict is replayed, and has to do what is claimed of it.
pub(crate) fn verdicts(workflow: &Workflow) -> Vec<Verdict> {
    let rules = Analysis::of(workflow).rules();
    for rule in &rules {
        let needs_one = if rule.kind == RuleKind::Reachable { Verdict::Proved } else { Verdict::Refuted };
        assert_eq!(rule.conversation.is_some(), rule.verdict == needs_one, "{rule}");
        assert_eq!(rule.diagnostic.is_some(), rule.verdict != Verdict::Proved, "{rule}");
        let Some(steps) = &rule.conversation else { continue };
        let mut session = Session::default();
        steps
            .iter()
            .for_each(|Step(event, effects)| assert_eq!(&step(workflow, &mut session, event).unwrap(), effects));
        let is_denied =
            steps.iter().flat_map(|it| &it.1).any(|it| matches!(it, Effect::Denied(it) if it.target == rule.target));
        assert_eq!(is_denied, rule.verdict == Verdict::Refuted, "{rule}");
    }
    rules.iter().map(|rule| rule.verdict).collect()
}
