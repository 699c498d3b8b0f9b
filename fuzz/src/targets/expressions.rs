//! Text as an expression and as a template. Bytes that are not text choose many expressions at once.

use std::sync::LazyLock;

use crate::every_type::{DECLARATIONS, NAMES, fits, table};
use crate::{Choices, assert_survives_json, files};
use wf_lang::{Action, Currency, EvalError, Fields, Json, LoadError, Value, Workflow};

const VALUES_PER_NAME: usize = 4;
const ROUNDS: usize = 3;
/// Fewer than the errors that a load shows.
const TRIED_PER_ROUND: usize = 40;

/// Each `_` stands for an operand.
const FORMS: &str = "_ + _; _ - _; _ * _; _ / _; -_; !_; _ ?? _; _ == _; _ < _; _ in _; _ && _; _[_]; [_]; [_, _]; {a: _}; _.a; \
    _.bought; if flag then _ else _; if _ != none then _ else _; if something != none then _ else _; len(_); sum(_); sum([_, _]); \
    zip(_, _); keys(_); values(_); distinct(_); min(_); max(_, _); abs(_); round(_); decimal(_); days(_); text(_); upper(_); \
    join(_); map(_, x => x + _); map(_, y => y ?? _); map(xs, z => _); filter(_, f => f == _); any(_, e => e != none)";
const LITERALS: &str =
    "0; -1; 0.5; none; []; [1]; [0.5]; [none]; {a: 1}; true; ''; 'open'; '-1s'; '2026-03-31'; 'A@b.co'; 'W1000001'";

/// All names at the same edge, then at different ones.
static SCOPES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let workflow = load(r#""end": End()"#).expect("the fixed workflow loads");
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

pub fn run(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return evaluate(load(&setting(&grown(&mut Choices(bytes))))) };
    evaluate(load(&setting(&[text.to_owned()])));
    // Loading takes most of the time, and a template without a tag is plain text.
    if text.contains('{') {
        evaluate(load(&format!(r#""say": Say(say: {text:?})"#)));
    }
}

/// Mutated text is seldom well typed. Here each round builds on the expressions that the loader has let through.
fn grown(choices: &mut Choices<'_>) -> Vec<String> {
    let atoms: Vec<_> = NAMES.iter().map(|(name, ..)| *name).chain(LITERALS.split("; ")).collect();
    let mut kept: Vec<String> = Vec::new();
    for _ in 0..ROUNDS {
        let mut tried = Vec::new();
        while tried.len() < TRIED_PER_ROUND && !choices.0.is_empty() {
            let form = choices.pick(FORMS.split("; ")).unwrap_or_default();
            let mut operand = || match choices.one_in(2).then(|| choices.pick(&kept)).flatten() {
                Some(earlier) => format!("({earlier})"),
                None => choices.of(&atoms).to_owned(),
            };
            tried.push(
                form.split('_').map(str::to_owned).reduce(|left, right| left + &operand() + &right).unwrap_or_default(),
            );
        }
        let errors = load(&setting(&tried)).err().map(|error| error.diagnostics).unwrap_or_default();
        let first_line = DECLARATIONS.lines().count();
        let passed = (first_line..).zip(tried).filter(|(line, _)| errors.iter().all(|error| error.line != *line));
        kept.extend(passed.map(|(_, expression)| expression));
    }
    kept
}

/// A state for each expression, one a line.
fn setting(expressions: &[String]) -> String {
    let state = |(index, text)| format!("\"s{index}\": Set(name: \"v{index}\", to: {text:?}),\n");
    expressions.iter().enumerate().map(state).collect()
}

fn load(states: &str) -> Result<Workflow, LoadError> {
    let flow = format!("Flow(params: {{{}}}, states: {{{states}}})", table(NAMES));
    let text = format!(r#"Workflow(format: 1, name: "fuzz", {DECLARATIONS} flows: {{"main": {flow}}})"#);
    files::load(text.as_bytes(), &[])
}

fn evaluate(loaded: Result<Workflow, LoadError>) {
    match loaded {
        Ok(workflow) => {
            workflow.flows["main"].states.iter().for_each(|state| evaluate_state(&state.action, workflow.currency))
        }
        Err(error) => drop(error.render(false)),
    }
}

fn evaluate_state(action: &Action, currency: Currency) {
    for names in SCOPES.iter() {
        let scope = Fields(names, currency);
        let result = match action {
            Action::Set { to, ty, .. } => to.eval(&scope).map(|value| {
                assert!(fits(ty, &value, currency), "`{to}` has the type {ty}, and gave {value:?}");
                assert_survives_json(&value);
                value.display(currency)
            }),
            Action::Say { speech, .. } => speech.say.as_ref().expect("a template").render(&scope),
            _ => return,
        };
        match result {
            Err(EvalError::Missing) => panic!("typing let through {action:?}, which cannot be evaluated on {names:?}"),
            // The other scopes would be as slow.
            Err(EvalError::TooMuchWork) => return,
            _ => {}
        }
    }
}
