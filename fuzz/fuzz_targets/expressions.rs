//! Text as an expression and as a template.
#![no_main]

use std::sync::LazyLock;

use wf_fuzz::every_type::{DECLARATIONS, NAMES, fits, table};
use wf_fuzz::{assert_survives_json, files};
use wf_lang::{Action, EvalError, Fields, Json, Value, Workflow};

const VALUES_PER_NAME: usize = 4;

/// All names at the same edge, then at different ones.
static SCOPES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let workflow = load("End()").expect("the fixed workflow loads");
    let scope = |first: usize, stride: usize| {
        let mut names: Vec<_> = (NAMES.iter().enumerate())
            .map(|(index, (name, _, values))| {
                let values: Json = values.parse().expect("JSON");
                let value = &values[(first + index * stride) % VALUES_PER_NAME];
                ((*name).into(), workflow.flows["main"].params[*name].ty.decode(value).expect("a value of its type"))
            })
            .collect();
        names
            .extend(["today", "started"].map(|name| (name.into(), Value::Date("2026-03-10".parse().expect("a date")))));
        Value::record(names)
    };
    (0..VALUES_PER_NAME).flat_map(|first| [0, 1, 3].map(|stride| scope(first, stride))).collect()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(workflow) = load(&format!(r#"Set(name: "computed", to: {text:?})"#)) {
        evaluate(&workflow);
    }
    // Loading takes most of the time, and a template without a tag is plain text.
    if let Some(workflow) = text.contains('{').then(|| load(&format!("Say(say: {text:?})"))).flatten() {
        evaluate(&workflow);
    }
});

fn load(state: &str) -> Option<Workflow> {
    let flow = format!(r#"Flow(params: {{{}}}, states: {{"only": {state}}})"#, table(NAMES));
    let text = format!(r#"Workflow(format: 1, name: "fuzz", {DECLARATIONS} flows: {{"main": {flow}}})"#);
    files::load(text.as_bytes(), &[]).inspect_err(|error| drop(error.render(false))).ok()
}

fn evaluate(workflow: &Workflow) {
    for names in SCOPES.iter() {
        let scope = Fields(names, workflow.currency);
        let result = match &workflow.flows["main"].states[0].action {
            Action::Set { to, ty, .. } => to.eval(&scope).map(|value| {
                assert!(fits(ty, &value, workflow.currency), "`{to}` has the type {ty}, and gave {value:?}");
                assert_survives_json(&value);
                value.display(workflow.currency)
            }),
            Action::Say { speech, .. } => speech.say.as_ref().expect("a template").render(&scope),
            other => panic!("the text broke out of its string: {other:?}"),
        };
        match result {
            Err(EvalError::Missing) => panic!("typing let through what cannot be evaluated on {names:?}"),
            // The other scopes would be as slow.
            Err(EvalError::TooMuchWork) => return,
            _ => {}
        }
    }
}
