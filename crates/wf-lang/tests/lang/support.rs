//! Workflows in memory, and what loading them says.

use std::collections::BTreeMap;

use wf_lang::{Action, Currency, Diagnostic, EvalError, Json, LoadError, Scope, Value, Workflow};

/// A root file, then the files that it names.
pub(crate) type Files = Vec<(String, Vec<u8>)>;

pub(crate) fn files(texts: &[(&str, &str)]) -> Files {
    texts.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect()
}

pub(crate) fn refund() -> Files {
    let parts = ["order_status.ron", "cancel_order.ron", "faq.ron", "es.ron", "store.sql", "issue_refund.sql"];
    let paths = ["refund.ron".to_owned()].into_iter().chain(parts.map(|it| format!("refund/{it}")));
    let read = |path: &str| std::fs::read(format!("{}/../../workflows/{path}", env!("CARGO_MANIFEST_DIR")));
    paths.map(|path| (path.clone(), read(&path).expect("the refund workflow"))).collect()
}

pub(crate) fn text_of<'a>(files: &'a Files, path: &str) -> &'a str {
    std::str::from_utf8(&files.iter().find(|it| it.0 == path).expect("a file").1).expect("UTF-8")
}

/// `files` with the first `from` in `path` replaced.
#[track_caller]
pub(crate) fn edited(mut files: Files, path: &str, from: &str, to: &str) -> Files {
    let text = text_of(&files, path).to_owned();
    assert!(text.contains(from), "{path} has no `{from}`");
    files.iter_mut().filter(|it| it.0 == path).for_each(|it| it.1 = text.replacen(from, to, 1).into());
    files
}

pub(crate) fn load_files(files: &Files) -> Result<Workflow, LoadError> {
    let mut read =
        |path: &str| files.iter().find(|it| it.0 == path).map(|it| it.1.clone()).ok_or("no such file".into());
    wf_lang::load(&files[0].0, &files[0].1, &mut read)
}

pub(crate) fn load(text: &str) -> Result<Workflow, LoadError> {
    load_files(&files(&[("main.ron", text)]))
}

#[track_caller]
pub(crate) fn loaded(result: Result<Workflow, LoadError>) -> Workflow {
    result.unwrap_or_else(|error| panic!("{error}"))
}

/// Every diagnostic, once it is known to render.
pub(crate) fn errors(result: Result<Workflow, LoadError>) -> Vec<Diagnostic> {
    let Err(error) = result else { return vec![] };
    assert!(!error.diagnostics.is_empty() && error.render(true).contains("error"));
    error.diagnostics
}

pub(crate) fn messages(text: &str) -> Vec<String> {
    errors(load(text)).into_iter().map(|it| it.message).collect()
}

/// A workflow with one flow, `main`. Each test adds what it needs to the top, the flow's head and its states.
pub(crate) fn workflow(top: &str, head: &str, states: &str) -> String {
    format!("Workflow(format: 1, name: \"t\", {top}\nflows: {{\"main\": Flow({head}\nstates: {{\n{states}\n}})}})")
}

/// A shop in which `order`, `orders` and `prices` are facts, `n`, `words` and `amount` were said, and `states` follow.
pub(crate) fn shop(states: &str) -> String {
    let shop = include_str!("shop.ron");
    shop.replace("// STATES", states)
}

/// Asserts that the shop with `states` has exactly one error, whose message holds `part`.
#[track_caller]
pub(crate) fn refused(states: &str, part: &str) {
    let found = messages(&shop(states));
    assert!(matches!(&found[..], [only] if only.contains(part)), "{states}\nexpected `{part}`, found {found:#?}");
}

#[track_caller]
pub(crate) fn accepted(states: &str) {
    assert_eq!(messages(&shop(states)), [""; 0], "{states}");
}

struct Names(BTreeMap<String, Value>);

impl Scope for Names {
    fn get(&self, name: &str) -> Option<Value> {
        self.0.get(name).cloned()
    }

    fn currency(&self) -> Currency {
        Currency::default()
    }
}

/// Each name that [`value`] and [`rendered`] can read, with its type and its value.
const NAMES: &[(&str, &str, &str)] = &[
    ("n", "Int", "7"),
    ("price", "Money", "\"19.99\""),
    ("day", "Date", "\"2024-02-28\""),
    ("status", "Status", "\"on_hold\""),
    ("email", "Email", "\"ana@example.com\""),
    ("nothing", "Int?", "null"),
    ("something", "Int?", "3"),
    ("xs", "List<Int>", "[3, 1, 3]"),
    ("no_prices", "List<Money>", "[]"),
    ("stock", "Map<Int>", r#"{"b": 2, "a": 1}"#),
    ("gaps", "Map<Int?>", r#"{"a": null}"#),
    ("words", "Text", r#""{{ price }} {% if %}""#),
];

fn evaluate<T>(state: &str, run: impl Fn(&Action, &Names) -> Result<T, EvalError>) -> Result<T, String> {
    let params: Vec<_> = NAMES.iter().map(|(name, ty, _)| format!("{name:?}: {ty:?}")).collect();
    let head = format!("params: {{{}}},", params.join(", "));
    let text = workflow(r#"types: {"Status": OneOf(["open", "on_hold"])},"#, &head, state);
    let workflow = load(&text).map_err(|error| error.diagnostics[0].message.clone())?;
    let flow = &workflow.flows["main"];
    let decode = |name: &str, json: &str| flow.params[name].ty.decode(&json.parse::<Json>().expect("JSON"));
    let names = NAMES.iter().map(|(name, _, json)| (name.to_string(), decode(name, json).expect("its type")));
    run(&flow.states[0].action, &Names(names.collect())).map_err(|error| error.to_string())
}

/// An expression's value as JSON text, or the message of its first error, at load or when it is run.
pub(crate) fn value(expression: &str) -> String {
    let run = |action: &Action, names: &Names| match action {
        Action::Set { to, .. } => to.eval(names).map(|value| value.to_json().to_string()),
        _ => unreachable!(),
    };
    evaluate(&format!(r#""s": Set(name: "v", to: {expression:?})"#), run).unwrap_or_else(|message| message)
}

/// A template's text, or the message of its first error.
pub(crate) fn rendered(template: &str) -> String {
    let run =
        |action: &Action, names: &Names| action.speech().and_then(|it| it.say.as_ref()).expect("a Say").render(names);
    evaluate(&format!(r#""s": Say(say: {template:?})"#), run).unwrap_or_else(|message| message)
}

/// Asserts every row of a table, and lists all that are wrong.
#[track_caller]
pub(crate) fn table(compute: impl Fn(&str) -> String, rows: &[(&str, &str)]) {
    let results = rows.iter().map(|(input, wanted)| (input, wanted, compute(input)));
    let wrong = results.filter(|(_, wanted, found)| *wanted != found);
    let wrong: Vec<_> =
        wrong.map(|(input, wanted, found)| format!("{input}\n  wanted {wanted}\n  found  {found}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
