//! What a state says in the picture.

use wf_lang::{Action, Arguments, Due, Flow, Form, State, StateId, Value, Workflow};

use crate::Words;
use crate::shape::Shape;

pub(crate) struct Caption {
    pub(crate) shape: Shape,
    /// As the file calls it: `Ask`, `Require`.
    pub(crate) kind: &'static str,
    pub(crate) details: Vec<String>,
}

pub(crate) fn of_state(workflow: &Workflow, flow: &Flow, state: &State, written: Words<'_>) -> Caption {
    let each = |args: &Arguments| args.each.as_ref().map(|list| format!("for each of {}", written(list)));
    let tool_at = |call: StateId| match flow.state(call).map(|state| &state.action) {
        Some(Action::Call(call)) => &*call.tool,
        _ => "",
    };
    let (shape, kind, details) = match &state.action {
        Action::Ask(ask) => {
            let asked = match &ask.form {
                Form::Value { slot, .. } | Form::Record { slot, .. } => slot.to_string(),
                Form::Choice { slot, choice, .. } => format!("{slot} from {}", written(&choice.from)),
                Form::Any(sets) => sets.iter().map(|(slots, _)| slots.join(" + ")).collect::<Vec<_>>().join(" or "),
            };
            (Shape::Wait, "Ask", vec![Some(asked)])
        }
        Action::Listen(listen) => {
            let pick = listen.pick.as_ref().map(|(slot, choice, _)| format!("{slot} from {}", written(&choice.from)));
            (Shape::Wait, "Listen", vec![pick])
        }
        Action::Confirm(confirm) => {
            (Shape::Wait, "Confirm", vec![Some(format!("user allows {}", tool_at(confirm.call)))])
        }
        Action::Approve(approve) => {
            let who = format!("{} allows {}", approve.role, tool_at(approve.call));
            let within = Value::Duration(approve.within_seconds).display(workflow.currency);
            (Shape::Wait, "Approve", vec![Some(who), Some(format!("within {within}"))])
        }
        Action::Wait(wait) => {
            let signal = wait.signal.as_ref();
            let time = match &wait.due {
                Due::Seconds(seconds) => {
                    let length = Value::Duration(*seconds).display(workflow.currency);
                    format!("{} {length}", if signal.is_some() { "within" } else { "for" })
                }
                Due::Until(date) => format!("until {}", written(date)),
            };
            let guard = signal.and_then(|it| it.guard.as_ref()).map(|guard| format!("where {}", written(guard)));
            (Shape::Wait, "Wait", vec![signal.map(|it| format!("signal {}", it.name)), guard, Some(time)])
        }
        Action::Call(call) => {
            let (shape, verb) =
                if workflow.writes(&state.action) { (Shape::Write, "write") } else { (Shape::Read, "read") };
            let undo = call.undo.as_ref().map(|(flow, _)| format!("undone by {flow}"));
            (shape, "Call", vec![Some(format!("{verb} {}", call.tool)), each(&call.args), undo])
        }
        Action::Branch { cases, is_requirement: true, .. } => {
            (Shape::Decision, "Require", vec![cases.first().map(|(guard, _)| written(guard))])
        }
        Action::Branch { .. } => (Shape::Decision, "Branch", vec![]),
        Action::Set { name, to, .. } => (Shape::Step, "Set", vec![Some(format!("{name} = {}", written(to)))]),
        Action::Say { .. } => (Shape::Step, "Say", vec![]),
        Action::Retry(retry) => {
            let times = if retry.times == 1 { "once".to_owned() } else { format!("{} times", retry.times) };
            let scope = if retry.counter.is_some() { " a session" } else { "" };
            let clears = (!retry.clear.is_empty()).then(|| format!("clears {}", retry.clear.join(", ")));
            (Shape::Step, "Retry", vec![Some(format!("at most {times}{scope}")), clears])
        }
        Action::Extract(extract) => (
            Shape::Read,
            "Extract",
            vec![Some(format!("{} from {}", extract.slots.join(", "), written(&extract.from)))],
        ),
        Action::Compose(compose) => {
            (Shape::Read, "Compose", vec![compose.into.as_ref().map(|name| format!("into {name}"))])
        }
        Action::Run(run) => {
            let kind = if run.args.each.is_some() { "Each" } else { "Run" };
            (Shape::Subflow, kind, vec![Some(format!("flow {}", run.flow)), each(&run.args)])
        }
        Action::Handoff { .. } => (Shape::Ending, "Handoff", vec![Some("to a person".to_owned())]),
        Action::End { outcome, .. } => {
            (Shape::Ending, "End", vec![(*outcome != state.name).then(|| outcome.to_string())])
        }
        Action::Fallback => {
            let then = if workflow.fallback.to_person { "to a person" } else { "the task ends" };
            (Shape::Ending, "Fallback", vec![Some(then.to_owned())])
        }
    };
    Caption { shape, kind, details: details.into_iter().flatten().collect() }
}
